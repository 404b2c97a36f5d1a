// Package placement decides whether sets of pods can all be put on nodes, by the filters of
// kube-scheduler. It says Impossible only with a proof, and reasons over node shapes where it can.
package placement

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/text"
)

// Scenario is the state of the cluster in which pods are to be placed.
type Scenario struct {
	View *cluster.View
	// Cleared assumes the best case: other pods are gone, nodes are uncordoned, temporary taints are
	// removed and every device is healthy.
	Cleared bool
	// PassingTaints are taint keys to treat as temporary, besides the built-in ones. A trailing * matches any suffix.
	PassingTaints []string
	// ReservePercent of each node's CPU and memory is kept free.
	ReservePercent int32
	// Pools are grown to their maximum.
	Pools []v1alpha1.NodePool
	// Leaving pods are replaced by those being placed, so they take no room.
	Leaving []*cluster.Pod
	// Others are not being placed, but may arrive and satisfy an affinity or even out a spread.
	Others []*Pods
}

// Answer says whether pods can all be placed.
type Answer int

// The answers, best first.
const (
	Fits Answer = iota
	// Undecided means that a search ran out of steps or time.
	Undecided
	Impossible
)

// Place says whether all of sets can be placed together.
func (s Scenario) Place(ctx context.Context, sets []*Pods) Answer {
	sim := newSimulation(ctx, s, sets)
	if sim.shortByBounds() != nil {
		return Impossible
	}
	switch stuck := sim.fill(); {
	case stuck == nil:
		return Fits
	case !sim.exhausted() && sim.fillIsExact():
		return Impossible
	}
	return newSimulation(ctx, s, sets).search()
}

// Explain says what stops sets that Place did not fit. It returns nil if nothing does.
func (s Scenario) Explain(ctx context.Context, sets []*Pods) *Shortage {
	sim := newSimulation(ctx, s, sets)
	if s.Cleared {
		if short := sim.shortByBounds(); short != nil {
			return short
		}
	}
	stuck := sim.fill()
	if stuck == nil {
		return nil
	}
	return sim.shortageOf(stuck)
}

// Assume returns the scenario's view with as many of the pods as find a node. Their names start with prefix.
func (s Scenario) Assume(ctx context.Context, prefix string, sets []*Pods) *cluster.View {
	const mostAssumed = 10_000
	sim := newSimulation(ctx, s, sets)
	sim.fill()
	var assumed []*cluster.Pod
	for _, set := range sim.sets {
		pod := *cluster.NewPod(set.Pod)
		for _, pod.Node = range slices.Sorted(maps.Keys(sim.nodes)) {
			for range min(sim.nodes[pod.Node].placed[set], int64(mostAssumed-len(assumed))) {
				pod.Name = prefix + "/" + strconv.Itoa(len(assumed))
				assumed = append(assumed, new(pod))
			}
		}
	}
	return s.View.Assuming(assumed)
}

// Obstacles returns a function that says what keeps one more of pods off a node.
func (s Scenario) Obstacles(ctx context.Context, pods *Pods) func(*cluster.Node) []Cause {
	sim := newSimulation(ctx, s, []*Pods{pods})
	return func(node *cluster.Node) []Cause {
		if cause := sim.staticFilter(sim.sets[0], node); cause.Kind != none {
			return []Cause{cause}
		}
		return sim.obstacles(sim.sets[0], node)
	}
}

// NodesFor counts the nodes on which a DaemonSet of these pods would run one.
func (s Scenario) NodesFor(pods *Pods) int64 {
	var nodes int64
	for g := range s.groups(pods.reads) {
		if pods.selects(g.sample) && s.untolerated(pods, g.sample.Shape) == nil {
			nodes += g.size
		}
	}
	return nodes
}

// CountNodes counts the nodes for which accept is true. accept sees one node per group, so it may read
// only allocatable and the labels in labelKeys.
func (s Scenario) CountNodes(labelKeys []string, accept func(*cluster.Node) bool) int64 {
	var nodes int64
	for g := range s.groups(labelKeys) {
		if accept(g.sample) {
			nodes += g.size
		}
	}
	return nodes
}

// passingTaints go away without an administrator.
var passingTaints = []string{
	"node.kubernetes.io/*",
	"node.cloudprovider.kubernetes.io/*",
	"node.cilium.io/agent-not-ready",
	"ToBeDeletedByClusterAutoscaler",
	"DeletionCandidateOfClusterAutoscaler",
	"startup-taint.cluster-autoscaler.kubernetes.io/*",
	"status-taint.cluster-autoscaler.kubernetes.io/*",
	"ignore-taint.cluster-autoscaler.kubernetes.io/*",
	"karpenter.sh/disrupted",
	"karpenter.sh/disruption",
	"karpenter.sh/unregistered",
}

// drbdTaints are set by LINSTOR's HA controller. On a node that is down they go when it returns; on a
// healthy one they mean that a volume has lost its quorum, which takes an administrator.
const drbdTaints = "drbd.linbit.com/"

// IsPassing says whether a taint on nodes of a shape goes away without an administrator.
func (s Scenario) IsPassing(taintKey string, shape *cluster.Shape) bool {
	return text.MatchesAny(passingTaints, taintKey) || text.MatchesAny(s.PassingTaints, taintKey) ||
		(strings.HasPrefix(taintKey, drbdTaints) && isDown(shape))
}

func isDown(shape *cluster.Shape) bool {
	return shape.NotReady || slices.ContainsFunc(shape.Taints, func(taint corev1.Taint) bool {
		return taint.Key == corev1.TaintNodeUnreachable || taint.Key == corev1.TaintNodeNotReady
	})
}

// untolerated returns a taint that keeps pods off nodes of a shape.
func (s Scenario) untolerated(pods *Pods, shape *cluster.Shape) *corev1.Taint {
	for i := range shape.Taints {
		taint := &shape.Taints[i]
		// Taints are never lifted for a DaemonSet, which creates pods only on nodes that it tolerates now.
		lifted := s.Cleared && !pods.PerNode && s.IsPassing(taint.Key, shape)
		if !lifted && !pods.tolerates(taint) {
			return taint
		}
	}
	return nil
}

// allocatable is what a node of a shape may give out of a resource.
func (s Scenario) allocatable(shape *cluster.Shape, name corev1.ResourceName) int64 {
	amount := shape.Allocatable.Get(name)
	if s.Cleared && len(shape.Unhealthy.Extended) > 0 {
		amount += shape.Unhealthy.Get(name)
	}
	if s.ReservePercent > 0 && (name == corev1.ResourceCPU || name == corev1.ResourceMemory) {
		share := int64(s.ReservePercent)
		amount -= amount/100*share + amount%100*share/100
	}
	return amount
}
