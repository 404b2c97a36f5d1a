package capacity

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// Check returns every problem of an order, worst first. A problem that Old has just as badly is
// left out. ctx only ends a long search, which then counts as unproved. A footprint's Invalid,
// Failed and NotCounted are the caller's to report.
func Check(ctx context.Context, view *cluster.View, order Order) []Problem {
	order.Memo = cmp.Or(order.Memo, &Memo{})
	likely := newTrial(ctx, view, order, reading{})
	found := likely.findings()
	if doubt := likely.next.doubt(); doubt != "" && slices.ContainsFunc(found, finding.proved) {
		order.ProvedOnly = true
		demote(found, newTrial(ctx, view, order, reading{certain: true, lastRangeFirst: true}).findings(), doubt)
	}
	slices.SortStableFunc(found, func(a, b finding) int { return cmp.Compare(a.Outlook, b.Outlook) })
	var problems []Problem
	for _, f := range found {
		problems = append(problems, f.Problem)
	}
	return problems
}

// demote keeps as Never only what also holds without the doubtful parts.
func demote(found, certain []finding, doubt string) {
	for i := range found {
		f := &found[i]
		if f.proved() && !slices.ContainsFunc(certain, func(c finding) bool { return c.proved() && c.Key == f.Key }) {
			f.Outlook, f.Details = Unproved, append(slices.Clip(f.Details), "This is not certain: "+doubt)
		}
	}
}

// finding is a problem with what an update needs to tell whether it got worse.
type finding struct {
	Problem
	// size is how far each pod or claim is from passing, and count is how many of them fail.
	size  float64
	count int64
	// also words the finding as a further line of another with the same key.
	also string
}

func (f finding) proved() bool { return f.Outlook == Never }

func (f finding) noWorseThan(old finding) bool {
	return f.Outlook != Unknown && f.Key == old.Key && f.Outlook >= old.Outlook && f.size <= old.size && f.count <= old.count
}

// trial is one reading of one order.
type trial struct {
	ctx   context.Context
	view  *cluster.View
	order Order
	// next is what the order will be. prev is what it is now, and nil for a new order.
	next, prev *plan
	held       *holdings
	// surges are the sets whose rollout starts with a surge pod.
	surges []*podSet
}

func newTrial(ctx context.Context, view *cluster.View, order Order, how reading) *trial {
	next, prev := plansOf(view, order, how)
	order.Memo = cmp.Or(order.Memo, &Memo{})
	return &trial{ctx: ctx, view: view, order: order, next: next, prev: prev, held: holdingsOf(view, next, prev, order.Owns)}
}

func (t *trial) isUpdate() bool { return t.order.Old != nil }

func (t *trial) findings() []finding {
	standing := t.standing()
	if t.isUpdate() && len(standing) > 0 {
		before := *t
		before.next, before.order.Requirements = t.prev, t.order.OldRequirements
		old := before.standing()
		standing = slices.DeleteFunc(standing, func(f finding) bool { return slices.ContainsFunc(old, f.noWorseThan) })
	}
	t.surges = t.surging()
	found := append(t.checkQuotas(), standing...)
	return append(found, t.checkSurgeOnNodes(found)...)
}

// standing runs the checks that can be put to the old order just as well.
func (t *trial) standing() []finding {
	return slices.Concat(
		t.checkQuotaValues(), t.checkLimitRanges(), t.checkPods(),
		t.checkStorage(), t.checkResizes(), t.checkMounts(), t.checkRequirements(), t.checkNodes(),
	)
}

// unknown reports a check that was skipped for want of a kind of object.
func unknown(kind schema.GroupKind, check string) finding {
	return finding{Problem: Problem{
		Code: reason.ClusterPartUnknown, Outlook: Unknown, Key: "unknown/" + kind.Kind + "/" + check, Excess: 1,
		Subject: "The order", Predicate: "was not checked against " + check + ": Headroom sees no " + kind.Kind + " objects",
	}}
}

// folded merges the findings that share a key into the first of them.
func folded(found []finding) []finding {
	var kept []finding
	at := map[string]int{}
	for _, f := range found {
		i, seen := at[f.Key]
		if !seen {
			at[f.Key] = len(kept)
			kept = append(kept, f)
			continue
		}
		first := &kept[i]
		first.Excess, first.size = first.Excess+f.Excess, first.size+f.size
		if line := "It also " + f.also; f.also != "" && len(first.Details) < mostListed && !slices.Contains(first.Details, line) {
			first.Details = append(slices.Clip(first.Details), line)
		}
	}
	return kept
}
