package preflight

import (
	"context"
	"fmt"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// CheckExisting judges the stored applications of a namespace, or of all when it is empty, as if
// each were ordered today, with draft policies laid over the stored ones.
func (e *Engine) CheckExisting(ctx context.Context, namespace string, drafts []*manifest.Object) (*v1alpha1.Report, error) {
	for _, draft := range drafts {
		if !Describes(draft.GroupKind()) {
			return nil, fmt.Errorf("%s is not a policy, a rule or a definition", draft)
		}
		if err := ValidateConfig(draft); err != nil {
			return nil, draft.Fault("spec", draft.String()+": "+err.Error())
		}
	}
	r, err := e.bundleRun(ctx, drafts, nil)
	if err != nil {
		return nil, err
	}
	objects, err := r.source.List(ctx, cluster.HelmReleaseKind, namespace)
	if err != nil {
		return nil, fmt.Errorf("listing HelmReleases: %w", err)
	}
	report := &v1alpha1.Report{Verdict: v1alpha1.VerdictAllow, Results: []v1alpha1.Result{}}
	for _, object := range objects {
		release, err := application.FromHelmRelease(object, r.definitions)
		if err != nil || release.Definition == nil || object.Meta.DeletionTimestamp != nil {
			continue
		}
		j := r.judgementOf(release.AsApplication(), nil)
		j.asToday = true
		j.render(ctx)
		result := j.report(ctx, false, true, false)
		report.Results, report.Verdict = append(report.Results, result), report.Verdict.Worse(result.Verdict)
	}
	return report, ctx.Err()
}
