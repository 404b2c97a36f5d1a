package placement

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/cluster"
)

// A packing places many copies of an application at once, at a cost that grows with the nodes and not
// with the pods. It holds the nodes as plain numbers.
type packing struct {
	resources []corev1.ResourceName
	// free has an entry for each resource of each node, and left is what a fill has not taken of it.
	free, left []int64
	sets       []*packedSet
}

type packedSet struct {
	*podSet
	rule domainRule
	// each is one pod's need of each of the packing's resources.
	each []int64
	// nodes are those that the set may use.
	nodes []packedNode
	// inDomain counts the pods that a fill has put in each domain.
	inDomain []int64
	domainOf map[string]int32
	// limit is what bounds a node's pods besides its resources, or else what keeps the set off the nodes.
	limit Cause
}

type packedNode struct {
	// offset is the node's first entry in free. domain is negative where the rule does not apply.
	offset, domain int32
	most, placed   int64
}

// newPacking returns nil if the sets' constraints depend on each other, or if more than one set uses host ports.
func newPacking(sim *simulation, next []*Pods) *packing {
	p, withPorts := &packing{}, 0
	for _, set := range sim.sets {
		rule, simple := sim.ruleOf(set, next)
		if withPorts += min(len(set.ports), 1); !simple || withPorts > 1 {
			return nil
		}
		p.sets = append(p.sets, &packedSet{podSet: set, rule: rule, domainOf: map[string]int32{}, nodes: make([]packedNode, 0, sim.View.NodeCount())})
		for _, need := range set.needs {
			if !slices.Contains(p.resources, need.Name) {
				p.resources = append(p.resources, need.Name)
			}
		}
	}
	for _, set := range p.sets {
		for _, name := range p.resources {
			set.each = append(set.each, set.Requests.Get(name))
		}
	}
	slices.SortStableFunc(p.sets, func(a, b *packedSet) int { return hardestFirst(a.podSet, b.podSet) })
	p.free = make([]int64, 0, sim.View.NodeCount()*len(p.resources))
	for g := range sim.groups() {
		p.addGroup(sim, g)
	}
	p.left = make([]int64, len(p.free))
	return p
}

func (p *packing) addGroup(sim *simulation, g group) {
	open := slices.DeleteFunc(slices.Clone(p.sets), func(set *packedSet) bool {
		cause := sim.staticFilter(set.podSet, g.sample)
		if len(set.nodes) == 0 {
			set.limit = cause
		}
		return cause.Kind != none
	})
	if len(open) == 0 {
		return
	}
	for node := range sim.nodesOf(g) {
		for _, set := range open {
			set.addNode(sim, node, int32(len(p.free)))
		}
		for _, name := range p.resources {
			p.free = append(p.free, sim.free(node, nil, name))
		}
	}
}

func (set *packedSet) addNode(sim *simulation, node *cluster.Node, offset int32) {
	added := packedNode{offset: offset, domain: -1}
	var limit Cause
	added.most, limit = set.capped(node, 0, manyPods, Cause{})
	if port, taken := sim.portTaken(set.podSet, node, nil); taken {
		added.most, limit = 0, portCause(port)
	} else if len(set.antiAffinityCounts) > 0 {
		if refusal := set.topologyFilter(node); refusal.Kind != none {
			added.most, limit = 0, refusal
		}
	}
	if limit.Kind != none {
		set.limit = limit
	}
	if key := set.rule.What; key != "" {
		if slices.Contains(node.OwnLabels, key) {
			added.domain, set.inDomain = int32(len(set.inDomain)), append(set.inDomain, 0)
		} else if value, labelled := node.Labels[key]; labelled {
			if _, seen := set.domainOf[value]; !seen {
				set.domainOf[value], set.inDomain = int32(len(set.inDomain)), append(set.inDomain, 0)
			}
			added.domain = set.domainOf[value]
		}
	}
	set.nodes = append(set.nodes, added)
}

// count searches for the most copies that fit. It steps down from an upper bound, which is often the
// answer, in growing steps, and then bisects. A large count is accurate to 1 part in 256.
func (p *packing) count(most int64) Count {
	const precision = 256
	fits, fails := int64(0), min(most, p.bound())+1
	for step := int64(1); fails-fits > max(fits/precision, 1); step = max(4*step, fails/precision) {
		next := max(fails-step, (fits+fails)/2)
		if p.fill(next, false) == nil || (len(p.sets) > 1 && p.fill(next, true) == nil) {
			fits = next
		} else {
			fails = next
		}
		step = min(step, fails)
	}
	if fits == most {
		return Count{Copies: fits}
	}
	return Count{Copies: fits, Limit: p.limitOf(p.fill(fails, false))}
}

// bound is the fewest copies that any one set, or the sum of any one resource, has room for.
func (p *packing) bound() int64 {
	copy(p.left, p.free)
	bound := int64(manyPods)
	for _, set := range p.sets {
		bound = min(bound, p.roomInAll(set)/set.Count)
	}
	for r := range p.resources {
		var have, need float64
		for i := r; i < len(p.free); i += len(p.resources) {
			have += float64(p.free[i])
		}
		for _, set := range p.sets {
			need += float64(set.each[r]) * float64(set.Count)
		}
		const roundingError = 1e-6
		bound = int64(min(float64(bound), have/need+roundingError))
	}
	return bound
}

func (p *packing) room(set *packedSet, node *packedNode) int64 {
	room := node.most - node.placed
	for r, need := range set.each {
		if need > 0 {
			room = min(room, p.left[int(node.offset)+r]/need)
		}
	}
	return room
}

func (p *packing) roomInAll(set *packedSet) (room int64) {
	for i := range set.nodes {
		room += p.room(set, &set.nodes[i])
	}
	return room
}

// fill places each set in turn, and returns the first that has pods left over. By default it fills one node after
// another. With evenly it fills all nodes to the same fraction, which suits sets that need different resources.
func (p *packing) fill(copies int64, evenly bool) *packedSet {
	copy(p.left, p.free)
	for _, set := range p.sets {
		clear(set.inDomain)
		for i := range set.nodes {
			set.nodes[i].placed = 0
		}
		set.left = copies * set.Count
		least, most := set.rule.bounds(set.Count, copies, int64(len(set.inDomain)))
		if least > 0 {
			if p.pass(set, least, 1); slices.Min(set.inDomain) < least {
				return set
			}
		}
		if evenly {
			p.pass(set, most, min(float64(set.left)/float64(max(p.roomInAll(set), 1)), 1))
		}
		if p.pass(set, most, 1); set.left > 0 {
			return set
		}
	}
	return nil
}

// pass gives each node a share of the pods that it has room for, up to inDomain in its domain.
func (p *packing) pass(set *packedSet, inDomain int64, share float64) {
	var owed float64
	for i := 0; i < len(set.nodes) && set.left > 0; i++ {
		node := &set.nodes[i]
		room := p.room(set, node)
		owed += float64(room) * share
		pods := min(room, int64(owed), set.left)
		if node.domain >= 0 {
			pods = min(pods, inDomain-set.inDomain[node.domain])
			set.inDomain[node.domain] += pods
		}
		owed, set.left, node.placed = owed-float64(pods), set.left-pods, node.placed+pods
		for r, need := range set.each {
			p.left[int(node.offset)+r] -= pods * need
		}
	}
}

// limitOf returns the most common reason why nodes took no more pods of the set at which a fill stopped.
func (p *packing) limitOf(set *packedSet) Cause {
	if set == nil {
		return Cause{}
	}
	lacking := make([]int, len(p.resources))
	var capped, ruled int
	for i := range set.nodes {
		node := &set.nodes[i]
		for r, need := range set.each {
			if p.left[int(node.offset)+r] < need {
				lacking[r]++
			}
		}
		if node.placed == node.most {
			capped++
		} else if p.room(set, node) > 0 {
			ruled++
		}
	}
	switch most := slices.Max(lacking); {
	case most > 0 && most >= max(capped, ruled):
		return Cause{Kind: InsufficientResource, What: string(p.resources[slices.Index(lacking, most)])}
	case ruled > capped:
		return cmp.Or(set.rule.Cause, set.limit)
	}
	return set.limit
}
