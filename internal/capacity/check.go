package capacity

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
)

// A check is one rule that an order must meet. Each is in a file of its own, which states the rule.
type check struct {
	// inputs are the kinds of cluster objects that its findings rest on.
	inputs []schema.GroupKind
	// judgesChange is set for a check that itself compares an update with the old order. Any other is
	// also run on the old order, and reports only what got worse.
	judgesChange bool
	run          func(*evaluation) []violation
}

// checks run in this order, which is also that of findings with the same outlook. A check may read
// what earlier ones found.
var checks = []check{
	quotaCheck,
	surgeQuotaCheck,
	quotaValuesCheck,
	limitRangeCheck,
	podCheck,
	storageCheck,
	resizeCheck,
	mountCheck,
	requirementsCheck,
	nodesCheck,
	surgeNodesCheck,
}

// Check returns every finding of an order, worst first. One that Old has just as badly is left out.
// ctx only ends a long search, which then counts as unproved. A footprint's Invalid, Failed and
// NotCounted are the caller's to report.
func Check(ctx context.Context, view *cluster.View, order Order) []finding.Finding {
	order.Memo = cmp.Or(order.Memo, &Memo{})
	likely := newEvaluation(ctx, view, order, assumptions{})
	found := findingsOf(runChecks(likely))
	if doubt := likely.next.doubt(); doubt != "" && slices.ContainsFunc(found, finding.Finding.Proved) {
		order.ProvedOnly = true
		certain := runChecks(newEvaluation(ctx, view, order, assumptions{certain: true, lastRangeFirst: true}))
		finding.KeepProved(found, findingsOf(certain), finding.Assumed("the footprint", doubt))
	}
	return finding.WorstFirst(found)
}

func runChecks(e *evaluation) []violation {
	before := *e
	before.next, before.order.Requirements = e.prev, e.order.OldRequirements
	for _, c := range checks {
		found := c.run(e)
		if len(found) > 0 && e.isUpdate() && !c.judgesChange {
			old := c.run(&before)
			found = slices.DeleteFunc(found, func(v violation) bool { return slices.ContainsFunc(old, v.noWorseThan) })
		}
		for i := range found {
			found[i].Inputs = c.inputs
		}
		e.found = append(e.found, found...)
	}
	return e.found
}

func findingsOf(found []violation) []finding.Finding {
	var findings []finding.Finding
	for _, v := range found {
		findings = append(findings, v.Finding)
	}
	return findings
}
