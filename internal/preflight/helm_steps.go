package preflight

import (
	"context"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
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
	e.order.Reinstalls = e.installs && e.prior.release != nil && e.prior.installed()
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

// hookRace is for a release that Helm does not wait for, whose later hooks may take their room before its pods do.
var hookRace = doubt{
	Doubt: finding.Changing("its pods", "Helm does not wait for them, so a hook may finish before they have all started"),
	otherwise: func(_ context.Context, other *evaluation) bool {
		return !other.order.Waits && other.retimeJobs(footprint.PostHook, footprint.PreHook)
	},
}

// jobTurns is for a release's plain Jobs. Helm applies them after its other workloads, so they get the room that those leave.
var jobTurns = doubt{
	Doubt: finding.Changing("its Jobs", "the pods of its Jobs can take turns beside its other pods"),
	otherwise: func(_ context.Context, other *evaluation) bool {
		return other.retimeJobs(footprint.Finite, footprint.Periodic)
	},
}

// retimeJobs has a release's pods of one lifetime run as those of another do, and says whether it has any.
func (e *evaluation) retimeJobs(from, to footprint.Lifetime) (found bool) {
	retimed := *e.order.New
	retimed.PodSets = slices.Clone(retimed.PodSets)
	for i := range retimed.PodSets {
		if set := &retimed.PodSets[i]; set.Lifetime == from {
			set.Lifetime, found = to, true
		}
	}
	e.order.New = &retimed
	return found && len(e.built.releases) > 0
}

// testsOf are the pods of a chart's tests, which Flux runs after each install and upgrade if it is asked to.
func (b *builder) testsOf(ctx context.Context, objects []*manifest.Object) *footprint.Footprint {
	var tests []*manifest.Object
	for _, object := range objects {
		if strings.HasPrefix(object.Meta.Annotations[ownership.HookAnnotation], "test") {
			late := &manifest.Object{APIVersion: object.APIVersion, Kind: object.Kind, Meta: object.Meta, JSON: object.JSON}
			late.Meta.Annotations = map[string]string{ownership.HookAnnotation: "post-install,post-upgrade", "helm.sh/hook-delete-policy": "hook-succeeded"}
			tests = append(tests, late)
		}
	}
	sets := b.rules.Of(ctx, tests, nil).PodSets
	for i := range sets {
		sets[i].Estimate = "it is a test, whose failure may leave the release running"
	}
	return &footprint.Footprint{PodSets: sets}
}

// historyGrows says whether an upgrade is known to add a record. With a full history Helm first deletes one.
func historyGrows(release, stored *helmv2.HelmRelease) bool {
	revisions := 0
	for _, snapshot := range stored.Status.History {
		revisions = max(revisions, snapshot.Version)
	}
	return release.GetMaxHistory() == 0 || (revisions > 0 && revisions < release.GetMaxHistory())
}
