package diagnose

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// A pod whose containers are ready is not ready until the condition of each readiness gate is True.

func readinessGateClosed(x *explainer, it *item) *fault {
	pod := it.pod()
	// KubeVirt closes a gate while a virtual machine is paused.
	if podReady(pod) || finished(pod) || isCustom(it.parent.kind) && readOperator(it.parent).resting {
		return nil
	}
	for _, gate := range pod.Spec.ReadinessGates {
		containers, own := podCondition(pod, corev1.ContainersReady), podCondition(pod, gate.ConditionType)
		if containers == nil || containers.Status != corev1.ConditionTrue || own != nil && own.Status == corev1.ConditionTrue ||
			x.stillStarting(it, containers.LastTransitionTime.Time) {
			continue
		}
		own = cmp.Or(own, &corev1.PodCondition{})
		return &fault{code: reason.ReadinessGateClosed, rank: rankProbe, command: describe(it),
			headline: fmt.Sprintf("%s waits for its readiness gate %s%s", it.title(), gate.ConditionType, because(own.Message)),
			fix:      "Check the controller that sets that condition.",
			evidence: []string{fmt.Sprintf("%s: ContainersReady is True, and %s is not", it, gate.ConditionType)}}
	}
	return nil
}
