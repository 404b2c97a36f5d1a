package diagnose

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/units"
)

// The API server's refusals read the same whoever met them: Helm, a workload's controller or an operator.

var (
	overQuota       = regexp.MustCompile(`exceeded quota: ([^,\s]+), requested: (\S+), used: (\S+), limited: ([^\s;"]+)`)
	limitRangeWords = regexp.MustCompile(`(maximum|minimum) \S+ usage per (Container|Pod|PersistentVolumeClaim)|max limit to request ratio per`)
	webhookName     = regexp.MustCompile(`(?:admission webhook|ValidatingAdmissionPolicy) \\?["']([^"'\\]+)\\?["'].{0,200}? denied`)
)

// refusal recognises why an object could not be written. lead says who was refused.
func refusal(lead, subject, message string) *finding {
	f := &finding{rank: rankRefused, edit: true, headline: lead + because(message)}
	switch webhook := webhookName.FindStringSubmatch(message); {
	case webhook != nil:
		f.code, f.fix = reason.RefusedByWebhook, "Change the application so that "+webhook[1]+" accepts it, or ask an administrator for an exception."
	case containsAny(message, "failed calling webhook"):
		f.code, f.edit, f.fix = reason.WebhookUnreachable, false, "Ask an administrator to repair the webhook's own service."
	case containsAny(message, "exceeded quota"):
		f.code, f.fix = reason.RefusedByQuota, "Ask for less, or ask an administrator to raise the quota."
		if match := overQuota.FindStringSubmatch(message); match != nil {
			needs, keys := quotaNeeds(match[2], match[3], match[4])
			f.headline = fmt.Sprintf("%s: it would exceed quota %s with %s.", lead, match[1], text.List(needs, 4))
			f.fix = fmt.Sprintf("Ask for less, or ask an administrator to raise %s in quota %s.", text.List(keys, 4), match[1])
		}
	case containsAny(message, "failed quota") && containsAny(message, "must specify"):
		f.code, f.fix = reason.RefusedWithoutLimits, "Give every container those values, or ask an administrator for a LimitRange with defaults."
	case limitRangeWords.MatchString(message):
		f.code, f.fix = reason.RefusedByLimitRange, "Keep within the namespace's LimitRange, or ask an administrator to widen it."
	case containsAny(message, "violates podsecurity"):
		f.code, f.fix = reason.RefusedByPodSecurity, "Give the pod the security context that the message asks for."
	default:
		return configFault(subject, message)
	}
	return f
}

// quotaNeeds words the three lists of a quota's refusal: "limits.memory 4Gi (2Gi of 2Gi available)".
func quotaNeeds(requested, used, limited string) (needs, keys []string) {
	amount := func(list, key string) (resource.Quantity, bool) {
		for pair := range strings.SplitSeq(strings.TrimRight(list, ".,)]"), ",") {
			if value, ok := strings.CutPrefix(pair, key+"="); ok && len(value) < 32 && !strings.ContainsAny(value, "eE") {
				parsed, err := resource.ParseQuantity(value)
				return parsed, err == nil
			}
		}
		return resource.Quantity{}, false
	}
	for pair := range strings.SplitSeq(requested, ",") {
		key, value, _ := strings.Cut(pair, "=")
		need := key + " " + value
		taken, takenKnown := amount(used, key)
		if hard, ok := amount(limited, key); ok && takenKnown {
			left := hard.DeepCopy()
			if left.Sub(taken); left.Sign() < 0 {
				left = resource.Quantity{}
			}
			need += fmt.Sprintf(" (%s of %s available)", units.Format(corev1.ResourceName(key), left), hard.String())
		}
		needs, keys = append(needs, need), append(keys, key)
	}
	return needs, keys
}

// refusedPods covers a workload whose controller cannot create its pods or claims.
func (x *explainer) refusedPods(it *item) *finding {
	var said, evidence string
	var since time.Time
	if c := findCondition(it.asWorkload().Status.Conditions, "ReplicaFailure"); c.holds() && !it.answeredByReplicaSet() {
		said, evidence, since = c.Message, fmt.Sprintf("%s: ReplicaFailure: %s", it, whole(c.Message)), c.LastTransitionTime.Time
	} else if e := x.createFailure(it); e != nil {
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

// answeredByReplicaSet is true of a Deployment whose condition may be a copy from an older ReplicaSet.
func (it *item) answeredByReplicaSet() bool {
	for _, child := range it.children {
		if child.kind == replicaSetKind && findCondition(child.asWorkload().Status.Conditions, "ReplicaFailure").holds() {
			return true
		}
	}
	return false
}

func (x *explainer) createFailure(it *item) *event {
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

func otherRefusal(lead, said string, it *item) *finding {
	f := &finding{code: reason.CreateFailed, rank: rankRefused, edit: true, headline: lead + because(said), fix: "Correct what the message names."}
	if containsAny(said, " is invalid") {
		f.code = reason.RefusedAsInvalid
	}
	// The template passed validation, so a request above its limit got that limit on admission.
	if containsAny(said, "must be less than or equal to") && containsAny(said, ".resources.requests") && (it.keepsPods() || it.kind == jobKind) {
		f.code, f.fix = reason.RefusedByLimitRange, "Give the container a limit of its own: the namespace's LimitRange gave it one below its request."
	}
	return f
}
