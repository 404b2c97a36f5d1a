package diagnose

import (
	"cmp"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// Flux runs Helm only once it has read everything that valuesFrom names.

func valuesUnresolved(x *explainer, it *item) *fault {
	if !notReadyFor(it, reasonValuesError) {
		return nil
	}
	f := cmp.Or(configFault(it.title(), it.ready.Message), &fault{code: reason.ValuesUnresolved, edit: true,
		headline: it.title() + " cannot read its values" + because(it.ready.Message), fix: "Create or correct the Secret or ConfigMap that valuesFrom names."})
	f.rank = rankBlocked
	// A nested release may take values from a Secret that its siblings make once they run.
	if it.parent != nil && !it.external {
		if f.rank = rankConnection; x.withinGrace(it.Created()) {
			return nil
		}
	}
	return f.with(readyEvidence(it))
}
