package capacity

import (
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/reason"
)

func (s stage) isHook() bool {
	return s.lifetime == footprint.PreHook || s.lifetime == footprint.PostHook
}

// besideHooks is how many pods of a steady set are certain to run when a later hook does. Helm waits
// for the pods of Kubernetes' own workloads, and not for an operator's.
func (e *evaluation) besideHooks(set *podSet) int64 {
	if set.Operator == nil {
		return set.count
	}
	return min(set.count, max(set.Operator.BesideHooks, int64(len(e.live.pods[set.id()]))))
}

// replacedHookUse is what a hook's last run still holds of a row. Helm deletes that before it runs the hook again.
func replacedHookUse(e *evaluation, r *quotaRow, at stage) resource.Quantity {
	var use resource.Quantity
	for _, set := range e.next.sets {
		if at.isHook() && set.Source == at.source {
			use.Add(r.sum(storedPodCharges(storedPodsOf(e.view, set.PodSet)), nil))
		}
	}
	return lesser(use, r.used)
}

// describeRerunHook rewords the shortage of an update that asks for no more than before, and lacks
// room only for a hook. Helm applies an update before its post-upgrade hooks, so one that may be a
// step in a repair is not stopped for their sake.
func describeRerunHook(e *evaluation, l *ledger, r *quotaRow, at peak, problem *finding.Finding) {
	if !e.isUpdate() || e.order.Installs || !at.stage.isHook() {
		return
	}
	if at.stage.lifetime == footprint.PostHook && exceeds(demandOf(e, r, e.next).steady, demandOf(e, r, e.prev).steady) {
		return
	}
	problem.Code = reason.HookHasNoRoom
	problem.Details = append(problem.Details, "Helm runs hook "+at.stage.source.Name+" on every upgrade, and the upgrade fails without it")
	if at.stage.lifetime == footprint.PostHook && isRepair(e, l) {
		problem.Outlook = finding.NotNow
	}
}

// isRepair says whether an update lowers its use of a quota, or is of an application that exceeds one.
func isRepair(e *evaluation, l *ledger) bool {
	for _, r := range l.rows {
		now, old := demandOf(e, r, e.next).steady, demandOf(e, r, e.prev).steady
		if credit, _ := e.credit(l, r); exceeds(old, now) || exceeds(difference(old, credit), atLeastZero(r.left())) {
			return true
		}
	}
	return false
}
