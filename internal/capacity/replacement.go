package capacity

import (
	"context"
	"fmt"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/values"
)

// Irreplaceable lists what an installed order has and could not get again. Check credits the order with
// that, and so misses a quota that is now below its use and a class that has gone.
func Irreplaceable(ctx context.Context, view *cluster.View, order Order) []finding.Finding {
	e := newEvaluation(ctx, view, order, assumptions{certain: true})
	var found []finding.Finding
	for _, l := range e.ledgers() {
		for _, r := range l.rows {
			need := r.sum(e.next.charges(), isSteady)
			if !positive(need) || !exceeds(r.used, r.hard) {
				continue
			}
			_, name := splitKey(r.key)
			credit, _ := e.credit(l, r)
			available, parts := atLeastZero(sum(r.left(), credit)), partsAt(r, e.next.charges(), stage{})
			problem := finding.Finding{
				Code: reason.OverQuota, Key: r.id(), Excess: gap(need, available), Resource: name, Shortage: r.shortage(need, available),
				Details: append(breakdown(r.key, parts), "What it has stays, but a pod that ends is not replaced, and it cannot grow"),
			}
			problem.Shortage.Overdrawn = atLeastZero(difference(r.used, credit, r.hard))
			problem.Source, problem.Path, problem.Subject = blameFor(r.key, parts)
			if !positive(r.sum(e.next.charges(), func(c *charge) bool { return c.set != nil })) {
				// Only pods are made anew in the normal course of things.
				problem.Outlook, problem.Details[len(problem.Details)-1] = finding.Unproved, "What it has stays, but it cannot grow"
			}
			if problem.Excess > 0 {
				found = append(found, problem)
			}
		}
	}
	return append(found, withoutClass(e)...)
}

func withoutClass(e *evaluation) (found []finding.Finding) {
	for _, claims := range e.next.claims {
		if len(claims.stored) == 0 || !e.view.Known(cluster.StorageClassKind) {
			continue
		}
		name := classOf(new(specOf(claims.stored[0].PersistentVolumeClaim)))
		if name == "" || e.view.StorageClass(name) != nil {
			continue
		}
		found = append(found, claims.violation(values.Keys("storageClassName"), finding.Finding{
			Code: reason.UnknownStorageClass, Outlook: finding.Unproved, Key: "storage/" + claims.key() + "/" + name, Excess: 1,
			Predicate: fmt.Sprintf("has volumes of StorageClass %s, which does not exist", name),
			Details:   []string{"They stay, but cannot be expanded, and a new replica gets none"}, Ask: "to keep StorageClass " + name,
		}).Finding)
	}
	return found
}
