package preflight

import (
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/policy"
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

// record applies policy to problems and adds their findings to a result. No action is stricter than ceiling.
func (r *run) record(result *v1alpha1.Result, settings policy.Settings, ceiling v1alpha1.Action, problems []finding.Finding,
	word func(problem *finding.Finding, worthTrials bool) v1alpha1.Finding,
) {
	if r.blind && slices.ContainsFunc(problems, finding.Finding.Proved) {
		ceiling = policy.Milder(ceiling, v1alpha1.ActionWarn)
		problems = append(slices.Clip(problems), unchecked(reason.NotConfirmed, result.Kind+" "+result.Name, "policies or rules could not be read, so nothing is denied"))
	}
	actionFor := func(f *finding.Finding) v1alpha1.Action { return policy.Milder(settings.ActionFor(f), ceiling) }
	for _, problem := range finding.Merge(problems, actionFor) {
		action := actionFor(&problem)
		if action == v1alpha1.ActionOff {
			continue
		}
		list, severity := &result.Findings, v1alpha1.SeverityWarn
		if action == v1alpha1.ActionAudit {
			list = &result.Audited
		}
		if action == v1alpha1.ActionDeny || (action == v1alpha1.ActionAudit && problem.Outlook == finding.Never) {
			severity = v1alpha1.SeverityDeny
		}
		if action != v1alpha1.ActionAudit {
			result.Verdict = result.Verdict.Worse(v1alpha1.Verdict(severity))
		}
		if len(*list) == maxFindings {
			continue
		}
		worded := word(&problem, problem.Outlook != finding.Unknown)
		worded.Severity = severity
		if !slices.ContainsFunc(*list, func(other v1alpha1.Finding) bool { return other.Message == worded.Message }) {
			*list = append(*list, worded)
		}
	}
	slices.SortStableFunc(result.Findings, func(a, b v1alpha1.Finding) int { return strings.Compare(string(a.Severity), string(b.Severity)) })
}

func releaseFinding(release *application.Release, problem *finding.Finding, advice *finding.Advice) v1alpha1.Finding {
	worded := problem.InValues(release.ValuesField, advice)
	worded.Object = release.String()
	return worded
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
func describe(result *v1alpha1.Result, view *cluster.View, order capacity.Order, nodes bool) {
	const maxNodeFits = 200
	summary := capacity.Summarize(view, order)
	if summary.Footprint != nil {
		result.Footprint = summary.Footprint
	}
	result.Components, result.Quotas = summary.Components, summary.Quotas
	for _, ref := range order.New.NotCounted {
		result.NotCounted = append(result.NotCounted, ref.String())
	}
	if nodes {
		result.Nodes = capacity.FitByNode(view, order, maxNodeFits)
	}
}
