package placement

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// fill places pods on the first nodes that take them, the hardest sets first, and returns a set
// with pods left over. It stops looking at nodes as soon as all are placed.
func (sim *simulation) fill() *podSet {
	sets := slices.Clone(sim.sets)
	slices.SortStableFunc(sets, hardestFirst)
	// A placed pod can satisfy the affinity or the spread of another, so the passes repeat until none is placed.
	for progress := true; progress; {
		progress = false
		for _, set := range sets {
			for again := true; again && set.left > 0; {
				before := set.left
				sim.pass(set)
				again = set.left < before && set.dependsOnOrder()
				progress = progress || (set.left < before && len(set.onPlace) > 0 && len(sets) > 1)
			}
		}
	}
	for _, set := range sets {
		if set.left > 0 {
			return set
		}
	}
	return nil
}

func hardestFirst(a, b *podSet) int {
	return cmp.Or(cmp.Compare(b.hardness(), a.hardness()), cmp.Compare(b.Requests.Memory, a.Requests.Memory), cmp.Compare(b.Requests.CPU, a.Requests.CPU))
}

// hardness ranks sets by how few choices they have.
func (set *podSet) hardness() int {
	switch {
	case set.PerNode:
		return 4
	case len(set.Volumes) > 0 || len(set.reads) > 0:
		return 3
	case len(set.antiAffinityKeys) > 0 || len(set.ports) > 0 || len(set.skews) > 0:
		return 2
	case len(set.Requests.Extended) > 0:
		return 1
	}
	return 0
}

func (set *podSet) dependsOnOrder() bool {
	return len(set.skews) > 0 || (len(set.affinity) > 0 && !set.affinityWaived)
}

func (sim *simulation) pass(set *podSet) {
	oneByOne := set.dependsOnOrder() || len(set.antiAffinityKeys) > 0
	for g := range sim.groups() {
		if most, _ := sim.mostOn(set, g); most == 0 {
			continue
		}
		for node := range sim.nodesOf(g) {
			room, _ := sim.room(set, node)
			var refusal Cause
			for room = min(room, set.left); sim.step() && room > 0; {
				if refusal = set.topologyFilter(node); refusal.Kind != none {
					break
				}
				n := room
				if oneByOne {
					n = 1
				}
				sim.place(set, node, n)
				room -= n
			}
			if set.left == 0 || sim.exhausted() {
				return
			}
			if refusal.Kind != none && !g.ownDomains(refusal.What) {
				// The rest of the group is in the same domain.
				break
			}
		}
	}
}

// fillIsExact reports whether the greedy fill places as many pods as any order could. That holds for a single set with
// at most one constraint that spans nodes, since no choice of node can then reduce the total.
func (sim *simulation) fillIsExact() bool {
	var only *podSet
	for _, set := range sim.sets {
		if set.Count > 0 {
			if only != nil {
				return false
			}
			only = set
		}
	}
	if only.left == only.Count {
		return true
	}
	rules := len(only.skews)
	for _, t := range only.antiAffinity {
		if t.key != corev1.LabelHostname && t.matches(sim.View, only.Pod) {
			rules++
		}
	}
	return rules <= 1 && (!only.matchesOwnAffinity || only.affinityWaived)
}
