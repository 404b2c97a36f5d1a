package cluster

import (
	"context"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

// View implements Source.
func (l *Live) View() *View { return l.shared.view() }

// APIs implements Source.
func (l *Live) APIs() *APIs {
	if known := l.direct.discoverer.current.Load(); known != nil {
		return known.apis
	}
	return nil
}

// Get implements Reader.
func (l *Live) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (*manifest.Object, error) {
	if object, known := l.cached(kind, namespace, name); known {
		return object, nil
	}
	if handler := viewKinds[kind]; handler.object != nil {
		if view := l.View(); view.Known(kind) {
			return l.wrap(handler.object(view, key{scope(kind, namespace), name}))
		}
	}
	return l.direct.Get(ctx, kind, namespace, name)
}

func (l *Live) cached(kind schema.GroupKind, namespace, name string) (object *manifest.Object, known bool) {
	for _, watch := range [...]Watch{{Kind: kind}, {Kind: kind, Name: name}} {
		if objects := l.watched[watch]; objects != nil {
			return objects.get(namespace, name)
		}
	}
	return nil, false
}

// List implements Reader.
func (l *Live) List(ctx context.Context, kind schema.GroupKind, namespace string) ([]*manifest.Object, error) {
	if watched := l.watched[Watch{Kind: kind}]; watched != nil {
		if objects, known := watched.list(namespace); known {
			return objects, nil
		}
	}
	handler, view := viewKinds[kind], l.View()
	if handler.objects == nil || !view.Known(kind) {
		return l.direct.List(ctx, kind, namespace)
	}
	var objects []*manifest.Object
	for _, typed := range handler.objects(view, scope(kind, namespace)) {
		object, err := l.wrap(typed)
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}

func (l *Live) wrap(typed metav1.Object) (*manifest.Object, error) {
	if typed == nil {
		return nil, nil
	}
	if object, found := l.wrapped.Get(typed); found {
		return object, nil
	}
	object, err := manifest.From(typed)
	if err != nil {
		return nil, unknown(err)
	}
	l.wrapped.Add(typed, object)
	return object, nil
}

// Confirmed implements Source.
func (l *Live) Confirmed(ctx context.Context, namespace string) (Source, error) {
	return l.confirm(ctx, l.View(), namespace)
}

func (l *Live) confirm(ctx context.Context, cached *View, namespace string) (Source, error) {
	kinds := [...]schema.GroupKind{QuotaKind, LimitRangeKind, StorageClassKind}
	var writes [len(kinds)][]write
	reads, ctx := errgroup.WithContext(ctx)
	for i, kind := range kinds {
		reads.Go(func() error {
			source := typedListWatch(l.typed[kind.Group], kind, scope(kind, namespace))
			_, err := eachListed(ctx, source.ListWithContext, func(item runtime.Object) error {
				change, err := prepare(kind, item.(metav1.Object))
				writes[i] = append(writes[i], change)
				return err
			})
			return err
		})
	}
	if err := reads.Wait(); err != nil {
		return nil, unknown(err)
	}
	b := newBuilder(cached)
	for i, kind := range kinds {
		for _, old := range viewKinds[kind].objects(cached, scope(kind, namespace)) {
			viewKinds[kind].remove(b, key{old.GetNamespace(), old.GetName()})
		}
		for _, change := range writes[i] {
			change(b)
		}
		b.setKnown(kind, true)
	}
	return &confirmed{live: l, view: b.publish()}, nil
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
