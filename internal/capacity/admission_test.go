package capacity_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/capacity"
)

func TestLimitRanges(t *testing.T) {
	under := func(items string) docs { return docs{bigNode, class("fast"), limitRange("caps", items)} }
	app := func(podSpec string) docs { return docs{deployment("app", 1, podSpec)} }
	const (
		requestOnly = "containers: [{name: main, resources: {requests: {memory: 1Gi}}}]"
		atMost50Mi  = "{type: Container, max: {memory: 50Mi}}"
	)
	check(t, []scenario{
		{name: "maximum", cluster: under(atMost50Mi), new: app(withExporter), want: `
never AboveLimitRange: Deployment app has a memory limit of 2Gi in container main, and the maximum in LimitRange caps is 50Mi
  It also has a memory limit of 100Mi in container exporter
  ask an administrator to change the maximum for memory in LimitRange caps`},
		{name: "minimum", cluster: under("{type: Container, min: {memory: 1Gi}}"), new: app(limited("512Mi")), want: `
never BelowLimitRange: Deployment app has a memory request of 512Mi in container main, and the minimum in LimitRange caps is 1Gi
  ask an administrator to change the minimum for memory in LimitRange caps`},
		{name: "pod without a limit", cluster: under("{type: Pod, max: {memory: 4Gi}}"), new: app(requestOnly), want: `
never AboveLimitRange: Deployment app has no memory limit for a pod, and the maximum in LimitRange caps is 4Gi
  set a memory limit, or ask an administrator to change the maximum for memory in LimitRange caps`},
		{name: "ratio", cluster: under("{type: Container, maxLimitRequestRatio: {cpu: 4}}"),
			new: app("containers: [{name: main, resources: {requests: {cpu: 100m}, limits: {cpu: 1}}}]"), want: `
never RatioTooHigh: Deployment app has a CPU limit (1) of 10 times its request (100m) in container main, and the largest ratio in LimitRange caps is 4
  ask an administrator to change the largest ratio for CPU in LimitRange caps`},
		{name: "claim", cluster: under("{type: PersistentVolumeClaim, max: {storage: 8Gi}}"), new: docs{database(1, "1Gi", "fast", "10Gi")}, want: `
never AboveLimitRange: Claim data of StatefulSet db has a size of 10Gi, and the maximum in LimitRange caps is 8Gi
  ask an administrator to change the maximum for storage in LimitRange caps`},
		{name: "default limit below the request", cluster: under("{type: Container, default: {memory: 128Mi}}"), new: app(requestOnly), want: `
never DefaultConflict: Deployment app requests 1Gi of memory in container main, above the default limit of 128Mi from LimitRange caps
  give container main a memory limit of its own`},
		{name: "two defaults", cluster: append(under("{type: Container, default: {memory: 128Mi}}"), limitRange("roomy", "{type: Container, default: {memory: 2Gi}}")),
			new: app(requestOnly), want: `
unproved DefaultConflict: Deployment app requests 1Gi of memory in container main, above the default limit of 128Mi from LimitRange caps
  This is not certain: two LimitRanges supply different defaults, and Kubernetes may apply either
  give container main a memory limit of its own`},
		{name: "default above the pod's own limit", cluster: under("{type: Container, default: {memory: 2Gi}, defaultRequest: {memory: 1Mi}}"),
			new: app("resources: {limits: {memory: 1Gi}}, containers: [{name: main}]"), want: `
never DefaultConflict: Deployment app gives container main 2Gi of memory, above the pod's own limit of 1Gi
  LimitRange caps gives container main its memory limit of 2Gi
  raise the pod's memory limit`},
		{name: "closer than before", cluster: under(atMost50Mi), old: app(limited("2Gi")), new: app(limited("1Gi"))},
		{name: "more refused pods than before", cluster: under(atMost50Mi), old: app(limited("1Gi")), new: docs{deployment("app", 2, limited("1Gi"))}, want: `
never AboveLimitRange: Deployment app has a memory limit of 1Gi in container main, and the maximum in LimitRange caps is 50Mi
  ask an administrator to change the maximum for memory in LimitRange caps`},
		{name: "no replicas", cluster: under(atMost50Mi), new: docs{deployment("app", 0, limited("1Gi"))}},
	})
}

func TestPodClasses(t *testing.T) {
	const kata = "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata}, overhead: {podFixed: {memory: 160Mi}}, scheduling: {nodeSelector: {virt: 'yes'}}}"
	virtual := node("a", "memory: 8Gi", "virt: 'yes'", "")
	check(t, []scenario{
		{name: "overhead", cluster: docs{virtual, kata, memoryQuota("1Gi", "0")}, new: docs{deployment("app", 1, limited("1Gi", "runtimeClassName: kata"))}, want: `
never OverQuota: Deployment app needs 1184Mi and exceeds tenant quota (1Gi available)
  app 1 × 1Gi, runtime overhead 1 × 160Mi
  ask an administrator to raise limits.memory in quota budget by 160Mi`},
		{name: "selector conflict", cluster: docs{node("a", "memory: 8Gi", "virt: 'no'", ""), kata},
			new: docs{deployment("app", 1, limited("1Gi", "runtimeClassName: kata, nodeSelector: {virt: 'no'}"))}, want: `
never PodInvalid: Deployment app selects nodes by virt=no, and RuntimeClass kata demands another value
  remove virt from the node selector`},
		{name: "unknown classes", cluster: docs{bigNode}, new: docs{deployment("app", 1, limited("1Gi", "runtimeClassName: kata, priorityClassName: gold"))}, want: `
unproved UnknownPodClass: Deployment app names RuntimeClass kata, which was not found, so no pod would be made
  ask an administrator to create it
unproved UnknownPodClass: Deployment app names PriorityClass gold, which was not found, so no pod would be made
  ask an administrator to create it`},
		{name: "system priority", cluster: docs{bigNode}, new: docs{deployment("app", 1, limited("1Gi", "priorityClassName: system-node-critical"))}},
	})
}

func TestRequirements(t *testing.T) {
	list := func(name corev1.ResourceName, amount string) corev1.ResourceList {
		return corev1.ResourceList{name: resource.MustParse(amount)}
	}
	gpu := v1alpha1.Requirement{Allocatable: list("nvidia.com/gpu", "1"), Message: "The model needs a GPU node."}
	requiring := func(r v1alpha1.Requirement, more ...func(*capacity.Order)) func(*capacity.Order) {
		return func(o *capacity.Order) {
			o.Requirements, o.APIs = []v1alpha1.Requirement{r}, []string{"apps/v1", "apps/v1/Deployment"}
			for _, adjust := range more {
				adjust(o)
			}
		}
	}
	roomy, app := docs{bigNode, class("fast")}, docs{deployment("app", 1, withExporter)}
	check(t, []scenario{
		{name: "met", cluster: roomy, new: app,
			adjust: requiring(v1alpha1.Requirement{Nodes: 1, Allocatable: list("memory", "256Gi"), StorageClasses: []string{"fast"}, APIs: []string{"apps/v1"}, Minimum: list("memory", "2Gi")})},
		{name: "GPU node", cluster: roomy, new: app, adjust: requiring(gpu), want: `
never RequiredNodesMissing: The application requires 1 node with 1 nvidia.com/gpu, and the cluster has 0
  The model needs a GPU node.
  The most nvidia.com/gpu on a node is 0
  ask an administrator to add 1 such node`},
		{name: "a pool can add it", cluster: roomy, new: app, want: `
not now RequiredNodesMissing: The application requires 1 node with 1 nvidia.com/gpu, and the cluster has 0
  The model needs a GPU node.
  The most nvidia.com/gpu on a node is 0
  wait for the autoscaler to add a node`, adjust: requiring(gpu, func(o *capacity.Order) {
			o.Options.NodePools = []v1alpha1.NodePool{{Name: "gpu", Allocatable: list("nvidia.com/gpu", "1"), Labels: map[string]string{"pool": "gpu"}, MaxNodes: 1}}
		})},
		{name: "all others", cluster: roomy, new: app, want: `
never RequiredNodesMissing: The application requires 3 nodes, and the cluster has 1
  ask an administrator to add 2 such nodes
never RequiredClassMissing: The application requires StorageClass replicated, which does not exist
  ask an administrator to create it
never RequiredAPIMissing: The application requires API postgresql.cnpg.io/v1, which the cluster does not serve
  ask an administrator to install what serves it
never BelowRequiredMinimum: Deployment app is below the required minimum: its largest container gets 2Gi of memory and needs 4Gi`,
			adjust: requiring(v1alpha1.Requirement{Nodes: 3, StorageClasses: []string{"replicated"}, APIs: []string{"postgresql.cnpg.io/v1"}, Minimum: list("memory", "4Gi")})},
		{name: "newly applies", cluster: roomy, old: app, new: app, adjust: requiring(gpu), want: `
never RequiredNodesMissing: The application requires 1 node with 1 nvidia.com/gpu, and the cluster has 0
  The model needs a GPU node.
  The most nvidia.com/gpu on a node is 0
  ask an administrator to add 1 such node`},
		{name: "was unmet before", cluster: roomy, old: app, new: app, adjust: requiring(gpu, func(o *capacity.Order) { o.OldRequirements = o.Requirements })},
	})
}
