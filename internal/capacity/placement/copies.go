package placement

import (
	"context"
	"iter"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/cluster"
)

// mostInTurn bounds the copies that are placed one at a time.
const mostInTurn = 200

// Count is how many copies of an application fit in the cluster together.
type Count struct {
	Copies int64
	// Limit is why one more copy does not fit. It is the zero Cause if counting stopped before reaching a limit.
	Limit Cause
}

// Copies counts, up to most, how many copies of an application can be placed together. copyOf returns the pods of each
// copy, which differ only in labels and selectors. The count comes from an actual placement, so it is never too high.
func (s Scenario) Copies(ctx context.Context, copyOf func(i int64) []*Pods, most int64) Count {
	if p := newPacking(newSimulation(ctx, s, copyOf(0)), copyOf(1)); p != nil {
		return p.count(most)
	}
	var placed int64
	for ; placed < min(most, mostInTurn) && ctx.Err() == nil; placed++ {
		sets := copyOf(placed)
		if short := s.Explain(ctx, sets); short != nil {
			return Count{Copies: placed, Limit: append(short.Causes(), Cause{})[0]}
		}
		s.View = s.Assume(ctx, "copy/"+strconv.FormatInt(placed, 10), sets)
	}
	return Count{Copies: placed}
}

// Free yields the CPU and memory that are free on each node that would take one more of pods.
func (s Scenario) Free(ctx context.Context, pods *Pods) iter.Seq2[*cluster.Node, cluster.Resources] {
	return func(yield func(*cluster.Node, cluster.Resources) bool) {
		sim := newSimulation(ctx, s, []*Pods{pods})
		set := sim.sets[0]
		for g := range sim.groups() {
			if most, _ := sim.mostOn(set, g); most == 0 {
				continue
			}
			for node := range sim.nodesOf(g) {
				if len(sim.obstacles(set, node)) > 0 {
					continue
				}
				at := sim.nodes[node.Name]
				if !yield(node, cluster.Resources{CPU: sim.free(node, at, corev1.ResourceCPU), Memory: sim.free(node, at, corev1.ResourceMemory)}) {
					return
				}
			}
		}
	}
}

// A domainRule expresses a set's only anti-affinity or spread constraint as bounds on its pods per topology domain.
type domainRule struct {
	Cause
	// shared is set when the rule counts the pods of other copies too.
	shared bool
	// spread is nil for an anti-affinity.
	spread *skew
}

// ruleOf returns a set's domainRule, or false if its constraints cannot be expressed as one. next holds
// the sets of another copy.
func (sim *simulation) ruleOf(set *podSet, next []*Pods) (rule domainRule, simple bool) {
	terms := slices.Clone(set.antiAffinity)
	for _, k := range set.skews {
		terms = append(terms, k.term)
	}
	if set.PerNode || len(set.affinity) > 0 || slices.ContainsFunc(set.skews, func(k *skew) bool { return !k.alone || k.self == 0 }) {
		return rule, false
	}
	for i, t := range terms {
		for j, other := range sim.sets {
			own, shared := t.matches(sim.View, other.Pod), t.matches(sim.View, next[j].Pod)
			if !own && !shared {
				continue
			}
			if other != set || !own || rule.Kind != none {
				return rule, false
			}
			rule = domainRule{Cause: Cause{Kind: PodAntiAffinity, What: t.key}, shared: shared}
			if i >= len(set.antiAffinity) {
				rule.Kind, rule.spread = TopologySpread, set.skews[i-len(set.antiAffinity)]
			}
		}
	}
	return rule, true
}

// bounds are the least and the most pods in one domain, for copies of count pods each. open is the
// number of domains that have a node for them.
func (r domainRule) bounds(count, copies, open int64) (least, most int64) {
	if r.shared {
		count, copies = count*copies, 1
	}
	k := r.spread
	switch {
	case k == nil:
		return 0, copies
	case open == 0 || open < k.domains || k.domains < k.minDomains:
		// The global minimum is 0, so each copy can put at most maxSkew pods in a domain.
		return 0, copies * k.maxSkew
	}
	slack := (open - 1) * k.maxSkew
	return copies * ((max(count-slack, 0) + open - 1) / open), copies * ((count + slack) / open)
}
