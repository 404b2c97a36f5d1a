package controller

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/panics"
)

const (
	workers = 4
	// passesPerSecond spreads out the work after a mass failure, which leaves the CPU to admission.
	passesPerSecond = 50
	passTimeout     = time.Minute
	// configKey queues the policies and rules, which have no namespace.
	configKey = ""
	// These are the times between passes when nothing changes. They catch what depends on the clock,
	// and changes to kinds that cannot be watched.
	waitingEvery = 15 * time.Second
	stuckEvery   = time.Minute
	healthyEvery = 30 * time.Minute
	// sweepGap spreads out passes over healthy namespaces that all become due at once.
	sweepGap = 20 * time.Millisecond
)

// source is the part of live.NamespaceCache that the controller reads.
type source interface {
	cluster.Reader
	View() *cluster.View
	Synced() error
	Keep(term context.Context, namespaces []string, kinds ...schema.GroupKind)
}

// scheduler decides when each namespace is looked at. The namespace is the unit, as its
// applications share the lists that a diagnosis needs.
type scheduler struct {
	source source
	writer *reconciler
	queue  priorityqueue.PriorityQueue[string]
	passes flowcontrol.RateLimiter
	log    logr.Logger
	// term holds the context of the present term as leader, and is nil between terms.
	term atomic.Pointer[context.Context]

	mu sync.Mutex
	// known has the namespaces with applications, and troubled those of them where one is not healthy.
	known    map[string]outcome
	troubled map[string]bool
	// parents has, for a namespace, the others whose applications have objects in it.
	parents map[string][]string
	// nodesChanged is when a change to a node last queued the troubled namespaces.
	nodesChanged time.Time
}

func newScheduler(source source, writer *reconciler, log logr.Logger) *scheduler {
	return &scheduler{
		source: source, writer: writer, log: log, passes: flowcontrol.NewTokenBucketRateLimiter(passesPerSecond, 1),
		known: map[string]outcome{}, troubled: map[string]bool{}, parents: map[string][]string{},
		queue: priorityqueue.New("diagnosis", func(o *priorityqueue.Opts[string]) {
			o.RateLimiter = workqueue.NewTypedItemExponentialFailureRateLimiter[string](500*time.Millisecond, 30*time.Second)
		}),
	}
}

// run works on the queue until ctx ends. The queue and its workers last as long as the process,
// because a queue that has been shut down cannot be used again.
func (s *scheduler) run(ctx context.Context) {
	context.AfterFunc(ctx, s.queue.ShutDown)
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for s.next() {
			}
		})
	}
	running.Wait()
}

// lead lets the workers write until term ends.
func (s *scheduler) lead(term context.Context) {
	synced := func(context.Context) (bool, error) { return s.source.Synced() == nil, nil }
	if wait.PollUntilContextCancel(term, 100*time.Millisecond, true, synced) != nil {
		return
	}
	s.keep(term)
	s.term.Store(&term)
	defer s.term.Store(nil)
	s.sweep(term)
	<-term.Done()
}

func (s *scheduler) leading() bool { return s.term.Load() != nil }

// keep tells the source to cache the namespaces that have applications, and resets the scheduler's state
// for a new term.
func (s *scheduler) keep(term context.Context) {
	known := map[string]outcome{}
	defer func() {
		// Cache events and nodes now. They are read only once something fails, which is the worst time to
		// list them all.
		s.source.Keep(term, slices.Collect(maps.Keys(known)), eventKind, cluster.NodeKind)
		s.mu.Lock()
		defer s.mu.Unlock()
		s.known, s.troubled, s.parents = known, map[string]bool{}, map[string][]string{}
	}()
	defer panics.Recover("diagnosis", nil)
	releases, _ := s.source.List(term, cluster.HelmReleaseKind, "")
	for _, release := range releases {
		if optedIn, _ := s.writer.optedIn(term, release.Meta.Namespace); s.writer.covers(release, optedIn) {
			known[release.Meta.Namespace] = outcome{}
		}
	}
}

// sweep queues every namespace with releases, since changes are ignored between terms. A list
// that fails loses nothing, as the cache announces every object once it can be read.
func (s *scheduler) sweep(ctx context.Context) {
	defer panics.Recover("diagnosis", nil)
	s.queue.AddWithOpts(priorityqueue.AddOpts{Priority: new(configFirst)}, configKey)
	releases, _ := s.source.List(ctx, cluster.HelmReleaseKind, "")
	healthy := map[string]bool{}
	for _, release := range releases {
		if namespace := release.Meta.Namespace; !s.writer.looksHealthy(ctx, release) {
			s.queue.Add(namespace)
		} else if !healthy[namespace] {
			healthy[namespace] = true
			s.queue.AddWithOpts(priorityqueue.AddOpts{After: time.Duration(len(healthy)) * sweepGap, Priority: new(whenIdle)}, namespace)
		}
	}
}

func (s *scheduler) next() bool {
	key, stopped := s.queue.Get()
	if stopped {
		return false
	}
	defer s.queue.Done(key)
	term := s.term.Load()
	if term == nil {
		// The next term's sweep queues the key again.
		s.queue.Forget(key)
		return true
	}
	ctx := *term
	s.passes.Accept()
	err := s.pass(ctx, key)
	if err == nil {
		s.queue.Forget(key)
		return true
	}
	// A conflict only means that the cache is a moment behind.
	if ctx.Err() == nil && !apierrors.IsConflict(err) && !apierrors.IsAlreadyExists(err) {
		s.log.Error(err, "Could not bring a status up to date; will try again", "namespace", key)
	}
	s.queue.AddWithOpts(priorityqueue.AddOpts{RateLimited: true, Priority: new(changeFirst)}, key)
	return true
}

func (s *scheduler) pass(ctx context.Context, namespace string) (err error) {
	defer panics.Recover("diagnosis", &err)
	ctx, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()
	if namespace == configKey {
		return s.writer.reconcileConfig(ctx)
	}
	s.mu.Lock()
	before, ok := s.known[namespace]
	if !ok {
		// Mark the namespace as known now, so that a change during this first pass queues it again.
		s.known[namespace] = before
	}
	s.mu.Unlock()
	after, err := s.writer.reconcile(ctx, namespace, before)
	s.remember(namespace, before, after)
	switch {
	case after.waiting:
		every := min(waitingEvery, max(s.writer.options.StuckAfter/2, time.Second))
		s.queue.AddWithOpts(priorityqueue.AddOpts{After: every}, namespace)
	case after.troubled:
		s.queue.AddWithOpts(priorityqueue.AddOpts{After: min(stuckEvery, max(s.writer.options.StuckAfter/2, time.Second))}, namespace)
	case after.applications > 0:
		s.queue.AddWithOpts(priorityqueue.AddOpts{After: wait.Jitter(healthyEvery, 0.5), Priority: new(whenIdle)}, namespace)
	}
	return err
}

func (s *scheduler) remember(namespace string, before, after outcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, child := range before.reaches {
		if s.parents[child] = slices.DeleteFunc(s.parents[child], func(parent string) bool { return parent == namespace }); len(s.parents[child]) == 0 {
			delete(s.parents, child)
		}
	}
	for _, child := range after.reaches {
		s.parents[child] = append(s.parents[child], namespace)
	}
	if s.known[namespace] = after; after.applications == 0 {
		delete(s.known, namespace)
	}
	if s.troubled[namespace] = true; !after.troubled {
		delete(s.troubled, namespace)
	}
}
