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

// board is a scene with pods being put on it. It keeps state only for the nodes that it touches.
type board struct {
	Scene
	ctx   context.Context
	asked []*member
	reads []string
	// gone are stored pods that no longer count as such: they leave, or stay as part of a member.
	gone  map[*cluster.Pod]bool
	sites map[string]*site
	steps int
}

// member is a set of pods on a board.
type member struct {
	*Pods
	left int64
	topology
}

// site is how a node differs from the scene's.
type site struct {
	added  cluster.Resources
	seated map[*member]int64
}

var (
	cordonTaint   = corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	notReadyTaint = corev1.Taint{Key: corev1.TaintNodeNotReady, Effect: corev1.TaintEffectNoSchedule}
)

func newBoard(ctx context.Context, scene Scene, sets []*Pods) *board {
	b := &board{Scene: scene, ctx: ctx, gone: map[*cluster.Pod]bool{}, sites: map[string]*site{}, steps: fillSteps}
	b.asked = b.enrol(sets)
	for _, pod := range scene.Leaving {
		b.remove(pod)
	}
	for _, m := range b.asked {
		b.relate(m, b.asked)
	}
	for _, m := range b.asked {
		for _, pod := range m.Staying {
			if node := b.View.Node(pod.Node); node != nil {
				b.occupy(m, node, 1, pod.Requests)
			}
		}
	}
	return b
}

func (b *board) enrol(sets []*Pods) []*member {
	members := make([]*member, len(sets))
	for i, pods := range sets {
		members[i] = &member{Pods: pods, left: pods.Count}
		for _, pod := range pods.Staying {
			b.remove(pod)
		}
		if pods.Count == 0 {
			continue
		}
		b.reads = append(b.reads, pods.reads...)
		for _, volume := range pods.Volumes {
			b.reads = append(b.reads, volume.Reads...)
		}
	}
	slices.Sort(b.reads)
	b.reads = slices.Compact(b.reads)
	return members
}

func (b *board) remove(pod *cluster.Pod) {
	if !b.gone[pod] && !b.Cleared && pod.Node != "" && !pod.Finished {
		at := b.site(pod.Node)
		at.added = at.added.Sub(pod.Requests)
	}
	b.gone[pod] = true
}

func (b *board) site(node string) *site {
	at := b.sites[node]
	if at == nil {
		at = &site{seated: map[*member]int64{}}
		b.sites[node] = at
	}
	return at
}

// groups leaves out a pool that no pod in question could use, since nothing would grow it.
func (b *board) groups() iter.Seq[group] {
	return func(yield func(group) bool) {
		for g := range b.Scene.groups(b.reads) {
			useful := func(m *member) bool { most, _ := b.mostOn(m, g); return most > 0 }
			if (!g.grown || slices.ContainsFunc(b.asked, useful)) && !yield(g) {
				return
			}
		}
	}
}

// seat puts n pods on a node, or takes them off again when n is negative.
func (b *board) seat(m *member, node *cluster.Node, n int64) {
	m.left -= n
	b.occupy(m, node, n, times(m.Requests, n))
}

func (b *board) occupy(m *member, node *cluster.Node, n int64, requests cluster.Resources) {
	at := b.site(node.Name)
	at.added = at.added.Add(requests)
	at.seated[m] += n
	for _, effect := range m.effects {
		effect(node, n)
	}
}

// barred says why a node takes no pod of a member, whatever runs on it.
func (b *board) barred(m *member, node *cluster.Node) Cause {
	if !m.selects(node) {
		return Cause{Kind: Selector}
	}
	if taint := b.untolerated(m.Pods, node.Shape); taint != nil {
		if taint.Key == cordonTaint.Key {
			return Cause{Kind: Cordoned}
		}
		return Cause{Kind: Tainted, What: taint.Key}
	}
	if !b.Cleared && node.Unschedulable && !m.tolerates(&cordonTaint) {
		return Cause{Kind: Cordoned}
	}
	if !b.Cleared && node.NotReady && !m.PerNode && !m.tolerates(&notReadyTaint) {
		return Cause{Kind: NotReady}
	}
	if key := m.missingTopologyKey(node); key != "" {
		return Cause{Kind: Unlabelled, What: key}
	}
	for _, volume := range m.Volumes {
		if volume.Pods(node) == 0 {
			return volume.Cause
		}
	}
	return Cause{}
}

func (b *board) free(node *cluster.Node, at *site, name corev1.ResourceName) int64 {
	free := b.allocatable(node.Shape, name)
	if !b.Cleared {
		free -= node.Requested.Get(name)
	}
	if at != nil {
		free -= at.added.Get(name)
	}
	return max(free, 0)
}

// room is how many more pods a node that is not barred takes, topology aside, and what limits them.
func (b *board) room(m *member, node *cluster.Node) (int64, Cause) {
	at := b.sites[node.Name]
	most, limit := int64(math.MaxInt64), Cause{}
	for _, need := range m.needs {
		if pods := b.free(node, at, need.Name) / need.Value; pods < most {
			most, limit = pods, Cause{Kind: Short, What: string(need.Name)}
		}
	}
	if most == 0 {
		return 0, limit
	}
	if port, taken := b.portTaken(m, node, at); taken {
		return 0, portCause(port)
	}
	var seated int64
	if at != nil {
		seated = at.seated[m]
	}
	return m.capped(node, seated, most, limit)
}

// capped applies the limits on a member's pods on one node that are not resources.
func (m *member) capped(node *cluster.Node, seated, most int64, limit Cause) (int64, Cause) {
	if len(m.ports) > 0 && most >= 1 {
		most, limit = 1, portCause(m.ports[0])
	}
	if m.PerNode && most >= 1 {
		most, limit = max(1-seated, 0), Cause{Kind: Served}
	}
	for _, volume := range m.Volumes {
		// Staying pods have their volumes already.
		if pods := volume.Pods(node) - max(seated-m.stayingOn(node), 0); pods < most {
			most, limit = max(pods, 0), volume.Cause
		}
	}
	return most, limit
}

func (m *member) stayingOn(node *cluster.Node) (pods int64) {
	for _, pod := range m.Staying {
		if pod.Node == node.Name {
			pods++
		}
	}
	return pods
}

func (b *board) portTaken(m *member, node *cluster.Node, at *site) (cluster.HostPort, bool) {
	if len(m.ports) == 0 {
		return cluster.HostPort{}, false
	}
	var taken []cluster.HostPort
	if !b.Cleared {
		for _, pod := range node.Pods {
			if len(pod.HostPorts) > 0 && !b.gone[pod] {
				taken = append(taken, pod.HostPorts...)
			}
		}
	}
	if at != nil {
		for other, n := range at.seated {
			if n > 0 {
				taken = append(taken, other.ports...)
			}
		}
	}
	return m.clash(taken)
}

func portCause(port cluster.HostPort) Cause {
	return Cause{Kind: PortTaken, What: strconv.Itoa(int(port.Port))}
}

// step spends one step, and says whether there was one to spend.
func (b *board) step() bool {
	const stepsBetweenLooks = 4096
	if b.steps--; b.steps%stepsBetweenLooks == 0 && b.ctx.Err() != nil {
		b.steps = -1
	}
	return !b.exhausted()
}

func (b *board) exhausted() bool { return b.steps < 0 }
