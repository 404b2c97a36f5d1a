package preflight

import (
	"context"
	"slices"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/policy"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// Order is an application or a HelmRelease that is about to be stored.
type Order struct {
	Object *manifest.Object
	// Old is nil on create.
	Old    *manifest.Object
	DryRun bool
	User   string
	Groups []string
	May    Access
	// Ceiling is the strictest action to take. Empty means deny.
	Ceiling v1alpha1.Action
	// Shed skips rendering under overload, and judges only what the spec states.
	Shed bool
	// ForTenant words a HelmRelease that stores an application as that application.
	ForTenant bool
}

// Why an order was not judged.
const (
	SkippedTerminating = "terminating"
	SkippedUnchanged   = "unchanged"
	SkippedExempt      = "exempt"
)

// Decision is the answer to an Order.
type Decision struct {
	v1alpha1.Result
	// Skipped says why the order was not judged, if it was not.
	Skipped string
	// Release is nil when the spec is malformed.
	Release *application.Release
}

// Admit judges an order and, unless it is refused or a dry run, holds its share of the quota.
func (e *Engine) Admit(ctx context.Context, order Order) Decision {
	r := e.newRun(ctx, e.config.Source, order.May)
	r.shed = order.Shed
	object := order.Object
	decision := Decision{Result: newResult(object.Kind, object.Meta.Namespace, object.Meta.Name)}
	release, err := r.releaseOf(object)
	kind := object.Kind
	if err == nil {
		kind = release.AsApplication().Kind
	}
	settings := r.settings(object.Meta.Namespace, kind)
	switch {
	case object.Meta.DeletionTimestamp != nil:
		decision.Skipped = SkippedTerminating
		return decision
	case settings.ExemptsNamespace(object.Meta.Namespace) || settings.ExemptsUser(order.User, order.Groups):
		decision.Skipped, decision.Release = SkippedExempt, release
		return decision
	case err != nil && order.Old != nil && application.SameSpec(object, order.Old):
		decision.Skipped = SkippedUnchanged
		return decision
	case err != nil:
		decision.Result = r.malformedResult(object, err, order.Ceiling)
		return decision
	}
	if order.ForTenant {
		release = release.AsApplication()
	}
	decision.Release = release
	j := &judgement{run: r, release: release, previous: r.previousOf(ctx, release, order.Old), settings: settings}
	if j.unchanged() {
		decision.Skipped = SkippedUnchanged
		return decision
	}
	decision.Result = j.admit(ctx, order)
	return decision
}

func (j *judgement) admit(ctx context.Context, order Order) v1alpha1.Result {
	j.render(ctx)
	holding := !order.DryRun && j.config.Hold > 0 && j.hasQuota(j.release.Namespace)
	done := func() {}
	if holding {
		step, cancel := share(ctx, 0.3)
		done = j.holds.turn(step, j.release.Namespace)
		cancel()
	}
	problems := func() []capacity.Problem {
		defer done()
		j.gather(ctx, j.source)
		problems := j.problems(ctx, j.release, j.built)
		if holding && !j.denies(problems, order.Ceiling) {
			j.hold()
		}
		return problems
	}()
	if j.denies(problems, order.Ceiling) {
		if problems = j.confirm(ctx, problems); holding && !j.denies(problems, order.Ceiling) {
			j.hold()
		}
	}
	j.pinView()
	return j.result(ctx, problems, order.Ceiling, order.Ceiling != v1alpha1.ActionAudit)
}

func (j *judgement) denies(problems []capacity.Problem, ceiling v1alpha1.Action) bool {
	return !j.blind && slices.ContainsFunc(problems, func(problem capacity.Problem) bool {
		return policy.Milder(j.settings.ActionFor(&problem), ceiling) == v1alpha1.ActionDeny
	})
}

// restsOnCache says whether a problem could come from a cache that lags.
func (j *judgement) restsOnCache(problem capacity.Problem) bool {
	switch problem.Code.Reason() {
	case reason.QuotaExceeded, reason.LimitRangeViolated, reason.StorageNotAvailable, reason.RequirementsNotMet:
		return problem.Code != reason.RuleNotMet
	case reason.ChartRenderFailed:
		return slices.ContainsFunc(j.built.reads, func(r read) bool { return r.answer == absent })
	}
	return false
}

// confirm judges again from a live read. What cannot be confirmed does not deny.
func (j *judgement) confirm(ctx context.Context, problems []capacity.Problem) []capacity.Problem {
	if !slices.ContainsFunc(problems, j.restsOnCache) {
		return problems
	}
	step, cancel := share(ctx, 0.7)
	defer cancel()
	fresh, err := j.source.Confirmed(step, j.release.Namespace)
	if err != nil {
		for i := range problems {
			if j.restsOnCache(problems[i]) {
				problems[i].Outlook = max(problems[i].Outlook, capacity.Unproved)
			}
		}
		return worstFirst(append(problems, unchecked(reason.NotConfirmed, subjectOf(j.release), "the API server did not confirm what the cache shows")))
	}
	if fresh == j.source {
		return problems
	}
	if j.built.refused() {
		j.run = j.over(fresh)
		j.render(step)
	} else {
		// Charts and values still come from the cache, so that trials cost no requests.
		confirmed := *j.run
		confirmed.source = fresh
		j.run = &confirmed
	}
	if len(j.pending) > 0 {
		j.gather(step, fresh)
	}
	return j.problems(ctx, j.release, j.built)
}

func isRelease(object *manifest.Object) bool {
	kind := object.GroupKind()
	return kind.Group == application.Group || kind == cluster.HelmReleaseKind
}

// ReleaseOf reads an application or a HelmRelease without judging it. It returns nil for a malformed one.
func (e *Engine) ReleaseOf(ctx context.Context, object *manifest.Object) *application.Release {
	release, _ := e.newRun(ctx, e.config.Source, nil).releaseOf(object)
	return release
}

func (r *run) releaseOf(object *manifest.Object) (*application.Release, error) {
	if object.GroupKind() == cluster.HelmReleaseKind {
		return application.FromHelmRelease(object, r.definitions)
	}
	return application.FromApplication(object, application.Find(r.definitions, object.Kind))
}

// previousOf returns what a release replaces: old, or else what is stored under its name.
func (r *run) previousOf(ctx context.Context, release *application.Release, old *manifest.Object) *application.Release {
	if old == nil && (release.Definition != nil || !release.IsApplication()) {
		old, _ = r.reader.Get(ctx, cluster.HelmReleaseKind, release.Namespace, release.Stored.Name)
	}
	if old == nil || old.Meta.DeletionTimestamp != nil {
		return nil
	}
	previous, err := r.releaseOf(old)
	switch {
	case err != nil:
		return nil
	case release.Kind != cluster.HelmReleaseKind.Kind:
		return release.WithValues(previous.Values)
	}
	return previous
}

func (r *run) malformedResult(object *manifest.Object, err error, ceiling v1alpha1.Action) v1alpha1.Result {
	result := newResult(object.Kind, object.Meta.Namespace, object.Meta.Name)
	problems := []capacity.Problem{malformed(object.Kind+" "+object.Meta.Name, err)}
	r.record(&result, r.settings(object.Meta.Namespace, object.Kind), ceiling, problems, func(problem *capacity.Problem, _ bool) v1alpha1.Finding {
		return problem.InValues("spec", nil)
	})
	return result
}
