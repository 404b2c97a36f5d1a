package diagnose

import (
	"cmp"
	"slices"

	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// A pod that has a node and no container yet shows its trouble in events only: a volume that does
// not attach or mount, or a sandbox that cannot be made.

// setupDone are events that the kubelet sends only once volumes and sandbox are in place.
var setupDone = []string{"Pulling", "Pulled", "Created", "Started"}

// volumesDone adds the failure of a sandbox, which the kubelet makes only once every volume is mounted.
var volumesDone = append([]string{"FailedCreatePodSandBox"}, setupDone...)

func podSetupFailed(x *explainer, it *item) *fault {
	pod := it.pod()
	if !hasNode(pod) || podReady(pod) || finished(pod) || slices.ContainsFunc(containersOf(pod), pastSetup) {
		return nil
	}
	// The kubelet follows each precise error with one that only says it timed out.
	precise := func(e *event) bool {
		return slices.Contains([]string{"FailedMount", "FailedMapVolume", "VolumePermissionChangeInProgress"}, e.reason) && !containsAny(e.message, "unmounted volumes=")
	}
	mount := x.activeEvent(it, precise, volumesDone...)
	if mount != nil {
		if f := configFault(it.title(), mount.message); f != nil {
			return f.with(mount.evidence(it))
		}
	}
	attach := x.activeEvent(it, withReason("FailedAttachVolume"), append([]string{"SuccessfulAttachVolume"}, volumesDone...)...)
	if attach == nil && mount == nil {
		// The Multi-Attach event is emitted only once, however long the problem lasts, so an old one still counts.
		attach = it.lastEvent(withReason(append([]string{"FailedAttachVolume", "SuccessfulAttachVolume"}, volumesDone...)...))
		if attach != nil && !heldElsewhere(attach.message) {
			attach = nil
		}
	}
	mount = cmp.Or(mount, x.activeEvent(it, withReason("FailedMount"), volumesDone...))
	sandbox := x.activeEvent(it, withReason("FailedCreatePodSandBox", "NetworkNotReady", "FailedCreatePodContainer", "FailedPrepareDynamicResources"), setupDone...)
	if sandbox != nil {
		if f := memoryTooLow(it.title(), sandbox.message, resourcehelper.PodLimits(pod, resourcehelper.PodResourcesOptions{})); f != nil {
			return f.with(sandbox.evidence(it))
		}
	}
	// Attaching, mounting and sandbox creation can all fail briefly in a normal start, for example while
	// the old pod still holds the volume.
	switch {
	case x.stillStarting(it, it.Created()):
		return nil
	case attach != nil:
		return attachFault(it, attach)
	case mount != nil && (sandbox == nil || !sandbox.last.After(mount.last)):
		return mountFault(it, mount)
	case sandbox != nil:
		return sandboxFault(x, it, sandbox)
	}
	return nil
}

// heldElsewhere says whether another node has a volume. Newer versions of Kubernetes do not call that Multi-Attach.
func heldElsewhere(message string) bool {
	return containsAny(message, "multi-attach", "waiting for detach")
}

func attachFault(pod *item, e *event) *fault {
	f := &fault{code: reason.VolumeAttachFailed, rank: rankSetup, evidence: []string{e.evidence(pod)}, command: describe(pod),
		headline: pod.title() + " cannot attach a volume" + because(e.message), fix: "Ask an administrator to check the volume and its storage driver."}
	if !heldElsewhere(e.message) {
		return f
	}
	f.fix = "Stop the pod that still holds the volume, or ask an administrator to detach it from its node."
	for other := range pod.workload().all() {
		if other == pod || other.kind != cluster.PodKind || other.terminating() || !podReady(other.pod()) ||
			!slices.ContainsFunc(claimsOf(other), func(claim string) bool { return slices.Contains(claimsOf(pod), claim) }) {
			continue
		}
		if f.command, f.edit = nil, true; !other.superseded {
			f.fix = "The replicas share a claim that one node can mount: run one replica, or use a ReadWriteMany claim."
			return f
		}
		f.fix = "Set the Deployment's strategy to Recreate: a rolling update keeps pod " + other.Meta.Name + ", and its volume, until the new pod is ready."
	}
	return f
}

var mountAdvice = []advice{
	syncAdvice,
	{[]string{"hostpath type check failed"}, "Correct the hostPath and its type, or ask an administrator to create it on the node."},
	{[]string{"volume ownership"}, "Set fsGroupChangePolicy to OnRootMismatch, so that the volume's files are not changed at each start."},
	{[]string{"secretproviderclass"}, "Create the SecretProviderClass, or correct what it names."},
	{[]string{"registered csi drivers"}, "Ask an administrator to run that storage driver on the node."},
	// mount guesses at a missing helper after any failure, and only for a network file system names the helper.
	{[]string{"for several filesystems"}, "Ask an administrator to install the file system's mount helper on the node, and check the mount options."},
	{[]string{"superblock", "fsck", "bad option"}, "Ask an administrator to check the volume: its file system is damaged or was never made, or a mount option is wrong."},
	{[]string{"has volumemode"}, "Use volumeDevices for a Block claim, and volumeMounts for a Filesystem claim."},
}

func mountFault(pod *item, e *event) *fault {
	return &fault{code: reason.VolumeMountFailed, rank: rankSetup, evidence: []string{e.evidence(pod)}, command: describe(pod),
		headline: pod.title() + " cannot mount a volume" + because(e.message),
		fix:      adviceFor(e.message, mountAdvice, "Ask an administrator to check the volume and its storage driver.")}
}

func sandboxFault(x *explainer, pod *item, e *event) *fault {
	return &fault{code: reason.SandboxFailed, rank: rankSetup, evidence: []string{e.evidence(pod)}, command: describe(pod),
		headline: pod.title() + " cannot be set up on " + x.nodeTitle(pod.pod().Spec.NodeName) + because(e.message),
		fix:      adviceFor(e.message, sandboxAdvice, "Ask an administrator to check the node's network plugin and container runtime.")}
}

func pastSetup(c container) bool {
	waiting := c.waiting().Reason
	return c.State.Running != nil || c.State.Terminated != nil || waiting != "" && waiting != "ContainerCreating" && waiting != "PodInitializing"
}
