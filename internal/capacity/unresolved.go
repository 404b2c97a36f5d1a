package capacity

import (
	"context"
	"slices"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// Unresolved returns what keeps an updated order from running, whether or not the update is to blame.
// An order whose pods and claims are all there is checked against its quotas alone.
func Unresolved(ctx context.Context, view *cluster.View, order Order) []finding.Finding {
	if order.Old == nil {
		return nil
	}
	e := newEvaluation(ctx, view, order, assumptions{certain: true})
	found := steadyOverQuota(e)
	if e.isRunning() {
		return found
	}
	// Judged as a new order, it gets no credit for the workloads that the update replaces, so its quotas are not judged again.
	order.New, order.Old, order.Prior = steadyPart(order.New), nil, PriorLive
	return append(found, slices.DeleteFunc(Check(ctx, view, order), func(f finding.Finding) bool {
		return f.Outlook == finding.Unknown || f.Code == reason.OverQuota || f.Code == reason.QuotaBusy
	})...)
}

// steadyOverQuota finds the quota keys that leave no room for the steady components, however much the old order asked for.
func steadyOverQuota(e *evaluation) (found []finding.Finding) {
	for _, l := range e.ledgers() {
		for _, r := range l.rows {
			at := peak{need: r.sum(e.next.charges(), isSteady)}
			if !exceeds(at.need, atLeastZero(r.left())) {
				continue
			}
			if at.credit, _ = e.credit(l, r); exceeds(at.adds(), atLeastZero(r.left())) {
				found = append(found, overQuota(e, l, r, at).Finding)
			}
		}
	}
	return found
}

// isRunning says whether every steady pod that the update keeps has a node, and every claim without a pod is bound.
func (e *evaluation) isRunning() bool {
	hasPods := false
	for _, set := range e.next.running() {
		if old := e.prev.set(set.id()); old != nil && set.Lifetime == footprint.Steady {
			if hasPods = true; int64(len(e.onNodes(set))) < min(set.count, old.count) {
				return false
			}
		}
	}
	return hasPods || !slices.ContainsFunc(e.next.claims, func(claims *claimSet) bool {
		return len(claims.stored) == 0 || !isBound(claims.stored[0].PersistentVolumeClaim)
	})
}
