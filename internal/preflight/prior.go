package preflight

import (
	"context"
	"errors"
	"maps"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// A prior is what was there before a proposal.
type prior struct {
	state capacity.PriorState
	// release is the stored release, and nil if there is none that can be read.
	release *application.Release
	// stored is its HelmRelease with Flux's status, and nil where only the application was seen.
	stored *helmv2.HelmRelease
	// adopted is set when there are live objects, but no stored release that can be read.
	adopted bool
	// unreadable is set when the cluster did not say what is stored.
	unreadable bool
	// inputsChange is set when the bundle edits a ConfigMap or a Secret that the release takes values from.
	inputsChange bool
	// rendered is what release renders today. built is what the proposal is compared with: the
	// same, with the footprint of the live objects. Either is nil if there is nothing of the kind.
	rendered, built *build
}

// audited holds for a stored application that is judged as if it were ordered today.
func (p prior) audited() bool { return p.state == capacity.PriorLive && p.release == nil && !p.adopted }

// with makes the live objects what the proposal is compared with. Where they are only partly known
// and no rendering fills the gaps, it is judged in full and credited with the pods that it has.
func (p prior) with(live baseline) prior {
	compared := build{}
	if p.rendered != nil {
		compared = *p.rendered
	}
	compared.footprint, p.built = live.footprint, p.rendered
	switch {
	case live.found && live.complete:
		compared.failures = slices.DeleteFunc(slices.Clone(compared.failures), func(f finding.Finding) bool { return f.Outlook == finding.Unknown })
		p.state, p.built, p.adopted = capacity.PriorLive, &compared, p.release == nil
	case p.rendered != nil && !p.rendered.refused():
		p.state, p.built = capacity.PriorLive, &compared
	case p.state != capacity.PriorUnknown && (live.found || p.state != capacity.PriorNone):
		p.state = capacity.PriorStored
	}
	return p
}

// priorOf finds what a release replaces: old, or else the HelmRelease that is stored under its name.
func (env *environment) priorOf(ctx context.Context, release *application.Release, old *manifest.Object) prior {
	lookedUp := old == nil && (release.Definition != nil || !release.IsApplication())
	if lookedUp {
		var err error
		if old, err = env.reader.Get(ctx, cluster.HelmReleaseKind, release.Namespace, release.Stored.Name); err != nil {
			return prior{state: capacity.PriorUnknown, unreadable: true}
		}
	}
	if old == nil || old.Meta.DeletionTimestamp != nil {
		return prior{state: capacity.PriorNone}
	}
	if lookedUp && !env.mayCompareWith(ctx, old) {
		return prior{state: capacity.PriorUnknown}
	}
	stored, err := releaseOf(old, env.definitions)
	if malformed, ok := errors.AsType[*application.ValuesError](err); ok && (!lookedUp || malformed.Field != "spec") {
		// Values that are no object were never installed. Earlier ones may still run.
		return prior{state: capacity.PriorStored}
	} else if err != nil {
		return prior{state: capacity.PriorUnknown, unreadable: true}
	}
	before := prior{state: capacity.PriorLive, release: stored, stored: stored.Stored, inputsChange: len(env.editedInputs(ctx, release)) > 0}
	if old.GroupKind() != cluster.HelmReleaseKind {
		before.stored = env.storedHelmRelease(ctx, release)
	}
	if release.Kind != cluster.HelmReleaseKind.Kind {
		before.release = release.WithValues(stored.Values)
	}
	return before
}

// storedHelmRelease returns nil if a release has none that can be read.
func (env *environment) storedHelmRelease(ctx context.Context, release *application.Release) *helmv2.HelmRelease {
	return releaseReader{env: env, trusted: true}.helmRelease(ctx, releaseKey(release))
}

// helmRelease returns nil if there is none that can be read.
func (r releaseReader) helmRelease(ctx context.Context, key objectKey) *helmv2.HelmRelease {
	object, _ := r.Get(ctx, key.kind, key.namespace, key.name)
	if object == nil {
		return nil
	}
	stored, err := application.FromHelmRelease(object, nil)
	if err != nil {
		return nil
	}
	return stored.Stored
}

// editedInputs lists the bundle's values sources of a release that may differ from the stored ones,
// and says of each whether the stored one can be read.
func (env *environment) editedInputs(ctx context.Context, release *application.Release) map[objectKey]bool {
	edited := map[objectKey]bool{}
	for _, source := range release.Stored.Spec.ValuesFrom {
		key := objectKey{schema.GroupKind{Kind: source.Kind}, release.Namespace, source.Name}
		bundled, ok := env.bundled[key]
		if !ok || bundled.madeBy != nil {
			continue
		}
		stored, err := releaseReader{env: env.withoutBundle()}.Get(ctx, key.kind, key.namespace, key.name)
		if stored == nil || !sameData(stored, bundled.object) {
			edited[key] = err == nil
		}
	}
	return edited
}

func sameData(a, b *manifest.Object) bool {
	type withData struct {
		Data       map[string]string `json:"data"`
		StringData map[string]string `json:"stringData"`
	}
	first, _ := manifest.Decode[withData](a)
	second, _ := manifest.Decode[withData](b)
	return first != nil && equality.Semantic.DeepEqual(first, second)
}

// withStoredInputs is for rendering a stored release, which does not have the bundle's values yet.
func (env environment) withStoredInputs(ctx context.Context, release *application.Release) *environment {
	env.asInstalled = true
	if edited := env.editedInputs(ctx, release); len(edited) > 0 {
		env.bundled = maps.Clone(env.bundled)
		maps.DeleteFunc(env.bundled, func(key objectKey, _ bundledObject) bool { return edited[key] })
	}
	return &env
}

// upgradedBy says whether Helm will upgrade to a release, as far as the stored one tells.
func (p prior) upgradedBy(release *application.Release) bool {
	if p.release == nil {
		return false
	}
	// Flux uninstalls a release whose name or namespaces change.
	return release.IsNamedAs(p.release) && p.installed()
}

// changesChartName says whether Flux will uninstall the release because its new chart has another name.
func (p proposal) changesChartName(env *environment) bool {
	if p.built.chart == nil || p.release.Stored.GetUpgrade().GetChartNameChangeStrategy() != helmv2.ChartNameChangeStrategyReinstall {
		return false
	}
	chart, latest := p.built.chart, latestRecord(p.prior.stored)
	return latest != nil && latest.ChartName != "" && latest.ChartName != chart.Name && chart != env.soleChart
}

// installed is false if Flux's status shows that Helm has no record of the release.
func (p prior) installed() bool { return p.stored == nil || isInstalled(p.stored) }

func isInstalled(release *helmv2.HelmRelease) bool {
	status := &release.Status
	if latest := latestRecord(release); latest != nil {
		return latest.Status != "uninstalled"
	}
	ready := meta.FindStatusCondition(status.Conditions, readyCondition)
	if ready == nil {
		// The API server's default marks a release that Flux has not seen. A file may have no status at all.
		return status.ObservedGeneration >= 0 && !release.Spec.Suspend
	}
	released := meta.FindStatusCondition(status.Conditions, helmv2.ReleasedCondition)
	return ready.Status != metav1.ConditionFalse || ready.Reason == helmv2.UpgradeFailedReason || (released != nil && released.Reason != helmv2.InstallFailedReason)
}

// latestRecord is nil without a history. History.Latest would sort it, and the release is shared.
func latestRecord(release *helmv2.HelmRelease) (latest *helmv2.Snapshot) {
	if release == nil {
		return nil
	}
	for _, record := range release.Status.History {
		if record != nil && (latest == nil || record.Version > latest.Version) {
			latest = record
		}
	}
	return latest
}

// applied says whether Flux has made all that it will make of the stored release.
func (p prior) applied() bool {
	return p.stored != nil && (p.stored.Spec.Suspend || isReady(p.stored))
}

// isDeployed says whether a proposal asks for what Helm has deployed, as one does that resumes a release or
// takes back a failed edit. Flux then runs no hook, and leaves alone workloads that were scaled down by hand.
func (env *environment) isDeployed(ctx context.Context, p proposal) bool {
	stored := p.prior.stored
	if stored == nil || p.installs || len(p.built.releases) == 0 {
		return false
	}
	latest, own := latestRecord(stored), p.built.releases[0]
	if latest == nil || latest.Status != "deployed" {
		return false
	}
	resumes := stored.Spec.Suspend && p.release.InstallsAs(unsuspended(p.prior.release))
	sameChart := latest.ChartName == own.chart.Name && latest.ChartVersion == own.chartVersion
	// The post-renderers of a stored release that is not ready may never have been deployed.
	samePostRenderers := !isReady(stored) || p.release.PostRendersAs(p.prior.release)
	reader := releaseReader{env: env, release: p.release.Stored, trusted: p.built.trusted}
	return (resumes || (sameChart && samePostRenderers)) && p.release.Inputs(ctx, reader).HaveDigest(latest.ConfigDigest)
}

// unsuspended is the release as Flux would install it.
func unsuspended(release *application.Release) *application.Release {
	if !release.Stored.Spec.Suspend {
		return release
	}
	resumed, stored := *release, *release.Stored
	stored.Spec.Suspend, resumed.Stored = false, &stored
	return &resumed
}
