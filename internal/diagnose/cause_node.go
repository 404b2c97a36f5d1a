package diagnose

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
)

// A node that went offline and one that never joined are both NotReady, and need different fixes.

const uninitializedTaint = "node.cloudprovider.kubernetes.io/uninitialized"

// notReadyCondition returns a node's Ready condition, or nil when that is True or absent.
func notReadyCondition(node *corev1.Node) *corev1.NodeCondition {
	at := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady })
	if at < 0 || node.Status.Conditions[at].Status == corev1.ConditionTrue {
		return nil
	}
	return &node.Status.Conditions[at]
}

func joining(node *corev1.Node) bool {
	c := notReadyCondition(node)
	if c == nil || c.Reason == "NodeStatusNeverUpdated" {
		return true
	}
	return c.Status == corev1.ConditionFalse && (containsAny(c.Message, "not initialized", "uninitialized", "networkpluginnotready") ||
		c.LastTransitionTime.Sub(node.CreationTimestamp.Time).Abs() < startingGrace)
}

// nodeFault describes a node that is down and that a pod is on or confined to. The node may be nil.
func nodeFault(x *explainer, prefix string, node *corev1.Node) *fault {
	f := &fault{code: reason.NodeOffline, rank: rankNode, referred: true, fix: "Ask an administrator to bring the node back, or to remove it."}
	state, message := "is offline", ""
	if node != nil && joining(node) {
		f.code, state, f.fix = reason.NodeNotJoined, "has not finished joining the cluster", "Wait for the node, or ask an administrator to check its kubelet and network plugin."
	}
	if node != nil && notReadyCondition(node) != nil {
		c := notReadyCondition(node)
		if f.code == reason.NodeOffline && c.Status == corev1.ConditionFalse {
			state = "is not ready"
		}
		message = c.Message
		f.evidence = []string{fmt.Sprintf("%s: Ready is %s, %s", text.Capitalize(x.nodeTitle(node.Name)), c.Status, quoteInFull(c.Reason+": "+c.Message))}
	}
	if node != nil && !x.forTenant {
		f.command = kubectl(nil, "describe", "node/"+node.Name)
	}
	f.headline = prefix + " " + state + because(message)
	return f
}

func nodeDown(x *explainer, it *item) *fault {
	pod := it.pod()
	owner := it.workload()
	if pod.Spec.NodeName == "" || finished(pod) || it.terminating() && owner.state == ready && owner.kind != statefulSetKind {
		return nil
	}
	prefix := fmt.Sprintf("%s is on %s, which", it.title(), x.nodeTitle(pod.Spec.NodeName))
	if x.forTenant {
		prefix = it.title() + " is on a node that"
	}
	if node := x.nodes[pod.Spec.NodeName]; node != nil {
		if notReadyCondition(node) == nil {
			return nil
		}
		f := nodeFault(x, prefix, node)
		f.since = latest(notReadyCondition(node).LastTransitionTime.Time, it.Created())
		if it.terminating() {
			f.details = []string{"The pod cannot finish terminating until the node answers."}
		}
		return f
	}
	// The node could not be read, so what the node controller recorded on the pod is used.
	if e := x.activeEvent(it, withReason("NodeNotReady"), "Started"); e != nil && !podReady(pod) {
		return nodeFault(x, prefix, nil).with(e.evidence(it))
	}
	if pod.Status.Reason == "NodeLost" || pod.Status.Phase == corev1.PodUnknown {
		return nodeFault(x, prefix, nil).with(it.String() + ": " + quoteInFull(cmp.Or(pod.Status.Message, it.summary)))
	}
	return nil
}
