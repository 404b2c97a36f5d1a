package capacity

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
)

// ledger is the quotas of one namespace, with what pending orders will take of them.
type ledger struct {
	view      *cluster.View
	namespace string
	rows      []*quotaRow
	// held is how many pending orders have been charged.
	held int
	// stored is the use of the objects that the View shows. It is made when first needed.
	stored []charge
}

// quotaRow is one key of one quota.
type quotaRow struct {
	quota               *corev1.ResourceQuota
	key                 corev1.ResourceName
	hard, used, pending resource.Quantity
	// pendingNames are the pending orders that make up pending. anyAdmitted is false if all came in the same bundle.
	pendingNames []string
	anyAdmitted  bool
	// guessed is the use that pending orders were credited with and that the View does not show.
	guessed resource.Quantity
	// unsettled is the part of used and pending that may yet come free, and doubts say why.
	unsettled resource.Quantity
	doubts    []finding.Doubt
}

func (r *quotaRow) left() resource.Quantity { return difference(r.hard, r.used, r.pending) }

// sum is the use of the charges that the row counts and that keep takes; a nil keep takes all.
func (r *quotaRow) sum(charges []charge, keep func(*charge) bool) resource.Quantity {
	var total resource.Quantity
	for i := range charges {
		if c := &charges[i]; r.charges(c) && (keep == nil || keep(c)) {
			total.Add(c.total(r.key))
		}
	}
	return total
}

func (r *quotaRow) charges(c *charge) bool { return positive(c.unit(r.key)) && counts(r.quota, c) }

func isSteady(c *charge) bool { return c.stage == stage{} }

func newLedger(view *cluster.View, namespace string) *ledger {
	l := &ledger{view: view, namespace: namespace}
	for _, quota := range view.Quotas(namespace) {
		hard := hardOf(quota)
		for _, key := range slices.Sorted(maps.Keys(hard)) {
			r := &quotaRow{quota: quota, key: key, hard: hard[key]}
			used, computed := quota.Status.Used[key]
			if r.used = used; !computed {
				r.used = r.sum(l.visible(), nil)
			}
			r.unsettle(difference(quota.Spec.Hard[key], r.hard), "quota "+quota.Name, "was raised by %s, which its controller has yet to take up")
			if view.Confirmed(namespace) && isVisible(key) {
				r.unsettle(difference(r.used, r.sum(l.visible(), nil)), "quota "+quota.Name, "still counts %s that nothing uses, until its controller recounts")
			}
			l.rows = append(l.rows, r)
		}
	}
	return l
}

// isVisible says whether only pods, claims and Services count towards a quota key.
func isVisible(key corev1.ResourceName) bool {
	return !strings.HasPrefix(string(canonical(key)), countPrefix) && !strings.Contains(string(key), resourcev1.ResourceDeviceClassPrefix)
}

// CountsObjects says whether a namespace has a quota on objects other than pods, claims and Services.
func CountsObjects(view *cluster.View, namespace string) bool {
	for _, quota := range view.Quotas(namespace) {
		for key := range hardOf(quota) {
			if !isVisible(key) {
				return true
			}
		}
	}
	return false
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

// credit is how much of a row's use is an order's own. The objects that were found count in full.
// If the order should have more, objects that seem to be its own count next, and then use that no
// object in the View explains or that cannot be traced to one. guessed is that last part.
func (l *ledger) credit(r *quotaRow, live *liveObjects) (credit, guessed resource.Quantity) {
	credit = r.sum(live.found, nil)
	missing := difference(r.sum(live.expected, nil), credit)
	if positive(missing) {
		seen := lesser(missing, r.sum(live.likely, nil))
		untraceable := r.sum(live.expected, func(c *charge) bool { return c.untraceable })
		hidden := greater(difference(r.used, r.sum(l.visible(), nil)), lesser(untraceable, r.used))
		guessed = lesser(difference(missing, seen), atLeastZero(difference(hidden, r.guessed)))
		credit = sum(credit, seen, guessed)
	}
	return lesser(credit, r.used), guessed
}

// credit adjusts the ledger's credit: pods that an update leaves running count at the size in the
// order. So they cost nothing more, even if a LimitRange or a webhook has made them another size.
func (e *evaluation) credit(l *ledger, r *quotaRow) (credit, guessed resource.Quantity) {
	credit, guessed = l.credit(r, e.live)
	charges := e.next.charges()
	for i := range charges {
		c := charges[i]
		if c.set == nil || len(e.live.pods[c.set.id()]) == 0 || !e.keepsPods(c.set) {
			continue
		}
		pods := e.live.pods[c.set.id()]
		c.count = min(c.count, int64(len(pods)))
		credit = difference(sum(credit, r.sum([]charge{c}, nil)), r.sum(storedPodCharges(pods[:c.count]), nil))
	}
	return atLeastZero(credit), guessed
}

// copy returns a ledger that does not change when more pending orders are added to this one.
func (l *ledger) copy() *ledger {
	copied := *l
	copied.rows = make([]*quotaRow, len(l.rows))
	for i, r := range l.rows {
		copied.rows[i] = new(*r)
	}
	return &copied
}
