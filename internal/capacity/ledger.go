package capacity

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
)

// ledger is the quotas of one namespace, with what pending orders will take of them.
type ledger struct {
	view      *cluster.View
	namespace string
	rows      []*row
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

// hold charges a pending order, unless it cannot run: the use of one that is refused is not certain.
func (l *ledger) hold(pending *Pending, t *trial) {
	adds, guesses := make([]resource.Quantity, len(l.rows)), make([]resource.Quantity, len(l.rows))
	for i, r := range l.rows {
		need := r.sum(t.next.charges(), isSteady)
		if !positive(need) {
			continue
		}
		var credit resource.Quantity
		credit, guesses[i] = l.credit(r, t.held)
		if adds[i] = atLeastZero(difference(need, credit)); positive(adds[i]) && exceeds(adds[i], r.left()) {
			return
		}
	}
	if !slices.ContainsFunc(adds, positive) || t.podsAreRefused() {
		return
	}
	for i, r := range l.rows {
		r.guessed = sum(r.guessed, guesses[i])
		if positive(adds[i]) {
			r.pending, r.holders = sum(r.pending, adds[i]), append(r.holders, pending.nameIn(l.namespace))
		}
	}
}

// nameIn keeps the name of an order in another namespace from this one's tenant.
func (p *Pending) nameIn(namespace string) string {
	if p.Namespace != "" && p.Namespace != namespace {
		return "an application of a parent namespace"
	}
	return p.Name
}

func (t *trial) podsAreRefused() bool {
	return slices.ContainsFunc(slices.Concat(t.checkQuotaValues(), t.checkLimitRanges(), t.checkPods()), finding.proved)
}

// trialOf reads the certain, steady part of a pending order.
func (t *trial) trialOf(pending *Pending) *trial {
	order := Order{Namespace: pending.Namespace, New: steadyPart(pending.Footprint), Old: pending.Old, Owns: pending.Owns, Running: !pending.Bundled}
	return newTrial(t.ctx, t.view, order, reading{certain: true})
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
	var ledgers []*ledger
	for _, namespace := range t.next.namespaces() {
		if l := newLedger(t.view, namespace); len(l.rows) > 0 {
			ledgers = append(ledgers, l)
		}
	}
	for i := 0; i < len(t.order.Pending) && len(ledgers) > 0; i++ {
		other := t.trialOf(&t.order.Pending[i])
		for _, l := range ledgers {
			l.hold(&t.order.Pending[i], other)
		}
	}
	return ledgers
}
