package validate_test

import (
	"testing"

	"github.com/headroom-k8s/headroom/internal/validate"
)

func TestWhatIsServed(t *testing.T) {
	const budget = `{apiVersion: policy/v1beta1, kind: PodDisruptionBudget, metadata: {name: web}}`
	apis := []string{"v1", "v1/Pod"}
	run(t, []scenario{
		{name: "removed", order: docs{budget}, apis: apis, want: `
never NotServed: PodDisruptionBudget web would be refused: the cluster does not serve PodDisruptionBudget in policy/v1beta1, which Kubernetes 1.25 removed. | Use policy/v1.`},
		{name: "a chart may have chosen it for want of discovery", order: docs{budget}, release: &validate.Release{Adopts: true, ReadsAPIs: true}},
		{name: "nothing installs it", order: docs{store("")}, apis: apis, want: `
never NotServed: Store db would be refused: the cluster does not serve Store in example.org/v1. | Ask an administrator to install Store.example.org.`},
		{name: "a definition brings it", live: docs{storeDefinition("", "")}, order: docs{store("")}, apis: apis},
		{name: "the cluster has one", live: docs{store("")}, order: docs{store("")}, apis: apis},
		{name: "no discovery", order: docs{store("")}},
		{name: "its server is down", order: docs{store("")}, apis: []string{"example.org/v1"}},
		{name: "kustomize's own file", order: docs{`{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}`}, apis: apis},
	})
}
