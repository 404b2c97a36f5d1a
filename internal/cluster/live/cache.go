// Package live reads a running cluster: Direct asks the API server every time, and Cache watches it.
package live

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	lru "github.com/hashicorp/golang-lru/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/panics"
)

const (
	// staleAfter is how long a cache is believed without a watch.
	staleAfter = time.Minute
	// discoveryMaxAge is how old discovery may be before a decision that reads it has it done again.
	// That finds what nothing announces, such as a new kind in an aggregated API.
	discoveryMaxAge = 20 * time.Second
	// The API server lists a changed kind after a delay, so discovery is repeated after discoveryLag,
	// and then at doubling intervals up to discoveryMaxAge.
	discoveryLag = 2 * time.Second
	// discoveryPause lets one discovery serve a burst of changed definitions.
	discoveryPause = 250 * time.Millisecond
	wrappedObjects = 4096
)

var apiServiceKind = schema.GroupKind{Group: "apiregistration.k8s.io", Kind: "APIService"}

// coreKinds are those without which hardly any order can be judged.
var coreKinds = []schema.GroupKind{cluster.NamespaceKind, cluster.NodeKind, cluster.PodKind, cluster.QuotaKind, cluster.LimitRangeKind, cluster.ClaimKind, cluster.StorageClassKind}

// Watch asks a Cache to keep whole objects of a kind. The kind may be absent, and come and go.
type Watch struct {
	Kind schema.GroupKind
	// Name, when set, keeps only objects of that name, through a field selector.
	Name string
}

// Cache is a Source over informers. Its Reader answers from cache for watched kinds and for those
// that the View holds whole, and asks the API server for the rest, and while a cache is not synced.
type Cache struct {
	direct   *Direct
	typed    map[string]rest.Interface
	shared   *cluster.SharedView
	watched  map[Watch]*cluster.ObjectStore
	watchers []*kindWatcher
	crds     *crdStore
	// outdated asks for a discovery, as the last one is older than discoveryMaxAge.
	outdated chan struct{}
	// wrapped keeps the Object made of each typed one, so that an unchanged object keeps its address.
	wrapped *lru.Cache[metav1.Object, *manifest.Object]
	log     logr.Logger

	mu          sync.RWMutex
	subscribers []func(cluster.Change)
}

// New returns a Cache that is empty until it is started.
func New(config *rest.Config, watches []Watch, log logr.Logger) (*Cache, error) {
	config = rest.CopyConfig(config)
	config.Timeout = 0 // A timeout would end every watch.
	direct, err := Connect(config)
	if err != nil {
		return nil, err
	}
	c := &Cache{
		direct: direct, watched: map[Watch]*cluster.ObjectStore{}, crds: &crdStore{changed: make(chan struct{}, 1)}, log: log,
		shared: cluster.NewSharedView(&cluster.View{}), outdated: make(chan struct{}),
	}
	if c.typed, err = direct.typedClients(); err != nil {
		return nil, err
	}
	if c.wrapped, err = lru.New[metav1.Object, *manifest.Object](wrappedObjects); err != nil {
		return nil, err
	}
	crds := direct.metadataListWatch(schema.GroupVersionResource{Group: cluster.CRDKind.Group, Version: builtInVersion, Resource: "customresourcedefinitions"}, metav1.NamespaceAll)
	c.addWatcher(cluster.CRDKind, c.crds, always(crds)).notify = func(cluster.Change) {}
	apiServices := direct.metadataListWatch(schema.GroupVersionResource{Group: apiServiceKind.Group, Version: builtInVersion, Resource: "apiservices"}, metav1.NamespaceAll)
	// An APIService announces an aggregated API as a definition does a custom kind.
	c.addWatcher(apiServiceKind, &crdStore{changed: c.crds.changed}, always(apiServices)).notify = func(cluster.Change) {}
	for _, kind := range cluster.ViewKinds() {
		locate := c.viaDiscovery(Watch{Kind: kind})
		if _, found := builtIn[kind]; found {
			locate = always(typedListWatch(c.typed[kind.Group], kind, metav1.NamespaceAll))
		}
		c.addWatcher(kind, c.shared.Store(kind), locate)
	}
	for _, watch := range watches {
		if c.watched[watch] == nil && !cluster.HoldsWhole(watch.Kind) {
			c.watched[watch] = &cluster.ObjectStore{}
			c.addWatcher(watch.Kind, c.watched[watch], c.viaDiscovery(watch))
		}
	}
	return c, nil
}

func (c *Cache) addWatcher(kind schema.GroupKind, into cluster.Store, locate locator) *kindWatcher {
	w := &kindWatcher{kind: kind, store: into, locate: locate, notify: c.notify, log: c.log.WithValues("kind", kind.String())}
	into.SetKnown(false)
	w.health.lastHealthy = time.Now()
	c.watchers = append(c.watchers, w)
	return w
}

func always(source *cache.ListWatch) locator {
	return func(context.Context) (*cache.ListWatch, <-chan struct{}, error) { return source, nil, nil }
}

func (c *Cache) viaDiscovery(watch Watch) locator {
	return func(ctx context.Context) (*cache.ListWatch, <-chan struct{}, error) {
		discoverer := c.direct.discoverer
		if discoverer.current.Load() == nil {
			if err := discoverer.refresh(ctx); err != nil {
				return nil, nil, err
			}
		}
		known := discoverer.current.Load()
		where, err := known.find(watch.Kind)
		if where == nil {
			return nil, known.replaced, err
		}
		source := dynamicListWatch(c.direct.client(where, metav1.NamespaceAll), watch.Name)
		return c.crds.untilRedefined(where.resource.GroupResource().String(), source), nil, nil
	}
}

// Start runs the informers until ctx ends.
func (c *Cache) Start(ctx context.Context) error {
	var running sync.WaitGroup
	for _, w := range c.watchers {
		running.Go(func() { w.run(ctx) })
	}
	running.Go(func() { c.rediscover(ctx) })
	running.Go(func() { wait.UntilWithContext(ctx, c.expireStale, staleAfter/10) })
	running.Wait()
	return nil
}

// rediscover sends no request while no API changes and no decision is made.
func (c *Cache) rediscover(ctx context.Context) {
	for repeat, next := time.After(0), discoveryLag; ; {
		select {
		case <-ctx.Done():
			return
		case <-c.crds.changed:
			next = discoveryLag
			time.Sleep(discoveryPause)
		case <-c.outdated:
		case <-repeat:
		}
		if err := c.direct.discoverer.refresh(ctx); err != nil {
			c.log.V(1).Info("API discovery failed", "error", err.Error())
			next = discoveryLag
		}
		if repeat = nil; next <= discoveryMaxAge {
			repeat, next = time.After(next), 2*next
		}
	}
}

func (c *Cache) expireStale(context.Context) {
	for _, w := range c.watchers {
		w.expireIfStale()
	}
}

// Synced returns nil once the core kinds have synced and every other has been tried, and else
// names those that have not.
func (c *Cache) Synced() error {
	var waiting []string
	for _, w := range c.watchers {
		switch now := w.health.status(); {
		case now.synced:
		case now.err == nil:
			waiting = append(waiting, w.kind.String())
		case slices.Contains(coreKinds, w.kind):
			waiting = append(waiting, fmt.Sprintf("%s (%v)", w.kind, now.err))
		}
	}
	if len(waiting) > 0 {
		return fmt.Errorf("not synced: %s", strings.Join(waiting, ", "))
	}
	return nil
}

// Ages gives for each kind, by its name, the time since its watch was last known to be healthy: 0 while it is.
func (c *Cache) Ages() map[string]time.Duration {
	ages := make(map[string]time.Duration, len(c.watchers))
	for _, w := range c.watchers {
		ages[w.kind.Kind] = max(ages[w.kind.Kind], w.health.status().age)
	}
	return ages
}

// Subscribe calls notify, which must not block, after every change to a kind that the Cache watches.
// A node's heartbeat does not count as a change.
func (c *Cache) Subscribe(notify func(cluster.Change)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.subscribers = append(c.subscribers, notify)
}

func (c *Cache) notify(change cluster.Change) {
	c.mu.RLock()
	subscribers := c.subscribers
	c.mu.RUnlock()
	for _, notify := range subscribers {
		func() {
			// Subscribers run in a watcher's goroutine, and admission depends on the watchers.
			defer panics.Recover("handling a change", nil)
			notify(change)
		}()
	}
}
