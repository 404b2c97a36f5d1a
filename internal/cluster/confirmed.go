package cluster

import (
	"context"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

// confirmRounds are read in order. What a quota counts comes after the quota, so that everything in
// its use is also in the view, and is not taken for something that is still to come.
var confirmRounds = [][]schema.GroupKind{
	{QuotaKind, LimitRangeKind, StorageClassKind},
	{PodKind, ClaimKind, ServiceKind},
}

// Confirmed implements Source.
func (l *Live) Confirmed(ctx context.Context, namespace string) (Source, error) {
	return l.confirm(ctx, l.View(), namespace)
}

func (l *Live) confirm(ctx context.Context, cached *View, namespace string) (Source, error) {
	b := newBuilder(cached)
	for _, kinds := range confirmRounds {
		lists := make([]map[key]write, len(kinds))
		reads, ctx := errgroup.WithContext(ctx)
		for i, kind := range kinds {
			// A kind that is unknown stays so: one namespace does not make up for it.
			if cached.Known(kind) {
				reads.Go(func() (err error) {
					lists[i], err = l.reread(ctx, kind, namespace)
					return err
				})
			}
		}
		if err := reads.Wait(); err != nil {
			return nil, unknown(err)
		}
		for i, kind := range kinds {
			if lists[i] == nil {
				b.setKnown(kind, false)
				continue
			}
			for k := range viewKinds[kind].keys(cached, scope(kind, namespace)) {
				if lists[i][k] == nil {
					viewKinds[kind].remove(b, k)
				}
			}
			for _, change := range lists[i] {
				change(b)
			}
		}
	}
	return &confirmed{live: l, view: b.publish()}, nil
}

// reread returns nil and no error for a kind that may no longer be listed.
func (l *Live) reread(ctx context.Context, kind schema.GroupKind, namespace string) (map[key]write, error) {
	writes := map[key]write{}
	source := typedListWatch(l.typed[kind.Group], kind, scope(kind, namespace))
	_, err := eachListed(ctx, source.ListWithContext, func(item runtime.Object) (err error) {
		object := item.(metav1.Object)
		writes[key{object.GetNamespace(), object.GetName()}], err = prepare(kind, object)
		return err
	})
	if apierrors.IsForbidden(err) {
		return nil, nil
	}
	return writes, err
}

// confirmed is a Live that reads past its caches.
type confirmed struct {
	live *Live
	view *View
}

func (c *confirmed) View() *View { return c.view }

func (c *confirmed) APIs() *APIs { return c.live.APIs() }

func (c *confirmed) Confirmed(ctx context.Context, namespace string) (Source, error) {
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
	objects, err := c.live.direct.List(ctx, kind, namespace)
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
