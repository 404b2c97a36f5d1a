package live

import (
	"context"
	"errors"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

var errRedefined = errors.New("the kind's definition changed")

// crdStore keeps the generation of each CustomResourceDefinition, and says when any has changed.
type crdStore struct {
	changed     chan struct{}
	generations sync.Map
	// whole holds the few definitions that have been asked for.
	whole sync.Map
}

func (s *crdStore) signal() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

func (s *crdStore) Put(crd metav1.Object) (bool, error) {
	s.generations.Store(crd.GetName(), crd.GetGeneration())
	s.whole.Delete(crd.GetName())
	s.signal()
	return false, nil
}

func (s *crdStore) Remove(k cluster.Key) {
	s.generations.Delete(k.Name)
	s.whole.Delete(k.Name)
	s.signal()
}

func (*crdStore) Keys(string) []cluster.Key { return nil }
func (*crdStore) SetKnown(bool)             {}

// DefinitionOf returns the CustomResourceDefinition of a kind, or nil for a kind without one. It asks
// the API server once for each generation.
func (c *Cache) DefinitionOf(ctx context.Context, kind schema.GroupKind) (*manifest.Object, error) {
	where, err := c.direct.discoverer.find(ctx, kind)
	if err != nil || where == nil {
		return nil, unknown(err)
	}
	name := where.resource.GroupResource().String()
	generation, defined := c.crds.generations.Load(name)
	if !defined {
		return nil, nil
	}
	if kept, ok := c.crds.whole.Load(name); ok && kept.(*manifest.Object).Meta.Generation == generation {
		return kept.(*manifest.Object), nil
	}
	crd, err := c.direct.Get(ctx, cluster.CRDKind, "", name)
	if crd != nil {
		c.crds.whole.Store(name, crd)
	}
	return crd, err
}

// untilRedefined refuses to resume a watch across a change of the kind's definition, so that the kind
// is listed again. Before the API server ends such a watch, it prunes new fields by the old schema.
func (s *crdStore) untilRedefined(name string, source *cache.ListWatch) *cache.ListWatch {
	listedAt, _ := s.generations.Load(name)
	return &cache.ListWatch{
		ListWithContextFunc: source.ListWithContext,
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			if now, _ := s.generations.Load(name); now != listedAt {
				return nil, errRedefined
			}
			return source.WatchWithContext(ctx, options)
		},
	}
}
