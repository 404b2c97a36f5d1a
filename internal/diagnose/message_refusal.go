package diagnose

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/reason"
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
	case containsAny(message, "failed calling webhook", "conversion webhook for"):
		f.code, f.edit, f.fix = reason.WebhookUnreachable, false, "Ask an administrator to repair the webhook's own service."
	case containsAny(message, "exceeded quota"):
		f.code, f.fix = reason.RefusedByQuota, "Ask for less, or ask an administrator to raise the quota."
		if shortages := quotaShortages(message); len(shortages) > 0 {
			first, keys := shortages[0], make([]string, len(shortages))
			for i, shortage := range shortages {
				keys[i] = string(shortage.Key)
			}
			exceeded := finding.Finding{Shortage: &first, AlsoShort: shortages[1:]}
			f.headline = fmt.Sprintf("%s: it needs %s and %s.", prefix, finding.Needed(first.Resource, first.Need), exceeded.Statement())
			f.shortage = &first
			f.details, f.fix = exceeded.Lines(), "Ask for less, or "+finding.RaiseQuota(first.Name, keys...)+"."
		}
	case containsAny(message, "status unknown for quota"):
		f.code, f.edit, f.fix = reason.RefusedByQuota, false, "Wait for the quota's use to be counted, or ask an administrator whether the controller manager runs."
	case containsAny(message, "failed quota") && containsAny(message, "must specify"):
		f.code, f.fix = reason.RefusedWithoutLimits, "Give every container those values, or ask an administrator for a LimitRange with defaults."
	case containsAny(message, "insufficient quota to match these scopes"):
		f.code, f.fix = reason.RefusedWithoutQuota, "Choose another PriorityClass, or ask an administrator for a ResourceQuota with that scope in the namespace."
	case limitRangePattern.MatchString(message):
		f.code, f.fix = reason.RefusedByLimitRange, "Keep within the namespace's LimitRange, or ask an administrator to widen it."
	case containsAny(message, "violates podsecurity", "against any security context constraint"):
		f.code, f.fix = reason.RefusedByPodSecurity, "Give the pod the security context that the message asks for, or ask an administrator to relax the namespace's Pod Security level."
	default:
		return configFault(subject, message)
	}
	return f
}

// quotaShortages reads the amounts in a quota's refusal. It leaves out a key that lacks one of them.
func quotaShortages(message string) []finding.Shortage {
	match := overQuota.FindStringSubmatch(message)
	if match == nil {
		return nil
	}
	requested, used, limited := parseAmounts(match[2]), parseAmounts(match[3]), parseAmounts(match[4])
	var shortages []finding.Shortage
	for _, key := range slices.Sorted(maps.Keys(requested)) {
		taken, hasUsed := used[key]
		available, hasLimit := limited[key]
		if !hasUsed || !hasLimit {
			continue
		}
		shortage := finding.Shortage{Limit: finding.Quota, Name: match[1], Key: key, Resource: capacity.QuotaResource(key), Need: requested[key]}
		if available.Sub(taken); available.Sign() >= 0 {
			shortage.Available = available
		} else {
			available.Neg()
			shortage.Overdrawn = available
		}
		shortages = append(shortages, shortage)
	}
	return shortages
}

// parseAmounts reads "limits.cpu=2,limits.memory=4Gi", which may end in the punctuation of its sentence.
func parseAmounts(list string) corev1.ResourceList {
	amounts := corev1.ResourceList{}
	for pair := range strings.SplitSeq(strings.TrimRight(list, ".,)]"), ",") {
		key, value, _ := strings.Cut(pair, "=")
		if amount, ok := quantity.Parse(value); ok {
			amounts[corev1.ResourceName(key)] = amount
		}
	}
	return amounts
}
