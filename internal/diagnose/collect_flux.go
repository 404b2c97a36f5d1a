package diagnose

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
)

// maxDependencies bounds how many releases outside the application one diagnosis follows.
const maxDependencies = 16

// storedDiagnosis is read only when Headroom has replaced the Ready condition, since it keeps Flux's original.
func storedDiagnosis(ctx context.Context, b *builder, release *item) (*v1alpha1.DiagnosisStatus, error) {
	if !OwnText(ReadyCondition(release.release())) {
		return nil, nil
	}
	object, err := b.store.get(ctx, DiagnosisKind, release.Meta.Namespace, release.Meta.Name)
	if object == nil {
		return nil, err
	}
	return &decode[v1alpha1.Diagnosis](object).Status, nil
}

func nestedReleases(ctx context.Context, b *builder, release *item) []*manifest.Object {
	if _, isSnapshot := b.store.snapshotKinds(); isSnapshot || b.store.everyNamespace {
		return b.nestedAnywhere(ctx)[ownership.RefOf(release.Object)]
	}
	namespaces := append(b.namespacesOf(release), release.Meta.Namespace)
	if app, _ := ownership.ApplicationOf(&release.Meta); app.Kind == "Tenant" {
		namespaces = append(namespaces, ownership.TenantNamespace(release.Meta.Namespace, app.Name))
	}
	slices.Sort(namespaces)
	var nested []*manifest.Object
	for _, namespace := range slices.Compact(namespaces) {
		releases, _ := b.store.list(ctx, cluster.HelmReleaseKind, namespace)
		for _, object := range releases {
			if owner, ok := ownership.ReleaseOf(&object.Meta); ok && owner == ownership.RefOf(release.Object) {
				nested = append(nested, object)
			}
		}
	}
	return nested
}

func (c *Collector) nestedAnywhere(ctx context.Context) map[ownership.Ref][]*manifest.Object {
	if c.nested == nil {
		c.nested = map[ownership.Ref][]*manifest.Object{}
		releases, _ := c.store.list(ctx, cluster.HelmReleaseKind, "")
		for _, release := range releases {
			if owner, ok := ownership.ReleaseOf(&release.Meta); ok {
				c.nested[owner] = append(c.nested[owner], release)
			}
		}
	}
	return c.nested
}

func sourceOf(release *item) ownership.Ref {
	spec := release.release()
	if chart := spec.Spec.ChartRef; chart != nil {
		kind := schema.GroupKind{Group: cluster.HelmChartKind.Group, Kind: chart.Kind}
		return ownership.NewRef(kind, cmp.Or(chart.Namespace, spec.Namespace), chart.Name)
	}
	if chart := spec.Spec.Chart; chart != nil {
		return ownership.NewRef(cluster.HelmChartKind, chart.GetNamespace(spec.Namespace), spec.GetHelmChartName())
	}
	return ownership.Ref{}
}

func addSource(ctx context.Context, b *builder, release *item) {
	at := sourceOf(release)
	// A source that Flux denies the release access to must not be shown either.
	if !slices.Contains(cluster.ChartSourceKinds, at.Kind) || release.ready != nil && release.ready.Reason == reasonAccessDenied {
		return
	}
	object, err := b.store.get(ctx, at.Kind, at.Namespace, at.Name)
	switch _, isSnapshot := b.store.snapshotKinds(); {
	case err != nil && !isSnapshot:
		b.couldNotRead(at.Kind)
	case err == nil && object == nil:
		b.addAbsent(release, at)
	case err == nil:
		b.add(release, object)
	}
	if release.source = b.items[at]; release.source != nil {
		release.source.external = true
		addRepository(ctx, b, release.source)
	}
}

// addRepository adds the repository that a failing HelmChart is built from.
func addRepository(ctx context.Context, b *builder, chart *item) {
	if chart.kind != cluster.HelmChartKind || chart.absent || !b.mayRead(chart.Meta.Namespace) || readOperator(chart).state == operatorReady {
		return
	}
	named := decode[struct {
		Spec struct {
			SourceRef corev1.TypedLocalObjectReference `json:"sourceRef"`
		} `json:"spec"`
	}](chart.Object).Spec.SourceRef
	if repository, _ := b.store.get(ctx, schema.GroupKind{Group: chart.kind.Group, Kind: named.Kind}, chart.Meta.Namespace, named.Name); repository != nil {
		b.add(chart, repository)
	}
}

// addDependencies follows dependsOn from each release that waits. It runs after the application's own releases are
// in the tree, so that those are not marked external.
func addDependencies(ctx context.Context, b *builder) {
	followed, done := 0, map[*item]bool{}
	for {
		var waiting *item
		for it := range b.root.all() {
			if it.isRelease() && !done[it] && it.ready != nil && it.ready.Reason == reasonDependencyNotReady {
				waiting = it
				break
			}
		}
		if waiting == nil {
			return
		}
		done[waiting] = true
		for _, dependency := range waiting.release().GetDependsOn() {
			at := ownership.NewRef(cluster.HelmReleaseKind, cmp.Or(dependency.Namespace, waiting.Meta.Namespace), dependency.Name)
			if b.items[at] == nil && followed < maxDependencies && addDependency(ctx, b, waiting, at) {
				followed++
			}
			if added := b.items[at]; added != nil && !isTrue(added.ready) {
				waiting.dependencies = append(waiting.dependencies, added)
			}
			waiting.unblocked = latest(waiting.unblocked, unblockedAt(ctx, b, waiting, at))
		}
	}
}

// unblockedAt returns when a dependency became ready, if it is the one that a release says it waits for.
func unblockedAt(ctx context.Context, b *builder, waiting *item, at ownership.Ref) time.Time {
	if !b.mayRead(at.Namespace) || !strings.Contains(waiting.ready.Message, "'"+at.Namespace+"/"+at.Name+"'") {
		return time.Time{}
	}
	object, _ := b.store.get(ctx, at.Kind, at.Namespace, at.Name)
	if dependency := (&item{Object: object}); object != nil && isTrue(FluxReady(dependency.release(), nil)) {
		return readyChanged(dependency)
	}
	return time.Time{}
}

func addDependency(ctx context.Context, b *builder, waiting *item, at ownership.Ref) bool {
	if !b.mayRead(at.Namespace) {
		return false
	}
	object, _ := b.store.get(ctx, at.Kind, at.Namespace, at.Name)
	if object == nil || isTrue(FluxReady((&item{Object: object}).release(), nil)) {
		return false
	}
	dependency := b.add(waiting, object)
	dependency.external = true
	b.addReleaseObjects(ctx, dependency)
	return true
}
