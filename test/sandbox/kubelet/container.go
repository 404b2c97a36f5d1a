package kubelet

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

const (
	// A fault shows as if it had repeated this often, so that tests need not wait for back-offs.
	repeats    = 3
	killedCode = 137
)

// container works out one container's status. The container waits while an earlier step is blocked.
func (s *simulation) container(container corev1.Container, init, unblocked bool) corev1.ContainerStatus {
	old := s.previous(container.Name)
	status := corev1.ContainerStatus{
		Name: container.Name, Image: container.Image, Started: ptr.To(false),
		RestartCount: old.RestartCount, LastTerminationState: old.LastTerminationState,
	}
	fieldPath := fmt.Sprintf("spec.containers{%s}", container.Name)
	if init {
		fieldPath = fmt.Sprintf("spec.initContainers{%s}", container.Name)
	}
	warn := func(reason, message string) {
		s.notices = append(s.notices, notice{fieldPath, reason, message, repeats})
	}
	wait := func(reason, message string) {
		status.State.Waiting = &corev1.ContainerStateWaiting{Reason: reason, Message: message}
	}

	switch fault := s.faults.of(s.pod, container); {
	case old.State.Terminated != nil:
		return old
	case (!unblocked || fault.Starting) && len(s.pod.Spec.InitContainers) > 0:
		wait("PodInitializing", "")
	case !unblocked || fault.Starting:
		wait("ContainerCreating", "")
	case fault.Pull != "":
		wait("ImagePullBackOff", fmt.Sprintf("Back-off pulling image %q: ErrImagePull: %s", container.Image, fault.Pull))
		warn("Failed", fmt.Sprintf("Failed to pull image %q: %s", container.Image, fault.Pull))
		warn("Failed", "Error: ErrImagePull")
		warn("Failed", "Error: ImagePullBackOff")
	case s.absent.env[container.Name] != "":
		wait("CreateContainerConfigError", s.absent.env[container.Name])
		warn("Failed", "Error: "+s.absent.env[container.Name])
	case fault.crashes() && s.pod.Spec.RestartPolicy == corev1.RestartPolicyNever && !isSidecar(container):
		status.State.Terminated = s.termination(container, fault)
	case fault.crashes():
		if old.State.Waiting == nil || old.State.Waiting.Reason != "CrashLoopBackOff" {
			status.RestartCount += repeats
			status.LastTerminationState.Terminated = s.termination(container, fault)
		}
		pod := fmt.Sprintf("%s_%s(%s)", s.pod.Name, s.pod.Namespace, s.pod.UID)
		wait("CrashLoopBackOff", fmt.Sprintf("back-off 40s restarting failed container=%s pod=%s", container.Name, pod))
		if fault.Liveness != "" {
			warn("Unhealthy", "Liveness probe failed: "+fault.Liveness)
		}
		warn("BackOff", fmt.Sprintf("Back-off restarting failed container %s in pod %s", container.Name, pod))
	case init && !isSidecar(container) || !init && s.completes():
		status.State.Terminated = &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: s.now, FinishedAt: s.now}
		status.Ready = init
	default:
		status.State.Running = cmp.Or(old.State.Running, &corev1.ContainerStateRunning{StartedAt: s.now})
		status.Started, status.Ready = ptr.To(true), fault.Readiness == ""
		if !status.Ready {
			warn("Unhealthy", "Readiness probe failed: "+fault.Readiness)
		}
	}
	return status
}

func (s *simulation) previous(name string) corev1.ContainerStatus {
	for _, status := range slices.Concat(s.pod.Status.InitContainerStatuses, s.pod.Status.ContainerStatuses) {
		if status.Name == name {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

// termination has the end of the log as its message only if the container asks for that.
func (s *simulation) termination(container corev1.Container, fault Fault) *corev1.ContainerStateTerminated {
	terminated := &corev1.ContainerStateTerminated{
		ExitCode: cmp.Or(fault.ExitCode, killedCode), Reason: "Error", Message: fault.Message, StartedAt: s.now, FinishedAt: s.now,
	}
	if container.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError {
		terminated.Message = cmp.Or(fault.Message, fault.Logs)
	}
	if fault.OOM {
		terminated.Reason = "OOMKilled"
	}
	return terminated
}

// completes says whether the pod is a task that ends: that of a Job, or a Helm hook.
func (s *simulation) completes() bool {
	owner := metav1.GetControllerOf(s.pod)
	task := owner != nil && owner.Kind == "Job" || s.pod.Annotations["helm.sh/hook"] != ""
	return task && s.pod.Spec.RestartPolicy != corev1.RestartPolicyAlways && !s.faults.ofPod().KeepRunning
}
