package diagnose

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// A pod that has a node and no container yet shows its trouble in events only: a volume that does
// not attach or mount, or a sandbox that cannot be made.

// setupDone are events that the kubelet sends only once volumes and sandbox are in place.
var setupDone = []string{"Pulling", "Pulled", "Created", "Started"}

func (x *explainer) setupFailure(it *item) *finding {
	pod := it.pod()
	if !placed(pod) || podReady(pod) || finished(pod) || slices.ContainsFunc(containersOf(pod), pastSetup) {
		return nil
	}
	// The kubelet follows each precise error with one that only says it timed out.
	precise := func(e *event) bool {
		return (e.reason == "FailedMount" || e.reason == "FailedMapVolume") && !containsAny(e.message, "unmounted volumes=")
	}
	mount := x.current(it, precise, setupDone...)
	if mount != nil {
		if f := configFault(it.title(), mount.message); f != nil {
			return f.with(mount.evidence(it))
		}
	}
	attach := x.current(it, withReason("FailedAttachVolume"), append([]string{"SuccessfulAttachVolume"}, setupDone...)...)
	if attach == nil && mount == nil {
		// Multi-Attach is reported once, however long it lasts.
		attach = it.lastEvent(withReason(append([]string{"FailedAttachVolume", "SuccessfulAttachVolume"}, setupDone...)...))
		if attach != nil && !containsAny(attach.message, "multi-attach") {
			attach = nil
		}
	}
	mount = cmp.Or(mount, x.current(it, withReason("FailedMount"), setupDone...))
	sandbox := x.current(it, withReason("FailedCreatePodSandBox", "NetworkNotReady", "FailedCreatePodContainer"), setupDone...)
	// All three fail once or twice in an ordinary start, as when the old pod still holds the volume.
	switch {
	case x.stillStarting(it, it.Created()):
		return nil
	case attach != nil:
		return &finding{code: reason.VolumeAttachFailed, rank: rankSetup, evidence: []string{attach.evidence(it)}, command: describe(it),
			headline: it.title() + " cannot attach a volume" + because(attach.message),
			fix:      "Stop the pod that still holds the volume, or ask an administrator to check the storage driver."}
	case mount != nil && (sandbox == nil || !sandbox.last.After(mount.last)):
		return &finding{code: reason.VolumeMountFailed, rank: rankSetup, evidence: []string{mount.evidence(it)}, command: describe(it),
			headline: it.title() + " cannot mount a volume" + because(mount.message),
			fix:      "Ask an administrator to check the volume and its storage driver."}
	case sandbox != nil:
		return &finding{code: reason.SandboxFailed, rank: rankSetup, evidence: []string{sandbox.evidence(it)}, command: describe(it),
			headline: it.title() + " cannot be set up on " + x.nodeTitle(pod.Spec.NodeName) + because(sandbox.message),
			fix:      "Ask an administrator to check the node's network plugin and container runtime."}
	}
	return nil
}

func pastSetup(c container) bool {
	waiting := c.waiting().Reason
	return c.State.Running != nil || c.State.Terminated != nil || waiting != "" && waiting != "ContainerCreating" && waiting != "PodInitializing"
}

// slowStart is the last word on a pod that reports no error.
func (x *explainer) slowStart(it *item) *finding {
	pod := it.pod()
	if pod.Status.Phase != corev1.PodPending || !placed(pod) || x.merelySlow(it.Created()) || x.pulling(it) != nil {
		return nil
	}
	f := &finding{code: reason.PodSlowToStart, rank: rankSilent, guessed: true, command: describe(it),
		headline: it.title() + " has not started, and reports no error.", fix: "Look at its events.",
		evidence: []string{it.String() + ": " + it.summary}}
	for _, c := range containersOf(pod) {
		if c.init && !c.sidecar() && c.State.Running != nil {
			if x.merelySlow(c.State.Running.StartedAt.Time) {
				return nil
			}
			f.headline, f.fix, f.container = c.title(it)+" has not finished.", "Read its log to see what it waits for.", c.log(it, false)
		}
	}
	return f
}

// pulling returns the event of a pull that has not ended. A large image takes many minutes.
func (x *explainer) pulling(it *item) *event {
	return x.current(it, withReason("Pulling"), "Pulled", "Failed")
}
