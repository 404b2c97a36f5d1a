package capacity

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/units"
)

// An order must fit every key of every ResourceQuota in its namespaces, at its peak: the steady
// components, and the largest of the stages that run beside them. It may use what is left of the
// quota, less what pending orders will take, plus what it holds itself.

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

func (t *trial) demandOf(r *row, p *plan) demand {
	var d demand
	charges := p.charges()
	for i := range charges {
		c := &charges[i]
		switch {
		case !r.charges(c) || t.replacesOldHook(r, c):
		case isSteady(c):
			d.steady.Add(c.total(r.key))
		default:
			at := slices.IndexFunc(d.extras, func(extra peak) bool { return extra.stage == c.stage })
			if at < 0 {
				at, d.extras = len(d.extras), append(d.extras, peak{stage: c.stage})
			}
			d.extras[at].need.Add(c.total(r.key))
		}
	}
	return d
}

// replacesOldHook says whether an object may take the place of one that an earlier run left behind.
func (t *trial) replacesOldHook(r *row, c *charge) bool {
	return t.prev != nil && !isSteady(c) && c.claims == nil && (c.pod == nil || r.key == allPods)
}

func (t *trial) checkQuotas() []finding {
	if len(t.next.charges()) > 0 && !t.view.Known(cluster.QuotaKind) {
		return []finding{unknown(cluster.QuotaKind, "quotas")}
	}
	type shortage struct {
		finding
		// share is how much of the need fits.
		share float64
	}
	var short []shortage
	for _, l := range t.ledgers() {
		for _, r := range l.rows {
			if worst := t.worstPeak(l, r); positive(worst.adds()) && exceeds(worst.adds(), r.left()) {
				f := t.overQuota(l, r, worst)
				short = append(short, shortage{f, 1 - f.Excess/worst.need.AsApproximateFloat64()})
			} else if surge := t.surgeOverQuota(l, r); surge != nil {
				short = append(short, shortage{*surge, 1})
			}
		}
	}
	slices.SortStableFunc(short, func(a, b shortage) int { return cmp.Compare(a.share, b.share) })
	found := make([]finding, len(short))
	for i := range short {
		found[i] = short[i].finding
	}
	return found
}

// worstPeak is the stage that adds the most, of those that need more than the old order did.
func (t *trial) worstPeak(l *ledger, r *row) peak {
	now := t.demandOf(r, t.next)
	if !exceeds(sum(now.steady, now.largest(true), now.largest(false)), atLeastZero(r.left())) {
		return peak{}
	}
	var old demand
	if t.isUpdate() {
		old = t.demandOf(r, t.prev)
	}
	credit, _ := t.credit(l, r)
	var worst peak
	for _, extra := range append([]peak{{}}, now.extras...) {
		at, before := peak{extra.stage, sum(now.steady, extra.need), credit}, old.steady
		switch {
		case extra.stage.lifetime == footprint.PreHook && t.order.Running:
			at.need, before = extra.need, old.largest(true)
		case extra.stage.lifetime == footprint.PreHook:
			at, before = extra, old.largest(true)
		case extra.stage != stage{}:
			before = sum(old.steady, old.largest(false))
		}
		if exceeds(at.need, before) && exceeds(at.adds(), worst.adds()) {
			worst = at
		}
	}
	return worst
}

func (t *trial) overQuota(l *ledger, r *row, at peak) finding {
	_, name := splitKey(r.key)
	available := sum(atLeastZero(r.left()), at.credit)
	parts := partsAt(r, t.next.charges(), at.stage)
	problem := Problem{
		Code: reason.OverQuota, Key: r.id(), Excess: gap(at.need, available), Resource: name,
		Need:      needText(name, at.need),
		Predicate: fmt.Sprintf("exceeds tenant quota (%s available)", availableText(name, available)),
		Details:   breakdown(r.key, parts),
		Remedy:    r.remedy(), Shortfall: "by " + shortfallText(name, difference(at.adds(), r.left())),
	}
	problem.Source, problem.Path, problem.Subject = blameFor(r.key, parts)
	if positive(r.pending) {
		problem.Details = append(problem.Details, fmt.Sprintf("%s is held for %s, admitted and not yet running",
			units.FormatUp(name, r.pending), text.List(r.holders, mostListed)))
	}
	if leaving := t.leaving(l, r); !exceeds(at.adds(), sum(r.left(), leaving)) {
		problem.Code, problem.Outlook = reason.QuotaBusy, NotNow
		problem.Details = append(problem.Details, fmt.Sprintf("It fits once terminating pods and running Jobs, which hold %s, have gone", units.Format(name, leaving)))
	} else if !t.view.Known(cluster.LimitRangeKind) && t.isUpdate() {
		// Without the defaults, the old pods' use cannot be set against the new ones'.
		problem.Outlook = Unproved
	}
	return finding{Problem: problem}
}

func (r *row) id() string {
	return fmt.Sprintf("quota/%s/%s/%s", r.quota.Namespace, r.quota.Name, r.key)
}

func (r *row) remedy() string {
	return fmt.Sprintf("ask an administrator to raise %s in quota %s", r.key, r.quota.Name)
}

// shortfallText keeps a few bytes from reading as a bare number.
func shortfallText(name corev1.ResourceName, short resource.Quantity) string {
	if kibibyte := number(1 << 10); units.IsBytes(name) && exceeds(kibibyte, short) {
		short = kibibyte
	}
	return units.FormatUp(name, short)
}

func needText(name corev1.ResourceName, need resource.Quantity) string {
	if units.IsBytes(name) {
		return units.FormatUp(name, need)
	}
	return needed(name, need)
}

func availableText(name corev1.ResourceName, available resource.Quantity) string {
	if name == corev1.ResourceMemory {
		return units.Format(name, available)
	}
	return withNoun(name, units.Format(name, available))
}

// leaving is the use of others' pods that go by themselves.
func (t *trial) leaving(l *ledger, r *row) resource.Quantity {
	own := t.held.all()
	var pods []*cluster.Pod
	for pod := range t.view.Pods(l.namespace) {
		// A Job's pod stays in count/pods when it has finished.
		if pod.Terminating || (pod.OfJob() && r.key != allPods && !slices.Contains(own, pod)) {
			pods = append(pods, pod)
		}
	}
	return lesser(r.sum(storedPodCharges(pods), nil), r.used)
}
