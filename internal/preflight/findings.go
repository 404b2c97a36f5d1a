package preflight

import (
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/policy"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/suggest"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

const (
	maxFindings    = 100
	longestMessage = 2048
)

func newResult(kind, namespace, name string) v1alpha1.Result {
	return v1alpha1.Result{
		Kind: kind, Namespace: namespace, Name: name, Verdict: v1alpha1.VerdictAllow,
		Footprint: map[string]string{}, Findings: []v1alpha1.Finding{},
	}
}

// record applies policy to problems and adds their findings to a result. No action is stricter than ceiling.
func (r *run) record(result *v1alpha1.Result, settings policy.Settings, ceiling v1alpha1.Action, problems []capacity.Problem,
	word func(problem *capacity.Problem, worthTrials bool) v1alpha1.Finding,
) {
	if r.blind && slices.ContainsFunc(problems, func(p capacity.Problem) bool { return p.Outlook == capacity.Never }) {
		ceiling = policy.Milder(ceiling, v1alpha1.ActionWarn)
		problems = append(slices.Clip(problems), unchecked(reason.NotConfirmed, result.Kind+" "+result.Name, "policies or rules could not be read, so nothing is denied"))
	}
	for _, problem := range folded(problems) {
		action := policy.Milder(settings.ActionFor(&problem), ceiling)
		if action == v1alpha1.ActionOff {
			continue
		}
		list, severity := &result.Findings, v1alpha1.SeverityWarn
		if action == v1alpha1.ActionAudit {
			list = &result.Audited
		}
		if action == v1alpha1.ActionDeny || (action == v1alpha1.ActionAudit && problem.Outlook == capacity.Never) {
			severity = v1alpha1.SeverityDeny
		}
		if action != v1alpha1.ActionAudit {
			result.Verdict = result.Verdict.Worse(v1alpha1.Verdict(severity))
		}
		if len(*list) == maxFindings {
			continue
		}
		finding := word(&problem, problem.Outlook != capacity.Unknown)
		finding.Severity = severity
		if !slices.ContainsFunc(*list, func(other v1alpha1.Finding) bool { return other.Message == finding.Message }) {
			*list = append(*list, finding)
		}
	}
	slices.SortStableFunc(result.Findings, func(a, b v1alpha1.Finding) int { return strings.Compare(string(a.Severity), string(b.Severity)) })
}

// folded tells a shortage once when several keys or quotas have it, naming them all in the way out.
func folded(problems []capacity.Problem) []capacity.Problem {
	var kept []capacity.Problem
	for _, problem := range problems {
		i := slices.IndexFunc(kept, func(first capacity.Problem) bool {
			return problem.Code.Reason() == reason.QuotaExceeded && problem.Shortfall != "" && problem.Resource != "" &&
				first.Code == problem.Code && first.Outlook == problem.Outlook && first.Resource == problem.Resource &&
				first.Source.Namespace == problem.Source.Namespace
		})
		if i < 0 {
			kept = append(kept, problem)
			continue
		}
		if _, raise, ok := strings.Cut(problem.Remedy, " raise "); ok {
			kept[i].Details = append(slices.Clip(kept[i].Details), "Also short: "+raise+", "+problem.Shortfall)
		}
	}
	return kept
}

func releaseFinding(release *application.Release, problem *capacity.Problem, advice *suggest.Advice) v1alpha1.Finding {
	wording := wording{Problem: problem, subject: problem.Subject, field: release.ValuesField, advice: advice}
	if problem.Source == (footprint.Ref{}) && problem.Path != "" {
		wording.field = fieldName(release.ValuesField, problem.Path)
	}
	if advice != nil {
		wording.field = advice.Field.Path.Under(release.ValuesField)
		wording.subject = withValue(wording.field, advice.Field.Text)
	}
	finding := wording.finding()
	finding.Object = release.String()
	return finding
}

// wording is a problem with the field behind it.
type wording struct {
	*capacity.Problem
	subject, field string
	advice         *suggest.Advice
}

func (w wording) finding() v1alpha1.Finding {
	finding := v1alpha1.Finding{Reason: string(w.Code.Reason()), Code: w.Code.String(), Field: w.field}
	first := w.subject + " "
	if amount, _, _ := strings.Cut(w.Need, " "); amount != "" && (w.advice == nil || w.subject == w.Subject || !suggest.SameValue(amount, w.advice.Field.Text)) {
		first += "needs " + w.Need + " in all and "
	}
	lines := slices.Concat([]string{first + w.Predicate + "."}, w.Details)
	if wayOut := w.wayOut(); wayOut != "" {
		lines = append(lines, text.Capitalize(wayOut)+".")
	}
	for i, line := range lines {
		lines[i] = text.OneLine(line)
	}
	finding.Message = text.Truncate(strings.Join(lines, "\n  "), longestMessage)
	if w.advice != nil && w.advice.Value.Text != "" {
		finding.Suggestion = &v1alpha1.Suggestion{Field: w.advised(), Value: w.advice.Value.Text}
	}
	return finding
}

func (w wording) advised() string {
	if w.subject == w.Subject && w.Source != (footprint.Ref{}) {
		return w.advice.Field.Path.String()
	}
	return w.field
}

func (w wording) wayOut() string {
	remedy := strings.TrimSpace(w.Remedy + " " + w.Shortfall)
	switch {
	case w.advice != nil && w.advice.Value.Text != "":
		set := "set " + w.advised() + " to " + w.advice.Value.Text
		if w.advice.OrLess {
			set += " or less"
		}
		if w.advice.Value.Text == w.advice.Field.Text {
			set += ", without quotes"
		}
		if w.Remedy == "" || w.Code.Reason() == reason.ValidationFailed {
			return set
		}
		if w.Outlook == capacity.NotNow {
			return w.Remedy + "; or " + set
		}
		return set + ", or " + w.Remedy
	case w.advice != nil && w.advice.Hopeless:
		return strings.TrimSuffix("no value of "+w.advised()+" alone fits: "+remedy, ": ")
	}
	return remedy
}

// locate gives findings the file and line of their field in the object that each names.
func locate(result *v1alpha1.Result, objects ...*manifest.Object) {
	for _, findings := range [][]v1alpha1.Finding{result.Findings, result.Audited} {
		for i := range findings {
			finding := &findings[i]
			at := max(0, slices.IndexFunc(objects, func(object *manifest.Object) bool { return object.String() == finding.Object }))
			if finding.Object = objects[at].String(); objects[at].Origin != nil {
				finding.File, finding.Line = objects[at].Origin.Locate(values.ParsePath(finding.Field))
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
