package placement

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
)

// nameField stands for a node's name in a list of label keys.
const nameField = "metadata.name"

// poolPrefix starts the names of a pool's nodes. No real node's name has a slash.
const poolPrefix = "pool/"

// IsOfPool says whether a node stands for one that a pool may add.
func IsOfPool(node *cluster.Node) bool { return strings.HasPrefix(node.Name, poolPrefix) }

// poolDefaults fill in what a pool's allocatable omits. Ephemeral storage is huge, so that omitting it
// never rejects a pod.
var poolDefaults = corev1.ResourceList{
	corev1.ResourcePods:             resource.MustParse("110"),
	corev1.ResourceEphemeralStorage: resource.MustParse("1Pi"),
}

// group is a number of nodes that none of the pods' selectors tells apart.
type group struct {
	sample *cluster.Node
	size   int64
	// grown is set for nodes that a pool could add but that do not exist yet.
	grown bool
}

// ownDomains says whether each node of the group is a topology domain of its own.
func (g group) ownDomains(key string) bool {
	return g.size > 1 && slices.Contains(g.sample.OwnLabels, key)
}

// groups yields one group for each node shape. If reads includes a label that differs among a shape's
// nodes, it yields one for each node instead.
func (s Scenario) groups(reads []string) iter.Seq[group] {
	return func(yield func(group) bool) {
		for shape, size := range s.View.Shapes() {
			split := slices.ContainsFunc(reads, func(key string) bool { return key == nameField || slices.Contains(shape.OwnLabels, key) })
			for node := range s.View.NodesOf(shape) {
				g := group{sample: node, size: int64(size)}
				if split {
					g.size = 1
				}
				if !yield(g) {
					return
				}
				if !split {
					break
				}
			}
		}
		for i := range s.Pools {
			if g := s.growth(&s.Pools[i]); g.size > 0 && !yield(g) {
				return
			}
		}
	}
}

func (s Scenario) nodesOf(g group) iter.Seq[*cluster.Node] {
	if g.size > 1 && !g.grown {
		return s.View.NodesOf(g.sample.Shape)
	}
	return func(yield func(*cluster.Node) bool) {
		node := g.sample
		for i := int64(1); yield(node) && i < g.size; i++ {
			node = renamed(g.sample, fmt.Sprintf("%s/%d", g.sample.Name, i))
		}
	}
}

// growth is the nodes that a pool may still add.
func (s Scenario) growth(pool *v1alpha1.NodePool) group {
	room := int64(pool.MaxNodes)
	for shape, size := range s.View.Shapes() {
		if hasLabels(shape.SharedLabels, pool.Labels) {
			room -= int64(size)
		}
	}
	name := poolPrefix + pool.Name
	labels := map[string]string{corev1.LabelOSStable: "linux", corev1.LabelHostname: name}
	maps.Copy(labels, pool.Labels)
	allocatable := maps.Clone(poolDefaults)
	maps.Copy(allocatable, pool.Allocatable)
	return group{size: room, grown: true, sample: cluster.NewNode(&corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Spec:       corev1.NodeSpec{Taints: pool.Taints},
		Status:     corev1.NodeStatus{Allocatable: allocatable},
	})}
}

func renamed(sample *cluster.Node, name string) *cluster.Node {
	labels := maps.Clone(sample.Labels)
	labels[corev1.LabelHostname] = name
	return &cluster.Node{Name: name, Shape: sample.Shape, Labels: labels, API: &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}}}
}

func hasLabels(labels, wanted map[string]string) bool {
	for key, want := range wanted {
		if value, found := labels[key]; !found || value != want {
			return false
		}
	}
	return true
}
