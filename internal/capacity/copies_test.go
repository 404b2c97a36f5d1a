package capacity_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/internal/capacity"
)

func copiesOf(t *testing.T, present, order docs) capacity.Count {
	return capacity.Copies(t.Context(), present.view(), capacity.Order{Namespace: namespace, New: order.footprint()}, []string{"app"})
}

func TestCopies(t *testing.T) {
	sized := func(name, memory, labels string) string { return node(name, "cpu: 64, memory: "+memory, labels, "") }
	three := docs{sized("a", "10Gi", "zone: x"), sized("b", "10Gi", "zone: w"), sized("c", "2Gi", "zone: z")}
	withPort := "containers: [{name: c, ports: [{containerPort: 80, hostPort: 80}]}]"
	for name, c := range map[string]struct {
		present, order docs
		want           string
	}{
		"a quota":              {docs{bigNode, memoryQuota("11Gi", "1Gi")}, docs{deployment("app", 2, limited("1Gi"))}, "5 limits.memory in quota budget"},
		"a full quota":         {docs{bigNode, memoryQuota("1Gi", "2Gi")}, docs{deployment("app", 1, limited("1Gi"))}, "0 limits.memory in quota budget"},
		"only the last's hook": {docs{bigNode, memoryQuota("10Gi", "0")}, docs{deployment("app", 1, limited("2Gi")), job("j", "post-install", 1, limited("1Gi"))}, "4 limits.memory in quota budget"},
		"room that is split":   {three, docs{deployment("app", 1, limited("3Gi"))}, "6 memory on the nodes"},
		"other pods":           {append(docs{pod("other", "a", limited("9Gi"))}, three...), docs{deployment("app", 1, limited("3Gi"))}, "3 memory on the nodes"},
		"a tainted node":       {docs{sized("a", "4Gi", ""), node("b", "cpu: 1, memory: 64Gi", "", tainted("gpu"))}, docs{deployment("app", 1, limited("1Gi"))}, "4 memory on the nodes"},
		"pod slots":            {docs{node("a", "cpu: 64, memory: 64Gi, pods: 7", "", "")}, docs{deployment("app", 2, limited("1Mi"))}, "3 pods on the nodes"},
		"replicas kept apart":  {three, docs{deployment("app", 3, limited("1Gi", apart))}, "2 nodes that pod anti-affinity on kubernetes.io/hostname allows"},
		"all of a kind apart":  {three, docs{deployment("app", 1, limited("1Gi", between("podAntiAffinity", "part: of", hostname)))}, "3 nodes that pod anti-affinity on kubernetes.io/hostname allows"},
		"a spread":             {three, docs{deployment("app", 4, limited("1Gi", spreadOver("zone")))}, "2 nodes that the topology spread over zone allows"},
		"two rules":            {three, docs{deployment("app", 3, limited("1Gi", apart, spreadOver("zone")))}, "2 nodes that the topology spread over zone allows"},
		"a host port":          {three, docs{deployment("app", 1, withPort)}, "3 nodes with host port 80 free"},
		"a DaemonSet":          {three, docs{workload("DaemonSet", "app", 0, limited("1Gi"))}, "2 "},
		"free volumes":         {docs{bigNode, volume("v1", "manual", "5Gi", ""), volume("v2", "manual", "5Gi", "")}, docs{database(1, "1Gi", "manual", "1Gi")}, "2 free volumes of StorageClass manual"},
		"unlike pods share nodes": {
			docs{node("a", "cpu: 40, memory: 40Gi", "", ""), node("b", "cpu: 40, memory: 40Gi", "", "")},
			docs{deployment("app", 1, "containers: [{name: c, resources: {requests: {cpu: 1, memory: 3Gi}}}]"), deployment("b", 1, "containers: [{name: c, resources: {requests: {cpu: 3, memory: 1Gi}}}]")}, "20 ",
		},
	} {
		count := copiesOf(t, c.present, c.order)
		if got := fmt.Sprint(count.Copies, " ", count.LimitedBy); !strings.HasPrefix(got, c.want) || count.LimitedBy == "" {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

// The checks judge n applications as one order, with a search of their own.
func TestTheCountFitsAndOneMoreDoesNot(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 150 {
		var present docs
		for i := range 2 + random.IntN(3) {
			present = append(present, node(fmt.Sprint("n", i), fmt.Sprintf("cpu: 8, memory: %dGi", 2+random.IntN(6)), fmt.Sprint("zone: z", i%2), ""))
		}
		rule := []string{"", apart, spreadOver("zone"), spreadOver(hostname)}[random.IntN(4)]
		one := deployment("app", 1+random.IntN(3), limited(fmt.Sprint(2+random.IntN(2), "Gi"), rule))
		fit := func(n int64) bool {
			var all docs
			for i := range n {
				all = append(all, strings.NewReplacer("name: app", fmt.Sprint("name: app", i), "app: app", fmt.Sprint("app: app", i)).Replace(one))
			}
			return len(capacity.Check(t.Context(), present.view(), capacity.Order{Namespace: namespace, New: all.footprint()})) == 0
		}
		if n := copiesOf(t, present, docs{one}).Copies; (n > 0 && !fit(n)) || fit(n+1) {
			t.Errorf("got %d of\n%s\non\n%s", n, one, strings.Join(present, "\n"))
		}
	}
}

func TestTheLargestPodIsOneNodes(t *testing.T) {
	nodes := docs{node("a", "cpu: 2, memory: 16Gi", "", ""), node("b", "cpu: 8, memory: 8Gi", "", ""), node("c", "cpu: 64, memory: 64Gi", "", tainted("gpu"))}
	for present, want := range map[string]string{
		class("unused"):           "map[cpu:2 memory:16Gi]",
		memoryQuota("8Gi", "2Gi"): "map[cpu:8 memory:6Gi]",
		limitRange("l", "{type: Container, max: {cpu: 1}}"): "map[cpu:1 memory:16Gi]",
		quota(`pods: "1"`, `pods: "1"`):                     "map[cpu:0 memory:0]",
	} {
		if got := capacity.NewSurvey(append(docs{present}, nodes...).view()).Namespace(t.Context(), namespace, nil, capacity.Options{}); fmt.Sprint(got.LargestPod) != want {
			t.Errorf("with %s: got %v, want %s", present, got.LargestPod, want)
		}
	}
}
