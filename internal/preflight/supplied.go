package preflight

import (
	"context"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/render"
)

// Supplied is what the plugin adds to a bundle that it judges itself. A Review carries none of it.
type Supplied struct {
	// Charts are those of the bundle's HelmReleases. What is stored keeps the chart that the cluster has.
	Charts map[types.NamespacedName]SuppliedChart
	// Awaited, when set, lists the HelmReleases that Flux applies before an object.
	Awaited func(*manifest.Object) []types.NamespacedName
	// Unread names the parts of the same repository that could not be built.
	Unread []string
	// ShowRendered asks for each result's values and objects.
	ShowRendered bool
}

// A SuppliedChart is a release's chart, or the reason why it could not be had.
type SuppliedChart struct {
	Chart *render.Chart
	// Err is a clause. It is reported only if the cluster does not have the same chart either.
	Err error
	// Published is set for a chart whose version tells its content.
	Published bool
	// WithoutFlux is set when Helm installs the chart directly, so that its values are in no HelmRelease.
	WithoutFlux bool
}

// withSuppliedCharts also marks the releases whose chart changes though their own spec may not, as when a source is bumped.
func (env environment) withSuppliedCharts(ctx context.Context, entries []*entry, charts map[types.NamespacedName]SuppliedChart) *environment {
	env.supplied = map[*helmv2.HelmRelease]SuppliedChart{}
	for _, entry := range entries {
		release := entry.release
		if release == nil {
			continue
		}
		supplied, ok := charts[types.NamespacedName{Namespace: release.Namespace, Name: release.Name}]
		if ok && release.Kind == helmv2.HelmReleaseKind {
			env.supplied[release.Stored] = supplied
			if supplied.WithoutFlux {
				release.ValuesField = ""
			}
		}
		if old := entry.prior.release; old != nil && env.changesChart(ctx, old, env.supplied[release.Stored]) {
			entry.prior.inputsChange = true
		}
	}
	return &env
}

func (env *environment) changesChart(ctx context.Context, stored *application.Release, supplied SuppliedChart) bool {
	if supplied.Chart == nil {
		return env.changesSourceOf(ctx, stored)
	}
	if artifact, err := stored.Artifact(ctx, releaseReader{env: env}); err == nil && artifact.Digest == supplied.Chart.Digest {
		return false
	}
	// Flux repacks some charts, and adds a digest to their version.
	installed := stored.Stored.Status.History.Latest()
	withoutBuild := func(version string) string { release, _, _ := strings.Cut(version, "+"); return release }
	return !supplied.Published || installed == nil || installed.ChartName != supplied.Chart.Name ||
		withoutBuild(installed.ChartVersion) != withoutBuild(supplied.Chart.Version) || env.changesSourceOf(ctx, stored)
}

// changesSourceOf says whether the bundle points a release's source at another chart.
func (env *environment) changesSourceOf(ctx context.Context, release *application.Release) bool {
	ref, _ := release.ChartRef()
	key := objectKey{ref.GroupKind(), ref.Namespace, ref.Name}
	at := slices.IndexFunc(env.bundledSources, func(source *manifest.Object) bool { return keyOf(source) == key })
	if at < 0 {
		return false
	}
	stored, _ := releaseReader{env: env}.Get(ctx, key.kind, key.namespace, key.name)
	return stored != nil && application.SelectsOtherChart(env.bundledSources[at], stored)
}
