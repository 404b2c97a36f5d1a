package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
)

// container is a container's status with its spec.
type container struct {
	corev1.ContainerStatus
	spec corev1.Container
	init bool
}

// containersOf lists a pod's containers in the order in which they start.
func containersOf(pod *corev1.Pod) []container {
	var all []container
	add := func(specs []corev1.Container, statuses []corev1.ContainerStatus, init bool) {
		for _, status := range statuses {
			c := container{ContainerStatus: status, init: init}
			if at := slices.IndexFunc(specs, func(spec corev1.Container) bool { return spec.Name == status.Name }); at >= 0 {
				c.spec = specs[at]
			}
			all = append(all, c)
		}
	}
	add(pod.Spec.InitContainers, pod.Status.InitContainerStatuses, true)
	add(pod.Spec.Containers, pod.Status.ContainerStatuses, false)
	return all
}

// waiting is empty unless the container waits.
func (c container) waiting() corev1.ContainerStateWaiting {
	if c.State.Waiting == nil {
		return corev1.ContainerStateWaiting{}
	}
	return *c.State.Waiting
}

func (c container) sidecar() bool {
	return c.init && c.spec.RestartPolicy != nil && *c.spec.RestartPolicy == corev1.ContainerRestartPolicyAlways
}

func (c container) image() string { return cmp.Or(c.spec.Image, c.Image) }

func (c container) summary() string {
	ended := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
	switch reason := c.waiting().Reason; {
	case c.Ready, reason == "PodInitializing", c.State.Terminated != nil && c.State.Terminated.ExitCode == 0:
		return ""
	case reason == "ErrImagePull":
		return "ImagePullBackOff"
	case reason != "" && reason != "CrashLoopBackOff":
		return reason
	case ended != nil:
		return fmt.Sprintf("%s (exit %d)", cmp.Or(ended.Reason, "Error"), ended.ExitCode)
	default:
		return reason
	}
}

// title starts a sentence: "Container app in pod web-0".
func (c container) title(pod *item) string {
	if c.init {
		return "Init container " + c.Name + " in pod " + pod.Meta.Name
	}
	return "Container " + c.Name + " in pod " + pod.Meta.Name
}

func (c container) log(pod *item, previous bool) *v1alpha1.ContainerRef {
	return &v1alpha1.ContainerRef{Namespace: pod.Meta.Namespace, Pod: pod.Meta.Name, Name: c.Name, Previous: previous}
}

// concerns says whether an event of the pod may be about this container.
func (c container) concerns(e *event) bool {
	return e.fieldPath == "" || strings.HasSuffix(e.fieldPath, "{"+c.Name+"}")
}

func (c container) waitingEvidence(pod *item) string {
	return strings.TrimSuffix(fmt.Sprintf("%s, container %s: %s: %s", pod, c.Name, c.waiting().Reason, quoteInFull(c.waiting().Message)), ": ")
}
