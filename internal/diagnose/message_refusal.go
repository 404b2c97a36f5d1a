package diagnose

import (
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/units"
)

// The API server words a refusal the same for Helm, a workload's controller and an operator.

var (
	overQuota         = regexp.MustCompile(`exceeded quota: ([^,\s]+), requested: (\S+), used: (\S+), limited: ([^\s;"]+)`)
	limitRangePattern = regexp.MustCompile(`(maximum|minimum) \S+ usage per (Container|Pod|PersistentVolumeClaim)|max limit to request ratio per`)
	webhookName       = regexp.MustCompile(`(?:admission webhook|ValidatingAdmissionPolicy) \\?["']([^"'\\]+)\\?["'].{0,200}? denied`)
)

// refusal recognises why an object could not be written. prefix says who was refused.
func refusal(prefix, subject, message string) *fault {
	f := &fault{rank: rankRefused, edit: true, headline: prefix + because(message)}
	switch webhook := webhookName.FindStringSubmatch(message); {
	case webhook != nil:
		f.code, f.fix = reason.RefusedByWebhook, "Change the application so that "+webhook[1]+" accepts it, or ask an administrator for an exception."
	case containsAny(message, "failed calling webhook"):
		f.code, f.edit, f.fix = reason.WebhookUnreachable, false, "Ask an administrator to repair the webhook's own service."
	case containsAny(message, "exceeded quota"):
		f.code, f.fix = reason.RefusedByQuota, "Ask for less, or ask an administrator to raise the quota."
		if match := overQuota.FindStringSubmatch(message); match != nil {
			needs, keys := quotaNeeds(match[2], match[3], match[4])
			f.headline = fmt.Sprintf("%s: it would exceed quota %s with %s.", prefix, match[1], text.List(needs, 4))
			f.fix = fmt.Sprintf("Ask for less, or ask an administrator to raise %s in quota %s.", text.List(keys, 4), match[1])
		}
	case containsAny(message, "failed quota") && containsAny(message, "must specify"):
		f.code, f.fix = reason.RefusedWithoutLimits, "Give every container those values, or ask an administrator for a LimitRange with defaults."
	case limitRangePattern.MatchString(message):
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
