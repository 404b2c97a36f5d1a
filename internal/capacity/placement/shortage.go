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

// The kinds of cause. Beside each are the kube-scheduler plugin that it models and what a Cause's What holds.
const (
	none                 CauseKind = iota
	InsufficientResource           // NodeResourcesFit; the resource
	NodeAffinity                   // NodeAffinity and NodeName
	UntoleratedTaint               // TaintToleration; the taint's key
	NodeUnschedulable              // NodeUnschedulable
	NodeNotReady                   // TaintToleration, for a node that is about to be tainted
	HostPortInUse                  // NodePorts; the port
	MissingTopologyKey             // PodTopologySpread and InterPodAffinity; the label that the node lacks
	PodAntiAffinity                // InterPodAffinity; the topology key
	PodAffinity                    // InterPodAffinity; the topology key
	TopologySpread                 // PodTopologySpread; the topology key
	VolumeUnreachable              // VolumeBinding; the claim
	InsufficientStorage            // VolumeBinding; the storage class
	HasDaemonPod                   // no plugin: the DaemonSet controller makes one pod for each node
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
	// Most is, for each resource that is short, the largest amount on any node that would otherwise take the pod.
	Most map[corev1.ResourceName]int64
	// Largest is, for each resource that is short, roughly the largest request per pod with which all the
	// pods would fit.
	Largest map[corev1.ResourceName]int64
	// BlockingTaint is the key of a taint on a node that is large enough.
	BlockingTaint string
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

func newShortage(set *podSet, placed int64) *Shortage {
	return &Shortage{
		Pods: set.Pods, Placed: placed, Refusals: map[Cause]int64{},
		Most: map[corev1.ResourceName]int64{}, Largest: map[corev1.ResourceName]int64{},
	}
}

// shortageByBound explains a shortage that node shapes alone prove, without looking at the pods on any node.
func (sim *simulation) shortageByBound(set *podSet, most int64, rule Cause) *Shortage {
	short := newShortage(set, most)
	var open []group
	for g := range sim.groups() {
		if sim.countFiltered(short, set, g) {
			continue
		}
		open = append(open, g)
		if each, limit := sim.mostOn(set, g); each > 0 {
			short.Refusals[cmp.Or(rule, limit)] += g.size
			continue
		}
		for _, need := range set.needs {
			if sim.allocatable(g.sample.Shape, need.Name) < need.Value {
				short.Refusals[Cause{Kind: InsufficientResource, What: string(need.Name)}] += g.size
			}
		}
	}
	for _, need := range set.needs {
		if short.Refusals[Cause{Kind: InsufficientResource, What: string(need.Name)}] > 0 {
			short.Most[need.Name], short.Largest[need.Name] = sim.largest(open, need, set.Count)
		}
	}
	return short
}

// largest returns the most of a resource on any one node, and the largest request with which count pods would fit.
func (sim *simulation) largest(groups []group, need cluster.Amount, count int64) (most, largest int64) {
	amounts := make([]int64, len(groups))
	for i, g := range groups {
		amounts[i] = sim.allocatable(g.sample.Shape, need.Name)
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

// shortageOf explains why no node takes a set's next pod.
func (sim *simulation) shortageOf(set *podSet) *Shortage {
	short := newShortage(set, set.Count-set.left)
	lacking, most := make([]int64, len(set.needs)), make([]int64, len(set.needs))
	for g := range sim.groups() {
		if sim.countFiltered(short, set, g) {
			continue
		}
		for node := range sim.nodesOf(g) {
			at, isShort := sim.nodes[node.Name], false
			for i, need := range set.needs {
				free := sim.free(node, at, need.Name)
				if most[i] = max(most[i], free); free < need.Value {
					lacking[i]++
					isShort = true
				}
			}
			if !isShort {
				for _, cause := range sim.obstacles(set, node) {
					short.Refusals[cause]++
				}
			}
		}
	}
	for i, need := range set.needs {
		if lacking[i] > 0 {
			short.Refusals[Cause{Kind: InsufficientResource, What: string(need.Name)}], short.Most[need.Name] = lacking[i], most[i]
			short.Largest[need.Name] = most[i]
			if short.Placed > 0 {
				short.Largest[need.Name] = need.Value / set.Count * short.Placed
			}
		}
	}
	return short
}

// countFiltered counts a group's nodes, and says whether they refuse the pod whatever runs on them.
func (sim *simulation) countFiltered(short *Shortage, set *podSet, g group) bool {
	cause := sim.staticFilter(set, g.sample)
	if set.PerNode && (g.grown || cause.Kind == NodeAffinity || cause.Kind == UntoleratedTaint) {
		// A DaemonSet makes no pod for such a node.
		return true
	}
	short.Nodes += g.size
	if cause.Kind == none {
		return false
	}
	short.Refusals[cause] += g.size
	tooSmall := func(need cluster.Amount) bool { return sim.allocatable(g.sample.Shape, need.Name) < need.Value }
	if cause.Kind == UntoleratedTaint && !slices.ContainsFunc(set.needs, tooSmall) && (short.BlockingTaint == "" || cause.What < short.BlockingTaint) {
		short.BlockingTaint = cause.What
	}
	return true
}

// obstacles says why a node that passes staticFilter takes no further pod.
func (sim *simulation) obstacles(set *podSet, node *cluster.Node) []Cause {
	var causes []Cause
	for _, need := range set.needs {
		if sim.free(node, sim.nodes[node.Name], need.Name) < need.Value {
			causes = append(causes, Cause{Kind: InsufficientResource, What: string(need.Name)})
		}
	}
	if len(causes) > 0 {
		return causes
	}
	if room, limit := sim.room(set, node); room == 0 {
		return []Cause{limit}
	}
	if refusal := set.topologyFilter(node); refusal.Kind != none {
		return []Cause{refusal}
	}
	return nil
}
