package preflight

import (
	"context"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/policy"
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

// A prior is what was there before a proposal.
type prior struct {
	state capacity.PriorState
	// release is the stored release, and built what it makes. Both are nil if there is nothing to compare with.
	release *application.Release
	built   *build
}

func (env *environment) propose(ctx context.Context, release *application.Release, before prior) proposal {
	settings := env.settings(ctx, release.Namespace, release.AsApplication().Kind)
	return proposal{namespace: release.Namespace, release: release, settings: settings, prior: before}
}

// unchanged says whether an update leaves the chart and its values as they were.
func (p proposal) unchanged() bool {
	return p.prior.release != nil && p.release.InstallsAs(p.prior.release)
}

// rendered returns the proposal with its release and the prior one built.
func (p proposal) rendered(ctx context.Context, env *environment) proposal {
	step, cancel := withTimeShare(ctx, 0.5)
	defer cancel()
	if p = p.withRelease(step, env, p.release); p.prior.release == nil {
		return p
	}
	step, cancel = withTimeShare(ctx, 0.4)
	defer cancel()
	p.prior.built, p.prior.state = env.build(step, p.prior.release, true), capacity.PriorLive
	if p.prior.built.refused() {
		// Its chart refuses the stored values, so they were never installed. Earlier ones may still run.
		p.prior.state = capacity.PriorStored
	}
	return p
}

// withRelease builds another variant of the release against the same prior.
func (p proposal) withRelease(ctx context.Context, env *environment, release *application.Release) proposal {
	p.release, p.built = release, env.build(ctx, release, p.prior.release != nil)
	return p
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

// priorOf finds what a release replaces: old, or else the HelmRelease that is stored under its name.
func (env *environment) priorOf(ctx context.Context, release *application.Release, old *manifest.Object) prior {
	lookedUp := old == nil && (release.Definition != nil || !release.IsApplication())
	if lookedUp {
		old, _ = env.reader.Get(ctx, cluster.HelmReleaseKind, release.Namespace, release.Stored.Name)
	}
	if old == nil || old.Meta.DeletionTimestamp != nil {
		return prior{state: capacity.PriorNone}
	}
	if lookedUp && !env.mayCompareWith(ctx, old) {
		return prior{state: capacity.PriorUnknown}
	}
	stored, err := releaseOf(old, env.definitions)
	if err != nil {
		return prior{state: capacity.PriorNone}
	}
	if release.Kind != cluster.HelmReleaseKind.Kind {
		stored = release.WithValues(stored.Values)
	}
	return prior{state: capacity.PriorLive, release: stored}
}
