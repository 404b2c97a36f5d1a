package diagnose

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// A pod that stays Pending on its node without an error is reported once it counts as stuck.

func podSlowToStart(x *explainer, it *item) *fault {
	pod := it.pod()
	if pod.Status.Phase != corev1.PodPending || !hasNode(pod) || x.notYetStuck(it.Created()) || activePull(x, it) != nil {
		return nil
	}
	f := &fault{code: reason.PodSlowToStart, rank: rankNoError, inferred: true, command: describe(it),
		headline: it.title() + " has not started, and reports no error.", fix: "Look at its events.",
		evidence: []string{it.String() + ": " + it.summary}}
	for _, c := range containersOf(pod) {
		// The kubelet reports a container as running only once its postStart hook has returned.
		if hooks := c.spec.Lifecycle; hooks != nil && hooks.PostStart != nil && c.State.Waiting != nil &&
			it.lastEvent(func(e *event) bool { return e.reason == "Started" && c.concerns(e) }) != nil {
			f.code, f.rank, f.command, f.edit = reason.PostStartFailed, rankWaiting, nil, true
			f.headline, f.fix = c.title(it)+" has started, and its PostStart hook has not returned.", "Make the hook end, or run its command in the background."
		}
		if c.init && !c.sidecar() && c.State.Running != nil {
			if x.notYetStuck(c.State.Running.StartedAt.Time) {
				return nil
			}
			f.code, f.rank, f.command, f.edit = reason.InitNotFinished, rankWaiting, nil, true
			f.headline, f.fix, f.container = c.title(it)+" has not finished.", "Read its log to see what it waits for.", c.log(it, false)
		}
	}
	return f
}

// activePull returns the event of a pull that has not ended. A large image takes many minutes.
func activePull(x *explainer, it *item) *event {
	return x.activeEvent(it, withReason("Pulling"), "Pulled", "Failed")
}
