package preflight

import (
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
)

// addHelmSteps tells the checks what Helm does besides applying objects: it stores a record, runs
// the early hooks, and waits for what it applied.
func (e *evaluation) addHelmSteps() {
	if len(e.built.releases) == 0 {
		return
	}
	own, upgrades := e.built.releases[0], e.order.Old != nil && !e.order.Installs
	if e.order.Waits = !own.release.Stored.GetInstall().DisableWait; upgrades {
		e.order.Waits = !own.release.Stored.GetUpgrade().DisableWait
	}
	parts := []*footprint.Footprint{e.order.New}
	for _, rendered := range e.built.releases {
		adds := !upgrades || (!rendered.nested && e.prior.release != nil && historyGrows(rendered.release.Stored, e.prior.release.Stored))
		// The caller may not be allowed to learn of another namespace's quota.
		if adds && rendered.release.Stored.GetStorageNamespace() == e.namespace {
			parts = append(parts, footprint.ReleaseRecord(e.namespace, rendered.release.HelmName()))
		}
	}
	e.order.New = footprint.Join(parts...)

	for _, set := range own.footprint.PodSets {
		if set.Lifetime == footprint.PreHook {
			e.order.EarlyHooks = append(e.order.EarlyHooks, set.Source)
		}
	}
	if len(e.order.EarlyHooks) == 0 || len(e.built.constraints) == 0 {
		return
	}
	comesLater := func(object *manifest.Object) bool {
		return object.Meta.Annotations[ownership.HookAnnotation] == "" &&
			slices.ContainsFunc(e.built.constraints, func(own *manifest.Object) bool { return keyOf(own) == keyOf(object) })
	}
	earlier, base := slices.DeleteFunc(slices.Concat(e.env.chartConstraints, e.built.constraints), comesLater), e.env.withoutCharts
	if base == nil {
		base = e.env.source
	}
	if before, err := cluster.Overlay(base, earlier); err == nil {
		e.order.Before = before.View()
	}
}

// historyGrows says whether an upgrade is known to add a record. With a full history Helm first deletes one.
func historyGrows(release, stored *helmv2.HelmRelease) bool {
	revisions := 0
	for _, snapshot := range stored.Status.History {
		revisions = max(revisions, snapshot.Version)
	}
	return release.GetMaxHistory() == 0 || (revisions > 0 && revisions < release.GetMaxHistory())
}
