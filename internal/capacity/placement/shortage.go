package placement

import (
	"cmp"
	"maps"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/cluster"
)

// CauseKind is a way in which a node can refuse a pod.
type CauseKind int

// The kinds of cause, with what a Cause's What holds for each.
const (
	none       CauseKind = iota
	Short                // a resource
	Selector             // nothing
	Tainted              // the taint's key
	Cordoned             // nothing
	NotReady             // nothing
	PortTaken            // the port
	Unlabelled           // the topology key that the node lacks
	Repelled             // the topology key of an anti-affinity
	Apart                // the topology key of an affinity
	Skewed               // the topology key of a spread
	NoVolume             // the claim whose volume is out of reach
	NoSpace              // the storage class
	Served               // nothing: the node has its DaemonSet pod
)

// Cause is why a node refuses a pod.
type Cause struct {
	Kind CauseKind
	What string
}

// Shortage says what stops a set of pods, or with Sum alone, several sets together.
type Shortage struct {
	Sum *Sum

	Pods *Pods
	// Placed is how many of Pods have a place.
	Placed int64
	// Nodes is the number of nodes, and Refusals count them by why they take no more. A node that
	// is short of several resources counts for each.
	Nodes    int64
	Refusals map[Cause]int64
	// Most is, of each resource that is short, the most on any node that would otherwise take the pod.
	Most map[corev1.ResourceName]int64
	// Largest is, of each resource that is short, about the most that each pod could ask for all to fit.
	Largest map[corev1.ResourceName]int64
	// InTheWay is the key of a taint on a node that is large enough.
	InTheWay string
}

// Sum is a resource of which all pods need more than all nodes have.
type Sum struct {
	Resource   corev1.ResourceName
	Need, Have int64
}

// Causes lists the causes, the commonest first.
func (s *Shortage) Causes() []Cause {
	return slices.SortedFunc(maps.Keys(s.Refusals), func(a, b Cause) int {
		return cmp.Or(cmp.Compare(s.Refusals[b], s.Refusals[a]), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.What, b.What))
	})
}

func newShortage(m *member, placed int64) *Shortage {
	return &Shortage{
		Pods: m.Pods, Placed: placed, Refusals: map[Cause]int64{},
		Most: map[corev1.ResourceName]int64{}, Largest: map[corev1.ResourceName]int64{},
	}
}

// shortageByBound explains a bound by shapes, without a look at any node's pods.
func (b *board) shortageByBound(m *member, most int64, rule Cause) *Shortage {
	short := newShortage(m, most)
	var open []group
	for g := range b.groups() {
		if b.countBarred(short, m, g) {
			continue
		}
		open = append(open, g)
		if each, limit := b.mostOn(m, g); each > 0 {
			short.Refusals[cmp.Or(rule, limit)] += g.size
			continue
		}
		for _, need := range m.needs {
			if b.allocatable(g.sample.Shape, need.Name) < need.Value {
				short.Refusals[Cause{Kind: Short, What: string(need.Name)}] += g.size
			}
		}
	}
	for _, need := range m.needs {
		if short.Refusals[Cause{Kind: Short, What: string(need.Name)}] > 0 {
			short.Most[need.Name], short.Largest[need.Name] = b.largest(open, need, m.Count)
		}
	}
	return short
}

// largest returns the most of a resource on one node, and the largest request of which count fit.
func (b *board) largest(groups []group, need cluster.Amount, count int64) (most, largest int64) {
	amounts := make([]int64, len(groups))
	for i, g := range groups {
		amounts[i] = b.allocatable(g.sample.Shape, need.Name)
		most = max(most, amounts[i])
	}
	for tooLarge := min(most, need.Value, math.MaxInt64-1) + 1; largest+1 < tooLarge; {
		request, pods := largest+(tooLarge-largest)/2, int64(0)
		for i := 0; i < len(groups) && pods < count; i++ {
			pods += min(amounts[i]/request, manyPods) * groups[i].size
		}
		if pods >= count {
			largest = request
		} else {
			tooLarge = request
		}
	}
	return most, largest
}

// shortageOf explains why no node takes a member's next pod.
func (b *board) shortageOf(m *member) *Shortage {
	short := newShortage(m, m.Count-m.left)
	lacking, most := make([]int64, len(m.needs)), make([]int64, len(m.needs))
	for g := range b.groups() {
		if b.countBarred(short, m, g) {
			continue
		}
		for node := range b.nodesOf(g) {
			at, isShort := b.sites[node.Name], false
			for i, need := range m.needs {
				free := b.free(node, at, need.Name)
				if most[i] = max(most[i], free); free < need.Value {
					lacking[i]++
					isShort = true
				}
			}
			if !isShort {
				for _, cause := range b.obstacles(m, node) {
					short.Refusals[cause]++
				}
			}
		}
	}
	for i, need := range m.needs {
		if lacking[i] > 0 {
			short.Refusals[Cause{Kind: Short, What: string(need.Name)}], short.Most[need.Name] = lacking[i], most[i]
			short.Largest[need.Name] = most[i]
			if short.Placed > 0 {
				short.Largest[need.Name] = need.Value / m.Count * short.Placed
			}
		}
	}
	return short
}

// countBarred counts a group's nodes, and says whether they refuse the pod whatever runs on them.
func (b *board) countBarred(short *Shortage, m *member, g group) bool {
	cause := b.barred(m, g.sample)
	if m.PerNode && (g.grown || cause.Kind == Selector || cause.Kind == Tainted) {
		// A DaemonSet makes no pod for such a node.
		return true
	}
	short.Nodes += g.size
	if cause.Kind == none {
		return false
	}
	short.Refusals[cause] += g.size
	tooSmall := func(need cluster.Amount) bool { return b.allocatable(g.sample.Shape, need.Name) < need.Value }
	if cause.Kind == Tainted && !slices.ContainsFunc(m.needs, tooSmall) && (short.InTheWay == "" || cause.What < short.InTheWay) {
		short.InTheWay = cause.What
	}
	return true
}

// obstacles says why a node that is not barred takes no further pod.
func (b *board) obstacles(m *member, node *cluster.Node) []Cause {
	var causes []Cause
	for _, need := range m.needs {
		if b.free(node, b.sites[node.Name], need.Name) < need.Value {
			causes = append(causes, Cause{Kind: Short, What: string(need.Name)})
		}
	}
	if len(causes) > 0 {
		return causes
	}
	if room, limit := b.room(m, node); room == 0 {
		return []Cause{limit}
	}
	if refusal := m.refusal(node); refusal.Kind != none {
		return []Cause{refusal}
	}
	return nil
}
