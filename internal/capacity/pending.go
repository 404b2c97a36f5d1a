package capacity

import (
	"context"
	"slices"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/capacity/placement"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
)

// Memo keeps the work done on pending orders from one call to the next, so that a bundle, whose
// pending list grows by one each time, costs linear time. It never changes a result. The zero
// value is ready, and safe for concurrent use.
type Memo struct {
	mu       sync.Mutex
	backlogs map[string]*backlog
}

// backlog is one view with a list of pending orders worked in.
type backlog struct {
	view    *cluster.View
	pending []Pending
	trials  []*trial
	ledgers map[string]*ledger
	// crowded has the pods of the first seated orders on the nodes, under options.
	crowded *cluster.View
	seated  int
	options Options
}

// withBacklog calls use with the order's pending list worked in. What use returns must not share mutable state.
func withBacklog[T any](t *trial, use func(*backlog) T) T {
	memo := t.order.Memo
	memo.mu.Lock()
	defer memo.mu.Unlock()
	b, pending := memo.backlogs[t.order.Namespace], t.order.Pending
	same := func(a, b Pending) bool {
		return a.Name == b.Name && a.Namespace == b.Namespace && a.Footprint == b.Footprint && a.Old == b.Old && a.Bundled == b.Bundled
	}
	if b == nil || b.view != t.view || len(b.pending) > len(pending) || !slices.EqualFunc(b.pending, pending[:len(b.pending)], same) {
		b = &backlog{view: t.view, ledgers: map[string]*ledger{}, crowded: t.view}
		if memo.backlogs == nil {
			memo.backlogs = map[string]*backlog{}
		}
		memo.backlogs[t.order.Namespace] = b
	}
	b.pending = append(b.pending, pending[len(b.pending):]...)
	return use(b)
}

// trial reads the certain, steady part of a pending order.
func (b *backlog) trial(i int) *trial {
	for len(b.trials) <= i {
		b.trials = append(b.trials, nil)
	}
	if b.trials[i] == nil {
		pending := &b.pending[i]
		order := Order{Namespace: pending.Namespace, New: steadyPart(pending.Footprint), Old: pending.Old, Owns: pending.Owns, Running: !pending.Bundled}
		b.trials[i] = newTrial(context.Background(), b.view, order, reading{certain: true})
	}
	return b.trials[i]
}

func steadyPart(f *footprint.Footprint) *footprint.Footprint {
	if f == nil {
		return nil
	}
	steady := *f
	steady.PodSets = slices.DeleteFunc(slices.Clone(f.PodSets), func(set footprint.PodSet) bool { return set.Lifetime != footprint.Steady })
	return &steady
}

// ledgers has one ledger for each namespace in which the order meets a quota.
func (t *trial) ledgers() []*ledger {
	return withBacklog(t, func(b *backlog) (ledgers []*ledger) {
		for _, namespace := range t.next.namespaces() {
			if b.ledgers[namespace] == nil {
				b.ledgers[namespace] = newLedger(b.view, namespace)
			}
			l := b.ledgers[namespace]
			if len(l.rows) == 0 {
				continue
			}
			for ; l.held < len(b.pending); l.held++ {
				l.hold(&b.pending[l.held], b.trial(l.held))
			}
			ledgers = append(ledgers, l.copy())
		}
		return ledgers
	})
}

// hold charges a pending order, unless it cannot run: the use of one that is refused is not certain.
// An update in the same bundle also gives back what it frees.
func (l *ledger) hold(pending *Pending, t *trial) {
	adds, guesses := make([]resource.Quantity, len(l.rows)), make([]resource.Quantity, len(l.rows))
	frees := pending.Bundled && pending.Old != nil
	for i, r := range l.rows {
		need := r.sum(t.next.charges(), isSteady)
		if !positive(need) && !frees {
			continue
		}
		var credit resource.Quantity
		credit, guesses[i] = t.credit(l, r)
		if adds[i] = difference(need, credit); !frees {
			adds[i] = atLeastZero(adds[i])
		}
		if positive(adds[i]) && exceeds(adds[i], r.left()) {
			return
		}
	}
	if slices.ContainsFunc(adds, positive) && t.podsAreRefused() {
		return
	}
	for i, r := range l.rows {
		r.guessed, r.pending = sum(r.guessed, guesses[i]), sum(r.pending, adds[i])
		if positive(adds[i]) {
			r.holders = append(r.holders, pending.nameIn(l.namespace))
		}
	}
}

// nameIn keeps the name of an order in another namespace from this one's tenant.
func (p *Pending) nameIn(namespace string) string {
	if p.Namespace != "" && p.Namespace != namespace {
		return "an application of another namespace"
	}
	return p.Name
}

func (t *trial) podsAreRefused() bool {
	return slices.ContainsFunc(slices.Concat(t.checkQuotaValues(), t.checkLimitRanges(), t.checkPods()), finding.proved)
}

// crowdedView has the pods of the bundle's earlier orders on the nodes that first take them.
func (t *trial) crowdedView() *cluster.View {
	return withBacklog(t, func(b *backlog) *cluster.View {
		options := t.order.Options
		if options.NodeReservePercent != b.options.NodeReservePercent {
			b.crowded, b.seated, b.options = b.view, 0, options
		}
		for ; b.seated < len(b.pending); b.seated++ {
			if b.pending[b.seated].Bundled {
				// No real pod's name has a slash.
				b.crowded = options.scene(b.crowded).Assume(t.ctx, "bundled/"+strconv.Itoa(b.seated), b.trial(b.seated).additions())
			}
		}
		return b.crowded
	})
}

// additions are the pods that an order has yet to put on nodes.
func (t *trial) additions() []*placement.Pods {
	var added []*placement.Pods
	for _, set := range t.next.running() {
		if more := set.count - int64(len(t.onNodes(set))); more > 0 {
			added = append(added, t.next.unitsOf(set, more, nil)...)
		}
	}
	return added
}
