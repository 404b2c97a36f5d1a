package capacity

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/capacity/placement"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
)

// A rolling update that may take no pod down must start a new pod beside the old ones. Without
// room for that one pod, in the quota or on a node, it stalls. The old pods keep running,
// so this is a warning. A rollout that may take a pod down makes its own room.
var (
	surgeQuotaCheck = check{judgesChange: true, run: checkSurgeInQuota}
	surgeNodesCheck = check{judgesChange: true, run: checkSurgeOnNodes}
)

const surgeRemedy = "set the rollout's maxUnavailable to 1 or its strategy to Recreate"

// surging lists the sets whose rollout needs a pod more than they will end with.
func surging(e *evaluation) []*podSet {
	if !e.isUpdate() || e.order.ProvedOnly {
		return nil
	}
	return slices.DeleteFunc(e.next.running(), func(set *podSet) bool {
		old := e.prev.set(set.id())
		return old == nil || old.count == 0 || set.Rollout == nil || set.Rollout.MaxUnavailable > 0 || sameTemplate(&set.Template, &old.Template)
	})
}

// checkSurgeInQuota leaves out the keys that the order exceeds even without a surge pod.
func checkSurgeInQuota(e *evaluation) []violation {
	sets := surging(e)
	if len(sets) == 0 {
		return nil
	}
	var found []violation
	for _, l := range e.ledgers() {
		for _, r := range l.rows {
			if slices.ContainsFunc(e.found, func(v violation) bool { return v.Key == r.id() }) {
				continue
			}
			if surge := surgeOverQuota(e, l, r, sets); surge != nil {
				found = append(found, *surge)
			}
		}
	}
	return found
}

func surgeOverQuota(e *evaluation, l *ledger, r *quotaRow, sets []*podSet) *violation {
	for _, set := range sets {
		newer := set.charge()
		if !r.charges(&newer) {
			continue
		}
		credit, guessed := e.credit(l, r)
		pods, each := oldPods(e, r, set, guessed)
		if pods == 0 {
			continue
		}
		// The first surge pod starts beside the old pods, and the last beside one of them.
		extra := greater(each, difference(sum(product(each, min(pods, set.count)), newer.unit(r.key)), newer.total(r.key)))
		short := difference(sum(r.sum(e.next.charges(), isSteady), extra), credit, r.left())
		if !positive(short) {
			continue
		}
		which, name := splitKey(r.key)
		pod := newer.unit(r.key)
		problem := finding.Finding{
			Code: reason.SurgeOverQuota, Outlook: finding.NotNow, Surge: true, Key: "surge/" + r.id(), Excess: short.AsApproximateFloat64(), Resource: name,
			Source: set.Source, Path: set.blame(which, name), Subject: set.subject(),
			Shortage: r.shortage(pod, atLeastZero(difference(pod, short))),
		}
		problem.Shortage.Overdrawn = atLeastZero(difference(short, pod))
		// If the application is over quota as it is, a pod that is taken down would not come back.
		if !exceeds(short, extra) {
			problem.Remedy = surgeRemedy
		}
		return &violation{Finding: problem}
	}
	return nil
}

// oldPods is how many pods a set has, and what the largest uses of a row. Where the quota's use
// hides pods that the View lacks, they are taken to be as the old order has them.
func oldPods(e *evaluation, r *quotaRow, set *podSet, hidden resource.Quantity) (pods int64, each resource.Quantity) {
	charges := storedPodCharges(e.live.pods[set.id()])
	if len(charges) == 0 && positive(hidden) {
		charges = []charge{e.prev.set(set.id()).charge()}
	}
	for i := range charges {
		if pods += charges[i].count; r.charges(&charges[i]) {
			each = greater(each, charges[i].unit(r.key))
		}
	}
	return pods, each
}

func checkSurgeOnNodes(e *evaluation) []violation {
	placed := !slices.ContainsFunc(e.found, func(f violation) bool { return f.Code.Reason() == reason.SchedulingFailed })
	if !placed || !e.view.SeesNodes() || !e.view.Known(cluster.PodKind) {
		return nil
	}
	var surges []violation
	for _, set := range surging(e) {
		if short := stalledSurge(e, set, e.onNodes(set)); short != nil {
			surges = append(surges, surgeWithoutNode(set, short))
		}
	}
	return surges
}

// stalledSurge tries the two ends of a rollout: the first new pod beside all old ones, and all
// new pods beside the last old one, whichever that turns out to be.
func stalledSurge(e *evaluation, set *podSet, old []*cluster.Pod) *placement.Shortage {
	const mostLastPods = 3
	stalls := func(leaving []*cluster.Pod, count int64) *placement.Shortage {
		today, podGroups := e.order.Options.scenario(e.view), e.next.podGroupsOf(set, count, nil)
		if today.Leaving = leaving; today.Place(e.ctx, podGroups) != placement.Impossible {
			return nil
		}
		return today.Explain(e.ctx, podGroups)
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

func surgeWithoutNode(set *podSet, short *placement.Shortage) violation {
	f := shortageFinding(short, 1, true)
	f.Code, f.Surge, f.Key, f.Remedy = reason.SurgeHasNoNode, true, "surge/placement/"+set.key(), surgeRemedy
	f.Source, f.Path, f.Subject = set.Source, set.SpecPath, set.subject()
	f.Predicate, f.Details = "cannot roll out: no node takes its surge pod while the old pods run", []string{causesLine(short)}
	if short.Placed > 0 {
		f.Details = []string{"With " + text.Count(short.Placed, "new pod") + " running, " + causesOf(short)}
	}
	if name := f.Resource; name != "" {
		f.Path = set.blame(requests, name)
		f.Details = append(f.Details, fmt.Sprintf("The pod needs %s, and the most that is free on a node is %s",
			finding.Needed(name, quantityOf(name, short.Pods.Requests.Get(name))), quantity.Format(name, quantityOf(name, short.Most[name]))))
	}
	return f
}
