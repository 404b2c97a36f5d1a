package diagnose

import (
	"time"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// A controller outside the application assigns addresses, and may say in an event why it has not.

func addressPending(x *explainer, it *item) *fault {
	if it.summary != noAddress {
		return nil
	}
	f := &fault{code: reason.LoadBalancerPending, rank: rankAddress, command: describe(it), evidence: []string{it.String() + ": no address in status.loadBalancer"},
		fix: "Ask an administrator for a free load balancer address, or turn off external access."}
	prefix := it.title() + " is a LoadBalancer with no address"
	if it.kind == ingressKind {
		f.code, f.rank, prefix = reason.IngressPending, rankNoError, it.title()+" has no address"
		f.fix = "Check its ingress class, and that an ingress controller serves the namespace."
	}
	if e := x.activeEvent(it, func(e *event) bool { return e.warning }, "IPAllocated", "EnsuredLoadBalancer"); e != nil {
		f.headline = prefix + because(e.message)
		return f.with(e.evidence(it))
	}
	if x.stillStarting(it, latest(it.Created(), lastApplied(it))) {
		return nil
	}
	f.headline, f.inferred = prefix+".", true
	return f
}

// lastApplied is when Helm last wrote an object's release, which may have changed a Service's type.
func lastApplied(it *item) time.Time {
	release := it.nearestRelease()
	if isTrue(release.ready) {
		return readyChanged(release)
	}
	return release.since
}
