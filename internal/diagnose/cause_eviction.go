package diagnose

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// The kubelet failed a pod: it evicted it, or refused to admit it.

func podEvicted(x *explainer, it *item) *fault {
	status := it.pod().Status
	if status.Phase != corev1.PodFailed {
		return nil
	}
	message := status.Message
	if e := it.lastEvent(withReason("Evicted")); e != nil {
		message = cmp.Or(message, e.message)
	}
	f := &fault{rank: rankEvicted, evidence: []string{it.String() + ": " + status.Reason + ": " + quoteInFull(message)}}
	node := x.nodeTitle(it.pod().Spec.NodeName)
	switch {
	case status.Reason == "Evicted" && containsAny(message, "exceeds the total limit", "exceeded its local ephemeral", "usage of emptydir"):
		f.code, f.edit, f.headline = reason.EvictedAtLimit, true, it.title()+" was evicted for filling its own disk allowance"+because(message)
		f.fix = "Raise its ephemeral-storage limit, or keep that data on a volume."
	case status.Reason == "Evicted", status.Reason == "Terminated", status.Reason == "NodeShutdown", status.Reason == "Shutdown":
		f.code, f.headline = reason.NodeEvicted, it.title()+" was evicted from "+node+because(message)
		f.fix = "Ask an administrator to relieve the node, and give the pod requests as large as its use."
		// The pressure that evicted one pod also keeps its successor off the node.
		if slices.ContainsFunc(it.workload().pods(), keptOffByPressure) {
			f.rank = rankNode
		}
	case strings.HasPrefix(status.Reason, "OutOf"), slices.Contains([]string{"UnexpectedAdmissionError", "NodeAffinity", "NodePorts", "SysctlForbidden", "TopologyAffinityError"}, status.Reason):
		f.code, f.headline = reason.PodRejected, it.title()+" was refused by "+node+" ("+status.Reason+")"+because(message)
		f.fix, f.command = "Ask an administrator to check the node's devices and settings.", describe(it)
	default:
		return nil
	}
	return f
}

func keptOffByPressure(pod *item) bool {
	scheduled := podCondition(pod.pod(), corev1.PodScheduled)
	return pod.kind == cluster.PodKind && scheduled != nil && scheduled.Status == corev1.ConditionFalse && containsAny(scheduled.Message, "-pressure", "untolerated taint(s)")
}
