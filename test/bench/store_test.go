//go:build bench

package bench

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/test/sandbox"
)

var decoder = serializer.NewCodecFactory(sandbox.Scheme).UniversalDeserializer()

// A store is a resource that can be written, by the benchmark and through the API. Stored objects
// are never changed in place, and never deleted.
type store struct {
	kind     schema.GroupVersionKind
	resource string

	mu      sync.Mutex
	objects []client.Object
	index   map[client.ObjectKey]int
	// writes has each version since the start. The first has the resourceVersion 2, as lists say 1.
	writes []client.Object
	// written is closed and replaced by each write.
	written chan struct{}
}

func newStore(kind schema.GroupVersionKind, resource string) *store {
	return &store{kind: kind, resource: resource, index: map[client.ObjectKey]int{}, written: make(chan struct{})}
}

// add is for the objects that exist before the server starts.
func (s *store) add(object client.Object) {
	object.GetObjectKind().SetGroupVersionKind(s.kind)
	s.index[client.ObjectKeyFromObject(object)] = len(s.objects)
	s.objects = append(s.objects, object)
}

func (s *store) get(namespace, name string) client.Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at, found := s.index[client.ObjectKey{Namespace: namespace, Name: name}]; found {
		return s.objects[at]
	}
	return nil
}

func (s *store) all() []client.Object {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.objects)
}

func (s *store) put(object client.Object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	object.GetObjectKind().SetGroupVersionKind(s.kind)
	object.SetResourceVersion(strconv.Itoa(len(s.writes) + 2))
	if at, found := s.index[client.ObjectKeyFromObject(object)]; found {
		s.objects[at] = object
	} else {
		s.add(object)
	}
	s.writes = append(s.writes, object)
	close(s.written)
	s.written = make(chan struct{})
}

func (s *store) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	namespace, name := r.PathValue("namespace"), r.PathValue("name")
	switch {
	case r.Method != http.MethodGet:
		s.write(w, r)
	case r.URL.Query().Get("watch") == "true":
		s.watch(w, r)
	case name == "":
		objects := slices.DeleteFunc(s.all(), func(object client.Object) bool { return namespace != "" && object.GetNamespace() != namespace })
		r.SetPathValue("namespace", "")
		collection{kind: s.kind, count: len(objects), object: func(i int) runtime.Object { return objects[i].DeepCopyObject() }}.ServeHTTP(w, r)
	case s.get(namespace, name) == nil:
		http.NotFound(w, r)
	default:
		answer(s.get(namespace, name))(w, r)
	}
}

// write refuses what a real API server would: a second create, and a change to an old version.
func (s *store) write(w http.ResponseWriter, r *http.Request) {
	body := must(io.ReadAll(r.Body))
	var object runtime.Object
	var err error
	if r.Method == http.MethodPatch {
		object = s.get(r.PathValue("namespace"), r.PathValue("name")).DeepCopyObject()
		err = json.Unmarshal(body, object)
	} else {
		object, _, err = decoder.Decode(body, &s.kind, nil)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	written := object.(client.Object)
	if old := s.get(written.GetNamespace(), written.GetName()); old != nil && old.GetResourceVersion() != written.GetResourceVersion() {
		http.Error(w, "conflict", http.StatusConflict)
		return
	}
	s.put(written)
	answer(written)(w, r)
}

func (s *store) watch(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", runtime.ContentTypeJSON)
	send := func(object runtime.Object) {
		_ = json.NewEncoder(w).Encode(metav1.WatchEvent{Type: string(watch.Modified), Object: runtime.RawExtension{Object: object}})
	}
	if strings.HasPrefix(r.Header.Get("Accept"), runtime.ContentTypeProtobuf) {
		w.Header().Set("Content-Type", runtime.ContentTypeProtobuf+";stream=watch")
		frames := protobuf.LengthDelimitedFramer.NewFrameWriter(w)
		send = func(object runtime.Object) {
			event := metav1.WatchEvent{Type: string(watch.Modified), Object: runtime.RawExtension{Raw: must(runtime.Encode(protobufCodec, object))}}
			_, _ = frames.Write(must(event.Marshal()))
		}
	}
	for sent := must(strconv.Atoi(r.URL.Query().Get("resourceVersion"))) - 1; ; {
		s.mu.Lock()
		unsent, written := s.writes[sent:], s.written
		s.mu.Unlock()
		for _, object := range unsent {
			send(object)
		}
		sent += len(unsent)
		_ = http.NewResponseController(w).Flush()
		select {
		case <-r.Context().Done():
			return
		case <-written:
		}
	}
}
