package diagnose

import (
	"fmt"
	"time"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// A workload's controller reports in a condition or an event that the API server refused a pod or claim.

// maxStatefulSetName leaves room for the revision's hash in a label's 63 characters.
const maxStatefulSetName = 52

func podsRefused(x *explainer, it *item) *fault {
	var message, evidence string
	var since time.Time
	if c := findCondition(it.asWorkload().Status.Conditions, "ReplicaFailure"); c.isTrue() && !replicaSetReportsFailure(it) {
		message, evidence, since = c.Message, fmt.Sprintf("%s: ReplicaFailure: %s", it, quoteInFull(c.Message)), c.LastTransitionTime.Time
	} else if e := createFailure(x, it); e != nil {
		message, evidence, since = e.message, e.evidence(it), e.first
	} else {
		return nil
	}
	owner := it
	if it.kind == replicaSetKind && it.parent.kind == deploymentKind {
		owner = it.parent
	}
	prefix := owner.title() + " cannot create its pods"
	if containsAny(message, "create claim", "failed to create pvc") {
		prefix = owner.title() + " cannot create its claims"
	}
	found := refusal(prefix, owner.title(), message)
	if found == nil {
		found = otherRefusal(prefix, message, it)
	}
	found.since = since
	return found.with(evidence)
}

// replicaSetReportsFailure says whether a Deployment's ReplicaFailure is a copy of a ReplicaSet's, which may be an old one.
func replicaSetReportsFailure(it *item) bool {
	for _, child := range it.children {
		if child.kind == replicaSetKind && findCondition(child.asWorkload().Status.Conditions, "ReplicaFailure").isTrue() {
			return true
		}
	}
	return false
}

func createFailure(x *explainer, it *item) *event {
	e := x.activeEvent(it, withReason("FailedCreate", "ReplicaSetCreateError"), "SuccessfulCreate")
	if e == nil || !lacksPods(it) || it.state == ready {
		return nil
	}
	for _, pod := range it.pods() {
		// A pod that was created after the event shows that the refusal has ended.
		if pod.Created().After(e.last) {
			return nil
		}
	}
	return e
}

func otherRefusal(prefix, message string, it *item) *fault {
	f := &fault{code: reason.CreateFailed, rank: rankRefused, edit: true, headline: prefix + because(message), fix: "Correct what the message names."}
	if containsAny(message, " is invalid") {
		f.code = reason.RefusedAsInvalid
	}
	if it.kind == statefulSetKind && len(it.Meta.Name) > maxStatefulSetName && containsAny(message, "no more than 63") {
		f.fix = fmt.Sprintf("Shorten the name from %d characters to %d: its pods get a label that adds a hash to it.", len(it.Meta.Name), maxStatefulSetName)
	}
	// The template passed validation, so a request above its limit got that limit on admission.
	if containsAny(message, "must be less than or equal to") && containsAny(message, ".resources.requests") && (it.isWorkload() || it.kind == jobKind) {
		f.code, f.fix = reason.RefusedByLimitRange, "Give the container a limit of its own: the namespace's LimitRange gave it one below its request."
	}
	return f
}
