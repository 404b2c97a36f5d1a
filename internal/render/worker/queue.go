package worker

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/cache"
)

const (
	maxWaiting          = 256
	maxWaitingPerTenant = 64
	// slowAfter is when a rendering counts as slow. A real chart is hundreds of times faster.
	slowAfter = time.Second
	// After a rendering, its tenant has a lower priority for penaltyFactor times as long as it took.
	penaltyFactor = 10
)

// queue shares the workers among tenants. A tenant may hold at most half of them. The next turn goes to
// the tenant that holds the fewest, and then to the one with the least recent use. When all are busy, a
// slow rendering can be preempted; see preemptFor.
type queue struct {
	workers   int
	slowAfter time.Duration

	mu      sync.Mutex
	running []*turn
	waiting []*turn
	// penalties holds, for each tenant, the time until which it has a lower priority.
	penalties *cache.Sized[time.Time]
}

type turn struct {
	tenant  string
	granted chan struct{}
	started time.Time
	stop    context.CancelCauseFunc
	stopped bool
}

func newQueue(workers int) *queue {
	return &queue{workers: workers, slowAfter: slowAfter, penalties: cache.New[time.Time](render.Mebibyte)}
}

// enter waits for a turn, which the caller must leave. The queue may call stop to cut it short.
func (q *queue) enter(ctx context.Context, tenant string, stop context.CancelCauseFunc) (*turn, error) {
	t := &turn{tenant: tenant, granted: make(chan struct{}), stop: stop}
	if !q.join(t) {
		return nil, overloaded()
	}
	ticker := time.NewTicker(q.slowAfter / 10)
	defer ticker.Stop()
	for {
		select {
		case <-t.granted:
			return t, nil
		case <-ticker.C:
			q.preemptFor(t)
		case <-ctx.Done():
			q.leave(t)
			return nil, overloaded()
		}
	}
}

func (q *queue) share() int { return q.workers / 2 }

func (q *queue) join(t *turn) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	stuck := 0
	for _, other := range q.running {
		if other.tenant == t.tenant && time.Since(other.started) > q.slowAfter {
			stuck++
		}
	}
	if stuck >= q.share() || countOf(q.waiting, t.tenant) >= maxWaitingPerTenant {
		return false
	}
	// A full queue still takes a tenant's first request, or a few tenants could shut out the rest.
	if len(q.waiting) >= maxWaiting && (countOf(q.waiting, t.tenant) > 0 || len(q.waiting) >= 2*maxWaiting) {
		return false
	}
	q.waiting = append(q.waiting, t)
	q.dispatch()
	return true
}

func (q *queue) leave(t *turn) {
	q.mu.Lock()
	defer q.mu.Unlock()
	isIt := func(other *turn) bool { return other == t }
	q.waiting, q.running = slices.DeleteFunc(q.waiting, isIt), slices.DeleteFunc(q.running, isIt)
	if now := time.Now(); !t.started.IsZero() {
		penalty := min(q.penalty(t.tenant, now)+penaltyFactor*now.Sub(t.started), time.Minute)
		q.penalties.Add(t.tenant, now.Add(penalty), 0)
	}
	q.dispatch()
}

func (q *queue) penalty(tenant string, now time.Time) time.Duration {
	until, _ := q.penalties.Get(tenant)
	return max(until.Sub(now), 0)
}

func (q *queue) dispatch() {
	for now := time.Now(); len(q.running) < q.workers; {
		next, leastHeld, leastPenalty := -1, q.share(), time.Duration(0)
		for i, t := range q.waiting {
			held, penalty := countOf(q.running, t.tenant), q.penalty(t.tenant, now)
			if held < leastHeld || (held == leastHeld && penalty < leastPenalty) {
				next, leastHeld, leastPenalty = i, held, penalty
			}
		}
		if next < 0 {
			return
		}
		t := q.waiting[next]
		q.waiting = slices.Delete(q.waiting, next, next+1)
		t.started, q.running = now, append(q.running, t)
		close(t.granted)
	}
}

// preemptFor stops the oldest rendering, if it is slow, for a tenant that holds no worker and has
// not been slow itself.
func (q *queue) preemptFor(t *turn) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.running) < q.workers || countOf(q.running, t.tenant) > 0 || q.penalty(t.tenant, time.Now()) > penaltyFactor*q.slowAfter/2 {
		return
	}
	if oldest := q.running[0]; !oldest.stopped && time.Since(oldest.started) > q.slowAfter {
		oldest.stopped = true
		oldest.stop(&render.LimitError{Limit: "time", Message: "rendering took more than " + q.slowAfter.String() + " while others were waiting"})
	}
}

func countOf(turns []*turn, tenant string) int {
	count := 0
	for _, t := range turns {
		if t.tenant == tenant {
			count++
		}
	}
	return count
}

func overloaded() *render.LimitError {
	return &render.LimitError{Limit: "overload", Message: "too many renderings were waiting"}
}
