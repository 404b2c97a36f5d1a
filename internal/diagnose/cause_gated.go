package diagnose

import (
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
)

// The scheduler ignores a pod until its scheduling gates are removed.

func podGated(x *explainer, it *item) *fault {
	if !needsNode(it.pod()) || !isGated(it.pod()) || x.stillStarting(it, it.Created()) {
		return nil
	}
	var gates []string
	for _, gate := range it.pod().Spec.SchedulingGates {
		gates = append(gates, gate.Name)
	}
	return &fault{code: reason.PodGated, rank: rankScheduling, command: describe(it), evidence: []string{it.String() + ": SchedulingGated"},
		headline: it.title() + " is held back by a scheduling gate" + because(text.List(gates, 5)),
		fix:      "Check the controller that should lift the gate."}
}
