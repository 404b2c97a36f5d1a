package capacity

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/footprint"
)

// A check is one rule that an order must meet. Each is in a file of its own, which states the rule.
type check struct {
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
	deviceCheck,
	storageCheck,
	resizeCheck,
	mountCheck,
	handoverCheck,
	bindingCheck,
	editCheck,
	requirementsCheck,
	nodesCheck,
	attachCheck,
	surgeNodesCheck,
	idleCheck,
}

// Check returns every finding of an order, worst first. One that Old has just as badly is left out.
// ctx only ends a long search, which then counts as unproved. A footprint's Invalid, Failed and
// NotCounted are the caller's to report.
func Check(ctx context.Context, view *cluster.View, order Order) []finding.Finding {
	order.Memo = cmp.Or(order.Memo, &Memo{})
	if order.Before == nil || len(order.EarlyHooks) == 0 {
		return finding.WorstFirst(judge(ctx, view, order))
	}
	isEarly := func(source footprint.Ref) bool { return slices.Contains(order.EarlyHooks, source) }
	only := func(early bool) Order {
		part, narrowed := *order.New, order
		part.PodSets = slices.DeleteFunc(slices.Clone(part.PodSets), func(set footprint.PodSet) bool { return isEarly(set.Source) != early })
		narrowed.New = &part
		return narrowed
	}
	hooks := slices.DeleteFunc(judge(ctx, order.Before, only(true)), func(f finding.Finding) bool { return !isEarly(f.Source) })
	return finding.WorstFirst(append(hooks, judge(ctx, view, only(false))...))
}

// judge runs the checks on the likely plan. What it proves must also hold for the certain one.
func judge(ctx context.Context, view *cluster.View, order Order) []finding.Finding {
	likely := newEvaluation(ctx, view, order, assumptions{})
	found := findingsOf(runChecks(likely))
	order.ProvedOnly = true
	certain := sync.OnceValue(func() []finding.Finding {
		return findingsOf(runChecks(newEvaluation(ctx, view, order, assumptions{certain: true, lastRangeFirst: true})))
	})
	for i := range found {
		if !found[i].Proved() {
			continue
		}
		if doubts := likely.next.doubtsAbout(&found[i]); len(doubts) > 0 {
			finding.KeepProved(found[i:i+1], certain(), doubts...)
		}
	}
	return found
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
