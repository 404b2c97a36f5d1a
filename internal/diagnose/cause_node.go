package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// A node that has gone silent and one that never came up both read NotReady, and need different help.

const uninitializedTaint = "node.cloudprovider.kubernetes.io/uninitialized"

// unready returns a node's Ready condition unless it holds.
func unready(node *corev1.Node) *corev1.NodeCondition {
	at := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady })
	if at < 0 || node.Status.Conditions[at].Status == corev1.ConditionTrue {
		return nil
	}
	return &node.Status.Conditions[at]
}

func joining(node *corev1.Node) bool {
	c := unready(node)
	if c == nil || c.Reason == "NodeStatusNeverUpdated" {
		return true
	}
	return c.Status == corev1.ConditionFalse && (containsAny(c.Message, "not initialized", "uninitialized", "networkpluginnotready") ||
		c.LastTransitionTime.Sub(node.CreationTimestamp.Time).Abs() < startingGrace)
}

// nodeFault words the trouble of a node that a pod is on, or is tied to. The node may be nil.
func (x *explainer) nodeFault(lead string, node *corev1.Node) *finding {
	f := &finding{code: reason.NodeOffline, rank: rankNode, fix: "Ask an administrator to bring the node back, or to remove it."}
	state, said := "is offline", ""
	if node != nil && joining(node) {
		f.code, state, f.fix = reason.NodeNotJoined, "has not finished joining the cluster", "Wait for the node, or ask an administrator to check its kubelet and network plugin."
	}
	if node != nil && unready(node) != nil {
		c := unready(node)
		if f.code == reason.NodeOffline && c.Status == corev1.ConditionFalse {
			state = "is not ready"
		}
		said = c.Message
		f.evidence = []string{fmt.Sprintf("%s: Ready is %s, %s", capitalised(x.nodeTitle(node.Name)), c.Status, whole(c.Reason+": "+c.Message))}
	}
	if node != nil && !x.forTenant {
		f.command = kubectl(nil, "describe", "node/"+node.Name)
	}
	f.headline = lead + " " + state + because(said)
	return f
}

func (x *explainer) nodeDown(it *item) *finding {
	pod := it.pod()
	owner := it.workload()
	if pod.Spec.NodeName == "" || finished(pod) || it.terminating() && owner.state == ready && owner.kind != statefulSetKind {
		return nil
	}
	lead := fmt.Sprintf("%s is on %s, which", it.title(), x.nodeTitle(pod.Spec.NodeName))
	if x.forTenant {
		lead = it.title() + " is on a node that"
	}
	if node := x.nodes[pod.Spec.NodeName]; node != nil {
		if unready(node) == nil {
			return nil
		}
		f := x.nodeFault(lead, node)
		f.since = latest(unready(node).LastTransitionTime.Time, it.Created())
		if it.terminating() {
			f.details = []string{"The pod cannot finish terminating until the node answers."}
		}
		return f
	}
	// Without the node itself, the node controller's marks on the pod must do.
	if e := x.current(it, withReason("NodeNotReady"), "Started"); e != nil && !podReady(pod) {
		return x.nodeFault(lead, nil).with(e.evidence(it))
	}
	if pod.Status.Reason == "NodeLost" || pod.Status.Phase == corev1.PodUnknown {
		return x.nodeFault(lead, nil).with(it.String() + ": " + whole(cmp.Or(pod.Status.Message, it.summary)))
	}
	return nil
}

// machineNotJoined covers a worker of a tenant's own cluster, whose Node lives in that cluster.
func (x *explainer) machineNotJoined(it *item) *finding {
	status := as[operatorObject](it.Object).Status
	if it.kind != machineKind || status == nil || it.terminating() {
		return nil
	}
	node := findCondition(status.Conditions.value, "NodeReady", "NodeHealthy")
	if len(status.NodeRef) > 0 && (node == nil || node.holds()) || readOperator(it).outlook == failing && len(status.NodeRef) == 0 {
		return nil
	}
	node = cmp.Or(node, &condition{})
	if x.merelySlow(latest(it.Created(), node.LastTransitionTime.Time)) {
		return nil
	}
	f := &finding{code: reason.NodeNotJoined, rank: rankOperator, command: describe(it), since: it.Created(),
		headline: it.title() + " has not joined its cluster as a node" + because(cmp.Or(node.Message, node.Reason)),
		fix:      "Check that the machine boots, and reaches its cluster's API server.",
		evidence: []string{strings.TrimSuffix(it.String()+": "+whole(readOperator(it).says()), ": ")}}
	if len(status.NodeRef) > 0 {
		f.code, f.since = reason.NodeOffline, node.LastTransitionTime.Time
		f.headline = "The node of " + it.title() + " is not ready" + because(cmp.Or(node.Message, node.Reason))
	}
	return f
}
