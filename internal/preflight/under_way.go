package preflight

import (
	"context"
	"slices"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
)

// constraintsUnderWay is for an order that follows the edit which makes room for it, as an application
// follows its Tenant's. Flux has yet to apply that edit, so the order is also judged under what it renders.
var constraintsUnderWay = doubt{
	Doubt: finding.Changing("the namespace's limits", "Flux is about to change the namespace's quotas, limit ranges or labels"),
	otherwise: func(ctx context.Context, other *evaluation) bool {
		step, cancel := withTimeShare(ctx, 0.3)
		defer cancel()
		env := other.env.withoutBundle()
		var coming []*manifest.Object
		for _, release := range other.releasesUnderWay(step) {
			built := (&builder{environment: env, upgrade: isInstalled(release.Stored), pending: true}).build(step, release)
			coming = append(coming, env.withEffects(proposal{release: release, built: built}).constraints...)
		}
		coming = slices.DeleteFunc(coming, func(object *manifest.Object) bool {
			kind := object.GroupKind()
			return kind != cluster.QuotaKind && kind != cluster.LimitRangeKind && kind != cluster.NamespaceKind
		})
		if len(coming) == 0 {
			return false
		}
		changed, err := cluster.Overlay(other.env.source, slices.Concat(coming, other.built.constraints))
		if err == nil {
			other.view, other.order.Before = changed.View(), nil
		}
		return err == nil
	},
}

// releasesUnderWay are the order's dependencies that are not ready, and the releases that made its
// namespace's quotas and are being upgraded.
func (e *evaluation) releasesUnderWay(ctx context.Context) (releases []*application.Release) {
	seen := map[objectKey]bool{}
	consider := func(reader cluster.Reader, namespace, name string, underWay func(*application.Release) bool) {
		key := objectKey{cluster.HelmReleaseKind, namespace, name}
		if seen[key] {
			return
		}
		seen[key] = true
		if object, _ := reader.Get(ctx, key.kind, namespace, name); object != nil {
			if release, err := application.FromHelmRelease(object, e.env.stored.definitions); err == nil && !isReady(release.Stored) && underWay(release) {
				releases = append(releases, release)
			}
		}
	}
	if e.release != nil {
		seen[releaseKey(e.release)] = true
		dependencies := e.release.Dependencies()
		for _, dependency := range dependencies[:min(len(dependencies), mostDependencies)] {
			consider(releaseReader{env: e.env}, dependency.Namespace, dependency.Name, func(*application.Release) bool { return true })
		}
	}
	for _, quota := range e.env.config.Source.View().Quotas(e.namespace) {
		owner, applied := ownership.AppliedBy(&quota.ObjectMeta)
		if applied {
			consider(e.env.reader, owner.Namespace, owner.Name, func(release *application.Release) bool { return isStarting(release.Stored, e.env.config.Now()) })
		}
	}
	return releases
}
