package footprint

import (
	"fmt"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

var kubeVirtKind = schema.GroupKind{Group: "kubevirt.io", Kind: "KubeVirt"}

// WithCPURatio returns a Resolver that falls back to a KubeVirt object with the given ratio of vCPUs to requested CPU.
// Cozystack configures KubeVirt with that ratio from its platform value cpu-allocation-ratio.
func WithCPURatio(resolve Resolver, ratio string) Resolver {
	number, err := strconv.ParseFloat(ratio, 64)
	if err != nil || !(number >= 1 && number < 1e6) {
		return resolve
	}
	return func(kind schema.GroupKind, namespace, name string) *manifest.Object {
		var found *manifest.Object
		if resolve != nil {
			found = resolve(kind, namespace, name)
		}
		if found != nil || kind != kubeVirtKind {
			return found
		}
		const configuration = `{"spec": {"configuration": {"developerConfiguration": {"cpuAllocationRatio": %d}}}}`
		return &manifest.Object{APIVersion: kind.Group + "/v1", Kind: kind.Kind, JSON: fmt.Appendf(nil, configuration, int(number))}
	}
}
