package application

import (
	"cmp"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/render"
)

// Flux returns the settings that helm-controller applies when it renders the release's chart.
func (r *Release) Flux(upgrade bool, artifact Artifact, inputs *Inputs) *render.Flux {
	spec, install := &r.Stored.Spec, r.Stored.GetInstall()
	flux := &render.Flux{
		PostRenderers: spec.PostRenderers, PostRenderStrategy: spec.PostRenderStrategy, CommonMetadata: spec.CommonMetadata,
		VersionMetadata: artifact.versionMetadata(), Integers: inputs.integers(), SkipCRDs: install.CRDs == helmv2.Skip,
	}
	if upgrade {
		flux.SkipCRDs = r.Stored.GetUpgrade().CRDs == helmv2.Skip
	}
	return flux
}

// Dependencies names the HelmReleases that Flux waits for before it renders this one.
func (r *Release) Dependencies() []types.NamespacedName {
	var names []types.NamespacedName
	for _, dependency := range r.Stored.Spec.DependsOn {
		names = append(names, types.NamespacedName{Namespace: cmp.Or(dependency.Namespace, r.Namespace), Name: dependency.Name})
	}
	return names
}

// IsReady reports whether a HelmRelease is Ready at its current generation, as Flux requires of a dependency.
func IsReady(object *manifest.Object) bool {
	release, err := manifest.Shared[releaseWithValues](object)
	return err == nil && release.Generation == release.Status.ObservedGeneration && meta.IsStatusConditionTrue(release.Status.Conditions, "Ready")
}
