package preflight

import (
	"context"
	"fmt"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// CheckExisting judges the stored applications of a namespace, or of all when it is empty, as if
// each were ordered today, with draft policies laid over the stored ones.
func (e *Engine) CheckExisting(ctx context.Context, namespace string, drafts []*manifest.Object) (*v1alpha1.Report, error) {
	for _, draft := range drafts {
		if !IsContext(draft.GroupKind()) {
			return nil, fmt.Errorf("%s is not a policy, a rule or a definition", draft)
		}
	}
	env, err := e.bundleEnvironment(ctx, drafts, nil)
	if err != nil {
		return nil, err
	}
	objects, err := env.source.List(ctx, cluster.HelmReleaseKind, namespace)
	if err != nil {
		return nil, fmt.Errorf("listing HelmReleases: %w", err)
	}
	report := &v1alpha1.Report{Verdict: v1alpha1.VerdictAllow, Results: []v1alpha1.Result{}}
	for _, object := range objects {
		release, err := application.FromHelmRelease(object, env.definitions)
		if err != nil || release.Definition == nil || object.Meta.DeletionTimestamp != nil {
			continue
		}
		// With no prior release to compare with, it is judged in full and credited with what it already uses.
		p := env.propose(ctx, release.AsApplication(), prior{state: capacity.PriorLive})
		result := evaluate(ctx, env, p.rendered(ctx, env), nil).report(ctx, false)
		report.Results, report.Verdict = append(report.Results, result), report.Verdict.Worse(result.Verdict)
	}
	return report, ctx.Err()
}
