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

// mostOn is how many of a member's pods an empty node of a group takes, and what limits them.
func (b *board) mostOn(m *member, g group) (int64, Cause) {
	if g.grown && m.PerNode {
		return 0, Cause{Kind: Selector}
	}
	if cause := b.barred(m, g.sample); cause.Kind != none {
		return 0, cause
	}
	most, limit := int64(manyPods), Cause{Kind: Short, What: string(corev1.ResourcePods)}
	for _, need := range m.needs {
		if pods := max(b.allocatable(g.sample.Shape, need.Name), 0) / need.Value; pods < most {
			most, limit = pods, Cause{Kind: Short, What: string(need.Name)}
		}
	}
	return m.capped(g.sample, 0, most, limit)
}

// shortByBounds looks for a proof, from node shapes alone, that the pods cannot all be placed.
func (b *board) shortByBounds() *Shortage {
	placing := 0
	for _, m := range b.asked {
		if m.Count == 0 {
			continue
		}
		placing++
		if most, rule := b.bound(m); most < m.Count {
			return b.shortageByBound(m, most, rule)
		}
	}
	if placing > 1 {
		return b.shortInSum()
	}
	return nil
}

// bound is no less than the number of a member's pods that can be placed. It stops counting at the
// member's Count. rule is the rule between pods that sets the bound, if one does.
func (b *board) bound(m *member) (most int64, rule Cause) {
	for g := range b.groups() {
		each, _ := b.mostOn(m, g)
		if most += each * g.size; most >= m.Count {
			break
		}
	}
	if most == 0 || m.Count == 1 {
		return most, rule
	}
	tighten := func(bound int64, kind CauseKind, key string) {
		if bound < most {
			most, rule = bound, Cause{Kind: kind, What: key}
		}
	}
	for _, t := range m.antiAffinity {
		if t.picks(b.View, m.Pod) {
			domains, outside := b.domainRooms(m, t.key, func(*cluster.Node) bool { return true })
			tighten(outside+domains.sum(1), Repelled, t.key)
		}
	}
	for _, k := range m.skews {
		if k.self == 1 && k.alone {
			domains, _ := b.domainRooms(m, k.key, func(node *cluster.Node) bool { return b.inSpread(m, k.spread, node) })
			var least int64
			if len(domains) > 0 && k.domains >= k.minDomains {
				least = slices.Min(slices.Collect(maps.Keys(domains)))
			}
			tighten(domains.sum(least+k.maxSkew), Skewed, k.key)
		}
	}
	if b.Cleared && len(b.asked) == 1 && len(m.Staying) == 0 && m.joinsItself && !m.freeToJoin {
		for _, t := range m.affinity {
			domains, _ := b.domainRooms(m, t.key, func(*cluster.Node) bool { return true })
			tighten(slices.Max(append(slices.Collect(maps.Keys(domains)), 0)), Apart, t.key)
		}
	}
	return most, rule
}

// rooms counts domains by the number of pods that each has room for.
type rooms map[int64]int64

// sum is the number of pods that the domains take, with at most each in one.
func (r rooms) sum(each int64) (pods int64) {
	for room, domains := range r {
		pods += min(room, each) * domains
	}
	return pods
}

// domainRooms also returns the room on nodes that are in no domain.
func (b *board) domainRooms(m *member, key string, include func(*cluster.Node) bool) (domains rooms, outside int64) {
	domains, shared := rooms{}, map[string]int64{}
	for g := range b.groups() {
		if !include(g.sample) {
			continue
		}
		each, _ := b.mostOn(m, g)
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
func (b *board) shortInSum() *Shortage {
	var need, have cluster.Resources
	for _, m := range b.asked {
		need = need.Add(times(m.Requests, m.Count))
	}
	short := func() corev1.ResourceName {
		for name, amount := range need.All() {
			if amount > have.Get(name) {
				return name
			}
		}
		return ""
	}
	for g := range b.groups() {
		if !slices.ContainsFunc(b.asked, func(m *member) bool { most, _ := b.mostOn(m, g); return most > 0 }) {
			continue
		}
		each := g.sample.Allocatable
		each.CPU, each.Memory = b.allocatable(g.sample.Shape, corev1.ResourceCPU), b.allocatable(g.sample.Shape, corev1.ResourceMemory)
		if have = have.Add(times(each, g.size)); short() == "" {
			return nil
		}
	}
	name := short()
	return &Shortage{Sum: &Sum{Resource: name, Need: need.Get(name), Have: have.Get(name)}}
}

// times multiplies, and saturates.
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
