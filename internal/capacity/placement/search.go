package placement

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/headroom-k8s/headroom/internal/cluster"
)

// The limits of an exhaustive search. Together they keep one under some tens of milliseconds.
const (
	searchSteps = 200_000
	searchPods  = 64
	searchNodes = 48
)

// candidate is a node that the search may use.
type candidate struct {
	node *cluster.Node
	// class is equal for candidates that are interchangeable.
	class int
	// open and placed are indexed like the search's sets.
	open   []bool
	placed []byte
	room   int64
}

// searcher tries every order of pods on nodes, and visits each distinct placement once.
type searcher struct {
	*simulation
	sets       []*podSet
	candidates []*candidate
	ordered    bool
	visited    map[string]bool
}

func (sim *simulation) search() Answer {
	s := &searcher{simulation: sim, visited: map[string]bool{}}
	var pods int64
	for _, set := range sim.sets {
		if set.Count > 0 {
			s.sets = append(s.sets, set)
			s.ordered = s.ordered || set.dependsOnOrder()
			pods += min(set.Count, searchPods+1)
		}
	}
	if pods > searchPods {
		return Undecided
	}
	complete := s.chooseCandidates(pods)
	sim.steps = searchSteps
	switch {
	case s.descend():
		return Fits
	case complete && !sim.exhausted():
		return Impossible
	}
	return Undecided
}

// chooseCandidates picks the nodes to search, and reports whether they include every node that could matter.
func (s *searcher) chooseCandidates(pods int64) bool {
	classes := 0
	for g := range s.groups() {
		open := make([]bool, len(s.sets))
		for i, set := range s.sets {
			most, _ := s.mostOn(set, g)
			open[i] = most > 0
		}
		if !slices.Contains(open, true) {
			continue
		}
		classes++
		twinClass, twins := classes, int64(0)
		for node := range s.nodesOf(g) {
			c := &candidate{node: node, class: twinClass, open: open}
			if s.Cleared && s.nodes[node.Name] == nil {
				// No placement uses more nodes than there are pods.
				if twins++; twins > pods && len(s.nodes) == 0 {
					break
				} else if twins > pods {
					continue
				}
			} else {
				classes++
				c.class = classes
			}
			s.consider(c)
		}
	}
	complete := len(s.candidates) <= searchNodes
	slices.SortStableFunc(s.candidates, func(a, b *candidate) int { return cmp.Or(cmp.Compare(b.room, a.room), cmp.Compare(a.class, b.class)) })
	s.candidates = s.candidates[:min(len(s.candidates), searchNodes)]
	return complete
}

func (s *searcher) consider(c *candidate) {
	for i, set := range s.sets {
		if c.open[i] {
			room, _ := s.room(set, c.node)
			c.room += min(room, set.Count)
		}
	}
	if c.room > 0 {
		c.placed = make([]byte, len(s.sets))
		s.candidates = append(s.candidates, c)
	}
}

func (s *searcher) descend() bool {
	if !slices.ContainsFunc(s.sets, func(set *podSet) bool { return set.left > 0 }) {
		return true
	}
	state := s.state()
	if s.visited[state] {
		return false
	}
	s.visited[state] = true
	if slices.ContainsFunc(s.sets, s.outOfRoom) {
		return false
	}
	for i, set := range s.sets {
		if set.left == 0 {
			continue
		}
		if s.tryNodes(i) {
			return true
		}
		if !s.ordered {
			// Without rules that depend on order, it is enough to place one set after another.
			break
		}
	}
	return false
}

func (s *searcher) tryNodes(i int) bool {
	set := s.sets[i]
	for at, c := range s.candidates {
		if !s.step() {
			return false
		}
		isTwin := at > 0 && s.candidates[at-1].class == c.class && bytes.Equal(s.candidates[at-1].placed, c.placed)
		if !c.open[i] || isTwin {
			continue
		}
		if room, _ := s.room(set, c.node); room == 0 || set.topologyFilter(c.node).Kind != none {
			continue
		}
		s.place(set, c.node, 1)
		c.placed[i]++
		if s.descend() {
			return true
		}
		c.placed[i]--
		s.place(set, c.node, -1)
	}
	return false
}

// outOfRoom reports whether a set has more pods left than the candidates have room for. Placing pods
// never frees room, so the branch can then be pruned.
func (s *searcher) outOfRoom(set *podSet) bool {
	i, places := slices.Index(s.sets, set), int64(0)
	for _, c := range s.candidates {
		if places >= set.left {
			break
		}
		if s.step(); c.open[i] {
			room, _ := s.room(set, c.node)
			places += min(room, set.left)
		}
	}
	return places < set.left
}

// state is equal for placements that differ only by swapping nodes of a class.
func (s *searcher) state() string {
	sorted := slices.Clone(s.candidates)
	slices.SortFunc(sorted, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(a.class, b.class), bytes.Compare(a.placed, b.placed))
	})
	state := make([]byte, 0, len(sorted)*len(s.sets))
	for _, c := range sorted {
		state = append(state, c.placed...)
	}
	s.steps -= len(sorted)
	return string(state)
}
