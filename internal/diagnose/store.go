package diagnose

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
)

// parallelLists bounds the requests that one diagnosis has in flight.
const parallelLists = 8

// listKey stands for the objects of a kind in a namespace, or in all when it is empty.
func listKey(kind schema.GroupKind, namespace string) ownership.Ref {
	return ownership.Ref{Kind: kind, Namespace: namespace}
}

type answer struct {
	objects []*manifest.Object
	err     error
}

// store caches the reader's answers, so that applications share each request.
type store struct {
	reader cluster.Reader
	// everyNamespace lists each kind once for the whole cluster.
	everyNamespace bool
	answers        map[ownership.Ref]answer
}

func (s *store) get(ctx context.Context, kind schema.GroupKind, namespace, name string) (*manifest.Object, error) {
	key := ownership.NewRef(kind, namespace, name)
	if name == "" {
		return nil, cluster.ErrUnknown
	}
	found, ok := s.answers[key]
	if !ok {
		object, err := s.reader.Get(ctx, kind, namespace, name)
		found = answer{[]*manifest.Object{object}, err}
		s.answers[key] = found
	}
	return found.objects[0], found.err
}

func (s *store) list(ctx context.Context, kind schema.GroupKind, namespace string) ([]*manifest.Object, error) {
	s.load(ctx, []schema.GroupKind{kind}, namespace)
	found := s.answers[listKey(kind, namespace)]
	return found.objects, found.err
}

// load lists several kinds at once.
func (s *store) load(ctx context.Context, kinds []schema.GroupKind, namespace string) {
	if s.everyNamespace && namespace != "" {
		s.load(ctx, kinds, "")
		for _, kind := range kinds {
			key := listKey(kind, namespace)
			if _, ok := s.answers[key]; !ok && s.answers[listKey(kind, "")].err == nil {
				s.answers[key] = answer{}
			}
		}
	}
	missing := slices.DeleteFunc(slices.Clone(kinds), func(kind schema.GroupKind) bool {
		_, ok := s.answers[listKey(kind, namespace)]
		return ok
	})
	found := make([]answer, len(missing))
	slots := make(chan struct{}, parallelLists)
	var running sync.WaitGroup
	for i, kind := range missing {
		slots <- struct{}{}
		running.Go(func() {
			found[i].objects, found[i].err = s.reader.List(ctx, kind, namespace)
			<-slots
		})
	}
	running.Wait()
	for i, kind := range missing {
		s.answers[listKey(kind, namespace)] = found[i]
		if s.everyNamespace && namespace == "" {
			s.splitByNamespace(kind, found[i].objects)
		}
	}
}

func (s *store) splitByNamespace(kind schema.GroupKind, objects []*manifest.Object) {
	groups := map[string][]*manifest.Object{}
	for _, object := range objects {
		s.answers[ownership.RefOf(object)] = answer{objects: []*manifest.Object{object}}
		groups[object.Meta.Namespace] = append(groups[object.Meta.Namespace], object)
	}
	for namespace, group := range groups {
		if namespace != "" {
			s.answers[listKey(kind, namespace)] = answer{objects: group}
		}
	}
}

// snapshotKinds lists every kind of a snapshot, where a list costs no request. It returns false for a live
// cluster.
func (s *store) snapshotKinds() ([]schema.GroupKind, bool) {
	snapshot, ok := s.reader.(interface{ Kinds() []schema.GroupKind })
	if !ok {
		return nil, false
	}
	return snapshot.Kinds(), true
}
