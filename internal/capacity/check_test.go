package capacity_test

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/quantity"
)

func TestFindingsLocateTheirValue(t *testing.T) {
	view := docs{node("a", "memory: 1Gi", "", ""), memoryQuota("1Gi", "0")}.view()
	var got []string
	for _, p := range capacity.Check(t.Context(), view, capacity.Order{New: docs{database(1, "3Gi", "none", "1Gi")}.footprint()}) {
		got = append(got, fmt.Sprint(p.Key, " ", p.Path, " ", p.Excess))
	}
	want := []string{
		"quota/tenant/budget/limits.memory spec.template.spec.containers[0].resources.limits.memory 2.147483648e+09",
		"storage/tenant/StatefulSet/db/db/data/none spec.volumeClaimTemplates[0].spec.storageClassName 1",
		"placement/tenant/StatefulSet/db/db spec.template.spec.containers[0].resources.limits.memory 2",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFindingsCarryTheirShortage(t *testing.T) {
	view := docs{node("a", "memory: 1Gi", "", ""), memoryQuota("1Gi", "3Gi")}.view()
	var got []string
	for _, f := range capacity.Check(t.Context(), view, capacity.Order{New: app(1, "4Gi").footprint()}) {
		s := f.Shortage
		got = append(got, fmt.Sprintf("%s %s/%s: needs %s, has %s, lacks %s", f.Code.Reason(), s.Name, s.Key, &s.Need, &s.Available, quantity.Exact(s.Resource, s.Missing())))
	}
	want := []string{"QuotaExceeded budget/limits.memory: needs 4Gi, has 0, lacks 6Gi", "SchedulingFailed /: needs 4294967296, has 1073741824, lacks 3Gi"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func BenchmarkCheck(b *testing.B) {
	for _, size := range []int{50, 5000} {
		var all docs
		for i := range size {
			all = append(all, node(fmt.Sprint("n", i), fmt.Sprintf("cpu: 16, memory: %dGi", 32<<(i%2)), fmt.Sprint("zone: z", i%3), ""),
				pod(fmt.Sprint("other-", i), fmt.Sprint("n", i), limited("8Gi"), "namespace: others"))
		}
		view := append(all, memoryQuota("1Pi", "0")).view()
		for _, c := range [][2]string{
			{"admission", deployment("app", 3, limited("4Gi"))},
			{"admission-spread", deployment("app", 3, limited("4Gi", apart, spreadOver("zone")))},
			{"too-large", deployment("app", 3, limited("100Gi"))},
			{"too-many", deployment("app", 6000, limited("1Gi", apart))},
			{"not-now", deployment("app", 1, limited("60Gi"))},
		} {
			order := capacity.Order{Namespace: namespace, New: docs{c[1]}.footprint()}
			b.Run(fmt.Sprintf("%s/%d", c[0], size), func(b *testing.B) {
				for b.Loop() {
					capacity.Check(b.Context(), view, order)
				}
			})
		}
	}
}
