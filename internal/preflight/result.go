package preflight

import (
	"context"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/policy"
	"github.com/headroom-k8s/headroom/internal/preflight/suggest"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/values"
)

const maxFindings = 100

func newResult(kind, namespace, name string) v1alpha1.Result {
	return v1alpha1.Result{
		Kind: kind, Namespace: namespace, Name: name, Verdict: v1alpha1.VerdictAllow,
		Footprint: map[string]string{}, Findings: []v1alpha1.Finding{},
	}
}

// record applies policy to findings, words them and adds them to a result. No action is stricter than ceiling.
func (env *environment) record(result *v1alpha1.Result, settings policy.Settings, ceiling v1alpha1.Action, findings []finding.Finding,
	word func(*finding.Finding) v1alpha1.Finding,
) {
	if env.incomplete && slices.ContainsFunc(findings, finding.Finding.Proved) {
		ceiling = policy.Milder(ceiling, v1alpha1.ActionWarn)
		findings = append(slices.Clip(findings), unchecked(reason.NotConfirmed, result.Kind+" "+result.Name, "policies or rules could not be read, so nothing is denied"))
	}
	actionFor := func(f *finding.Finding) v1alpha1.Action { return policy.Milder(settings.ActionFor(f), ceiling) }
	for _, found := range finding.Merge(findings, actionFor) {
		action := actionFor(&found)
		if action == v1alpha1.ActionOff {
			continue
		}
		list, severity := &result.Findings, v1alpha1.SeverityWarn
		if action == v1alpha1.ActionAudit {
			list = &result.Audited
		}
		if action == v1alpha1.ActionDeny || (action == v1alpha1.ActionAudit && found.Outlook == finding.Never) {
			severity = v1alpha1.SeverityDeny
		}
		if action != v1alpha1.ActionAudit {
			result.Verdict = result.Verdict.Worse(v1alpha1.Verdict(severity))
		}
		if len(*list) == maxFindings {
			continue
		}
		worded := word(&found)
		worded.Severity = severity
		if !slices.ContainsFunc(*list, func(other v1alpha1.Finding) bool { return other.Message == worded.Message }) {
			*list = append(*list, worded)
		}
	}
	slices.SortStableFunc(result.Findings, func(a, b v1alpha1.Finding) int { return strings.Compare(string(a.Severity), string(b.Severity)) })
}

// result words a release's findings, with a value that fits each and one fix for all, where a search finds them.
func (e *evaluation) result(ctx context.Context, ceiling v1alpha1.Action) v1alpha1.Result {
	result := newResult(e.release.Kind, e.release.Namespace, e.release.Name)
	findings := e.withWarnings(ctx)
	if len(findings) == 0 {
		return result
	}
	var search *suggest.Search
	// In audit mode the author sees no message, so a search would be wasted.
	if ceiling != v1alpha1.ActionAudit {
		search = e.search(ctx, findings)
	}
	step, cancel := withTimeShare(ctx, 0.85)
	defer cancel()
	fix := e.fix(step, search, ceiling)
	e.env.record(&result, e.settings, ceiling, findings, func(f *finding.Finding) v1alpha1.Finding {
		var advice *finding.Advice
		if search != nil && f.Outlook != finding.Unknown {
			advice = search.For(step, f)
		}
		worded := e.word(e.withTenantSetting(f), advice)
		worded.Object = e.release.String()
		return worded
	})
	offer(&result, fix, e.release.String(), e.release.ValuesField)
	return result
}

func (e *evaluation) word(f *finding.Finding, advice *finding.Advice) v1alpha1.Finding {
	if word := e.env.config.Word; word != nil {
		return word(f, advice)
	}
	return f.InValues(e.release.ValuesField, advice)
}

// report is a release's result together with what it uses.
func (e evaluation) report(ctx context.Context, nodes bool) v1alpha1.Result {
	notes := e.applyExemption()
	result := e.result(ctx, "")
	result.Notes = notes
	if e.built.facts == nil {
		e.order.New = &stated(e.release, e.built.platform).footprint
		if e.prior.release != nil {
			e.order.Old = &stated(e.prior.release, e.built.platform).footprint
		}
	}
	e.describe(&result, nodes)
	return result
}

// applyExemption drops the findings in a namespace that a policy exempts, and returns the result's notes.
func (e *evaluation) applyExemption() []string {
	notes := slices.Clone(e.built.notes)
	if e.settings.ExemptsNamespace(e.namespace) {
		e.findings, notes = nil, append(notes, "A policy exempts this namespace.")
	}
	return notes
}

func (env *environment) malformedResult(ctx context.Context, object *manifest.Object, err error, ceiling v1alpha1.Action) v1alpha1.Result {
	result := newResult(object.Kind, object.Meta.Namespace, object.Meta.Name)
	findings := []finding.Finding{malformed(object.Kind+" "+object.Meta.Name, err)}
	env.record(&result, env.settings(ctx, object.Meta.Namespace, object.Kind), ceiling, findings, func(f *finding.Finding) v1alpha1.Finding {
		return f.InValues("spec", nil)
	})
	return result
}

// locate gives findings the file and line of their field in the object that each names.
func locate(result *v1alpha1.Result, objects ...*manifest.Object) {
	for _, findings := range [][]v1alpha1.Finding{result.Findings, result.Audited} {
		for i := range findings {
			f := &findings[i]
			at := max(0, slices.IndexFunc(objects, func(object *manifest.Object) bool { return object.String() == f.Object }))
			if f.Object = objects[at].String(); objects[at].Origin != nil {
				f.File, f.Line = objects[at].Origin.Locate(values.ParsePath(f.Field))
			}
		}
	}
}

// describe adds to a result what the order uses and what is left.
func (e *evaluation) describe(result *v1alpha1.Result, nodes bool) {
	const maxNodeFits = 200
	summary := capacity.Summarize(e.view, e.order)
	if summary.Footprint != nil {
		result.Footprint = summary.Footprint
	}
	result.Components, result.Quotas, result.Assumptions = summary.Components, summary.Quotas, e.assumptions()
	result.UseChanges = summary.UseChanges
	for _, ref := range e.order.New.NotCounted {
		result.NotCounted = append(result.NotCounted, ref.String())
	}
	if nodes {
		result.Nodes = capacity.FitByNode(e.view, e.order, maxNodeFits)
	}
}
