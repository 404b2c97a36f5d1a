package capacity

import (
	"context"
	"slices"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/footprint"
)

// Unresolved returns what keeps an updated order from running, whether or not the update is to blame.
// It returns nothing for an order whose pods and claims are all there.
func Unresolved(ctx context.Context, view *cluster.View, order Order) []finding.Finding {
	if order.Old == nil || newEvaluation(ctx, view, order, assumptions{certain: true}).isRunning() {
		return nil
	}
	order.New, order.Old, order.Prior = steadyPart(order.New), nil, PriorLive
	return slices.DeleteFunc(Check(ctx, view, order), func(f finding.Finding) bool { return f.Outlook == finding.Unknown })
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
