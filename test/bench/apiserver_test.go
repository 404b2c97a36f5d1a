//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

// Every churnEvery, one pod is deleted and comes back: 200 events a second.
const churnEvery = 10 * time.Millisecond

var protobufCodec = protobuf.NewSerializer(scheme.Scheme, scheme.Scheme)

// apiServer speaks Kubernetes' discovery, list and watch protocols for a made-up cluster. Loading
// 150,000 pods into a real one would take longer than all the benchmarks.
type apiServer struct {
	URL, Kubeconfig string
	collections     []collection

	mu sync.Mutex
	// requests counts all but watches and the lease, by method and the path's last part.
	requests map[string]int
}

func startAPIServer(t *testing.T, nodes int) *apiServer { return serveCluster(t, nodes) }

// serveCluster serves the stores beside the made-up collections, or in place of those of their kinds.
func serveCluster(t *testing.T, nodes int, stores ...*store) *apiServer {
	mux, charts := http.NewServeMux(), benchCharts()
	s := &apiServer{Kubeconfig: filepath.Join(t.TempDir(), "kubeconfig"), requests: map[string]int{}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.count(r)
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL
	s.collections = slices.DeleteFunc(world(nodes, server.URL+"/charts", charts), func(c collection) bool {
		return slices.ContainsFunc(stores, func(stored *store) bool { return stored.kind == c.kind })
	})
	mux.HandleFunc("/charts/{name}", func(w http.ResponseWriter, r *http.Request) { _, _ = w.Write(charts[r.PathValue("name")].Archive) })
	for _, c := range s.collections {
		mux.Handle(apiPath(c)+"/"+c.resource, c)
		if c.perNamespace > 0 {
			mux.Handle(apiPath(c)+"/namespaces/{namespace}/"+c.resource, c)
		}
	}
	for _, stored := range stores {
		c := collection{kind: stored.kind, resource: stored.resource}
		s.collections = append(s.collections, c)
		for _, route := range []string{"/%s", "/%s/{name}", "/namespaces/{namespace}/%s", "/namespaces/{namespace}/%s/{name}", "/namespaces/{namespace}/%s/{name}/status"} {
			mux.Handle(apiPath(c)+fmt.Sprintf(route, c.resource), stored)
		}
	}
	s.routeDiscovery(mux)
	sandbox.Must(t, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{"bench": {Server: s.URL}},
		Contexts: map[string]*clientcmdapi.Context{"bench": {Cluster: "bench"}}, CurrentContext: "bench",
	}, s.Kubeconfig))
	return s
}

func (s *apiServer) count(r *http.Request) {
	if r.URL.Query().Get("watch") != "true" && !strings.Contains(r.URL.Path, "/leases") {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.requests[r.Method+" "+path.Base(r.URL.Path)]++
	}
}

// takeRequests returns the counts since the last call.
func (s *apiServer) takeRequests() (total int, byKind map[string]int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	byKind, s.requests = s.requests, map[string]int{}
	for _, count := range byKind {
		total += count
	}
	return total, byKind
}

func apiPath(c collection) string {
	if c.kind.Group == "" {
		return "/api/v1"
	}
	return "/apis/" + c.kind.GroupVersion().String()
}

func answer[T any](body T) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", runtime.ContentTypeJSON)
		if r.URL.Query().Get("watch") != "true" {
			_ = json.NewEncoder(w).Encode(body)
			return
		}
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}
}

func (s *apiServer) routeDiscovery(mux *http.ServeMux) {
	var groups metav1.APIGroupList
	lists := map[string]*metav1.APIResourceList{}
	for _, c := range s.collections {
		served := metav1.GroupVersionForDiscovery{GroupVersion: c.kind.GroupVersion().String(), Version: c.kind.Version}
		if lists[apiPath(c)] == nil {
			lists[apiPath(c)] = &metav1.APIResourceList{GroupVersion: served.GroupVersion}
			mux.Handle(apiPath(c), answer(lists[apiPath(c)]))
			if c.kind.Group != "" {
				groups.Groups = append(groups.Groups, metav1.APIGroup{Name: c.kind.Group, Versions: []metav1.GroupVersionForDiscovery{served}, PreferredVersion: served})
			}
		}
		lists[apiPath(c)].APIResources = append(lists[apiPath(c)].APIResources,
			metav1.APIResource{Name: c.resource, Kind: c.kind.Kind, Namespaced: !cluster.ClusterScoped(c.kind.GroupKind())})
	}
	mux.Handle("/version", answer(version.Info{GitVersion: "v1.34.3"}))
	mux.Handle("/api", answer(metav1.APIVersions{Versions: []string{"v1"}}))
	mux.Handle("/apis", answer(groups))
	none := answer(metav1.PartialObjectMetadataList{
		TypeMeta: metav1.TypeMeta{APIVersion: "meta.k8s.io/v1", Kind: "PartialObjectMetadataList"}, ListMeta: metav1.ListMeta{ResourceVersion: "1"},
	})
	mux.Handle("/apis/apiextensions.k8s.io/v1/customresourcedefinitions", none)
	mux.Handle("/apis/apiregistration.k8s.io/v1/apiservices", none)
}

func (c collection) typed(i int) runtime.Object {
	object := c.object(i)
	object.GetObjectKind().SetGroupVersionKind(c.kind)
	return object
}

func (c collection) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	if query.Get("watch") == "true" && c.kind.GroupKind() == cluster.PodKind {
		c.watchPods(w, r)
		return
	}
	from, end := 0, c.count
	if index, err := strconv.Atoi(strings.TrimPrefix(r.PathValue("namespace"), "tenant-")); err == nil {
		from, end = index*c.perNamespace, (index+1)*c.perNamespace
	}
	if next, err := strconv.Atoi(query.Get("continue")); err == nil {
		from = next
	}
	position := metav1.ListMeta{ResourceVersion: "1"}
	if limit, _ := strconv.Atoi(query.Get("limit")); limit > 0 && from+limit < end {
		end, position.Continue = from+limit, strconv.Itoa(from+limit)
	}
	items := []runtime.Object{}
	for i := from; i < end && query.Get("watch") != "true"; i++ {
		items = append(items, c.typed(i))
	}
	listKind := c.kind.GroupVersion().WithKind(c.kind.Kind + "List")
	list, err := scheme.Scheme.New(listKind)
	if err != nil || query.Get("watch") == "true" || !strings.HasPrefix(r.Header.Get("Accept"), runtime.ContentTypeProtobuf) {
		answer(map[string]any{"apiVersion": listKind.GroupVersion().String(), "kind": listKind.Kind, "metadata": position, "items": items})(w, r)
		return
	}
	list.GetObjectKind().SetGroupVersionKind(listKind)
	must(meta.ListAccessor(list)).SetResourceVersion(position.ResourceVersion)
	must(meta.ListAccessor(list)).SetContinue(position.Continue)
	if err := meta.SetList(list, items); err != nil {
		panic(err)
	}
	w.Header().Set("Content-Type", runtime.ContentTypeProtobuf)
	_ = protobufCodec.Encode(list, w)
}

// watchPods streams every pod first to a client that asks for that, and then churns.
func (c collection) watchPods(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", runtime.ContentTypeProtobuf+";stream=watch")
	frames := protobuf.LengthDelimitedFramer.NewFrameWriter(w)
	send := func(change watch.EventType, pod runtime.Object) {
		event := metav1.WatchEvent{Type: string(change), Object: runtime.RawExtension{Raw: must(runtime.Encode(protobufCodec, pod))}}
		_, _ = frames.Write(must(event.Marshal()))
	}
	if r.URL.Query().Get("sendInitialEvents") == "true" {
		for i := range c.count {
			send(watch.Added, c.typed(i))
		}
		bookmark := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{ResourceVersion: "1", Annotations: map[string]string{metav1.InitialEventsAnnotationKey: "true"}}}
		bookmark.SetGroupVersionKind(c.kind)
		send(watch.Bookmark, bookmark)
	}
	ticks := time.NewTicker(churnEvery)
	defer ticks.Stop()
	for i := 0; http.NewResponseController(w).Flush() == nil; i = (i + 7919) % c.count {
		select {
		case <-r.Context().Done():
			return
		case <-ticks.C:
			send(watch.Deleted, c.typed(i))
			send(watch.Added, c.typed(i))
		}
	}
}

// all returns every object of a resource.
func (s *apiServer) all(resource string) (objects []runtime.Object) {
	at := slices.IndexFunc(s.collections, func(c collection) bool { return c.resource == resource })
	if at < 0 {
		panic(fmt.Sprint("no resource ", resource))
	}
	for i := range s.collections[at].count {
		objects = append(objects, s.collections[at].typed(i))
	}
	return objects
}
