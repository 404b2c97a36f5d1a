package cluster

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
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

const (
	// staleAfter is how long a cache is believed without a watch.
	staleAfter = time.Minute
	// rediscoverEvery finds what no CustomResourceDefinition announces, such as aggregated APIs.
	rediscoverEvery = 20 * time.Second
	// discoveryLag is how long the API server may take to list a kind whose definition changed.
	discoveryLag = 2 * time.Second
	// discoveryPause keeps a burst of definitions from causing a discovery each.
	discoveryPause = 250 * time.Millisecond
	wrappedObjects = 4096
)

// coreKinds are those without which hardly any order can be judged.
var coreKinds = []schema.GroupKind{NamespaceKind, NodeKind, PodKind, QuotaKind, LimitRangeKind, ClaimKind, StorageClassKind}

// Watch asks a Live to keep whole objects of a kind. The kind may be absent, and come and go.
type Watch struct {
	Kind schema.GroupKind
	// Name, when set, keeps only objects of that name, through a field selector.
	Name string
}

// Change names an object that was added, changed or removed.
type Change struct {
	Kind            schema.GroupKind
	Namespace, Name string
}

// Live is a Source over informers. Its Reader answers from cache for watched kinds and for those
// that the View holds whole, and asks the API server for the rest, and while a cache is not synced.
type Live struct {
	direct    *Direct
	typed     map[string]rest.Interface
	shared    *sharedView
	watched   map[Watch]*objectStore
	followers []*follower
	crds      *crdStore
	// wrapped remembers the Objects made of the View's typed ones.
	wrapped *lru.Cache[metav1.Object, *manifest.Object]
	log     logr.Logger

	mu          sync.RWMutex
	subscribers []func(Change)
}

// NewLive returns a Live that is empty until it is started.
func NewLive(config *rest.Config, watches []Watch, log logr.Logger) (*Live, error) {
	config = rest.CopyConfig(config)
	config.Timeout = 0 // It would cut every watch.
	direct, err := Connect(config)
	if err != nil {
		return nil, err
	}
	l := &Live{
		direct: direct, watched: map[Watch]*objectStore{}, crds: &crdStore{changed: make(chan struct{}, 1)}, log: log,
		shared: &sharedView{builder: newBuilder(&View{unknown: sortedKinds(viewKinds)})},
	}
	if l.typed, err = direct.typedClients(); err != nil {
		return nil, err
	}
	if l.wrapped, err = lru.New[metav1.Object, *manifest.Object](wrappedObjects); err != nil {
		return nil, err
	}
	crds, err := direct.crdListWatch()
	if err != nil {
		return nil, err
	}
	l.follow(CRDKind, l.crds, always(crds)).notify = func(Change) {}
	for _, kind := range sortedKinds(viewKinds) {
		locate := l.discovered(Watch{Kind: kind})
		if _, found := builtIn[kind]; found {
			locate = always(typedListWatch(l.typed[kind.Group], kind, metav1.NamespaceAll))
		}
		l.follow(kind, viewStore{kind, l.shared}, locate)
	}
	for _, watch := range watches {
		if l.watched[watch] == nil && viewKinds[watch.Kind].objects == nil {
			l.watched[watch] = &objectStore{}
			l.follow(watch.Kind, l.watched[watch], l.discovered(watch))
		}
	}
	return l, nil
}

func (l *Live) follow(kind schema.GroupKind, into store, locate locator) *follower {
	f := &follower{kind: kind, store: into, locate: locate, notify: l.notify, log: l.log.WithValues("kind", kind.String())}
	f.health.lastHealthy = time.Now()
	l.followers = append(l.followers, f)
	return f
}

func always(source *cache.ListWatch) locator {
	return func(context.Context) (*cache.ListWatch, <-chan struct{}, error) { return source, nil, nil }
}

func (l *Live) discovered(watch Watch) locator {
	return func(ctx context.Context) (*cache.ListWatch, <-chan struct{}, error) {
		discoverer := l.direct.discoverer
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
		source := dynamicListWatch(l.direct.client(where, metav1.NamespaceAll), watch.Name)
		return l.crds.untilRedefined(where.resource.GroupResource().String(), source), nil, nil
	}
}

// Start runs the informers until ctx ends.
func (l *Live) Start(ctx context.Context) error {
	var running sync.WaitGroup
	for _, f := range l.followers {
		running.Go(func() { f.run(ctx) })
	}
	running.Go(func() { l.rediscover(ctx) })
	running.Go(func() { l.expire(ctx) })
	running.Wait()
	return nil
}

// NeedLeaderElection tells controller-runtime that every replica runs its own Live.
func (*Live) NeedLeaderElection() bool { return false }

func (l *Live) rediscover(ctx context.Context) {
	for next := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return
		case <-l.crds.changed:
			next = discoveryLag
			time.Sleep(discoveryPause)
		case <-time.After(next):
			next = rediscoverEvery
		}
		if err := l.direct.discoverer.refresh(ctx); err != nil {
			l.log.V(1).Info("API discovery failed", "error", err.Error())
			next = discoveryLag
		}
	}
}

func (l *Live) expire(ctx context.Context) {
	ticker := time.NewTicker(staleAfter / 10)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			for _, f := range l.followers {
				f.distrustIfStale()
			}
		}
	}
}

// Synced returns nil once the core kinds have synced and every other has been tried, and else
// names those that have not.
func (l *Live) Synced() error {
	var waiting []string
	for _, f := range l.followers {
		switch now := f.health.condition(); {
		case now.synced:
		case now.err == nil:
			waiting = append(waiting, f.kind.String())
		case slices.Contains(coreKinds, f.kind):
			waiting = append(waiting, fmt.Sprintf("%s (%v)", f.kind, now.err))
		}
	}
	if len(waiting) > 0 {
		return fmt.Errorf("not synced: %s", strings.Join(waiting, ", "))
	}
	return nil
}

// Ages gives for each kind, by its name, the time since its watch was last known to be healthy: 0 while it is.
func (l *Live) Ages() map[string]time.Duration {
	ages := make(map[string]time.Duration, len(l.followers))
	for _, f := range l.followers {
		ages[f.kind.Kind] = max(ages[f.kind.Kind], f.health.condition().age)
	}
	return ages
}

// Subscribe calls notify, which must not block, after every change to a kind that Live follows.
// A node's heartbeat is no change.
func (l *Live) Subscribe(notify func(Change)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.subscribers = append(l.subscribers, notify)
}

func (l *Live) notify(change Change) {
	l.mu.RLock()
	subscribers := l.subscribers
	l.mu.RUnlock()
	for _, notify := range subscribers {
		notify(change)
	}
}
