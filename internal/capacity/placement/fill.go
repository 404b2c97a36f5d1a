package placement

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// fill seats pods on the first nodes that take them, the hardest sets first, and returns a member
// with pods left over. It stops looking at nodes as soon as all are seated.
func (b *board) fill() *member {
	members := slices.Clone(b.asked)
	slices.SortStableFunc(members, func(a, c *member) int {
		return cmp.Or(cmp.Compare(c.hardness(), a.hardness()), cmp.Compare(c.Requests.Memory, a.Requests.Memory), cmp.Compare(c.Requests.CPU, a.Requests.CPU))
	})
	// One pod can open a domain for another, of its own set or not, so passes repeat.
	for progress := true; progress; {
		progress = false
		for _, m := range members {
			for again := true; again && m.left > 0; {
				before := m.left
				b.pass(m)
				again = m.left < before && m.dependsOnOrder()
				progress = progress || (m.left < before && len(m.effects) > 0 && len(members) > 1)
			}
		}
	}
	for _, m := range members {
		if m.left > 0 {
			return m
		}
	}
	return nil
}

// hardness ranks members by how few choices they have.
func (m *member) hardness() int {
	switch {
	case m.PerNode:
		return 4
	case len(m.Volumes) > 0 || len(m.reads) > 0:
		return 3
	case len(m.repelKeys) > 0 || len(m.ports) > 0 || len(m.skews) > 0:
		return 2
	case len(m.Requests.Extended) > 0:
		return 1
	}
	return 0
}

func (m *member) dependsOnOrder() bool {
	return len(m.skews) > 0 || (len(m.affinity) > 0 && !m.freeToJoin)
}

func (b *board) pass(m *member) {
	oneByOne := m.dependsOnOrder() || len(m.repelKeys) > 0
	for g := range b.groups() {
		if most, _ := b.mostOn(m, g); most == 0 {
			continue
		}
		for node := range b.nodesOf(g) {
			room, _ := b.room(m, node)
			var refusal Cause
			for room = min(room, m.left); b.step() && room > 0; {
				if refusal = m.refusal(node); refusal.Kind != none {
					break
				}
				n := room
				if oneByOne {
					n = 1
				}
				b.seat(m, node, n)
				room -= n
			}
			if m.left == 0 || b.exhausted() {
				return
			}
			if refusal.Kind != none && !g.ownDomains(refusal.What) {
				// The rest of the group is in the same domain.
				break
			}
		}
	}
}

// fillIsExact says whether a fill seats as many pods as any order could. That holds for one set
// with at most one rule that reaches past a node, since no pod then spoils more than its own place.
func (b *board) fillIsExact() bool {
	var only *member
	for _, m := range b.asked {
		if m.Count > 0 {
			if only != nil {
				return false
			}
			only = m
		}
	}
	if only.left == only.Count {
		return true
	}
	rules := len(only.skews)
	for _, t := range only.antiAffinity {
		if t.key != corev1.LabelHostname && t.picks(b.View, only.Pod) {
			rules++
		}
	}
	return rules <= 1 && (!only.joinsItself || only.freeToJoin)
}
