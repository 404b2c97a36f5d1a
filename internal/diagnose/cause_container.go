package diagnose

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// A pod's fault is that of its container with the lowest rank.

func worstContainerFault(x *explainer, it *item) *fault {
	var worst *fault
	containers := containersOf(it.pod())
	if len(containers) == 0 {
		containers = containersFromEvents(x, it)
	}
	for _, c := range containers {
		for _, find := range containerCauses {
			if f := find(x, it, c); f != nil {
				if worst == nil || f.rank < worst.rank {
					worst = f
				}
				break
			}
		}
		// Nothing after a failing init container has run.
		if worst != nil && c.init && !c.sidecar() {
			break
		}
	}
	if worst != nil && it.parent.kind == statefulSetKind && outdated(it.parent, it) {
		worst.details = append(worst.details, "The pod has an older template than "+it.parent.title()+", which does not replace a pod that is not ready.")
		worst.fix, worst.command = "Delete the pod, so that it is made anew.", kubectl(it, "delete", "pod/"+it.Meta.Name)
	}
	if worst != nil && it.parent.parent != nil && it.parent.parent.kind == cronJobKind {
		worst.rank = max(worst.rank, rankCronJob)
	}
	return worst
}

// containersFromEvents infers a container status from events, for a pod that has none, as in a trimmed snapshot.
func containersFromEvents(x *explainer, it *item) []container {
	e := x.activeEvent(it, func(e *event) bool {
		return e.reason == "Failed" || e.reason == "BackOff"
	}, "Started")
	if e == nil || podReady(it.pod()) {
		return nil
	}
	waiting := &corev1.ContainerStateWaiting{Reason: "CreateContainerConfigError"}
	if containsAny(e.message, "pull") {
		waiting.Reason = "ImagePullBackOff"
	} else if e.reason == "BackOff" {
		waiting.Reason = "CrashLoopBackOff"
	}
	own := it.pod().Spec
	for i, spec := range slices.Concat(own.Containers, own.InitContainers) {
		c := container{spec: spec, init: i >= len(own.Containers)}
		if c.Name, c.State.Waiting = spec.Name, waiting; c.concerns(e) {
			return []container{c}
		}
	}
	return nil
}
