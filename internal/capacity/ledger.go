package capacity

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/cluster"
)

// ledger is the quotas of one namespace, with what pending orders will take of them.
type ledger struct {
	view      *cluster.View
	namespace string
	rows      []*row
	// held is how many pending orders have been worked in.
	held int
	// stored is the use of the objects that the View shows. It is made when first needed.
	stored []charge
}

// row is one key of one quota.
type row struct {
	quota               *corev1.ResourceQuota
	key                 corev1.ResourceName
	hard, used, pending resource.Quantity
	// holders are the pending orders that make up pending.
	holders []string
	// guessed is the use that pending orders were credited with and that the View does not show.
	guessed resource.Quantity
}

func (r *row) left() resource.Quantity { return difference(r.hard, r.used, r.pending) }

// sum is the use of the charges that the row counts and that keep takes; a nil keep takes all.
func (r *row) sum(charges []charge, keep func(*charge) bool) resource.Quantity {
	var total resource.Quantity
	for i := range charges {
		if c := &charges[i]; r.charges(c) && (keep == nil || keep(c)) {
			total.Add(c.total(r.key))
		}
	}
	return total
}

func (r *row) charges(c *charge) bool { return positive(c.unit(r.key)) && counts(r.quota, c) }

func isSteady(c *charge) bool { return c.stage == stage{} }

func newLedger(view *cluster.View, namespace string) *ledger {
	l := &ledger{view: view, namespace: namespace}
	for _, quota := range view.Quotas(namespace) {
		hard := hardOf(quota)
		for _, key := range slices.Sorted(maps.Keys(hard)) {
			r := &row{quota: quota, key: key, hard: hard[key]}
			used, computed := quota.Status.Used[key]
			if r.used = used; !computed {
				r.used = r.sum(l.visible(), nil)
			}
			l.rows = append(l.rows, r)
		}
	}
	return l
}

func (l *ledger) visible() []charge {
	if l.stored == nil {
		l.stored = append([]charge{}, storedPodCharges(slices.Collect(l.view.Pods(l.namespace)))...)
		for claim := range l.view.Claims(l.namespace) {
			l.stored = append(l.stored, storedClaimCharge(claim))
		}
		for service := range l.view.Services(l.namespace) {
			l.stored = append(l.stored, storedServiceCharge(service))
		}
	}
	return l.stored
}

// credit is how much of a row's use is an order's own. What was found counts in full. The rest of
// what the order should have counts as far as the use may hide it: in objects that seem to be the
// order's, that cannot be traced, or that the View does not show. guessed is that last part.
func (l *ledger) credit(r *row, h *holdings) (credit, guessed resource.Quantity) {
	credit = r.sum(h.found, nil)
	missing := difference(r.sum(h.expected, nil), credit)
	if positive(missing) {
		seen := lesser(missing, r.sum(h.likely, nil))
		untraceable := r.sum(h.expected, func(c *charge) bool { return c.untraceable })
		hidden := greater(difference(r.used, r.sum(l.visible(), nil)), lesser(untraceable, r.used))
		guessed = lesser(difference(missing, seen), atLeastZero(difference(hidden, r.guessed)))
		credit = sum(credit, seen, guessed)
	}
	return lesser(credit, r.used), guessed
}

// credit is the ledger's, with the pods that an update leaves running counted as the order describes
// them. They cost nothing more, even if a LimitRange or a webhook has made them another size.
func (t *trial) credit(l *ledger, r *row) (credit, guessed resource.Quantity) {
	credit, guessed = l.credit(r, t.held)
	charges := t.next.charges()
	for i := range charges {
		c := charges[i]
		if c.set == nil || len(t.held.pods[c.set.id()]) == 0 || !t.keepsPods(c.set) {
			continue
		}
		pods := t.held.pods[c.set.id()]
		c.count = min(c.count, int64(len(pods)))
		credit = difference(sum(credit, r.sum([]charge{c}, nil)), r.sum(storedPodCharges(pods[:c.count]), nil))
	}
	return atLeastZero(credit), guessed
}

// copy can be read while the original takes further orders.
func (l *ledger) copy() *ledger {
	copied := *l
	copied.rows = make([]*row, len(l.rows))
	for i, r := range l.rows {
		copied.rows[i] = new(*r)
	}
	return &copied
}
