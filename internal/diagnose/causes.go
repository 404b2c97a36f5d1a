package diagnose

import "github.com/headroom-k8s/headroom/internal/cluster"

// cause is one way in which an object can fail. Each has a file cause_<name>.go and a test beside it.
type cause struct {
	appliesTo subject
	// find returns nil unless the object has this fault.
	find func(*explainer, *item) *fault
}

// causes are tried on each object in this order, and the first fault found is that object's. Ranks
// then decide between the faults of different objects.
var causes = []cause{
	{onAbsentObject, objectMissing},

	{onRelease, releaseSuspended},
	{onRelease, releaseUnreconciled},
	{onRelease, dependencyNotReady},
	{onRelease, valuesUnresolved},
	{onRelease, sourceNotReady},
	{onRelease, helmFailed},
	{onRelease, helmTimedOut},

	{onRelease, deletionBlocked},
	{onPod, podEvicted},
	{onPod | onTerminatingPod, nodeDown},
	{onTerminatingPod | onTerminatingObject, deletionBlocked},

	{onWorkload | onJob, podsRefused},
	{onWorkload, podsKeepFailing},
	{onJob, jobFailed},
	{onWorkload | onJob, podsMissing},

	{onPod, podGated},
	{onPod, podNotConsidered},
	{onPod, volumesUnavailable},
	{onPod, confinedToDownNodes},
	{onPod, podUnschedulable},
	{onPod, podSetupFailed},
	{onPod, worstContainerFault},
	{onPod, jobHeldBySidecar},
	{onPod, probeFailed},
	{onPod, readinessGateClosed},
	{onPod, podSlowToStart},

	{onClaim, volumeLost},
	{onClaim, resizeFailed},
	{onClaim, claimPending},

	{onServiceOrIngress, addressPending},

	{onCustomResource, machineNotJoined},
	{onCustomResource, partRefused},
	{onCustomResource, operatorNotReady},
}

// containerCauses are tried on each container of a pod in this order.
var containerCauses = []func(*explainer, *item, container) *fault{
	imagePullFailed,
	containerStartFailed,
	containerCrashed,
}

// subject is a set of classes of object. An object is in one class at most.
type subject uint

const (
	onAbsentObject subject = 1 << iota
	onRelease
	onWorkload
	onJob
	onPod
	onTerminatingPod
	onTerminatingObject
	onClaim
	onServiceOrIngress
	onCustomResource
)

// subjectOf returns the empty set for an object that the application's health does not depend on.
func subjectOf(x *explainer, it *item) subject {
	switch {
	case it.kind == cluster.PodKind && it.terminating() && it.superseded && len(it.workload().pods()) == 0:
		// Under the Recreate strategy, an old pod that stays keeps the new ones from being made.
		return onTerminatingPod
	case it.superseded || it.kind.Group == cluster.HelmChartKind.Group && it.external:
		return 0
	case it.absent:
		return onAbsentObject
	case it.isRelease():
		return onRelease
	case it.terminating() && it.kind != cluster.PodKind:
		return onTerminatingObject
	case it.isWorkload():
		return onWorkload
	}
	switch it.kind {
	case jobKind:
		return onJob
	case cluster.PodKind:
		if it.terminating() {
			return onTerminatingPod
		}
		if !finished(it.pod()) || failureMatters(x, it) {
			return onPod
		}
	case cluster.ClaimKind:
		return onClaim
	case cluster.ServiceKind, ingressKind:
		return onServiceOrIngress
	case cronJobKind:
	default:
		return onCustomResource
	}
	return 0
}

// examine returns an object's own fault, or nil.
func (x *explainer) examine(it *item) *fault {
	class := subjectOf(x, it)
	for _, c := range x.causes {
		if c.appliesTo&class == 0 {
			continue
		}
		if f := c.find(x, it); f != nil {
			if class == onPod && f.rank == rankConfig && x.now.Sub(it.Created()) < min(configGrace, x.grace) {
				return nil
			}
			return inContext(x, it, f)
		}
	}
	return nil
}
