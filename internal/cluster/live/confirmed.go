package live

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/panics"
)

// confirmRounds are read in order. Quotas come first, so that every object in a quota's use is also
// in the view. An object that was counted but not seen would be taken for pending, and counted twice.
var confirmRounds = [][]schema.GroupKind{
	{cluster.QuotaKind, cluster.LimitRangeKind, cluster.StorageClassKind},
	{cluster.PodKind, cluster.ClaimKind, cluster.ServiceKind},
}

// Confirmed implements Source.
func (c *Cache) Confirmed(ctx context.Context, namespace string) (cluster.Source, error) {
	return c.confirm(ctx, c.View(), namespace)
}

func (c *Cache) confirm(ctx context.Context, cached *cluster.View, namespace string) (cluster.Source, error) {
	// Releases are listed before what they hold, so one that is deleted meanwhile is still seen leaving.
	releases, releasesErr := c.direct.List(ctx, cluster.HelmReleaseKind, namespace)
	fresh := cluster.NewSharedView(cached)
	for _, kinds := range confirmRounds {
		reads, ctx := errgroup.WithContext(ctx)
		for _, kind := range kinds {
			// Reading one namespace cannot make a kind known in the whole cluster.
			if cached.Known(kind) {
				reads.Go(func() error { return c.reread(ctx, kind, namespace, fresh.Store(kind)) })
			}
		}
		if err := reads.Wait(); err != nil {
			return nil, unknown(err)
		}
	}
	fresh.SetConfirmed(namespace)
	return &confirmed{live: c, view: fresh.View(), namespace: namespace, releases: releases, releasesErr: releasesErr}, nil
}

// reread replaces a store's objects in one namespace. A kind that may no longer be listed becomes unknown.
// A pod whose workload has been deleted is stored as terminating.
func (c *Cache) reread(ctx context.Context, kind schema.GroupKind, namespace string, store cluster.Store) (err error) {
	defer panics.Recover("reading past the cache", &err)
	if cluster.ClusterScoped(kind) {
		namespace = metav1.NamespaceAll
	}
	gone := sets.New(store.Keys(namespace)...)
	controllers := owners{direct: c.direct, namespace: namespace, listed: map[schema.GroupKind]map[types.UID]metav1.Object{}}
	_, err = eachListed(ctx, typedListWatch(c.typed[kind.Group], kind, namespace).ListWithContext, func(item runtime.Object) error {
		object := item.(metav1.Object)
		gone.Delete(keyOf(object))
		if kind == cluster.PodKind && controllers.areDeleted(ctx, object) {
			object.SetDeletionTimestamp(new(metav1.Now()))
		}
		_, err := store.Put(object)
		return err
	})
	if apierrors.IsForbidden(err) {
		store.SetKnown(false)
		return nil
	}
	for key := range gone {
		store.Remove(key)
	}
	return err
}

// confirmed is a Source that asks the API server instead of its Cache's stores.
type confirmed struct {
	live *Cache
	view *cluster.View
	// releases are the HelmReleases of namespace, as they were just before view.
	namespace   string
	releases    []*manifest.Object
	releasesErr error
}

func (c *confirmed) View() *cluster.View { return c.view }

func (c *confirmed) APIs() *cluster.APIs { return c.live.APIs() }

func (c *confirmed) Confirmed(ctx context.Context, namespace string) (cluster.Source, error) {
	return c.live.confirm(ctx, c.view, namespace)
}

func (c *confirmed) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (*manifest.Object, error) {
	object, err := c.live.direct.Get(ctx, kind, namespace, name)
	if object == nil {
		return nil, err
	}
	return c.preferCached(object), nil
}

func (c *confirmed) List(ctx context.Context, kind schema.GroupKind, namespace string) ([]*manifest.Object, error) {
	objects, err := slices.Clone(c.releases), c.releasesErr
	if kind != cluster.HelmReleaseKind || namespace != c.namespace {
		objects, err = c.live.direct.List(ctx, kind, namespace)
	}
	for i, object := range objects {
		objects[i] = c.preferCached(object)
	}
	return objects, err
}

// preferCached returns the cache's copy of an unchanged object, since callers key their own caches on its address.
func (c *confirmed) preferCached(object *manifest.Object) *manifest.Object {
	cached, _ := c.live.cached(object.GroupKind(), object.Meta.Namespace, object.Meta.Name)
	if cached != nil && cached.Meta.ResourceVersion == object.Meta.ResourceVersion {
		return cached
	}
	return object
}
