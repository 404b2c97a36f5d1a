package cluster

import (
	"cmp"
	"crypto/sha256"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Node is a node with the pods that occupy it.
type Node struct {
	Name string
	// Shape has the node's allocatable resources, taints and cordon.
	*Shape
	// Labels are all of the node's labels.
	Labels map[string]string
	// API has the name, labels, taints and cordon, for the helpers that take a corev1.Node.
	API *corev1.Node
	// Requested is the sum of the requests of Pods; Requested.Pods is their number.
	Requested Resources
	// Pods are bound here and not finished, sorted by namespace and name.
	Pods []*Pod
}

// Shape is what interchangeable nodes have in common.
type Shape struct {
	Allocatable Resources
	// Unhealthy are devices that are not allocatable until their plugin offers them again.
	Unhealthy     Resources
	Taints        []corev1.Taint
	Unschedulable bool
	// NotReady is set when the Ready condition is False or Unknown.
	NotReady bool
	// SharedLabels are the labels with one value on all of the shape's nodes.
	SharedLabels map[string]string
	// OwnLabels are the sorted keys of the other labels: the host name, and those that repeat it or
	// the node's name. A selector that reads one of them must be matched against each node.
	OwnLabels []string

	id string
}

// NewNode compacts a node. It has no pods yet.
func NewNode(node *corev1.Node) *Node {
	allocatable := node.Status.Allocatable
	if allocatable == nil {
		allocatable = node.Status.Capacity
	}
	shape := &Shape{Allocatable: NewResources(allocatable), Unschedulable: node.Spec.Unschedulable, SharedLabels: map[string]string{}}
	shape.Unhealthy = unhealthyDevices(node.Status.Capacity, allocatable)
	for _, taint := range node.Spec.Taints {
		shape.Taints = append(shape.Taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: taint.Effect})
	}
	slices.SortFunc(shape.Taints, func(a, b corev1.Taint) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Effect, b.Effect))
	})
	shape.NotReady = slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status != corev1.ConditionTrue
	})
	labels, hostname := make(map[string]string, len(node.Labels)), node.Labels[corev1.LabelHostname]
	for key, value := range node.Labels {
		key, value = names.share(key, key), names.share(value, value)
		labels[key] = value
		if value != "" && (value == node.Name || value == hostname) {
			shape.OwnLabels = append(shape.OwnLabels, key)
		} else {
			shape.SharedLabels[key] = value
		}
	}
	slices.Sort(shape.OwnLabels)
	shape.id = shape.identity()
	return &Node{Name: node.Name, Shape: shape, Labels: labels, API: &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: node.Name, Labels: labels},
		Spec:       corev1.NodeSpec{Taints: shape.Taints, Unschedulable: shape.Unschedulable},
	}}
}

func (s *Shape) identity() string {
	id := make(identity, 0, 512).resources(s.Allocatable).resources(s.Unhealthy).flags(s.Unschedulable, s.NotReady).number(int64(len(s.Taints)))
	for _, taint := range s.Taints {
		id = id.text(taint.Key).text(taint.Value).text(string(taint.Effect))
	}
	id = id.number(int64(len(s.OwnLabels)))
	for _, key := range s.OwnLabels {
		id = id.text(key)
	}
	for _, key := range slices.Sorted(maps.Keys(s.SharedLabels)) {
		id = id.text(key).text(s.SharedLabels[key])
	}
	sum := sha256.Sum256(id)
	return string(sum[:16])
}

// Free is what is allocatable and not requested.
func (n *Node) Free() Resources { return n.Allocatable.Sub(n.Requested) }

func (n *Node) find(pod *Pod) (int, bool) {
	return slices.BinarySearchFunc(n.Pods, pod, func(a, b *Pod) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
}

func (n Node) with(pod *Pod) *Node {
	at, _ := n.find(pod)
	n.Pods = slices.Concat(n.Pods[:at], []*Pod{pod}, n.Pods[at:])
	n.Requested = n.Requested.Add(pod.Requests)
	return &n
}

func (n Node) without(pod *Pod) *Node {
	if at, found := n.find(pod); found {
		n.Pods = slices.Concat(n.Pods[:at], n.Pods[at+1:])
	}
	// Summed anew, since a sum that saturated cannot be subtracted from.
	n.Requested = Resources{}
	for _, other := range n.Pods {
		n.Requested = n.Requested.Add(other.Requests)
	}
	return &n
}
