package policy

import (
	"cmp"
	"slices"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/reason"
)

var strictestFirst = []v1alpha1.Action{v1alpha1.ActionDeny, v1alpha1.ActionWarn, v1alpha1.ActionAudit, v1alpha1.ActionOff}

// Milder returns the less strict of two actions. If one is empty, it returns the other.
func Milder(a, b v1alpha1.Action) v1alpha1.Action {
	if slices.Index(strictestFirst, a) > slices.Index(strictestFirst, b) {
		return a
	}
	return b
}

// ActionFor returns the action for a finding. An action set for its code takes precedence; otherwise the
// action of its check is the strictest that applies. An unproved finding never denies.
func (s Settings) ActionFor(f *finding.Finding) v1alpha1.Action {
	if action, set := s.codeActions[f.Code.String()]; set && f.Outlook == finding.Unproved {
		return Milder(action, v1alpha1.ActionWarn)
	} else if set {
		return action
	}
	check := cmp.Or(s.actionOfCheck(f.Code.Reason()), v1alpha1.ActionDeny)
	switch f.Outlook {
	case finding.Never:
		return check
	case finding.NotNow:
		return Milder(check, cmp.Or(s.Actions.NotNow, v1alpha1.ActionWarn))
	case finding.Unproved:
		return Milder(check, v1alpha1.ActionWarn)
	default:
		return cmp.Or(s.Actions.Unchecked, v1alpha1.ActionWarn)
	}
}

func (s Settings) actionOfCheck(of reason.Reason) v1alpha1.Action {
	switch of {
	case reason.QuotaExceeded:
		return s.Actions.Quota
	case reason.LimitRangeViolated:
		return s.Actions.LimitRange
	case reason.StorageNotAvailable:
		return s.Actions.Storage
	case reason.SchedulingFailed:
		return s.Actions.Placement
	case reason.RequirementsNotMet:
		return s.Actions.Requirements
	case reason.ChartRenderFailed:
		return s.Actions.Render
	default:
		return s.Actions.Validation
	}
}

func firstSet(a, b v1alpha1.Actions) v1alpha1.Actions {
	return v1alpha1.Actions{
		Quota:        cmp.Or(a.Quota, b.Quota),
		LimitRange:   cmp.Or(a.LimitRange, b.LimitRange),
		Storage:      cmp.Or(a.Storage, b.Storage),
		Placement:    cmp.Or(a.Placement, b.Placement),
		Requirements: cmp.Or(a.Requirements, b.Requirements),
		Validation:   cmp.Or(a.Validation, b.Validation),
		Render:       cmp.Or(a.Render, b.Render),
		NotNow:       cmp.Or(a.NotNow, b.NotNow),
		Unchecked:    cmp.Or(a.Unchecked, b.Unchecked),
	}
}

func actionsByKey(a v1alpha1.Actions) map[string]v1alpha1.Action {
	return map[string]v1alpha1.Action{
		"quota": a.Quota, "limitRange": a.LimitRange, "storage": a.Storage, "placement": a.Placement, "requirements": a.Requirements,
		"validation": a.Validation, "render": a.Render, "notNow": a.NotNow, "unchecked": a.Unchecked,
	}
}
