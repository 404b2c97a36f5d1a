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
	// class is equal for candidates that can swap their pods.
	class int
	// open and seated are indexed like the search's members.
	open   []bool
	seated []byte
	room   int64
}

// searcher tries every order of pods on nodes, and visits each distinct placement once.
type searcher struct {
	*board
	members    []*member
	candidates []*candidate
	ordered    bool
	visited    map[string]bool
}

func (b *board) search() Answer {
	s := &searcher{board: b, visited: map[string]bool{}}
	var pods int64
	for _, m := range b.asked {
		if m.Count > 0 {
			s.members = append(s.members, m)
			s.ordered = s.ordered || m.dependsOnOrder()
			pods += min(m.Count, searchPods+1)
		}
	}
	if pods > searchPods {
		return Undecided
	}
	complete := s.chooseCandidates(pods)
	b.steps = searchSteps
	switch {
	case s.descend():
		return Fits
	case complete && !b.exhausted():
		return Impossible
	}
	return Undecided
}

// chooseCandidates says whether it kept every node that could matter.
func (s *searcher) chooseCandidates(pods int64) bool {
	classes := 0
	for g := range s.groups() {
		open := make([]bool, len(s.members))
		for i, m := range s.members {
			most, _ := s.mostOn(m, g)
			open[i] = most > 0
		}
		if !slices.Contains(open, true) {
			continue
		}
		classes++
		twinClass, twins := classes, int64(0)
		for node := range s.nodesOf(g) {
			c := &candidate{node: node, class: twinClass, open: open}
			if s.Cleared && s.sites[node.Name] == nil {
				// No placement uses more nodes than there are pods.
				if twins++; twins > pods && len(s.sites) == 0 {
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
	for i, m := range s.members {
		if c.open[i] {
			room, _ := s.room(m, c.node)
			c.room += min(room, m.Count)
		}
	}
	if c.room > 0 {
		c.seated = make([]byte, len(s.members))
		s.candidates = append(s.candidates, c)
	}
}

func (s *searcher) descend() bool {
	if !slices.ContainsFunc(s.members, func(m *member) bool { return m.left > 0 }) {
		return true
	}
	state := s.state()
	if s.visited[state] {
		return false
	}
	s.visited[state] = true
	if slices.ContainsFunc(s.members, s.outOfRoom) {
		return false
	}
	for i, m := range s.members {
		if m.left == 0 {
			continue
		}
		if s.tryNodes(i) {
			return true
		}
		if !s.ordered {
			// Any placement can be reached set by set.
			break
		}
	}
	return false
}

func (s *searcher) tryNodes(i int) bool {
	m := s.members[i]
	for at, c := range s.candidates {
		if !s.step() {
			return false
		}
		isTwin := at > 0 && s.candidates[at-1].class == c.class && bytes.Equal(s.candidates[at-1].seated, c.seated)
		if !c.open[i] || isTwin {
			continue
		}
		if room, _ := s.room(m, c.node); room == 0 || m.refusal(c.node).Kind != none {
			continue
		}
		s.seat(m, c.node, 1)
		c.seated[i]++
		if s.descend() {
			return true
		}
		c.seated[i]--
		s.seat(m, c.node, -1)
	}
	return false
}

// outOfRoom says that the pods left of a member outnumber the places, which only get fewer.
func (s *searcher) outOfRoom(m *member) bool {
	i, places := slices.Index(s.members, m), int64(0)
	for _, c := range s.candidates {
		if places >= m.left {
			break
		}
		if s.step(); c.open[i] {
			room, _ := s.room(m, c.node)
			places += min(room, m.left)
		}
	}
	return places < m.left
}

// state is equal for placements that differ only by swapping nodes of a class.
func (s *searcher) state() string {
	sorted := slices.Clone(s.candidates)
	slices.SortFunc(sorted, func(a, b *candidate) int {
		return cmp.Or(cmp.Compare(a.class, b.class), bytes.Compare(a.seated, b.seated))
	})
	state := make([]byte, 0, len(sorted)*len(s.members))
	for _, c := range sorted {
		state = append(state, c.seated...)
	}
	s.steps -= len(sorted)
	return string(state)
}
