package suggest

import (
	"context"
	"slices"

	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// A cut lowers several fields to clear one problem. It lowers them all by the same share until the
// problem goes, gives back in full those that it can, and raises the rest as far as they pass. So it
// touches few fields, and does not starve one component to spare another.
type cut struct {
	*fixer
	ctx    context.Context
	levers []lever
	// short says whether a problem is one that the cut must clear.
	short func(*finding.Finding) bool
}

// lower returns the fields to lower, at their new positions, or nil if no cut clears the problem.
func (f *fixer) lower(ctx context.Context, problem *finding.Finding) []lever {
	all := f.leversFor(problem)
	var tried []lever
	for _, keep := range []func(lever) bool{
		func(l lever) bool { return l.cost == costsSize && f.isUpdated(l.Leaf) },
		func(l lever) bool { return l.cost == costsSize },
		func(l lever) bool { return l.cost <= costsFamily },
		func(l lever) bool { return l.cost <= costsReplicas },
		func(lever) bool { return true },
	} {
		levers := choose(all, keep)
		if slices.EqualFunc(levers, tried, func(a, b lever) bool { return a.cost == b.cost && a.Path.Equal(b.Path) }) {
			continue
		}
		tried = slices.Clone(levers)
		c := &cut{fixer: f, ctx: ctx, levers: levers, short: func(p *finding.Finding) bool { return p.Key == problem.Key && f.blocks(p) }}
		if c.descend(problem) {
			c.ascend()
			return slices.DeleteFunc(c.levers, func(l lever) bool { return l.position == l.top() })
		}
	}
	return nil
}

// choose keeps the likeliest levers of each cost, and only the last of two for one field.
func choose(all []lever, keep func(lever) bool) (chosen []lever) {
	taken := map[cost]int{}
	for _, l := range all {
		if !keep(l) || taken[l.cost] == maxFields {
			continue
		}
		taken[l.cost]++
		chosen = append(slices.DeleteFunc(chosen, func(other lever) bool { return other.Path.Equal(l.Path) }), l)
	}
	return chosen
}

// harms says whether a trial is wrong in a new way, as below a minimum. A new shortage is no harm,
// since one can hide another.
func (c *cut) harms(trial Trial) bool {
	if !c.isRead(trial) || (c.Original.Runs && !trial.Runs) {
		return true
	}
	return slices.ContainsFunc(trial.Problems, func(p finding.Finding) bool {
		if of := p.Code.Reason(); of == reason.QuotaExceeded || of == reason.SchedulingFailed || !c.Original.Measured || c.Original.has(&p) {
			return false
		}
		return c.blocks(&p) || p.Outlook == finding.Unknown || p.Code == reason.ClaimShrinks || p.Code == reason.BelowRequiredMinimum
	})
}

// isRead says whether the chart made sense of a trial's values.
func (c *cut) isRead(trial Trial) bool {
	return trial.Measured && (!c.Original.Measured || trial.Unset <= c.Original.Unset)
}

func (c *cut) passes(trial Trial) bool {
	return !c.harms(trial) && !slices.ContainsFunc(trial.Problems, func(p finding.Finding) bool { return c.short(&p) })
}

// trial is that of the levers as they stand. One that could not be made is not Measured.
func (c *cut) trial() Trial {
	trial, _ := c.tryChanges(c.ctx, changesOf(c.levers))
	return trial
}

// move puts one lever at a position, and keeps it there if accept takes the trial.
func (c *cut) move(i int, position int64, accept func(Trial) bool) bool {
	before := c.levers[i].position
	if c.levers[i].position = position; accept(c.trial()) {
		return true
	}
	c.levers[i].position = before
	return false
}

// moveAll is move for the positions that to gives each lever.
func (c *cut) moveAll(to func(lever) int64, accept func(Trial) bool) bool {
	before := slices.Clone(c.levers)
	for i, l := range c.levers {
		c.levers[i].position = to(l)
	}
	if accept(c.trial()) {
		return true
	}
	c.levers = before
	return false
}

func (c *cut) harmless(trial Trial) bool { return !c.harms(trial) }

// descend lowers the levers until the problem goes. It starts well below the share that would just do,
// which leaves room to give the small fields back in full.
func (c *cut) descend(problem *finding.Finding) bool {
	share := 0.5
	if s := problem.Shortage; s != nil && s.Need.Sign() > 0 {
		share = min(s.Available.AsApproximateFloat64()/s.Need.AsApproximateFloat64(), 1) * 2 / 3
	}
	for _, share := range []float64{share, share / 2, share / 8, 0} {
		if !c.moveAll(func(l lever) int64 { return min(l.atShare(share), l.position) }, c.harmless) {
			for i := range c.levers {
				c.lowerAlone(i, c.levers[i].atShare(share))
			}
		}
		if c.passes(c.trial()) {
			return true
		}
	}
	return false
}

// lowerAlone brings one lever as near to a position as does no harm.
func (c *cut) lowerAlone(i int, target int64) {
	const maxTries = 5
	l := &c.levers[i]
	var refusal Trial
	if target >= l.position || c.move(i, target, func(trial Trial) bool { refusal = trial; return c.harmless(trial) }) {
		return
	}
	// A minimum's own finding says where it is.
	for _, problem := range refusal.Problems {
		for _, bound := range problem.Candidates {
			if least, ok := l.positionOf(bound); ok && least > target && least <= l.position && c.move(i, least, c.harmless) {
				l.least = least
				return
			}
		}
	}
	// A list may have gaps, and a count may have to be odd.
	for next := target + 1; l.whole == 0 && next < min(l.position, target+maxTries); next++ {
		if c.move(i, next, c.harmless) {
			return
		}
	}
	for tries := 0; l.numeric && tries < maxTries && l.position-target > 1; tries++ {
		if middle := l.atShare(float64(target+l.position) / 2 / l.present); middle <= target || !c.move(i, middle, c.harmless) {
			target = max(middle, target)
		}
	}
	if l.whole > 0 {
		l.least = l.position
	}
}

// ascend gives back all that it can while the problem stays away: the dearest first, and of those the
// least likely to matter.
func (c *cut) ascend() {
	for _, costs := range [][]cost{{costsFeature}, {costsReplicas}, {costsFamily, costsSize}} {
		var needed []int
		for i, l := range slices.Backward(c.levers) {
			if slices.Contains(costs, l.cost) && !c.restore(i) {
				needed = append(needed, i)
			}
		}
		if len(needed) > 1 {
			c.raiseTogether(costs)
		}
		for _, i := range needed {
			c.raise(i)
		}
	}
}

func (c *cut) restore(i int) bool { return c.move(i, c.levers[i].top(), c.passes) }

func (c *cut) raiseTogether(costs []cost) {
	const halvings = 6
	low, high := 0.0, 1.0
	for range halvings {
		share := (low + high) / 2
		raised := func(l lever) int64 {
			if !slices.Contains(costs, l.cost) {
				return l.position
			}
			return max(l.atShare(share), l.position)
		}
		if c.moveAll(raised, c.passes) {
			low = share
		} else {
			high = share
		}
	}
}

// raise puts one lever at the highest position that passes.
func (c *cut) raise(i int) {
	l := c.levers[i]
	highest, steps := l.top()-1, l.top()
	if l.numeric {
		highest, steps = c.highest(i), maxStepsDown
	}
	for position := highest; position > l.position && position >= highest-steps; position-- {
		if c.move(i, position, c.passes) {
			return
		}
	}
}

// highest searches an amount. If the chart cannot read a fraction, it searches again in whole units.
func (c *cut) highest(i int) int64 {
	l := c.levers[i]
	defer func() { c.levers[i].position = l.position }()
	c.levers[i].position = l.top()
	v := &valueSearch{field: l.tunableField, top: c.trial(), blocks: c.short}
	unit, unreadable := int64(1), false
	v.try = func(position int64) (Trial, bool) {
		c.levers[i].position = position * unit
		trial, made := c.tryChanges(c.ctx, changesOf(c.levers))
		unreadable = made && unit < l.whole && position%l.whole != 0 && !c.isRead(trial)
		return trial, made && !unreadable
	}
	v.field.least = l.position
	highest, _ := v.highest()
	if unreadable {
		unit = l.whole
		v.field.least, v.field.present = l.position/unit, l.present/float64(unit)
		highest, _ = v.highest()
	}
	return highest * unit
}
