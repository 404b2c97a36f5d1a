package diagnose

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// A failed pod stays around long after it was replaced, so it speaks only while its owner is short.

func (x *explainer) failureMatters(it *item) bool {
	owner := it.workload()
	if it.pod().Status.Phase != corev1.PodFailed {
		return false
	}
	if owner == it {
		// A pod whose owner could not be read counts until that owner has made a newer one.
		return !slices.ContainsFunc(it.parent.pods(), func(other *item) bool {
			return other.Created().After(it.Created()) && len(it.Meta.OwnerReferences) > 0 && len(other.Meta.OwnerReferences) > 0 &&
				other.Meta.OwnerReferences[0].Name == it.Meta.OwnerReferences[0].Name
		})
	}
	if owner.state == ready || owner.kind == jobKind && x.jobOutlived(owner) {
		return false
	}
	var failed int
	var retrying, starting bool
	for _, other := range owner.pods() {
		if other.pod().Status.Phase == corev1.PodFailed {
			failed++
			if other.Created().After(it.Created()) {
				return false
			}
		} else if !finished(other.pod()) {
			retrying, starting = true, starting || x.young(other.Created())
		}
	}
	if owner.kind == jobKind {
		return !retrying || failed > 1
	}
	ended := it.since
	for _, c := range containersOf(it.pod()) {
		if c.State.Terminated != nil {
			ended = latest(ended, c.State.Terminated.FinishedAt.Time)
		}
	}
	return !starting || x.fresh(ended) && failed > 1
}

func (x *explainer) evicted(it *item) *finding {
	status := it.pod().Status
	if status.Phase != corev1.PodFailed {
		return nil
	}
	said := status.Message
	if e := it.lastEvent(withReason("Evicted")); e != nil {
		said = cmp.Or(said, e.message)
	}
	f := &finding{rank: rankEvicted, evidence: []string{it.String() + ": " + status.Reason + ": " + whole(said)}}
	node := x.nodeTitle(it.pod().Spec.NodeName)
	switch {
	case status.Reason == "Evicted" && containsAny(said, "exceeds the total limit", "exceeded its local ephemeral", "usage of emptydir"):
		f.code, f.edit, f.headline = reason.EvictedAtLimit, true, it.title()+" was evicted for filling its own disk allowance"+because(said)
		f.fix = "Raise its ephemeral-storage limit, or keep that data on a volume."
	case status.Reason == "Evicted", status.Reason == "Terminated", status.Reason == "NodeShutdown", status.Reason == "Shutdown":
		f.code, f.headline = reason.NodeEvicted, it.title()+" was evicted from "+node+because(said)
		f.fix = "Ask an administrator to relieve the node, and give the pod requests as large as its use."
		// The pressure that evicted one pod also keeps its successor off the node.
		if slices.ContainsFunc(it.workload().pods(), keptOffByPressure) {
			f.rank = rankNode
		}
	case strings.HasPrefix(status.Reason, "OutOf"), slices.Contains([]string{"UnexpectedAdmissionError", "NodeAffinity", "NodePorts", "SysctlForbidden", "TopologyAffinityError"}, status.Reason):
		f.code, f.headline = reason.PodRejected, it.title()+" was refused by "+node+" ("+status.Reason+")"+because(said)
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
