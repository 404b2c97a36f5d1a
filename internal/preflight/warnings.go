package preflight

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
)

// withWarnings is the findings together with what the order's author should know but is not to blame
// for. Those never deny, so they are looked for only when there is a result to word.
func (e *evaluation) withWarnings(ctx context.Context) []finding.Finding {
	if e.settings.ExemptsNamespace(e.namespace) {
		return e.findings
	}
	return finding.WorstFirst(slices.Concat(e.findings, e.unresolved(ctx), e.quotasBelowUse(ctx)))
}

// unresolved is what still keeps an application from running after an update that makes it no worse.
func (e *evaluation) unresolved(ctx context.Context) []finding.Finding {
	if e.prior.built == nil || (e.release != nil && e.release.Stored.DeletionTimestamp != nil) {
		return nil
	}
	found := e.built.faults()
	if !e.built.refused() {
		found = append(found, capacity.Unresolved(ctx, e.view, e.requirements.addTo(e.order))...)
	}
	found = slices.DeleteFunc(without(found, e.findings), func(f finding.Finding) bool { return f.Outlook == finding.Unknown })
	for i := range found {
		found[i].Outlook = finding.Unproved
		found[i].Details = append(slices.Clip(found[i].Details), "This was so before, and the application still cannot run")
	}
	return found
}

// quotasBelowUse warns of each quota that the order lowers below what is in use.
func (e *evaluation) quotasBelowUse(ctx context.Context) (found []finding.Finding) {
	for _, object := range e.built.constraints {
		if object.GroupKind() != cluster.QuotaKind {
			continue
		}
		ordered, err := manifest.Shared[corev1.ResourceQuota](object)
		if err != nil {
			continue
		}
		// A bundle's view has the ordered quota already, so the stored ones come from the engine's.
		lines, excess := overdrawn(ordered, e.env.config.Source.View().Quotas(ordered.Namespace))
		if len(lines) == 0 || !e.env.may.allows(ctx, "list", cluster.QuotaKind, ordered.Namespace, "") {
			continue
		}
		found = append(found, finding.Finding{
			Code: reason.QuotaBelowUse, Outlook: finding.Unproved, Key: "quota-use/" + ordered.Namespace + "/" + ordered.Name, Excess: excess,
			Subject: subjectOf(e.release), Predicate: "sets the quota of namespace " + ordered.Namespace + " below its use: " + text.List(lines, 4),
			Details: []string{"What runs keeps running, but nothing that needs more is created, and a pod that ends may not be replaced"},
			Remedy:  "shrink or delete applications there first, or keep the quota at its use",
		})
	}
	return found
}

// overdrawn describes the keys that ordered lowers or adds, and that are used beyond their new limit.
func overdrawn(ordered *corev1.ResourceQuota, stored []*corev1.ResourceQuota) (lines []string, excess float64) {
	for _, key := range slices.Sorted(maps.Keys(ordered.Spec.Hard)) {
		hard := ordered.Spec.Hard[key]
		if slices.ContainsFunc(stored, func(quota *corev1.ResourceQuota) bool {
			before, limited := quota.Spec.Hard[key]
			return quota.Name == ordered.Name && limited && before.Cmp(hard) <= 0
		}) {
			continue
		}
		for _, quota := range stored {
			sameScope := quota.Name == ordered.Name || (len(quota.Spec.Scopes)+len(ordered.Spec.Scopes) == 0 && quota.Spec.ScopeSelector == ordered.Spec.ScopeSelector)
			if used := quota.Status.Used[key]; sameScope && used.Cmp(hard) > 0 {
				lines = append(lines, fmt.Sprintf("%s is %s with %s in use", key, quantity.Format(key, hard), quantity.FormatUp(key, used)))
				excess += used.AsApproximateFloat64() - hard.AsApproximateFloat64()
				break
			}
		}
	}
	return lines, excess
}
