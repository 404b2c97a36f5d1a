package diagnose

import (
	"cmp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// hasNode says whether a pod has a node, even in a snapshot that leaves the node's name out.
func hasNode(pod *corev1.Pod) bool {
	if scheduled := podCondition(pod, corev1.PodScheduled); scheduled != nil && pod.Spec.NodeName == "" {
		return scheduled.Status == corev1.ConditionTrue
	}
	return pod.Spec.NodeName != "" || pod.Status.Phase == corev1.PodRunning || len(containersOf(pod)) > 0
}

func isGated(pod *corev1.Pod) bool {
	scheduled := podCondition(pod, corev1.PodScheduled)
	return len(pod.Spec.SchedulingGates) > 0 || scheduled != nil && scheduled.Reason == corev1.PodReasonSchedulingGated
}

func needsNode(pod *corev1.Pod) bool { return !hasNode(pod) && !finished(pod) }

// schedulerReport is the scheduler's reason for leaving a pod without a node.
type schedulerReport struct {
	message, evidence string
	// preempting is set while other pods are being preempted for this one.
	preempting bool
}

// readScheduler returns nil for a pod that the scheduler has not rejected.
func readScheduler(x *explainer, it *item) *schedulerReport {
	pod := it.pod()
	if !needsNode(pod) || isGated(pod) {
		return nil
	}
	var message string
	scheduled := podCondition(pod, corev1.PodScheduled)
	if scheduled != nil {
		message = scheduled.Message
	}
	if e := x.activeEvent(it, withReason("FailedScheduling")); e != nil {
		message = cmp.Or(message, e.message)
	}
	if message == "" && scheduled == nil {
		return nil
	}
	// The part about preemption only repeats the counts.
	counts, _, _ := strings.Cut(message, " preemption: ")
	return &schedulerReport{
		message:    strings.TrimSuffix(counts, " no new claims to deallocate,"),
		evidence:   it.String() + ", from the scheduler: " + quoteInFull(message),
		preempting: pod.Status.NominatedNodeName != "" && x.withinGrace(it.Created()),
	}
}

// blamesNodes says whether the scheduler rejected a pod because of the nodes, and not because of its volumes.
func (r *schedulerReport) blamesNodes() bool {
	return r != nil && !r.preempting && volumeComplaint(r.message) == (reason.Code{})
}
