package cluster

import (
	"bytes"
	"slices"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

// sharedView is a builder that many followers write to. It publishes only when asked, so writes
// that nobody reads between cost no copying.
type sharedView struct {
	mu      sync.Mutex
	builder *builder
	// published is nil once the builder has moved on.
	published atomic.Pointer[View]
}

func (s *sharedView) view() *View {
	if view := s.published.Load(); view != nil {
		return view
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	view := s.published.Load()
	if view == nil {
		view = s.builder.publish()
		s.published.Store(view)
	}
	return view
}

func (s *sharedView) apply(change write) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	changed := change(s.builder)
	if s.builder.edit.wrote {
		s.published.Store(nil)
	}
	return changed
}

// viewStore puts one kind into a View.
type viewStore struct {
	kind   schema.GroupKind
	shared *sharedView
}

func (s viewStore) put(object metav1.Object) (bool, error) {
	change, err := prepare(s.kind, object)
	if err != nil {
		return false, err
	}
	return s.shared.apply(change), nil
}

// prepare compacts an object as it came from the API server.
func prepare(kind schema.GroupKind, object metav1.Object) (write, error) {
	handler := viewKinds[kind]
	slim(object)
	switch received := object.(type) {
	case *unstructured.Unstructured:
		wrapped, err := wrap(received)
		if err != nil {
			return nil, err
		}
		if object, err = handler.decode(wrapped); err != nil {
			return nil, err
		}
	case runtime.Object:
		received.GetObjectKind().SetGroupVersionKind(kind.WithVersion(builtInVersion))
	}
	shareLists(object)
	return handler.compact(object), nil
}

// slim drops the two copies of itself that an object may carry.
func slim(object metav1.Object) {
	object.SetManagedFields(nil)
	annotations := object.GetAnnotations()
	if _, found := annotations[corev1.LastAppliedConfigAnnotation]; found {
		delete(annotations, corev1.LastAppliedConfigAnnotation)
		object.SetAnnotations(annotations)
	}
}

func (s viewStore) remove(k key) {
	s.shared.apply(func(b *builder) bool {
		viewKinds[s.kind].remove(b, k)
		return true
	})
}

func (s viewStore) keys() []key { return slices.Collect(viewKinds[s.kind].keys(s.shared.view(), "")) }

func (s viewStore) setKnown(known bool) {
	s.shared.apply(func(b *builder) bool {
		b.setKnown(s.kind, known)
		return false
	})
}

// objectStore keeps whole objects.
type objectStore struct {
	mu      sync.RWMutex
	objects objectTable
	edit    edit
	known   bool
}

func (s *objectStore) put(received metav1.Object) (bool, error) {
	slim(received)
	object, err := wrap(received.(*unstructured.Unstructured))
	if err != nil {
		return false, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// The same resourceVersion can read differently under another schema.
	if old := s.objects.get(object.Meta.Namespace, object.Meta.Name); old != nil && bytes.Equal(old.JSON, object.JSON) {
		return false, nil
	}
	s.objects.put(&s.edit, object.Meta.Namespace, object.Meta.Name, object)
	return true, nil
}

func (s *objectStore) remove(k key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.objects.remove(&s.edit, k.namespace, k.name)
}

func (s *objectStore) keys() []key {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(keysOf(s.objects, ""))
}

func (s *objectStore) setKnown(known bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.known = known
}

func (s *objectStore) get(namespace, name string) (object *manifest.Object, known bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return lookup(s.objects, namespace, name), s.known
}

func (s *objectStore) list(namespace string) (objects []*manifest.Object, known bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return list(s.objects, namespace), s.known
}
