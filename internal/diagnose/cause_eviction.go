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
	f := kubeletFault(x, it, status.Reason, message)
	// The pressure that evicted one pod also keeps its successor off the node.
	if f != nil && f.code == reason.NodeEvicted && slices.ContainsFunc(it.workload().pods(), keptOffByPressure) {
		f.rank = rankNode
	}
	return f.with(it.String() + ": " + status.Reason + ": " + quoteInFull(message))
}

var (
	shutdownReasons  = []string{"Terminated", "NodeShutdown", "Shutdown"}
	rejectionReasons = []string{"UnexpectedAdmissionError", "NodeAffinity", "NodePorts", "SysctlForbidden", "TopologyAffinityError", "SMTAlignmentError",
		"AppArmor", "PodOSNotSupported", "PodOSSelectorNodeLabelDoesNotMatch", "SupplementalGroupsPolicyNotSupported", "PodLevelResourcesNotSupported"}
	rejectionAdvice = []advice{
		{[]string{"sysctl"}, "Remove the sysctl, or ask an administrator to allow it on the nodes."},
		{[]string{"apparmor"}, "Remove the AppArmor profile, or ask an administrator to load it on the nodes."},
	}
)

func evictedAtLimit(why, message string) bool {
	return why == "Evicted" && containsAny(message, "exceeds the total limit", "exceeded its local ephemeral", "usage of emptydir")
}

// kubeletFault reads the reason and message with which the kubelet ends a pod. It returns nil for any other.
func kubeletFault(x *explainer, pod *item, why, message string) *fault {
	f, node := &fault{rank: rankEvicted}, x.nodeTitle(pod.pod().Spec.NodeName)
	switch {
	case evictedAtLimit(why, message):
		f.code, f.edit, f.headline = reason.EvictedAtLimit, true, pod.title()+" was evicted for filling its own disk allowance"+because(message)
		if f.fix = "Raise its ephemeral-storage limit, or keep that data on a volume."; containsAny(message, "emptydir") {
			f.fix = "Raise the emptyDir's sizeLimit, or keep that data on a claim."
		}
	case why == "Evicted", slices.Contains(shutdownReasons, why):
		f.code, f.headline = reason.NodeEvicted, pod.title()+" was evicted from "+node+because(message)
		f.fix = "Ask an administrator to relieve the node, and give the pod requests as large as its use."
	case strings.HasPrefix(why, "OutOf"), slices.Contains(rejectionReasons, why), strings.HasPrefix(message, "Pod was rejected"):
		f.code, f.headline = reason.PodRejected, pod.title()+" was refused by "+node+" ("+why+")"+because(message)
		f.fix, f.command = adviceFor(message, rejectionAdvice, "Ask an administrator to check the node's devices and settings."), describe(pod)
	default:
		return nil
	}
	return f
}

// evictedAgain reports whether a pod is the latest of several that were evicted for exceeding their
// ephemeral storage limit. The replacement pod looks ready until it is evicted too.
func evictedAgain(x *explainer, it *item) bool {
	var evicted []*item
	for _, pod := range it.workload().pods() {
		if status := pod.pod().Status; evictedAtLimit(status.Reason, status.Message) && x.recent(pod.since) {
			evicted = append(evicted, pod)
		}
	}
	return len(evicted) > 1 && x.now.Sub(it.since) < crashLoopWindow &&
		it == slices.MaxFunc(evicted, func(a, b *item) int { return a.Created().Compare(b.Created()) })
}

func keptOffByPressure(pod *item) bool {
	scheduled := podCondition(pod.pod(), corev1.PodScheduled)
	return pod.kind == cluster.PodKind && scheduled != nil && scheduled.Status == corev1.ConditionFalse && containsAny(scheduled.Message, "-pressure", "untolerated taint(s)")
}
