package preflight

import (
	"context"
	"slices"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/finding"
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
	// SkipRendering judges only what the spec states, to save time under overload.
	SkipRendering bool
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

// Admit judges an order and, unless it is refused or a dry run, reserves its part of the quota.
func (e *Engine) Admit(ctx context.Context, order Order) Decision {
	env := e.newEnvironment(ctx, order.May)
	env.skipRendering = order.SkipRendering
	object := order.Object
	decision := Decision{Result: newResult(object.Kind, object.Meta.Namespace, object.Meta.Name)}
	release, err := releaseOf(object, env.definitions)
	kind := object.Kind
	if err == nil {
		kind = release.AsApplication().Kind
	}
	settings := env.settings(ctx, object.Meta.Namespace, kind)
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
		decision.Result = env.malformedResult(ctx, object, err, order.Ceiling)
		return decision
	}
	if order.ForTenant {
		release = release.AsApplication()
	}
	decision.Release = release
	p := proposal{namespace: release.Namespace, release: release, settings: settings, prior: env.priorOf(ctx, release, order.Old)}
	if p.unchanged() {
		decision.Skipped = SkippedUnchanged
		return decision
	}
	decision.Result = env.admit(ctx, p.rendered(ctx, env), order).result(ctx, order.Ceiling)
	return decision
}

// admit evaluates against the cache, and again against the API server if that would deny.
func (env *environment) admit(ctx context.Context, p proposal, order Order) *evaluation {
	reserving := !order.DryRun && env.config.Hold > 0 && env.hasQuota(p.namespace)
	admitted := func(e *evaluation) bool {
		if e.denies(order.Ceiling) {
			return false
		}
		if reserving {
			env.reserve(e)
		}
		return true
	}
	// The lock is not kept for the confirmation, which waits for the network.
	cached, ok := func() (*evaluation, bool) {
		if reserving {
			step, cancel := withTimeShare(ctx, 0.3)
			defer cancel()
			defer env.reservations.lock(step, p.namespace)()
		}
		e := evaluate(ctx, env, p, env.pendingBeside(ctx, p.release, false))
		return e, admitted(e)
	}()
	if ok {
		return cached
	}
	confirmed := env.confirm(ctx, cached)
	admitted(confirmed)
	return confirmed
}

func (e *evaluation) denies(ceiling v1alpha1.Action) bool {
	return !e.env.incomplete && slices.ContainsFunc(e.findings, func(f finding.Finding) bool {
		return policy.Milder(e.settings.ActionFor(&f), ceiling) == v1alpha1.ActionDeny
	})
}

// mayBeStale says whether a finding could come from a cache that lags.
func (e *evaluation) mayBeStale(f finding.Finding) bool {
	switch f.Code.Reason() {
	case reason.QuotaExceeded, reason.LimitRangeViolated, reason.StorageNotAvailable, reason.RequirementsNotMet:
		return f.Code != reason.RuleNotMet
	case reason.ChartRenderFailed:
		return slices.ContainsFunc(e.built.lookups, func(l lookup) bool { return l.answer == absent })
	}
	return false
}

// confirm evaluates again from a live read. A finding that cannot be confirmed does not deny.
func (env *environment) confirm(ctx context.Context, cached *evaluation) *evaluation {
	if !slices.ContainsFunc(cached.findings, cached.mayBeStale) {
		return cached
	}
	step, cancel := withTimeShare(ctx, 0.7)
	defer cancel()
	// An order that is stored during the read may be too late for it, and has no reservation afterwards.
	reserved := env.reservations.in(cached.namespace, env.config.Now())
	fresh, err := env.source.Confirmed(step, cached.namespace)
	if err != nil {
		return cached.unconfirmed()
	}
	// Charts and values come from the cache unless the chart failed, so that trials cost no requests.
	live, p := env.withViewOf(fresh), cached.proposal
	if p.built.refused() {
		live = env.withSource(fresh)
		p = p.rendered(step, live)
	}
	return evaluate(ctx, live, p, live.pendingBeside(step, p.release, true, reserved...))
}

func (e evaluation) unconfirmed() *evaluation {
	findings := slices.Clone(e.findings)
	for i, f := range findings {
		if e.mayBeStale(f) {
			findings[i].Outlook = max(f.Outlook, finding.Unproved)
		}
	}
	e.findings = finding.WorstFirst(append(findings, unchecked(reason.NotConfirmed, subjectOf(e.release), "the API server did not confirm what the cache shows")))
	return &e
}
