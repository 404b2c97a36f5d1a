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

// Store keeps the objects of one kind as they arrive from the API server. It is safe for concurrent use.
type Store interface {
	// Put says whether subscribers should hear of the object. It may change the object.
	Put(object metav1.Object) (bool, error)
	Remove(key Key)
	// Keys lists the objects of a namespace, or of all when it is empty.
	Keys(namespace string) []Key
	// SetKnown says whether the store is complete and recent enough to be believed.
	SetKnown(known bool)
}

// SharedView is a View that several goroutines write to. It makes an immutable View only when one
// is asked for, so consecutive writes copy nothing.
type SharedView struct {
	mu      sync.Mutex
	builder *builder
	// published is nil when there have been writes since the last View was made.
	published atomic.Pointer[View]
}

// NewSharedView starts from base, which stays as it is.
func NewSharedView(base *View) *SharedView { return &SharedView{builder: newBuilder(base)} }

// View returns the result of the writes so far.
func (s *SharedView) View() *View {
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

// SetKubeVersion records the API server's version.
func (s *SharedView) SetKubeVersion(version string) {
	s.apply(func(b *builder) bool {
		b.kubeVersion, b.edit.wrote = version, true
		return false
	})
}

// SetConfirmed records the namespace for which View.Confirmed holds.
func (s *SharedView) SetConfirmed(namespace string) {
	s.apply(func(b *builder) bool {
		b.confirmed, b.edit.wrote = namespace, true
		return false
	})
}

// Store returns the store of one of ViewKinds.
func (s *SharedView) Store(kind schema.GroupKind) Store { return viewStore{kind, s} }

func (s *SharedView) apply(change write) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	changed := change(s.builder)
	if s.builder.edit.wrote {
		s.published.Store(nil)
	}
	return changed
}

type viewStore struct {
	kind   schema.GroupKind
	shared *SharedView
}

func (s viewStore) Put(object metav1.Object) (bool, error) {
	handler := viewKinds[s.kind]
	dropBookkeeping(object)
	switch received := object.(type) {
	case *unstructured.Unstructured:
		wrapped, err := manifest.From(received.Object)
		if err != nil {
			return false, err
		}
		if object, err = handler.decode(wrapped); err != nil {
			return false, err
		}
	case runtime.Object:
		// Items of a typed list arrive without a kind. Every built-in kind of a View is at v1.
		received.GetObjectKind().SetGroupVersionKind(s.kind.WithVersion("v1"))
	}
	shareLists(object)
	return s.shared.apply(handler.compact(object)), nil
}

// dropBookkeeping removes the managed fields and the last applied configuration, which are each
// about as large as the object.
func dropBookkeeping(object metav1.Object) {
	object.SetManagedFields(nil)
	annotations := object.GetAnnotations()
	if _, found := annotations[corev1.LastAppliedConfigAnnotation]; found {
		delete(annotations, corev1.LastAppliedConfigAnnotation)
		object.SetAnnotations(annotations)
	}
}

func (s viewStore) Remove(key Key) {
	s.shared.apply(func(b *builder) bool {
		viewKinds[s.kind].remove(b, key)
		return true
	})
}

func (s viewStore) Keys(namespace string) []Key {
	return slices.Collect(viewKinds[s.kind].keys(s.shared.View(), scope(s.kind, namespace)))
}

func (s viewStore) SetKnown(known bool) {
	s.shared.apply(func(b *builder) bool {
		b.setKnown(s.kind, known)
		return false
	})
}

// ObjectStore is a Store that keeps unstructured objects whole. The zero value is empty and not known.
type ObjectStore struct {
	mu      sync.RWMutex
	objects objectTable
	edit    edit
	known   bool
}

// Put implements Store.
func (s *ObjectStore) Put(received metav1.Object) (bool, error) {
	dropBookkeeping(received)
	object, err := manifest.From(received.(*unstructured.Unstructured).Object)
	if err != nil {
		return false, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// The content is compared, since a new schema can change it without a new resourceVersion.
	if old := s.objects.get(object.Meta.Namespace, object.Meta.Name); old != nil && bytes.Equal(old.JSON, object.JSON) {
		return false, nil
	}
	s.objects.put(&s.edit, object.Meta.Namespace, object.Meta.Name, object)
	return true, nil
}

// Remove implements Store.
func (s *ObjectStore) Remove(key Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.objects.remove(&s.edit, key.Namespace, key.Name)
}

// Keys implements Store.
func (s *ObjectStore) Keys(namespace string) []Key {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Collect(keysOf(s.objects, namespace))
}

// SetKnown implements Store.
func (s *ObjectStore) SetKnown(known bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.known = known
}

// Get returns one object or nil, and whether that answer can be believed.
func (s *ObjectStore) Get(namespace, name string) (object *manifest.Object, known bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return lookup(s.objects, namespace, name), s.known
}

// List returns the objects of a namespace, or of all, and whether that answer can be believed.
func (s *ObjectStore) List(namespace string) (objects []*manifest.Object, known bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return list(s.objects, namespace), s.known
}
