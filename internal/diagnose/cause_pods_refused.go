package diagnose

import (
	"fmt"
	"time"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// A workload's controller reports in a condition or an event that the API server refused a pod or claim.

func podsRefused(x *explainer, it *item) *fault {
	var said, evidence string
	var since time.Time
	if c := findCondition(it.asWorkload().Status.Conditions, "ReplicaFailure"); c.holds() && !replicaSetReportsFailure(it) {
		said, evidence, since = c.Message, fmt.Sprintf("%s: ReplicaFailure: %s", it, whole(c.Message)), c.LastTransitionTime.Time
	} else if e := createFailure(x, it); e != nil {
		said, evidence, since = e.message, e.evidence(it), e.first
	} else {
		return nil
	}
	owner := it
	if it.kind == replicaSetKind && it.parent.kind == deploymentKind {
		owner = it.parent
	}
	lead := owner.title() + " cannot create its pods"
	if containsAny(said, "create claim", "failed to create pvc") {
		lead = owner.title() + " cannot create its claims"
	}
	found := refusal(lead, owner.title(), said)
	if found == nil {
		found = otherRefusal(lead, said, it)
	}
	found.since = since
	return found.with(evidence)
}

// replicaSetReportsFailure says whether a Deployment's ReplicaFailure is a copy of a ReplicaSet's, which may be an old one.
func replicaSetReportsFailure(it *item) bool {
	for _, child := range it.children {
		if child.kind == replicaSetKind && findCondition(child.asWorkload().Status.Conditions, "ReplicaFailure").holds() {
			return true
		}
	}
	return false
}

func createFailure(x *explainer, it *item) *event {
	e := x.current(it, withReason("FailedCreate", "ReplicaSetCreateError"), "SuccessfulCreate")
	if e == nil || !lacksPods(it) || it.state == ready {
		return nil
	}
	for _, pod := range it.pods() {
		// A pod made since shows that the refusal is over, where pods start one by one.
		if pod.Created().After(e.last) {
			return nil
		}
	}
	return e
}

func otherRefusal(lead, said string, it *item) *fault {
	f := &fault{code: reason.CreateFailed, rank: rankRefused, edit: true, headline: lead + because(said), fix: "Correct what the message names."}
	if containsAny(said, " is invalid") {
		f.code = reason.RefusedAsInvalid
	}
	// The template passed validation, so a request above its limit got that limit on admission.
	if containsAny(said, "must be less than or equal to") && containsAny(said, ".resources.requests") && (it.keepsPods() || it.kind == jobKind) {
		f.code, f.fix = reason.RefusedByLimitRange, "Give the container a limit of its own: the namespace's LimitRange gave it one below its request."
	}
	return f
}
