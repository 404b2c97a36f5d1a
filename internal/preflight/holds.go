package preflight

import (
	"context"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/values"
)

const turnstiles = 256

// holds count admitted orders until their releases reach the cache.
type holds struct {
	once  sync.Once
	seed  maphash.Seed
	turns [turnstiles]chan struct{}

	mu          sync.Mutex
	byNamespace map[string]map[string]hold
	swept       time.Time
}

type hold struct {
	release string
	values  values.Digest
	until   time.Time
	pending capacity.Pending
}

// turn lets one order of a namespace at a time look at the quota and take its hold. Past the
// deadline it goes ahead regardless: that can miss a denial, never make one.
func (h *holds) turn(ctx context.Context, namespace string) (done func()) {
	h.once.Do(func() {
		h.seed = maphash.MakeSeed()
		for i := range h.turns {
			h.turns[i] = make(chan struct{}, 1)
		}
	})
	turn := h.turns[maphash.String(h.seed, namespace)%turnstiles]
	select {
	case turn <- struct{}{}:
		return func() { <-turn }
	case <-ctx.Done():
		return func() {}
	}
}

func (h *holds) take(namespace string, taken hold, now time.Time) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if now.Sub(h.swept) > time.Second {
		h.swept = now
		maps.DeleteFunc(h.byNamespace, func(_ string, held map[string]hold) bool {
			maps.DeleteFunc(held, func(_ string, old hold) bool { return !old.until.After(now) })
			return len(held) == 0
		})
	}
	if h.byNamespace == nil {
		h.byNamespace = map[string]map[string]hold{}
	}
	if h.byNamespace[namespace] == nil {
		h.byNamespace[namespace] = map[string]hold{}
	}
	h.byNamespace[namespace][taken.release] = taken
}

func (h *holds) in(namespace string, now time.Time) []hold {
	h.mu.Lock()
	defer h.mu.Unlock()
	var live []hold
	for _, held := range h.byNamespace[namespace] {
		if held.until.After(now) {
			live = append(live, held)
		}
	}
	slices.SortFunc(live, func(a, b hold) int { return strings.Compare(a.release, b.release) })
	return live
}

func (h *holds) has(namespace, release string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	_, held := h.byNamespace[namespace][release]
	return held
}

// releaseChanged ends the hold of an order whose HelmRelease was stored or removed. It does not block.
func (e *Engine) releaseChanged(namespace, name string) {
	if !e.holds.has(namespace, name) {
		return
	}
	go func() {
		ctx, cancel := context.WithTimeout(context.Background(), e.config.Hold)
		defer cancel()
		object, err := e.config.Source.Get(ctx, cluster.HelmReleaseKind, namespace, name)
		if err != nil {
			return
		}
		e.holds.mu.Lock()
		defer e.holds.mu.Unlock()
		if object != nil {
			stored, err := application.FromHelmRelease(object, nil)
			if err != nil || stored.Values.Digest() != e.holds.byNamespace[namespace][name].values {
				return
			}
		}
		delete(e.holds.byNamespace[namespace], name)
	}()
}

// gather finds the other orders that the quota does not show yet. Holds are read first: one that
// ends meanwhile is then found as its stored release.
func (j *judgement) gather(ctx context.Context, releases cluster.Reader) {
	namespace, own := j.release.Namespace, j.release.Stored.Name
	except := []string{own}
	j.pending = nil
	for _, held := range j.holds.in(namespace, j.config.Now()) {
		if held.release != own {
			j.pending, except = append(j.pending, held.pending), append(except, held.release)
		}
	}
	j.pending = append(j.pending, j.pendingIn(ctx, releases, namespace, except)...)
}

func (j *judgement) hold() {
	if j.built.refused() || j.built.doubt != "" {
		return
	}
	now, pending := j.config.Now(), pendingOf(j.release, j.built)
	pending.Old = j.order(j.built).Old
	j.holds.take(j.release.Namespace, hold{
		release: j.release.Stored.Name, values: j.release.Values.Digest(), until: now.Add(j.config.Hold), pending: pending,
	}, now)
}
