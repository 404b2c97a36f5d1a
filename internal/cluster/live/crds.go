package live

import (
	"context"
	"errors"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/headroom-k8s/headroom/internal/cluster"
)

var errRedefined = errors.New("the kind's definition changed")

// crdStore keeps only the generation of each CustomResourceDefinition, and says when any has changed.
type crdStore struct {
	changed     chan struct{}
	generations sync.Map
}

func (s *crdStore) signal() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

func (s *crdStore) Put(crd metav1.Object) (bool, error) {
	s.generations.Store(crd.GetName(), crd.GetGeneration())
	s.signal()
	return false, nil
}

func (s *crdStore) Remove(k cluster.Key) {
	s.generations.Delete(k.Name)
	s.signal()
}

func (*crdStore) Keys(string) []cluster.Key { return nil }
func (*crdStore) SetKnown(bool)             {}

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
