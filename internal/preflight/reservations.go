package preflight

import (
	"context"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/panics"
	"github.com/headroom-k8s/headroom/internal/values"
)

// Namespaces share this many locks by hash, which bounds their memory.
const namespaceLocks = 256

// reservations count admitted orders against their quotas until their releases reach the cache.
type reservations struct {
	seed  maphash.Seed
	locks [namespaceLocks]*semaphore.Weighted

	mu          sync.Mutex
	byNamespace map[string]map[string]reservation
	swept       time.Time
}

type reservation struct {
	release string
	values  values.Digest
	until   time.Time
	pending capacity.Pending
	built   *build
}

func newReservations() *reservations {
	r := &reservations{seed: maphash.MakeSeed(), byNamespace: map[string]map[string]reservation{}}
	for i := range r.locks {
		r.locks[i] = semaphore.NewWeighted(1)
	}
	return r
}

// lock lets one order of a namespace at a time check the quota and reserve its part. When ctx ends
// the order goes ahead without the lock, which can miss a denial but cannot cause one.
func (r *reservations) lock(ctx context.Context, namespace string) (unlock func()) {
	lock := r.locks[maphash.String(r.seed, namespace)%namespaceLocks]
	if lock.Acquire(ctx, 1) != nil {
		return func() {}
	}
	return func() { lock.Release(1) }
}

func (r *reservations) add(namespace string, added reservation, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if now.Sub(r.swept) > time.Second {
		r.swept = now
		maps.DeleteFunc(r.byNamespace, func(_ string, reserved map[string]reservation) bool {
			maps.DeleteFunc(reserved, func(_ string, old reservation) bool { return !old.until.After(now) })
			return len(reserved) == 0
		})
	}
	if r.byNamespace[namespace] == nil {
		r.byNamespace[namespace] = map[string]reservation{}
	}
	r.byNamespace[namespace][added.release] = added
}

// in returns a namespace's reservations by release, with the earlier ones whose release has none now.
func (r *reservations) in(namespace string, now time.Time, earlier ...reservation) []reservation {
	r.mu.Lock()
	defer r.mu.Unlock()
	var current []reservation
	for _, reserved := range r.byNamespace[namespace] {
		if reserved.until.After(now) {
			current = append(current, reserved)
		}
	}
	for _, reserved := range earlier {
		if !r.byNamespace[namespace][reserved.release].until.After(now) {
			current = append(current, reserved)
		}
	}
	slices.SortFunc(current, func(a, b reservation) int { return strings.Compare(a.release, b.release) })
	return current
}

func (r *reservations) has(namespace, release string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, reserved := r.byNamespace[namespace][release]
	return reserved
}

// Changed ends the reservation of an order whose HelmRelease was stored or removed. It does not block.
func (e *Engine) Changed(change cluster.Change) {
	r, namespace, name := e.reservations, change.Namespace, change.Name
	if change.Kind != cluster.HelmReleaseKind || !r.has(namespace, name) {
		return
	}
	go func() {
		defer panics.Recover("ending a reservation", nil)
		ctx, cancel := context.WithTimeout(context.Background(), e.config.Hold)
		defer cancel()
		object, err := e.config.Source.Get(ctx, cluster.HelmReleaseKind, namespace, name)
		if err != nil {
			return
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if object != nil {
			stored, err := application.FromHelmRelease(object, nil)
			if err != nil || stored.Values.Digest() != r.byNamespace[namespace][name].values {
				return
			}
		}
		delete(r.byNamespace[namespace], name)
	}()
}

// pendingBeside finds the other orders that a release's quota does not show yet. It reads the
// reservations first, so that one that ends meanwhile is found as its stored release. A source
// that has listed its releases already needs the reservations from before that list, as earlier.
func (env *environment) pendingBeside(ctx context.Context, release *application.Release, freeing bool, earlier ...reservation) []capacity.Pending {
	var pending []capacity.Pending
	except := []string{release.Stored.Name}
	others := env.reservations.in(release.Namespace, env.config.Now(), earlier...)
	others = slices.DeleteFunc(others, func(r reservation) bool { return r.release == release.Stored.Name })
	for _, reserved := range others {
		except = append(except, reserved.release)
	}
	for _, reserved := range others {
		if rest := reserved.built.withoutNested(release.Namespace, except); rest != reserved.built {
			reserved.pending.Footprint, reserved.pending.Old = rest.footprint, nil
		}
		pending = append(pending, reserved.pending)
	}
	return append(pending, env.pendingIn(ctx, release.Namespace, except, freeing)...)
}

func (e *Engine) reserve(admitted *evaluation) {
	if admitted.built.refused() || admitted.built.uncertain {
		return
	}
	now, release := e.config.Now(), admitted.release
	e.reservations.add(release.Namespace, reservation{
		release: release.Stored.Name, values: release.Values.Digest(), until: now.Add(e.config.Hold), pending: admitted.asPending(), built: admitted.built,
	}, now)
}
