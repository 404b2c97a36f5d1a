package capacity

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/capacity/placement"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/quantity"
)

// Memo keeps the work done on pending orders from one call to the next, so that a bundle, whose
// pending list grows by one each time, costs linear time. It never changes a result. The zero
// value is ready, and safe for concurrent use.
type Memo struct {
	mu          sync.Mutex
	byNamespace map[string]*pendingState
}

// pendingState is the quotas and nodes of one view after a list of pending orders.
type pendingState struct {
	view        *cluster.View
	pending     []Pending
	evaluations []*evaluation
	ledgers     map[string]*ledger
	// withBundled has the pods of the first placed orders on the nodes, under options.
	withBundled *cluster.View
	placed      int
	options     Options
}

// withPending calls use with the state after the order's pending list. What use returns must not share mutable state.
func withPending[T any](e *evaluation, use func(*pendingState) T) T {
	memo := e.order.Memo
	memo.mu.Lock()
	defer memo.mu.Unlock()
	b, pending := memo.byNamespace[e.order.Namespace], e.order.Pending
	same := func(a, b Pending) bool {
		return a.Name == b.Name && a.Namespace == b.Namespace && a.Footprint == b.Footprint && a.Old == b.Old && a.Bundled == b.Bundled &&
			a.Deleted == b.Deleted && a.Waiting == b.Waiting
	}
	if b == nil || b.view != e.view || len(b.pending) > len(pending) || !slices.EqualFunc(b.pending, pending[:len(b.pending)], same) {
		b = &pendingState{view: e.view, ledgers: map[string]*ledger{}, withBundled: e.view}
		if memo.byNamespace == nil {
			memo.byNamespace = map[string]*pendingState{}
		}
		memo.byNamespace[e.order.Namespace] = b
	}
	b.pending = append(b.pending, pending[len(b.pending):]...)
	return use(b)
}

// evaluation covers the certain, steady part of a pending order.
func (b *pendingState) evaluation(i int) *evaluation {
	for len(b.evaluations) <= i {
		b.evaluations = append(b.evaluations, nil)
	}
	if b.evaluations[i] == nil {
		pending := &b.pending[i]
		order := Order{Namespace: pending.Namespace, New: steadyPart(pending.Footprint), Old: pending.Old, Owns: pending.Owns}
		if !pending.Bundled {
			order.Prior = PriorStored
		}
		b.evaluations[i] = newEvaluation(context.Background(), b.view, order, assumptions{certain: true})
	}
	return b.evaluations[i]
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
func (e *evaluation) ledgers() []*ledger {
	return withPending(e, func(b *pendingState) (ledgers []*ledger) {
		for _, namespace := range e.next.namespaces() {
			if b.ledgers[namespace] == nil {
				b.ledgers[namespace] = newLedger(b.view, namespace)
			}
			l := b.ledgers[namespace]
			if len(l.rows) == 0 {
				continue
			}
			for ; l.held < len(b.pending); l.held++ {
				l.hold(&b.pending[l.held], b.evaluation(l.held))
			}
			ledgers = append(ledgers, l.copy())
		}
		return ledgers
	})
}

// hold charges a pending order, unless it cannot run: the use of one that is refused is not certain.
// An update in the same bundle also gives back what it frees. What any other frees is only unsettled.
func (l *ledger) hold(pending *Pending, e *evaluation) {
	if pending.Old != nil && !pending.Bundled {
		l.expectRoom(pending, e)
	}
	adds, guesses := make([]resource.Quantity, len(l.rows)), make([]resource.Quantity, len(l.rows))
	frees := pending.Bundled && pending.Old != nil
	for i, r := range l.rows {
		need := r.sum(e.next.charges(), isSteady)
		if !positive(need) && !frees {
			continue
		}
		var credit resource.Quantity
		credit, guesses[i] = e.credit(l, r)
		if adds[i] = difference(need, credit); !frees {
			adds[i] = atLeastZero(adds[i])
		}
		if positive(adds[i]) && exceeds(adds[i], r.left()) {
			return
		}
	}
	if slices.ContainsFunc(adds, positive) && podsAreRefused(e) {
		return
	}
	for i, r := range l.rows {
		r.guessed, r.pending = sum(r.guessed, guesses[i]), sum(r.pending, adds[i])
		if positive(adds[i]) {
			r.pendingNames, r.anyAdmitted = append(r.pendingNames, pending.nameIn(l.namespace)), r.anyAdmitted || !pending.Bundled
		}
		if pending.Waiting {
			r.unsettle(adds[i], pending.nameIn(l.namespace), "waits to be installed, and may not get the %s that is held for it")
		}
	}
}

// expectRoom notes the room that a release gives up as it is deleted or shrinks.
func (l *ledger) expectRoom(pending *Pending, e *evaluation) {
	if pending.Deleted {
		removable := e.removable(l.namespace, pending.Applied)
		for _, r := range l.rows {
			r.unsettle(lesser(r.sum(removable, nil), r.used), pending.nameIn(l.namespace), "is being deleted, and still holds %s")
		}
		return
	}
	for _, r := range l.rows {
		credit, _ := e.credit(l, r)
		freed := difference(greater(credit, r.sum(e.live.found, nil)), r.sum(e.next.charges(), isSteady))
		r.unsettle(freed, pending.nameIn(l.namespace), "is being changed, and will give up %s")
	}
}

// unsettle records that an amount may come free. predicate has a %s for the amount.
func (r *quotaRow) unsettle(amount resource.Quantity, name, predicate string) {
	if positive(amount) {
		why := name + " " + fmt.Sprintf(predicate, quantity.Format(QuotaResource(r.key), amount))
		r.unsettled, r.doubts = sum(r.unsettled, amount), append(slices.Clip(r.doubts), finding.Changing(name, why))
	}
}

// nameIn hides the name of an order in another namespace, which this namespace's tenant may not see.
func (p *Pending) nameIn(namespace string) string {
	if p.Namespace != "" && p.Namespace != namespace {
		return "an application of another namespace"
	}
	return p.Name
}

func podsAreRefused(e *evaluation) bool {
	return slices.ContainsFunc(slices.Concat(checkQuotaValues(e), checkLimitRanges(e), checkPods(e)), violation.Proved)
}

// viewWithBundled has the pods of the bundle's earlier orders on the nodes that first take them.
func viewWithBundled(e *evaluation) *cluster.View {
	return withPending(e, func(b *pendingState) *cluster.View {
		options := e.order.Options
		if options.NodeReservePercent != b.options.NodeReservePercent {
			b.withBundled, b.placed, b.options = b.view, 0, options
		}
		for ; b.placed < len(b.pending); b.placed++ {
			if b.pending[b.placed].Bundled {
				// No real pod's name has a slash.
				b.withBundled = options.scenario(b.withBundled).Assume(e.ctx, "bundled/"+strconv.Itoa(b.placed), additions(b.evaluation(b.placed)))
			}
		}
		return b.withBundled
	})
}

// additions are the pods that an order has yet to put on nodes.
func additions(e *evaluation) []*placement.Pods {
	var added []*placement.Pods
	for _, set := range e.next.running() {
		if more := set.count - int64(len(e.onNodes(set))); more > 0 {
			added = append(added, e.next.podGroupsOf(set, more, nil)...)
		}
	}
	return added
}
