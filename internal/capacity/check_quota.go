package capacity

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
)

// An order must fit every key of every ResourceQuota in its namespaces, at its peak: the steady
// components, and the largest of the stages that run beside them. It may use what is left of the
// quota, less what pending orders will take, plus what it uses already.
// This models the ResourceQuota admission plugin.
var quotaCheck = check{judgesChange: true, run: checkQuotas}

// peak is the use of a row at one stage.
type peak struct {
	stage stage
	// credit is the part of need that the order holds already.
	need, credit resource.Quantity
}

func (p peak) adds() resource.Quantity { return difference(p.need, p.credit) }

// demand is an order's use of a row: that of the steady components, and that of each further stage.
type demand struct {
	steady resource.Quantity
	extras []peak
	// unawaited is the part of steady that need not run yet when a hook does.
	unawaited resource.Quantity
}

// largest is the most that a stage needs, either of those before the steady components or of the others.
func (d demand) largest(before bool) (most resource.Quantity) {
	for _, extra := range d.extras {
		if (extra.stage.lifetime == footprint.PreHook) == before {
			most = greater(most, extra.need)
		}
	}
	return most
}

func demandOf(e *evaluation, r *quotaRow, p *plan) demand {
	var d demand
	charges := p.charges()
	for i := range charges {
		c := &charges[i]
		switch {
		case !r.charges(c) || replacesOldHook(e, r, c):
		case isSteady(c):
			d.steady.Add(c.total(r.key))
			if p.how.certain && c.set != nil {
				d.unawaited.Add(product(c.unit(r.key), c.count-e.besideHooks(c.set)))
			}
		default:
			turn := c.stage
			if p.how.certain && turn.lifetime == footprint.Finite && c.set != nil && p.takesTurns(c.set.PodSet) {
				turn.source = c.source
			}
			at := slices.IndexFunc(d.extras, func(extra peak) bool { return extra.stage == turn })
			if at < 0 {
				at, d.extras = len(d.extras), append(d.extras, peak{stage: turn})
			}
			d.extras[at].need.Add(c.total(r.key))
		}
	}
	return d
}

// replacesOldHook says whether an object may take the place of one that an earlier run left behind.
func replacesOldHook(e *evaluation, r *quotaRow, c *charge) bool {
	return e.prev != nil && !isSteady(c) && c.claims == nil && (c.pod == nil || r.key == allPods)
}

func checkQuotas(e *evaluation) []violation {
	if len(e.next.charges()) > 0 && !e.view.Known(cluster.QuotaKind) {
		return []violation{unknown(cluster.QuotaKind, "quotas")}
	}
	type shortage struct {
		violation
		// share is how much of the need fits.
		share float64
	}
	var short []shortage
	for _, l := range e.ledgers() {
		for _, r := range l.rows {
			if worst := worstPeak(e, l, r); positive(worst.adds()) && exceeds(worst.adds(), r.left()) {
				f := overQuota(e, l, r, worst)
				short = append(short, shortage{f, 1 - f.Excess/worst.need.AsApproximateFloat64()})
			}
		}
	}
	slices.SortStableFunc(short, func(a, b shortage) int { return cmp.Compare(a.share, b.share) })
	found := make([]violation, len(short))
	for i := range short {
		found[i] = short[i].violation
	}
	return found
}

// worstPeak is the stage that adds the most, of those that need more than the old order did.
func worstPeak(e *evaluation, l *ledger, r *quotaRow) peak {
	now := demandOf(e, r, e.next)
	if !exceeds(sum(now.steady, now.largest(true), now.largest(false)), atLeastZero(r.left())) {
		return peak{}
	}
	var old demand
	if e.isUpdate() {
		old = demandOf(e, r, e.prev)
		old.steady.Sub(r.sum(abandonedClaims(e), nil))
	}
	credit, _ := e.credit(l, r)
	var worst peak
	for _, extra := range append([]peak{{}}, now.extras...) {
		at, before := peak{extra.stage, sum(now.steady, extra.need), credit}, old.steady
		switch {
		case extra.stage.lifetime == footprint.PreHook && (e.order.mayRunAlready() || e.order.Reinstalls):
			at.need, before = extra.need, old.largest(true)
		case extra.stage.lifetime == footprint.PreHook:
			at, before = extra, resource.Quantity{}
		case extra.stage.lifetime == footprint.PostHook:
			at.need, before = difference(at.need, now.unawaited), resource.Quantity{}
			if e.isUpdate() && !exceeds(now.steady, old.steady) && exceeds(difference(now.steady, credit), atLeastZero(r.left())) {
				// The steady pods lack room already, and the update does not add to that.
				continue
			}
		case extra.stage != stage{}:
			before = sum(old.steady, old.largest(false))
		}
		at.credit = sum(at.credit, replacedHookUse(e, r, at.stage))
		if exceeds(at.need, before) && exceeds(at.adds(), worst.adds()) {
			worst = at
		}
	}
	return worst
}

// abandonedClaims are those that a StatefulSet keeps though the update stops using them. They make no room for anything else.
func abandonedClaims(e *evaluation) (charges []charge) {
	for _, claims := range e.prev.claims {
		for _, stored := range claims.stored {
			if claims.isRetained() && !e.next.uses(stored.PersistentVolumeClaim) {
				charges = append(charges, storedClaimCharge(stored.PersistentVolumeClaim))
			}
		}
	}
	return charges
}

func quotaFinding(e *evaluation, r *quotaRow, at peak) finding.Finding {
	_, name := splitKey(r.key)
	available := sum(atLeastZero(r.left()), at.credit)
	if at.stage.lifetime == footprint.Finite {
		at.stage.source = footprint.Ref{}
	}
	parts := partsAt(r, e.next.charges(), at.stage)
	problem := finding.Finding{
		Code: reason.OverQuota, Key: r.id(), Excess: gap(at.need, available), Resource: name,
		Shortage: r.shortage(at.need, available), Details: breakdown(r.key, parts),
	}
	problem.Source, problem.Path, problem.Subject = blameFor(r.key, parts)
	return problem
}

func overQuota(e *evaluation, l *ledger, r *quotaRow, at peak) violation {
	problem := quotaFinding(e, r, at)
	name := problem.Resource
	describeRerunHook(e, l, r, at, &problem)
	if positive(r.pending) {
		state := "ordered with it"
		if r.anyAdmitted {
			state = "admitted and not yet running"
		}
		problem.Details = append(problem.Details, fmt.Sprintf("%s is held for %s, %s", quantity.FormatUp(name, r.pending), text.List(r.pendingNames, mostListed), state))
	}
	if leaving, what := leavingUse(e, l, r); !exceeds(at.adds(), sum(r.left(), leaving)) {
		problem.Code, problem.Outlook = reason.QuotaBusy, finding.NotNow
		problem.Details = append(problem.Details, fmt.Sprintf("It fits once %s, which hold %s, have gone", what, quantity.Format(name, leaving)))
	} else if !exceeds(at.adds(), sum(r.left(), leaving, r.unsettled)) {
		problem.RestsOn(r.doubts...)
	} else if !e.view.Known(cluster.LimitRangeKind) && e.isUpdate() {
		// Without the defaults, the old pods' use cannot be set against the new ones'.
		problem.Outlook = finding.Unproved
	}
	return violation{Finding: problem}
}

func (r *quotaRow) id() string {
	return fmt.Sprintf("quota/%s/%s/%s", r.quota.Namespace, r.quota.Name, r.key)
}

func (r *quotaRow) shortage(need, available resource.Quantity) *finding.Shortage {
	_, name := splitKey(r.key)
	return &finding.Shortage{
		Limit: finding.Quota, Namespace: r.quota.Namespace, Name: r.quota.Name, Key: r.key,
		Resource: name, Need: need, Available: available, Overdrawn: atLeastZero(difference(sum(r.used, r.pending), r.hard)),
	}
}

// leavingUse is the use of the objects that will go without help, and what they are.
func leavingUse(e *evaluation, l *ledger, r *quotaRow) (use resource.Quantity, what string) {
	if use = r.sum(leavingObjects(e, l.namespace), nil); positive(use) {
		return lesser(use, r.used), "the claims and Services that are being deleted"
	}
	own := e.live.all()
	var pods []*cluster.Pod
	for pod := range e.view.Pods(l.namespace) {
		// A Job's pod stays in count/pods when it has finished.
		if pod.Terminating || (pod.OfJob() && r.key != allPods && !slices.Contains(own, pod)) {
			pods = append(pods, pod)
		}
	}
	return lesser(r.sum(storedPodCharges(pods), nil), r.used), "terminating pods and running Jobs"
}

// leavingObjects are the claims and Services that are being deleted, and the claims that go with the pods that an update removes.
func leavingObjects(e *evaluation, namespace string) (charges []charge) {
	for claim := range e.view.Claims(namespace) {
		if (claim.DeletionTimestamp != nil || e.prev.mayDelete(claim)) && !e.next.uses(claim) {
			charges = append(charges, storedClaimCharge(claim))
		}
	}
	for service := range e.view.Services(namespace) {
		if service.Terminating && !hasService(e.next.footprint, service) {
			charges = append(charges, storedServiceCharge(service))
		}
	}
	return charges
}
