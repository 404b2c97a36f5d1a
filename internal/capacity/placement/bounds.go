package placement

import (
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/cluster"
)

// manyPods caps what one node takes, so that sums over nodes cannot overflow.
const manyPods = 1 << 40

// mostOn returns how many of a set's pods fit on one empty node of a group, and what limits them.
func (sim *simulation) mostOn(set *podSet, g group) (int64, Cause) {
	if g.grown && set.PerNode {
		return 0, Cause{Kind: NodeAffinity}
	}
	if cause := sim.staticFilter(set, g.sample); cause.Kind != none {
		return 0, cause
	}
	most, limit := int64(manyPods), Cause{Kind: InsufficientResource, What: string(corev1.ResourcePods)}
	for _, need := range set.needs {
		if pods := max(sim.allocatable(g.sample.Shape, need.Name), 0) / need.Value; pods < most {
			most, limit = pods, Cause{Kind: InsufficientResource, What: string(need.Name)}
		}
	}
	return set.capped(g.sample, 0, most, limit)
}

// shortByBounds looks for a proof, from node shapes alone, that the pods cannot all be placed.
func (sim *simulation) shortByBounds() *Shortage {
	placing := 0
	for _, set := range sim.sets {
		if set.Count == 0 {
			continue
		}
		placing++
		if most, rule := sim.bound(set); most < set.Count {
			return sim.shortageByBound(set, most, rule)
		}
	}
	if placing > 1 {
		return sim.shortInSum()
	}
	return nil
}

// bound is an upper bound on the number of a set's pods that can be placed. It stops counting at the
// set's Count. rule is the rule between pods that sets the bound, if one does.
func (sim *simulation) bound(set *podSet) (most int64, rule Cause) {
	for g := range sim.groups() {
		each, _ := sim.mostOn(set, g)
		if most += each * g.size; most >= set.Count {
			break
		}
	}
	if most == 0 || set.Count == 1 {
		return most, rule
	}
	tighten := func(bound int64, kind CauseKind, key string) {
		if bound < most {
			most, rule = bound, Cause{Kind: kind, What: key}
		}
	}
	for _, t := range set.antiAffinity {
		if t.matches(sim.View, set.Pod) {
			domains, outside := sim.domainRooms(set, t.key, func(*cluster.Node) bool { return true })
			tighten(outside+domains.sum(1), PodAntiAffinity, t.key)
		}
	}
	for _, k := range set.skews {
		if k.self == 1 && k.alone {
			domains, _ := sim.domainRooms(set, k.key, func(node *cluster.Node) bool { return sim.inSpread(set, k.spread, node) })
			var least int64
			if len(domains) > 0 && k.domains >= k.minDomains {
				least = slices.Min(slices.Collect(maps.Keys(domains)))
			}
			tighten(domains.sum(least+k.maxSkew), TopologySpread, k.key)
		}
	}
	if sim.Cleared && len(sim.sets) == 1 && len(set.Staying) == 0 && set.matchesOwnAffinity && !set.affinityWaived {
		for _, t := range set.affinity {
			domains, _ := sim.domainRooms(set, t.key, func(*cluster.Node) bool { return true })
			tighten(slices.Max(append(slices.Collect(maps.Keys(domains)), 0)), PodAffinity, t.key)
		}
	}
	return most, rule
}

// rooms counts domains by the number of pods that each has room for.
type rooms map[int64]int64

// sum returns how many pods fit in all the domains, with at most each pods per domain.
func (r rooms) sum(each int64) (pods int64) {
	for room, domains := range r {
		pods += min(room, each) * domains
	}
	return pods
}

// domainRooms returns the room for a set in each domain of a topology key, and on the nodes that lack the key.
func (sim *simulation) domainRooms(set *podSet, key string, include func(*cluster.Node) bool) (domains rooms, outside int64) {
	domains, shared := rooms{}, map[string]int64{}
	for g := range sim.groups() {
		if !include(g.sample) {
			continue
		}
		each, _ := sim.mostOn(set, g)
		switch value, labelled := g.sample.Labels[key]; {
		case !labelled:
			outside += each * g.size
		case g.ownDomains(key):
			domains[each] += g.size
		default:
			shared[value] += each * g.size
		}
	}
	for _, room := range shared {
		domains[room]++
	}
	return domains, outside
}

// shortInSum compares all requests with all of the nodes that any of the pods could use.
func (sim *simulation) shortInSum() *Shortage {
	var need, have cluster.Resources
	for _, set := range sim.sets {
		need = need.Add(times(set.Requests, set.Count))
	}
	short := func() corev1.ResourceName {
		for name, amount := range need.All() {
			if amount > have.Get(name) {
				return name
			}
		}
		return ""
	}
	for g := range sim.groups() {
		if !slices.ContainsFunc(sim.sets, func(set *podSet) bool { most, _ := sim.mostOn(set, g); return most > 0 }) {
			continue
		}
		each := g.sample.Allocatable
		if sim.Cleared {
			each = each.Add(g.sample.Unhealthy)
		}
		each.CPU, each.Memory = sim.allocatable(g.sample.Shape, corev1.ResourceCPU), sim.allocatable(g.sample.Shape, corev1.ResourceMemory)
		if have = have.Add(times(each, g.size)); short() == "" {
			return nil
		}
	}
	name := short()
	return &Shortage{Sum: &Sum{Resource: name, Need: need.Get(name), Have: have.Get(name)}}
}

// times multiplies each amount by n, and stops at the largest int64.
func times(r cluster.Resources, n int64) cluster.Resources {
	scale := func(amount int64) int64 {
		if n > 0 && amount > math.MaxInt64/n {
			return math.MaxInt64
		}
		return amount * n
	}
	r.CPU, r.Memory, r.EphemeralStorage, r.Pods = scale(r.CPU), scale(r.Memory), scale(r.EphemeralStorage), scale(r.Pods)
	r.Extended = slices.Clone(r.Extended)
	for i := range r.Extended {
		r.Extended[i].Value = scale(r.Extended[i].Value)
	}
	return r
}
