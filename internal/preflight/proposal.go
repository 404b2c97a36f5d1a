package preflight

import (
	"context"
	"slices"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/policy"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// A proposal is a release, or a namespace's plain manifests, together with what it replaces.
type proposal struct {
	namespace string
	// release is nil for plain manifests.
	release  *application.Release
	settings policy.Settings
	// built is nil until the proposal is rendered.
	built *build
	prior prior
	// installs is set when Helm will install the release, though something of it may exist, and not upgrade it.
	installs bool
}

func (env *environment) propose(ctx context.Context, release *application.Release, before prior) proposal {
	settings := env.settings(ctx, release.Namespace, release.AsApplication().Kind)
	return proposal{namespace: release.Namespace, release: release, settings: settings, prior: before}
}

// unchanged says whether an update leaves the chart and its values as they were.
func (p proposal) unchanged() bool {
	return p.prior.release != nil && !p.prior.inputsChange && p.release.InstallsAs(p.prior.release)
}

// rendered returns the proposal with its release built, and with what that is compared with.
func (p proposal) rendered(ctx context.Context, env *environment) proposal {
	p.installs = !p.prior.upgradedBy(p.release)
	p.built = env.buildWithin(ctx, 0.5, p.release, !p.installs)
	if !p.installs && p.changesChartName(env) {
		p.installs, p.built = true, env.buildWithin(ctx, 0.4, p.release, false)
	}
	if old := p.prior.release; old != nil && (p.prior.installed() || !old.Stored.Spec.Suspend) {
		p.prior.rendered = env.withStoredInputs(ctx, old).buildWithin(ctx, 0.4, unsuspended(old), p.prior.installed())
	}
	compared, found := p.comparedWithLive(ctx, env)
	if p.installs && found.released && (p.prior.release == nil || !p.prior.installed()) {
		// Flux upgrades a release that was installed without it.
		p.installs, p.built = false, env.buildWithin(ctx, 0.4, p.release, true)
		compared, _ = p.comparedWithLive(ctx, env)
	}
	return compared
}

func (env *environment) buildWithin(ctx context.Context, share float64, release *application.Release, upgrade bool) *build {
	step, cancel := withTimeShare(ctx, share)
	defer cancel()
	return env.build(step, release, upgrade)
}

// withRelease builds another variant of the release against the same prior.
func (p proposal) withRelease(ctx context.Context, env *environment, release *application.Release) proposal {
	p.release, p.built = release, env.build(ctx, release, !p.installs)
	compared, _ := p.comparedWithLive(ctx, env)
	return compared
}

// comparedWithLive completes a built proposal with what its release has in the cluster.
func (p proposal) comparedWithLive(ctx context.Context, env *environment) (proposal, baseline) {
	p.built = env.withEffects(p)
	if p.prior.unreadable {
		p.built.caveats = append(slices.Clip(p.built.caveats), unchecked(reason.InputUnanswered, subjectOf(p.release), "its stored release could not be read"))
	}
	if env.isDeployed(ctx, p) {
		p.built.doubts = append(slices.Clip(p.built.doubts), doubt{
			Doubt:   finding.Assumed("the chart", "its values are those that are installed, so Flux upgrades it only if its chart has changed"),
			reaches: func(*finding.Finding) bool { return true },
			quiet:   true,
		})
	}
	if p.prior.audited() {
		return p, baseline{}
	}
	before := p.prior.rendered
	search := baselineSearch{env: env, next: p.built, exists: p.prior.state != capacity.PriorNone, applied: p.prior.applied()}
	if before != nil && !before.refused() {
		search.stored = before
	}
	found := search.run(ctx)
	if !p.installs && !p.built.skipped() {
		found.footprint = withoutRenamed(found.footprint, p.built.footprint)
	}
	if !search.exists && !found.released {
		p.built.doubts = append(slices.Clip(p.built.doubts), doubtLeftovers(p.prior, search))
	}
	p.prior = p.prior.with(found)
	return p, found
}

// doubtLeftovers is for a new release. Flux leaves the objects and Helm's record of one that was deleted while
// suspended, and upgrades from those when its name is used again. Finding them takes a list, which only a denial is worth.
func doubtLeftovers(before prior, search baselineSearch) doubt {
	return doubt{
		Doubt: finding.Assumed("Helm's record", "an earlier release of this name left workloads behind, which Helm deletes if it still has its record"),
		quiet: true,
		otherwise: func(ctx context.Context, other *evaluation) bool {
			search := search
			search.env, search.exists = other.env, true
			left, p := search.run(ctx), other.proposal
			p.prior = before.with(left)
			*other = *unevaluated(other.env, p, other.order.Pending)
			return left.unrendered
		},
	}
}

func isRelease(object *manifest.Object) bool {
	kind := object.GroupKind()
	return kind.Group == application.Group || kind == cluster.HelmReleaseKind
}

func releaseOf(object *manifest.Object, definitions []*application.Definition) (*application.Release, error) {
	if object.GroupKind() == cluster.HelmReleaseKind {
		return application.FromHelmRelease(object, definitions)
	}
	return application.FromApplication(object, application.Find(definitions, object.Kind))
}
