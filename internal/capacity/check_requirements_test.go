package capacity_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/reason"
)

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

func TestAMissingGPUNodeIsSaidOnce(t *testing.T) {
	const gpu = "containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]"
	required := []v1alpha1.Requirement{{Allocatable: corev1.ResourceList{"nvidia.com/gpu": resource.MustParse("1")}}}
	for _, podSpec := range []string{gpu, with(gpu, "nodeSelector: {pool: gpu}")} {
		found := capacity.Check(t.Context(), docs{bigNode}.view(), capacity.Order{New: docs{deployment("app", 1, podSpec)}.footprint(), Requirements: required})
		merged := finding.Merge(found, func(*finding.Finding) v1alpha1.Action { return v1alpha1.ActionDeny })
		if len(found) != 2 || len(merged) != 1 || merged[0].Code != reason.RequiredNodesMissing {
			t.Errorf("%s:\n%s\nmerged:\n%s", podSpec, written(found), written(merged))
		}
	}
}
