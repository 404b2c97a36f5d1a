package placement

import (
	"context"
	"iter"
	"math"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/cluster"
)

// fillSteps bounds a greedy fill. A step is one look at one node.
const fillSteps = 2_000_000

// simulation is a scenario with pods being put on it. It keeps state only for the nodes that it touches.
type simulation struct {
	Scenario
	ctx   context.Context
	sets  []*podSet
	reads []string
	// gone are the stored pods to ignore: the scenario's Leaving pods, and Staying pods, which their set accounts for.
	gone  map[*cluster.Pod]bool
	nodes map[string]*nodeState
	steps int
}

// podSet is a set of pods in a simulation.
type podSet struct {
	*Pods
	left int64
	topology
}

// nodeState is what the simulation has added to a node or taken off it.
type nodeState struct {
	added  cluster.Resources
	placed map[*podSet]int64
}

var (
	cordonTaint   = corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	notReadyTaint = corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}
)

func newSimulation(ctx context.Context, scenario Scenario, sets []*Pods) *simulation {
	sim := &simulation{Scenario: scenario, ctx: ctx, gone: map[*cluster.Pod]bool{}, nodes: map[string]*nodeState{}, steps: fillSteps}
	sim.addSets(sets)
	for _, pod := range scenario.Leaving {
		sim.remove(pod)
	}
	for _, set := range sim.sets {
		sim.preFilter(set, sim.sets)
	}
	for _, set := range sim.sets {
		for _, pod := range set.Staying {
			if node := sim.View.Node(pod.Node); node != nil {
				sim.occupy(set, node, 1, pod.Requests)
			}
		}
	}
	return sim
}

func (sim *simulation) addSets(sets []*Pods) {
	for _, pods := range sets {
		if sim.Cleared {
			pods = pods.lasting()
		}
		sim.sets = append(sim.sets, &podSet{Pods: pods, left: pods.Count})
		for _, pod := range pods.Staying {
			sim.remove(pod)
		}
		if pods.Count == 0 {
			continue
		}
		sim.reads = append(sim.reads, pods.reads...)
		for _, volume := range pods.Volumes {
			sim.reads = append(sim.reads, volume.Reads...)
		}
	}
	slices.Sort(sim.reads)
	sim.reads = slices.Compact(sim.reads)
}

func (sim *simulation) remove(pod *cluster.Pod) {
	if !sim.gone[pod] && !sim.Cleared && pod.Node != "" && !pod.Finished {
		at := sim.stateOf(pod.Node)
		at.added = at.added.Sub(pod.Requests)
	}
	sim.gone[pod] = true
}

func (sim *simulation) stateOf(node string) *nodeState {
	at := sim.nodes[node]
	if at == nil {
		at = &nodeState{placed: map[*podSet]int64{}}
		sim.nodes[node] = at
	}
	return at
}

// groups leaves out a pool that none of the pods could use, since nothing would grow it.
func (sim *simulation) groups() iter.Seq[group] {
	return func(yield func(group) bool) {
		for g := range sim.Scenario.groups(sim.reads) {
			useful := func(set *podSet) bool { most, _ := sim.mostOn(set, g); return most > 0 }
			if (!g.grown || slices.ContainsFunc(sim.sets, useful)) && !yield(g) {
				return
			}
		}
	}
}

// place puts n pods on a node, or takes them off again when n is negative.
func (sim *simulation) place(set *podSet, node *cluster.Node, n int64) {
	set.left -= n
	sim.occupy(set, node, n, times(set.Requests, n))
}

func (sim *simulation) occupy(set *podSet, node *cluster.Node, n int64, requests cluster.Resources) {
	at := sim.stateOf(node.Name)
	at.added = at.added.Add(requests)
	at.placed[set] += n
	for _, notify := range set.onPlace {
		notify(node, n)
	}
}

// staticFilter says why a node takes no pod of a set, whatever runs on it. It models the scheduler's
// NodeName, NodeAffinity, TaintToleration, NodeUnschedulable and VolumeBinding plugins.
func (sim *simulation) staticFilter(set *podSet, node *cluster.Node) Cause {
	if !set.selects(node) {
		return Cause{Kind: NodeAffinity}
	}
	if taint := sim.untolerated(set.Pods, node.Shape); taint != nil {
		if taint.Key == cordonTaint.Key {
			return Cause{Kind: NodeUnschedulable}
		}
		return Cause{Kind: UntoleratedTaint, What: taint.Key}
	}
	if !sim.Cleared && node.Unschedulable && !set.tolerates(&cordonTaint) {
		return Cause{Kind: NodeUnschedulable}
	}
	if !sim.Cleared && node.NotReady && !set.PerNode && !set.tolerates(&notReadyTaint) {
		return Cause{Kind: NodeNotReady}
	}
	if key := set.missingTopologyKey(node); key != "" {
		return Cause{Kind: MissingTopologyKey, What: key}
	}
	for _, volume := range set.Volumes {
		if volume.Pods(node) == 0 {
			return volume.Cause
		}
	}
	return Cause{}
}

func (sim *simulation) free(node *cluster.Node, at *nodeState, name corev1.ResourceName) int64 {
	free := sim.allocatable(node.Shape, name)
	if !sim.Cleared {
		free -= node.Requested.Get(name)
	}
	if at != nil {
		free -= at.added.Get(name)
	}
	return max(free, 0)
}

// room returns how many more pods fit on a node that passes staticFilter, ignoring topology, and what
// limits them. It models the NodeResourcesFit and NodePorts plugins.
func (sim *simulation) room(set *podSet, node *cluster.Node) (int64, Cause) {
	at := sim.nodes[node.Name]
	most, limit := int64(math.MaxInt64), Cause{}
	for _, need := range set.needs {
		if pods := sim.free(node, at, need.Name) / need.Value; pods < most {
			most, limit = pods, Cause{Kind: InsufficientResource, What: string(need.Name)}
		}
	}
	if most == 0 {
		return 0, limit
	}
	if port, taken := sim.portTaken(set, node, at); taken {
		return 0, portCause(port)
	}
	var placed int64
	if at != nil {
		placed = at.placed[set]
	}
	return set.capped(node, placed, most, limit)
}

// capped applies the limits on a set's pods on one node that are not resources.
func (set *podSet) capped(node *cluster.Node, placed, most int64, limit Cause) (int64, Cause) {
	if len(set.ports) > 0 && most >= 1 {
		most, limit = 1, portCause(set.ports[0])
	}
	if set.PerNode && most >= 1 {
		most, limit = max(1-placed, 0), Cause{Kind: HasDaemonPod}
	}
	for _, volume := range set.Volumes {
		// Staying pods have their volumes already.
		if pods := volume.Pods(node) - max(placed-set.stayingOn(node), 0); pods < most {
			most, limit = max(pods, 0), volume.Cause
		}
	}
	return most, limit
}

func (set *podSet) stayingOn(node *cluster.Node) (pods int64) {
	for _, pod := range set.Staying {
		if pod.Node == node.Name {
			pods++
		}
	}
	return pods
}

func (sim *simulation) portTaken(set *podSet, node *cluster.Node, at *nodeState) (cluster.HostPort, bool) {
	if len(set.ports) == 0 {
		return cluster.HostPort{}, false
	}
	var taken []cluster.HostPort
	if !sim.Cleared {
		for _, pod := range node.Pods {
			if len(pod.HostPorts) > 0 && !sim.gone[pod] {
				taken = append(taken, pod.HostPorts...)
			}
		}
	}
	if at != nil {
		for other, n := range at.placed {
			if n > 0 {
				taken = append(taken, other.ports...)
			}
		}
	}
	return set.conflictingPort(taken)
}

func portCause(port cluster.HostPort) Cause {
	return Cause{Kind: HostPortInUse, What: strconv.Itoa(int(port.Port))}
}

// step counts one look at a node, and returns false once the steps or the time have run out.
func (sim *simulation) step() bool {
	const stepsBetweenLooks = 4096
	if sim.steps--; sim.steps%stepsBetweenLooks == 0 && sim.ctx.Err() != nil {
		sim.steps = -1
	}
	return !sim.exhausted()
}

func (sim *simulation) exhausted() bool { return sim.steps < 0 }
