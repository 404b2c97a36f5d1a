package capacity_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

const namespace = "tenant"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var rules, _ = footprint.NewRules(nil)

func footprintOf(objects []*manifest.Object) *footprint.Footprint {
	return rules.Of(context.Background(), objects, nil)
}

// docs are objects in YAML's flow style.
type docs []string

func (d docs) objects() []*manifest.Object {
	var objects []*manifest.Object
	for _, doc := range d {
		object := must(manifest.FromJSON(must(yaml.YAMLToJSON([]byte(doc)))))
		if !cluster.ClusterScoped(object.GroupKind()) {
			object = object.InNamespace(namespace)
		}
		objects = append(objects, object)
	}
	return objects
}

func (d docs) view() *cluster.View { return must(cluster.NewSnapshot(d.objects())).View() }

func (d docs) footprint() *footprint.Footprint {
	if d == nil {
		return nil
	}
	return footprintOf(d.objects())
}

// scenario is an order, the version that it replaces, and the exact problems that it has.
type scenario struct {
	name              string
	cluster, old, new docs
	adjust            func(*capacity.Order)
	want              string
}

func check(t *testing.T, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			order := capacity.Order{Namespace: namespace, New: s.new.footprint(), Old: s.old.footprint()}
			if s.adjust != nil {
				s.adjust(&order)
			}
			got := written(capacity.Check(t.Context(), s.cluster.view(), order))
			if diff := cmp.Diff(strings.TrimSpace(s.want), got); diff != "" {
				t.Errorf("got:\n%s\n(-want +got):\n%s", got, diff)
			}
		})
	}
}

// with joins the parts of a flow mapping, leaving out the empty ones.
func with(parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), ", ")
}

// node takes its further labels and its spec as the insides of flow mappings.
func node(name, allocatable, labels, spec string) string {
	if !strings.Contains(allocatable, "pods:") {
		allocatable += ", pods: 110"
	}
	return fmt.Sprintf("{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {%s}}, spec: {%s}, status: {allocatable: {%s}}}",
		name, with("kubernetes.io/hostname: "+name, labels), spec, allocatable)
}

var bigNode = node("big", "cpu: 64, memory: 256Gi", "", "")

func tainted(key string) string { return "taints: [{key: " + key + ", effect: NoSchedule}]" }

func quota(hard, used string, spec ...string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ResourceQuota, metadata: {name: budget}, spec: {%s}, status: {used: {%s}}}",
		with(append(spec, "hard: {"+hard+"}")...), used)
}

func limitRange(name, items string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: LimitRange, metadata: {name: %s}, spec: {limits: [%s]}}", name, items)
}

// limited is a pod spec of one container with a memory limit.
func limited(memory string, more ...string) string {
	return with(append(more, "containers: [{name: main, image: v1, resources: {limits: {memory: "+memory+"}}}]")...)
}

func workload(kind, name string, replicas int, podSpec string, more ...string) string {
	return fmt.Sprintf("{apiVersion: apps/v1, kind: %s, metadata: {name: %s}, spec: {%s}}", kind, name, with(append(more,
		fmt.Sprintf("replicas: %d, selector: {matchLabels: {app: %s}}, template: {metadata: {labels: {app: %s, part: of}}, spec: {%s}}", replicas, name, name, podSpec))...))
}

func deployment(name string, replicas int, podSpec string, more ...string) string {
	return workload("Deployment", name, replicas, podSpec, more...)
}

func job(name, hook string, parallelism int, podSpec string) string {
	if hook != "" {
		hook = "annotations: {helm.sh/hook: '" + hook + "'}"
	}
	return fmt.Sprintf("{apiVersion: batch/v1, kind: Job, metadata: {%s}, spec: {parallelism: %d, template: {spec: {%s}}}}", with("name: "+name, hook), parallelism, podSpec)
}

// pod belongs to the app that its name starts with.
func pod(name, onNode, podSpec string, meta ...string) string {
	app, _, _ := strings.Cut(name, "-")
	return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {%s}, spec: {nodeName: '%s', %s}}", with(append(meta, "name: "+name, "labels: {app: "+app+"}")...), onNode, podSpec)
}

func ownedBy(kind, name string) string {
	return fmt.Sprintf("ownerReferences: [{kind: %s, name: %s, controller: true}]", kind, name)
}

func class(name string, more ...string) string {
	return fmt.Sprintf("{apiVersion: storage.k8s.io/v1, kind: StorageClass, %s}", with(append(more, "provisioner: csi", "metadata: {name: "+name+"}")...))
}

func claimSpec(class, size string) string {
	if class != "" {
		class = "storageClassName: " + class
	}
	return with(class, "accessModes: [ReadWriteOnce], resources: {requests: {storage: "+size+"}}")
}

func claim(name, spec string, status ...string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s}, spec: {%s}, status: {%s}}", name, spec, with(status...))
}

func database(replicas int, memory, class, size string) string {
	return workload("StatefulSet", "db", replicas, limited(memory), "volumeClaimTemplates: [{metadata: {name: data}, spec: {"+claimSpec(class, size)+"}}]")
}

func volume(name, class, size, onNode string, more ...string) string {
	if onNode != "" {
		more = append(more, "nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: ["+onNode+"]}]}]}}")
	}
	return fmt.Sprintf("{apiVersion: v1, kind: PersistentVolume, metadata: {name: %s}, spec: {%s}}",
		name, with(append(more, "accessModes: [ReadWriteOnce], storageClassName: "+class+", capacity: {storage: "+size+"}")...))
}

// between is a required podAffinity or podAntiAffinity.
func between(kind, label, key string) string {
	return fmt.Sprintf("affinity: {%s: {requiredDuringSchedulingIgnoredDuringExecution: [{labelSelector: {matchLabels: {%s}}, topologyKey: %s}]}}", kind, label, key)
}

const hostname = "kubernetes.io/hostname"

// written shows problems as a caller would, with the outlook and the code in front.
func written(problems []finding.Finding) string {
	var lines []string
	for _, p := range problems {
		head := []string{"never", "not now", "unproved", "unknown"}[p.Outlook] + " " + p.Code.String() + ": " + p.Subject + " "
		if p.Need() != "" {
			head += "needs " + p.Need() + " and "
		}
		lines = append(lines, head+p.Statement())
		for _, line := range append(p.Lines(), strings.TrimSpace(p.WayOut()+" "+p.Shortfall())) {
			if line != "" {
				lines = append(lines, "  "+line)
			}
		}
	}
	return strings.Join(lines, "\n")
}
