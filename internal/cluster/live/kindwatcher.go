package live

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/panics"
)

// retry is quicker than client-go's own, since decisions are made on what is cached meanwhile.
var retry = wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 10, Cap: 2 * time.Second}

// locator says how to list and watch a kind. For a kind that is not served it returns nil, and a
// channel that closes when it is worth asking again.
type locator func(ctx context.Context) (*cache.ListWatch, <-chan struct{}, error)

// kindWatcher keeps a store up to date with one kind. A reflector drives it, but a list goes into the
// store page by page, because a reflector would keep every page in memory until the last arrived.
type kindWatcher struct {
	kind   schema.GroupKind
	store  cluster.Store
	locate locator
	notify func(cluster.Change)
	log    logr.Logger
	health health
	// knownMu makes the store and health become known or unknown in one step.
	knownMu sync.Mutex
}

func (w *kindWatcher) run(ctx context.Context) {
	ctx = klog.NewContext(ctx, w.log.V(1))
	delay := retry
	for ctx.Err() == nil {
		began := time.Now()
		if err := w.listAndWatch(ctx); err != nil && ctx.Err() == nil {
			w.failed(err)
		}
		if time.Since(began) > retry.Cap {
			delay = retry
		}
		select {
		case <-ctx.Done():
		case <-time.After(delay.Step()):
		}
	}
}

// listAndWatch lists and watches once, until the watch cannot be resumed.
func (w *kindWatcher) listAndWatch(ctx context.Context) error {
	source, changed, err := w.locate(ctx)
	if err != nil {
		return err
	}
	if source == nil {
		w.finishList(nil)
		w.health.connected()
		select {
		case <-ctx.Done():
		case <-changed:
		}
		return nil
	}
	log := w.log.V(1)
	options := cache.ReflectorOptions{Name: w.kind.String(), TypeDescription: w.kind.String(), Logger: &log, Backoff: &retry}
	return cache.NewReflectorWithOptions(pagedSource{w, source}, nil, reflectorStore{w}, options).ListAndWatchWithContext(ctx)
}

func (w *kindWatcher) failed(err error) {
	if errors.Is(err, errRedefined) {
		return
	}
	if w.health.failed(err) {
		w.log.Error(err, "cannot follow a kind; trying again")
	}
	if apierrors.IsForbidden(err) {
		w.setKnown(false)
	}
}

func (w *kindWatcher) setKnown(known bool) {
	w.knownMu.Lock()
	defer w.knownMu.Unlock()
	w.store.SetKnown(known)
	w.health.setKnown(known)
}

func (w *kindWatcher) expireIfStale() {
	w.knownMu.Lock()
	defer w.knownMu.Unlock()
	if now := w.health.status(); now.known && now.age > staleAfter {
		w.store.SetKnown(false)
		w.health.setKnown(false)
	}
}

func (w *kindWatcher) put(item any) (k cluster.Key, changed bool, err error) {
	defer panics.Recover("caching an object", &err)
	object, ok := item.(metav1.Object)
	if !ok {
		return cluster.Key{}, false, fmt.Errorf("%T is not an object", item)
	}
	k = keyOf(object)
	changed, err = w.store.Put(object)
	return k, changed, err
}

func keyOf(object metav1.Object) cluster.Key {
	return cluster.Key{Namespace: object.GetNamespace(), Name: object.GetName()}
}

func (w *kindWatcher) announce(k cluster.Key) {
	w.notify(cluster.Change{Kind: w.kind, Namespace: k.Namespace, Name: k.Name})
}

// finishList drops what a list did not have, and only then tells subscribers, who may read at once.
// listed says of each key whether it changed.
func (w *kindWatcher) finishList(listed map[cluster.Key]bool) {
	var gone []cluster.Key
	for _, k := range w.store.Keys("") {
		if _, found := listed[k]; !found {
			w.store.Remove(k)
			gone = append(gone, k)
		}
	}
	w.setKnown(true)
	for _, k := range gone {
		w.announce(k)
	}
	for k, changed := range listed {
		if changed {
			w.announce(k)
		}
	}
}

// pagedSource is the reflector's ListerWatcher. It stores each list itself and returns an empty one.
type pagedSource struct {
	*kindWatcher
	source *cache.ListWatch
}

// IsWatchListSemanticsUnSupported makes the reflector call ListWithContext.
func (pagedSource) IsWatchListSemanticsUnSupported() bool { return true }

func (w pagedSource) ListWithContext(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	listed := map[cluster.Key]bool{}
	version, err := eachListed(ctx, w.source.ListWithContext, func(item runtime.Object) error {
		k, changed, err := w.put(item)
		if err != nil {
			w.log.Error(err, "cannot read an object", "namespace", k.Namespace, "name", k.Name)
		}
		listed[k] = changed
		return nil
	})
	if err != nil {
		for k, changed := range listed {
			if changed {
				w.announce(k)
			}
		}
		return nil, err
	}
	w.finishList(listed)
	return &metav1.List{ListMeta: metav1.ListMeta{ResourceVersion: version}}, nil
}

func (w pagedSource) WatchWithContext(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	watcher, err := w.source.WatchWithContext(ctx, options)
	if err != nil {
		if ctx.Err() == nil {
			w.failed(err)
		}
		return nil, err
	}
	w.health.connected()
	w.setKnown(true)
	return observedWatch{watcher, &w.health}, nil
}

func (w pagedSource) List(options metav1.ListOptions) (runtime.Object, error) {
	return w.ListWithContext(context.Background(), options)
}

func (w pagedSource) Watch(options metav1.ListOptions) (watch.Interface, error) {
	return w.WatchWithContext(context.Background(), options)
}

// observedWatch records the end of a watch. The reflector calls Stop on every watch, however it ends.
type observedWatch struct {
	watch.Interface
	health *health
}

func (w observedWatch) Stop() {
	w.health.disconnected()
	w.Interface.Stop()
}

// reflectorStore passes the reflector's watch events on to the store.
type reflectorStore struct{ *kindWatcher }

func (e reflectorStore) Add(item any) error { return e.Update(item) }

func (e reflectorStore) Update(item any) error {
	k, changed, err := e.put(item)
	if changed {
		e.announce(k)
	}
	return err
}

func (e reflectorStore) Delete(item any) error {
	if object, ok := item.(metav1.Object); ok {
		k := keyOf(object)
		e.store.Remove(k)
		e.announce(k)
	}
	return nil
}

// Replace has nothing to do: the pagedSource has stored the list.
func (reflectorStore) Replace([]any, string) error { return nil }

func (reflectorStore) Resync() error { return nil }
