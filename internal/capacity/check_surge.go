package capacity

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/capacity/placement"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/units"
)

// A rolling update that may take no pod down must start a new pod beside the old ones. Without
// room for that one pod, in the quota or on a node, it stalls. The old pods keep running,
// so this is a warning. A rollout that may take a pod down makes its own room.

const surgeRemedy = "set the rollout's maxUnavailable to 1 or its strategy to Recreate"

// surging lists the sets whose rollout needs a pod more than they will end with.
func (t *trial) surging() []*podSet {
	if !t.isUpdate() || t.order.ProvedOnly {
		return nil
	}
	return slices.DeleteFunc(t.next.running(), func(set *podSet) bool {
		old := t.prev.set(set.id())
		return old == nil || old.count == 0 || set.Rollout == nil || set.Rollout.MaxUnavailable > 0 || sameTemplate(&set.Template, &old.Template)
	})
}

func (t *trial) surgeOverQuota(l *ledger, r *row) *finding {
	for _, set := range t.surges {
		newer := set.charge()
		if !r.charges(&newer) {
			continue
		}
		credit, guessed := t.credit(l, r)
		pods, each := t.oldPods(r, set, guessed)
		if pods == 0 {
			continue
		}
		// The first surge pod starts beside the old pods, and the last beside one of them.
		extra := greater(each, difference(sum(product(each, min(pods, set.count)), newer.unit(r.key)), newer.total(r.key)))
		short := difference(sum(r.sum(t.next.charges(), isSteady), extra), credit, r.left())
		if !positive(short) {
			continue
		}
		which, name := splitKey(r.key)
		remedy := surgeRemedy + ", or " + r.remedy()
		if exceeds(short, extra) {
			// The application is over quota as it is, so a pod that is taken down would not come back.
			remedy = r.remedy()
		}
		return &finding{Problem: Problem{
			Code: reason.SurgeOverQuota, Outlook: NotNow, Surge: true, Key: "surge/" + r.id(), Excess: short.AsApproximateFloat64(), Resource: name,
			Source: set.Source, Path: set.blame(which, name), Subject: set.subject(),
			Predicate: fmt.Sprintf("cannot roll out: its surge pod needs %s beside the old pods, and tenant quota is %s short",
				needed(name, newer.unit(r.key)), units.FormatUp(name, short)),
			Remedy: remedy,
		}}
	}
	return nil
}

// oldPods is how many pods a set has, and what the largest uses of a row. Where the quota's use
// hides pods that the View lacks, they are taken to be as the old order has them.
func (t *trial) oldPods(r *row, set *podSet, hidden resource.Quantity) (pods int64, each resource.Quantity) {
	charges := storedPodCharges(t.held.pods[set.id()])
	if len(charges) == 0 && positive(hidden) {
		charges = []charge{t.prev.set(set.id()).charge()}
	}
	for i := range charges {
		if pods += charges[i].count; r.charges(&charges[i]) {
			each = greater(each, charges[i].unit(r.key))
		}
	}
	return pods, each
}

func (t *trial) checkSurgeOnNodes(found []finding) []finding {
	placed := !slices.ContainsFunc(found, func(f finding) bool { return f.Code.Reason() == reason.SchedulingFailed })
	if !placed || !t.seesNodes() || !t.view.Known(cluster.PodKind) {
		return nil
	}
	var surges []finding
	for _, set := range t.surges {
		if short := t.stalledSurge(set, t.onNodes(set)); short != nil {
			surges = append(surges, surgeWithoutNode(set, short))
		}
	}
	return surges
}

// stalledSurge tries the two ends of a rollout: the first new pod beside all old ones, and all
// new pods beside the last old one, whichever that turns out to be.
func (t *trial) stalledSurge(set *podSet, old []*cluster.Pod) *placement.Shortage {
	const mostLastPods = 3
	stalls := func(leaving []*cluster.Pod, count int64) *placement.Shortage {
		today, units := t.order.Options.scene(t.view), t.next.unitsOf(set, count, nil)
		if today.Leaving = leaving; today.Place(t.ctx, units) != placement.Impossible {
			return nil
		}
		return today.Explain(t.ctx, units)
	}
	if len(old) == 0 {
		return nil
	}
	short := stalls(old[min(int64(len(old)), set.count):], 1)
	if short != nil || set.count == 1 {
		return short
	}
	for last := range min(len(old), mostLastPods) {
		if short = stalls(slices.Concat(old[:last], old[last+1:]), set.count); short == nil {
			break
		}
	}
	return short
}

func surgeWithoutNode(set *podSet, short *placement.Shortage) finding {
	f := shortageFinding(short, 1, true)
	f.Code, f.Surge, f.Key, f.Remedy = reason.SurgeHasNoNode, true, "surge/placement/"+set.key(), surgeRemedy+", or ask an administrator to free or add a node"
	f.Source, f.Path, f.Subject = set.Source, set.SpecPath.String(), set.subject()
	f.Predicate, f.Details = "cannot roll out: no node takes its surge pod while the old pods run", []string{tallyOf(short)}
	if short.Placed > 0 {
		f.Details = []string{"With " + text.Count(short.Placed, "new pod") + " running, " + causesOf(short)}
	}
	if name := f.Resource; name != "" {
		f.Path = set.blame(requests, name)
		f.Details = append(f.Details, fmt.Sprintf("The pod needs %s, and the most that is free on a node is %s",
			needed(name, quantityOf(name, short.Pods.Requests.Get(name))), units.Format(name, quantityOf(name, short.Most[name]))))
	}
	return f
}
