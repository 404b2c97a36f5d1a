package diagnose

import (
	"cmp"
	"strings"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// A Machine is a worker of a tenant's own cluster. Its Node is in that cluster, so the Machine's conditions are read.

func machineNotJoined(x *explainer, it *item) *fault {
	status := decode[operatorObject](it.Object).Status
	if it.kind != machineKind || status == nil {
		return nil
	}
	node := findCondition(status.Conditions.value, "NodeReady", "NodeHealthy")
	if len(status.NodeRef) > 0 && (node == nil || node.isTrue()) || readOperator(it).state == operatorFailing && len(status.NodeRef) == 0 {
		return nil
	}
	node = cmp.Or(node, &condition{})
	if x.notYetStuck(latest(it.Created(), node.LastTransitionTime.Time)) {
		return nil
	}
	f := &fault{code: reason.NodeNotJoined, rank: rankOperator, command: describe(it), since: it.Created(),
		headline: it.title() + " has not joined its cluster as a node" + because(cmp.Or(node.Message, node.Reason)),
		fix:      "Check that the machine boots, and reaches its cluster's API server.",
		evidence: []string{strings.TrimSuffix(it.String()+": "+quoteInFull(readOperator(it).text()), ": ")}}
	if len(status.NodeRef) > 0 {
		f.code, f.since = reason.NodeOffline, node.LastTransitionTime.Time
		f.headline = "The node of " + it.title() + " is not ready" + because(cmp.Or(node.Message, node.Reason))
	}
	return f
}
