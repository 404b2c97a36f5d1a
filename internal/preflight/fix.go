package preflight

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/policy"
	"github.com/headroom-k8s/headroom/internal/preflight/suggest"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

// fix looks for one change that clears every denial. It leaves time for each finding's own suggestion,
// which reuses its trials. search may be nil.
func (e *evaluation) fix(ctx context.Context, search *suggest.Search, ceiling v1alpha1.Action) *suggest.Fix {
	if search == nil || !e.denies(ceiling) {
		return nil
	}
	step, cancel := withTimeShare(ctx, 0.65)
	defer cancel()
	return search.Fix(step, func(f *finding.Finding) bool {
		return policy.Milder(e.settings.ActionFor(f), ceiling) == v1alpha1.ActionDeny
	})
}

// offerFix tries the manifests that the denials blame, since a fix changes one object.
func (c *plainCheck) offerFix(ctx context.Context, e *evaluation, findings []finding.Finding, result *v1alpha1.Result) {
	var tried []manifest.Ref
	for i, f := range findings {
		if result.Verdict != v1alpha1.VerdictDeny || result.Fix != nil || len(tried) == maxPlainSearches {
			return
		}
		if e.settings.ActionFor(&f) == v1alpha1.ActionDeny && !slices.Contains(tried, f.Source) {
			tried = append(tried, f.Source)
			offer(result, e.fix(ctx, c.search(e, findings, &findings[i]), ""), f.Source.String(), "")
		}
	}
}

// offer adds a fix, which may be nil, to a result. The fix's paths start at the field root of object.
func offer(result *v1alpha1.Result, fix *suggest.Fix, object, root string) {
	if fix == nil || result.Verdict != v1alpha1.VerdictDeny {
		return
	}
	offered := &v1alpha1.Fix{Object: object}
	offered.Patch.Raw = fix.Patch.JSON()
	for _, step := range slices.Backward(values.ParsePath(root)) {
		// The patch is a tree's own JSON, so it marshals.
		offered.Patch.Raw, _ = json.Marshal(map[string]json.RawMessage{step.Key: offered.Patch.Raw})
	}
	var clauses []string
	for _, change := range fix.Changes {
		field := change.Path.Under(root)
		offered.Changes = append(offered.Changes, v1alpha1.Change{Field: field, From: change.Text, To: change.To.Text})
		clauses = append(clauses, field+" to "+change.To.Text)
	}
	if !isSuggested(offered.Changes, result.Findings) {
		const longestMessage = 2048
		where := ""
		if result.Kind == bundleKind {
			where = " in " + object
		}
		offered.Message = text.Truncate(text.OneLine("To be admitted, set "+text.List(clauses, len(clauses))+where+"."), longestMessage)
	}
	result.Fix = offered
}

// isSuggested says whether every denial's message already has the whole of a fix.
func isSuggested(changes []v1alpha1.Change, findings []v1alpha1.Finding) bool {
	only := v1alpha1.Suggestion{Field: changes[0].Field, Value: changes[0].To}
	return len(changes) == 1 && !slices.ContainsFunc(findings, func(f v1alpha1.Finding) bool {
		return f.Severity == v1alpha1.SeverityDeny && (f.Suggestion == nil || *f.Suggestion != only)
	})
}
