package diagnose

import (
	"cmp"
	"slices"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// A pod that has a node and no container yet shows its trouble in events only: a volume that does
// not attach or mount, or a sandbox that cannot be made.

// setupDone are events that the kubelet sends only once volumes and sandbox are in place.
var setupDone = []string{"Pulling", "Pulled", "Created", "Started"}

func podSetupFailed(x *explainer, it *item) *fault {
	pod := it.pod()
	if !hasNode(pod) || podReady(pod) || finished(pod) || slices.ContainsFunc(containersOf(pod), pastSetup) {
		return nil
	}
	// The kubelet follows each precise error with one that only says it timed out.
	precise := func(e *event) bool {
		return (e.reason == "FailedMount" || e.reason == "FailedMapVolume") && !containsAny(e.message, "unmounted volumes=")
	}
	mount := x.activeEvent(it, precise, setupDone...)
	if mount != nil {
		if f := configFault(it.title(), mount.message); f != nil {
			return f.with(mount.evidence(it))
		}
	}
	attach := x.activeEvent(it, withReason("FailedAttachVolume"), append([]string{"SuccessfulAttachVolume"}, setupDone...)...)
	if attach == nil && mount == nil {
		// Multi-Attach is reported once, however long it lasts.
		attach = it.lastEvent(withReason(append([]string{"FailedAttachVolume", "SuccessfulAttachVolume"}, setupDone...)...))
		if attach != nil && !containsAny(attach.message, "multi-attach") {
			attach = nil
		}
	}
	mount = cmp.Or(mount, x.activeEvent(it, withReason("FailedMount"), setupDone...))
	sandbox := x.activeEvent(it, withReason("FailedCreatePodSandBox", "NetworkNotReady", "FailedCreatePodContainer"), setupDone...)
	// All three fail once or twice in an ordinary start, as when the old pod still holds the volume.
	switch {
	case x.stillStarting(it, it.Created()):
		return nil
	case attach != nil:
		return &fault{code: reason.VolumeAttachFailed, rank: rankSetup, evidence: []string{attach.evidence(it)}, command: describe(it),
			headline: it.title() + " cannot attach a volume" + because(attach.message),
			fix:      "Stop the pod that still holds the volume, or ask an administrator to check the storage driver."}
	case mount != nil && (sandbox == nil || !sandbox.last.After(mount.last)):
		return &fault{code: reason.VolumeMountFailed, rank: rankSetup, evidence: []string{mount.evidence(it)}, command: describe(it),
			headline: it.title() + " cannot mount a volume" + because(mount.message),
			fix:      "Ask an administrator to check the volume and its storage driver."}
	case sandbox != nil:
		return &fault{code: reason.SandboxFailed, rank: rankSetup, evidence: []string{sandbox.evidence(it)}, command: describe(it),
			headline: it.title() + " cannot be set up on " + x.nodeTitle(pod.Spec.NodeName) + because(sandbox.message),
			fix:      "Ask an administrator to check the node's network plugin and container runtime."}
	}
	return nil
}

func pastSetup(c container) bool {
	waiting := c.waiting().Reason
	return c.State.Running != nil || c.State.Terminated != nil || waiting != "" && waiting != "ContainerCreating" && waiting != "PodInitializing"
}
