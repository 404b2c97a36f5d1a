package live

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// protobufMessage is what Kubernetes' built-in types are.
type protobufMessage interface {
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

// pack encodes an object without its bulkiest fields. Encoded, it is a fraction of its size as a
// struct, and the garbage collector need not scan it.
func pack(object metav1.Object) ([]byte, error) {
	object.SetManagedFields(nil)
	if node, ok := object.(*corev1.Node); ok {
		node.Status.Images = nil
	}
	if message, ok := object.(protobufMessage); ok {
		return message.Marshal()
	}
	return json.Marshal(object)
}

func unpack(kind schema.GroupVersionKind, data []byte) (*manifest.Object, error) {
	if !scheme.Scheme.Recognizes(kind) {
		return manifest.FromJSON(data)
	}
	typed, err := scheme.Scheme.New(kind)
	if err != nil {
		return nil, err
	}
	if err := typed.(protobufMessage).Unmarshal(data); err != nil {
		return nil, err
	}
	typed.GetObjectKind().SetGroupVersionKind(kind)
	return manifest.From(typed)
}

// packedStore is a Store that keeps the objects of chosen namespaces, packed, and ignores the rest.
type packedStore struct {
	mu         sync.Mutex
	namespaces map[string]*packedNamespace
	// listed is set once the first list has ended. Its objects are not news.
	listed bool
}

// packedNamespace is incomplete from when it is chosen until a list of it has been merged in.
// Meanwhile a nil entry stands for an object that the watch has seen deleted.
type packedNamespace struct {
	objects  map[string][]byte
	complete bool
}

// newPackedStore returns a store that the watcher's first list completes for the given namespaces.
func newPackedStore(namespaces []string) *packedStore {
	s := &packedStore{namespaces: map[string]*packedNamespace{}}
	for _, name := range namespaces {
		s.namespaces[name] = &packedNamespace{objects: map[string][]byte{}, complete: true}
	}
	return s
}

func (s *packedStore) Put(object metav1.Object) (bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	namespace := s.namespaces[object.GetNamespace()]
	if namespace == nil {
		return false, nil
	}
	data, err := pack(object)
	if err != nil || bytes.Equal(data, namespace.objects[object.GetName()]) {
		return false, err
	}
	namespace.objects[object.GetName()] = data
	return s.listed, nil
}

func (s *packedStore) Remove(key cluster.Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if namespace := s.namespaces[key.Namespace]; namespace != nil && namespace.complete {
		delete(namespace.objects, key.Name)
	} else if namespace != nil {
		namespace.objects[key.Name] = nil
	}
}

func (s *packedStore) Keys(only string) (keys []cluster.Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, namespace := range s.namespaces {
		for object := range namespace.objects {
			if only == "" || only == name {
				keys = append(keys, cluster.Key{Namespace: name, Name: object})
			}
		}
	}
	return keys
}

func (s *packedStore) SetKnown(known bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listed = s.listed || known
}

// read returns a namespace's objects sorted by name, or only the named one. A namespace that is new
// to the store is listed first, and follows the watch from before that list, so that no change is lost.
func (s *packedStore) read(namespace, name string, list func() (map[string][]byte, error)) ([][]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := s.namespaces[namespace]
	if kept == nil {
		kept = &packedNamespace{objects: map[string][]byte{}}
		s.namespaces[namespace] = kept
	}
	if !kept.complete {
		listed, err := s.unlocked(list)
		if err != nil {
			return nil, err
		}
		kept.merge(listed)
	}
	names := []string{name}
	if name == "" {
		names = slices.Sorted(maps.Keys(kept.objects))
	}
	var objects [][]byte
	for _, name := range names {
		if data := kept.objects[name]; data != nil {
			objects = append(objects, data)
		}
	}
	return objects, nil
}

func (s *packedStore) unlocked(list func() (map[string][]byte, error)) (map[string][]byte, error) {
	s.mu.Unlock()
	defer s.mu.Lock()
	return list()
}

// merge prefers what the watch has brought. Where that is older than the list, the watch will bring the rest.
func (n *packedNamespace) merge(listed map[string][]byte) {
	if n.complete {
		return
	}
	maps.Copy(listed, n.objects)
	maps.DeleteFunc(listed, func(_ string, data []byte) bool { return data == nil })
	n.objects, n.complete = listed, true
}

func (s *packedStore) forget(namespace string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.namespaces, namespace)
}
