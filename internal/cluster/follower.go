package cluster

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
)

// retry is quicker than client-go's own, since decisions are made on what is cached meanwhile.
var retry = wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: 10, Cap: 2 * time.Second}

// store is where a follower keeps the objects of its kind.
type store interface {
	// put says whether subscribers should hear of the object.
	put(object metav1.Object) (bool, error)
	remove(k key)
	keys() []key
	setKnown(known bool)
}

// locator returns nil for a kind that is not served, with a channel that closes when that may have changed.
type locator func(ctx context.Context) (*cache.ListWatch, <-chan struct{}, error)

// follower keeps a store in step with one kind. A reflector drives it, but lists go into the store
// page by page, as a reflector's own would hold every object whole until the last had come.
type follower struct {
	kind   schema.GroupKind
	store  store
	locate locator
	notify func(Change)
	log    logr.Logger
	health health
	// trusting makes the store and health change their minds together.
	trusting sync.Mutex
}

func (f *follower) run(ctx context.Context) {
	ctx = klog.NewContext(ctx, f.log.V(1))
	delay := retry
	for ctx.Err() == nil {
		began := time.Now()
		if err := f.follow(ctx); err != nil && ctx.Err() == nil {
			f.failed(err)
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

// follow lists and watches once, until the watch cannot be resumed.
func (f *follower) follow(ctx context.Context) error {
	source, changed, err := f.locate(ctx)
	if err != nil {
		return err
	}
	if source == nil {
		f.finishList(nil)
		f.health.connected()
		select {
		case <-ctx.Done():
		case <-changed:
		}
		return nil
	}
	log := f.log.V(1)
	options := cache.ReflectorOptions{Name: f.kind.String(), TypeDescription: f.kind.String(), Logger: &log, Backoff: &retry}
	return cache.NewReflectorWithOptions(feed{f, source}, nil, events{f}, options).ListAndWatchWithContext(ctx)
}

func (f *follower) failed(err error) {
	if errors.Is(err, errRedefined) {
		return
	}
	if f.health.failed(err) {
		f.log.Error(err, "cannot follow a kind; trying again")
	}
	if apierrors.IsForbidden(err) {
		f.setKnown(false)
	}
}

func (f *follower) setKnown(known bool) {
	f.trusting.Lock()
	defer f.trusting.Unlock()
	f.store.setKnown(known)
	f.health.setKnown(known)
}

func (f *follower) distrustIfStale() {
	f.trusting.Lock()
	defer f.trusting.Unlock()
	if now := f.health.condition(); now.known && now.age > staleAfter {
		f.store.setKnown(false)
		f.health.setKnown(false)
	}
}

func (f *follower) put(item any) (key, bool, error) {
	object, ok := item.(metav1.Object)
	if !ok {
		return key{}, false, fmt.Errorf("%T is not an object", item)
	}
	k := key{object.GetNamespace(), object.GetName()}
	changed, err := f.store.put(object)
	return k, changed, err
}

func (f *follower) tell(k key) { f.notify(Change{Kind: f.kind, Namespace: k.namespace, Name: k.name}) }

// finishList drops what a list did not have, and only then tells subscribers, who may read at once.
// listed says of each key whether it changed.
func (f *follower) finishList(listed map[key]bool) {
	var gone []key
	for _, k := range f.store.keys() {
		if _, found := listed[k]; !found {
			f.store.remove(k)
			gone = append(gone, k)
		}
	}
	f.setKnown(true)
	for _, k := range gone {
		f.tell(k)
	}
	for k, changed := range listed {
		if changed {
			f.tell(k)
		}
	}
}

// feed is the reflector's source.
type feed struct {
	*follower
	source *cache.ListWatch
}

// IsWatchListSemanticsUnSupported makes the reflector call ListWithContext.
func (feed) IsWatchListSemanticsUnSupported() bool { return true }

func (f feed) ListWithContext(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	listed := map[key]bool{}
	version, err := eachListed(ctx, f.source.ListWithContext, func(item runtime.Object) error {
		k, changed, err := f.put(item)
		if err != nil {
			f.log.Error(err, "cannot read an object", "namespace", k.namespace, "name", k.name)
		}
		listed[k] = changed
		return nil
	})
	if err != nil {
		for k, changed := range listed {
			if changed {
				f.tell(k)
			}
		}
		return nil, err
	}
	f.finishList(listed)
	return &metav1.List{ListMeta: metav1.ListMeta{ResourceVersion: version}}, nil
}

func (f feed) WatchWithContext(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	watcher, err := f.source.WatchWithContext(ctx, options)
	if err != nil {
		if ctx.Err() == nil {
			f.failed(err)
		}
		return nil, err
	}
	f.health.connected()
	f.setKnown(true)
	return observedWatch{watcher, &f.health}, nil
}

func (f feed) List(options metav1.ListOptions) (runtime.Object, error) {
	return f.ListWithContext(context.Background(), options)
}

func (f feed) Watch(options metav1.ListOptions) (watch.Interface, error) {
	return f.WatchWithContext(context.Background(), options)
}

// observedWatch learns that a watch has ended from the reflector, which stops every one.
type observedWatch struct {
	watch.Interface
	health *health
}

func (w observedWatch) Stop() {
	w.health.disconnected()
	w.Interface.Stop()
}

// events is the reflector's store.
type events struct{ *follower }

func (e events) Add(item any) error { return e.Update(item) }

func (e events) Update(item any) error {
	k, changed, err := e.put(item)
	if changed {
		e.tell(k)
	}
	return err
}

func (e events) Delete(item any) error {
	if object, ok := item.(metav1.Object); ok {
		k := key{object.GetNamespace(), object.GetName()}
		e.store.remove(k)
		e.tell(k)
	}
	return nil
}

// Replace has nothing to do: the feed has stored the list.
func (events) Replace([]any, string) error { return nil }

func (events) Resync() error { return nil }
