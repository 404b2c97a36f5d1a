package kubelet

import (
	"fmt"
	"hash/crc32"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// notice is a warning event about a pod.
type notice struct {
	fieldPath, reason, message string
	count                      int32
}

// simulation works out the status of one pod. Its result depends on the clock only where the
// pod's present status differs, so that a settled pod is not written again.
type simulation struct {
	pod     *corev1.Pod
	faults  faults
	absent  missing
	now     metav1.Time
	notices []notice
}

func simulate(pod *corev1.Pod, faults faults, absent missing) (corev1.PodStatus, []notice) {
	s := &simulation{pod: pod, faults: faults, absent: absent, now: metav1.Now().Rfc3339Copy()}
	status := *pod.Status.DeepCopy()
	if status.StartTime == nil {
		status.StartTime = &s.now
	}
	if message := faults.ofPod().Evict; message != "" {
		s.kill(&status)
		status.Reason, status.Message = "Evicted", message
		return status, []notice{{reason: "Evicted", message: message, count: 1}}
	}
	if absent.mount != "" {
		s.notices = append(s.notices, notice{reason: "FailedMount", message: absent.mount, count: 1})
	} else {
		sum := crc32.ChecksumIEEE([]byte(pod.UID))
		status.PodIP = fmt.Sprintf("10.244.%d.%d", byte(sum>>8), byte(sum))
		status.PodIPs = []corev1.PodIP{{IP: status.PodIP}}
	}

	unblocked := absent.mount == ""
	status.InitContainerStatuses, status.ContainerStatuses = nil, nil
	for _, container := range pod.Spec.InitContainers {
		state := s.container(container, true, unblocked)
		status.InitContainerStatuses = append(status.InitContainerStatuses, state)
		unblocked = unblocked && (state.Ready || isSidecar(container) && (*state.Started || state.RestartCount > 0))
	}
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, s.container(container, false, unblocked))
	}
	status.Phase = phase(&status)
	s.setConditions(&status, unblocked || len(pod.Spec.InitContainers) == 0)
	return status, s.notices
}

// kill fails a pod, and ends those of its containers that had not ended.
func (s *simulation) kill(status *corev1.PodStatus) {
	for i := range status.ContainerStatuses {
		container := &status.ContainerStatuses[i]
		if container.State.Terminated == nil {
			container.State = corev1.ContainerState{Terminated: s.termination(corev1.Container{}, Fault{})}
		}
		container.Ready, container.Started = false, ptr.To(false)
	}
	status.Phase = corev1.PodFailed
	s.setConditions(status, len(notReady(status.InitContainerStatuses)) == 0)
}

func phase(status *corev1.PodStatus) corev1.PodPhase {
	failed := func(c corev1.ContainerStatus) bool {
		return c.State.Terminated != nil && c.State.Terminated.ExitCode != 0
	}
	neverRan := func(c corev1.ContainerStatus) bool {
		return c.State.Waiting != nil && c.LastTerminationState.Terminated == nil
	}
	alive := func(c corev1.ContainerStatus) bool { return c.State.Terminated == nil }
	switch {
	case slices.ContainsFunc(status.InitContainerStatuses, failed):
		return corev1.PodFailed
	case slices.ContainsFunc(status.ContainerStatuses, neverRan):
		return corev1.PodPending
	case slices.ContainsFunc(status.ContainerStatuses, alive):
		return corev1.PodRunning
	case slices.ContainsFunc(status.ContainerStatuses, failed):
		return corev1.PodFailed
	default:
		return corev1.PodSucceeded
	}
}

func (s *simulation) setConditions(status *corev1.PodStatus, initialized bool) {
	incomplete, unready := notReady(status.InitContainerStatuses), notReady(status.ContainerStatuses)
	reason, message := "ContainersNotReady", fmt.Sprintf("containers with unready status: %v", unready)
	switch status.Phase {
	case corev1.PodSucceeded:
		reason, message = "PodCompleted", ""
	case corev1.PodFailed:
		reason, message = "PodFailed", ""
	}
	ready := len(incomplete)+len(unready) == 0 && status.Phase == corev1.PodRunning
	// A finished pod has lost its sandbox.
	setCondition(status, corev1.PodReadyToStartContainers, s.absent.mount == "" && !finished(&corev1.Pod{Status: *status}), "", "")
	setCondition(status, corev1.PodInitialized, initialized, "ContainersNotInitialized", fmt.Sprintf("containers with incomplete status: %v", incomplete))
	setCondition(status, corev1.ContainersReady, ready, reason, message)
	setCondition(status, corev1.PodReady, ready, reason, message)
}

func notReady(containers []corev1.ContainerStatus) []string {
	var names []string
	for _, container := range containers {
		if !container.Ready {
			names = append(names, container.Name)
		}
	}
	return names
}

// setCondition uses the reason and the message only for a condition that does not hold.
func setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, holds bool, reason, message string) {
	condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Now()}
	if !holds {
		condition.Status, condition.Reason, condition.Message = corev1.ConditionFalse, reason, message
	}
	for i, old := range status.Conditions {
		if old.Type == kind {
			if old.Status == condition.Status {
				condition.LastTransitionTime = old.LastTransitionTime
			}
			status.Conditions[i] = condition
			return
		}
	}
	status.Conditions = append(status.Conditions, condition)
}

// unreachable is a pod's status once its node has stopped reporting: as it was, but not ready.
func unreachable(pod *corev1.Pod) corev1.PodStatus {
	status := *pod.Status.DeepCopy()
	for _, condition := range status.Conditions {
		if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue {
			setCondition(&status, corev1.PodReady, false, "", "")
		}
	}
	return status
}

func isSidecar(container corev1.Container) bool {
	return ptr.Deref(container.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
}
