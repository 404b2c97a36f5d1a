package live

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/cache"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

const (
	// firstListWait is how long readers wait for a new watch's first list before they ask for themselves.
	firstListWait = 5 * time.Second
	// reconnectWait is how long objects are believed without a watch. Watches are renewed every few minutes.
	reconnectWait = 5 * time.Second
	// forbiddenWait is the pause after a refusal to watch a kind. Each try lists the whole cluster.
	forbiddenWait = 10 * time.Minute
	// unreadFor is how long a namespace is kept after it was last read.
	unreadFor = 2 * time.Hour
)

// NamespaceCache is a Cache that also keeps whatever is listed through it. The first list of a kind
// starts a watch, and the objects of the namespaces that are read are kept whole, so that reading
// them again costs no request. A kind that cannot be watched is read from the API server each time.
type NamespaceCache struct {
	*Cache
	notify func(cluster.Change)

	mu sync.Mutex
	// keeping is the context of the last call to Keep, or nil.
	keeping  context.Context
	lastRead map[string]time.Time
	kinds    map[schema.GroupKind]*keptKind
}

type keptKind struct {
	kind    schema.GroupVersionKind
	store   *packedStore
	watcher *kindWatcher
	started time.Time
	source  func(namespace string) *cache.ListWatch
}

// NewNamespaceCache returns one that keeps nothing until Keep is called. It calls notify, which
// must not block, when a kept object in a namespace changes.
func NewNamespaceCache(base *Cache, notify func(cluster.Change)) *NamespaceCache {
	return &NamespaceCache{Cache: base, notify: notify}
}

// Keep keeps objects until ctx ends, and then lets go of them. The given namespaces are filled by one
// list of the cluster for each kind; any other costs a list of its own when it is first read. The
// given kinds are watched from now on, and others from their first read.
func (c *NamespaceCache) Keep(ctx context.Context, namespaces []string, kinds ...schema.GroupKind) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.keeping, c.lastRead, c.kinds = ctx, map[string]time.Time{}, map[schema.GroupKind]*keptKind{}
	for _, namespace := range namespaces {
		c.lastRead[namespace] = time.Now()
	}
	if known := c.direct.discoverer.current.Load(); known != nil && len(namespaces) > 0 {
		// The empty namespace holds the objects of cluster-scoped kinds.
		c.lastRead[""] = time.Now()
		for _, kind := range kinds {
			if where, _ := known.find(kind); where != nil {
				c.kinds[kind] = c.watch(where.resource.GroupVersion().WithKind(kind.Kind), *where)
			}
		}
	}
	go func() {
		wait.UntilWithContext(ctx, c.forgetUnread, unreadFor/4)
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.keeping == ctx {
			c.keeping, c.lastRead, c.kinds = nil, nil, nil
		}
	}()
}

func (c *NamespaceCache) forgetUnread(context.Context) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for namespace, read := range c.lastRead {
		if namespace != "" && time.Since(read) > unreadFor {
			delete(c.lastRead, namespace)
			for _, kept := range c.kinds {
				if kept != nil {
					kept.store.forget(namespace)
				}
			}
		}
	}
}

// Get implements Reader. Only nodes are kept for it, since nothing else is read by name often.
func (c *NamespaceCache) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (*manifest.Object, error) {
	if kind != cluster.NodeKind || name == "" {
		return c.Cache.Get(ctx, kind, namespace, name)
	}
	objects, kept, err := c.read(ctx, kind, "", name)
	if !kept {
		return c.Cache.Get(ctx, kind, namespace, name)
	} else if len(objects) == 0 {
		return nil, err
	}
	return objects[0], nil
}

// List implements Reader.
func (c *NamespaceCache) List(ctx context.Context, kind schema.GroupKind, namespace string) ([]*manifest.Object, error) {
	if c.watched[Watch{Kind: kind}] == nil && !cluster.HoldsWhole(kind) && namespace != "" {
		if objects, kept, err := c.read(ctx, kind, namespace, ""); kept {
			return objects, err
		}
	}
	return c.Cache.List(ctx, kind, namespace)
}

// read returns false when the API server must be asked instead.
func (c *NamespaceCache) read(ctx context.Context, kind schema.GroupKind, namespace, name string) ([]*manifest.Object, bool, error) {
	known := c.direct.discoverer.current.Load()
	if known == nil {
		return nil, false, nil
	}
	where, err := known.find(kind)
	if where == nil {
		return nil, true, unknown(err)
	}
	if !where.namespaced {
		namespace = ""
	}
	kept := c.keptKind(kind, where, namespace)
	if kept == nil || !kept.current(ctx) {
		return nil, false, nil
	}
	packed, err := kept.store.read(namespace, name, func() (map[string][]byte, error) { return kept.list(ctx, namespace) })
	objects := make([]*manifest.Object, len(packed))
	for i := 0; i < len(packed) && err == nil; i++ {
		objects[i], err = unpack(kept.kind, packed[i])
	}
	if err != nil {
		return nil, true, unknown(err)
	}
	return objects, true, nil
}

// keptKind notes a read, and starts the kind's watch if it is the first. It returns nil outside Keep.
func (c *NamespaceCache) keptKind(kind schema.GroupKind, where *apiResource, namespace string) *keptKind {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.keeping == nil {
		return nil
	}
	c.lastRead[namespace] = time.Now()
	if c.kinds[kind] == nil {
		c.kinds[kind] = c.watch(where.resource.GroupVersion().WithKind(kind.Kind), *where)
	}
	return c.kinds[kind]
}

func (c *NamespaceCache) watch(kind schema.GroupVersionKind, where apiResource) *keptKind {
	kept := &keptKind{kind: kind, store: newPackedStore(slices.Collect(maps.Keys(c.lastRead))), started: time.Now()}
	// Any chart may bring a custom kind that Headroom may not read, and that is no error.
	locate, log := c.viaDiscovery(Watch{Kind: kind.GroupKind()}), logr.Discard()
	kept.source = func(namespace string) *cache.ListWatch {
		served, _ := c.direct.discoverer.current.Load().find(kind.GroupKind())
		if served == nil {
			served = &where
		}
		return dynamicListWatch(c.direct.client(served, namespace), "")
	}
	if scheme.Scheme.Recognizes(kind) {
		client, err := c.direct.typedClient(kind.GroupVersion())
		if err != nil {
			return nil
		}
		kept.source = func(namespace string) *cache.ListWatch {
			return cache.NewListWatchFromClient(client, where.resource.Resource, namespace, fields.Everything())
		}
		locate, log = always(kept.source(metav1.NamespaceAll)), c.log.WithValues("kind", kind.GroupKind().String())
	}
	kept.watcher = &kindWatcher{kind: kind.GroupKind(), store: kept.store, locate: kept.pausingAfterRefusal(locate), log: log, notify: func(cluster.Change) {}}
	if where.namespaced {
		kept.watcher.notify = c.notify
	}
	go kept.watcher.run(c.keeping)
	return kept
}

func (k *keptKind) pausingAfterRefusal(locate locator) locator {
	return func(ctx context.Context) (*cache.ListWatch, <-chan struct{}, error) {
		if apierrors.IsForbidden(k.watcher.health.status().err) {
			select {
			case <-ctx.Done():
				return nil, nil, ctx.Err()
			case <-time.After(forbiddenWait):
			}
		}
		return locate(ctx)
	}
}

// current says whether the store can be believed.
func (k *keptKind) current(ctx context.Context) bool {
	ctx, cancel := context.WithDeadline(ctx, k.started.Add(firstListWait))
	defer cancel()
	var now status
	_ = wait.PollUntilContextCancel(ctx, 10*time.Millisecond, true, func(context.Context) (bool, error) {
		now = k.watcher.health.status()
		return now.synced || now.err != nil, nil
	})
	return now.known && now.err == nil && now.age < reconnectWait
}

func (k *keptKind) list(ctx context.Context, namespace string) (map[string][]byte, error) {
	listed := map[string][]byte{}
	_, err := eachListed(ctx, k.source(namespace).ListWithContext, func(item runtime.Object) (err error) {
		object := item.(metav1.Object)
		listed[object.GetName()], err = pack(object)
		return err
	})
	return listed, err
}
