package live

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// View implements Source.
func (c *Cache) View() *cluster.View {
	if known := c.direct.discoverer.current.Load(); known != nil && known.apis.KubeVersion != c.shared.View().KubeVersion() {
		c.shared.SetKubeVersion(known.apis.KubeVersion)
	}
	return c.shared.View()
}

// APIs implements Source. An old answer is returned as it is, and renewed in the background.
func (c *Cache) APIs() *cluster.APIs {
	known := c.direct.discoverer.current.Load()
	if known == nil {
		return nil
	}
	if time.Since(known.taken) > discoveryMaxAge {
		select {
		case c.outdated <- struct{}{}:
		default:
		}
	}
	return known.apis
}

// Get implements Reader.
func (c *Cache) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (*manifest.Object, error) {
	if object, known := c.cached(kind, namespace, name); known {
		return object, nil
	}
	if cluster.HoldsWhole(kind) {
		if view := c.View(); view.Known(kind) {
			return c.wrap(view.Object(kind, namespace, name))
		}
	}
	return c.direct.Get(ctx, kind, namespace, name)
}

func (c *Cache) cached(kind schema.GroupKind, namespace, name string) (object *manifest.Object, known bool) {
	for _, watch := range [...]Watch{{Kind: kind}, {Kind: kind, Name: name}} {
		if objects := c.watched[watch]; objects != nil {
			return objects.Get(namespace, name)
		}
	}
	return nil, false
}

// List implements Reader.
func (c *Cache) List(ctx context.Context, kind schema.GroupKind, namespace string) ([]*manifest.Object, error) {
	if watched := c.watched[Watch{Kind: kind}]; watched != nil {
		if objects, known := watched.List(namespace); known {
			return objects, nil
		}
	}
	view := c.View()
	if !cluster.HoldsWhole(kind) || !view.Known(kind) {
		return c.direct.List(ctx, kind, namespace)
	}
	var objects []*manifest.Object
	for _, typed := range view.Objects(kind, namespace) {
		object, err := c.wrap(typed)
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}

func (c *Cache) wrap(typed metav1.Object) (*manifest.Object, error) {
	if typed == nil {
		return nil, nil
	}
	if object, found := c.wrapped.Get(typed); found {
		return object, nil
	}
	object, err := manifest.From(typed)
	if err != nil {
		return nil, unknown(err)
	}
	c.wrapped.Add(typed, object)
	return object, nil
}
