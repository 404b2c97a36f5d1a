package capacity

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/capacity/placement"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/quantity"
)

var podSizes = []corev1.ResourceName{corev1.ResourceMemory, corev1.ResourceCPU}

// A Survey measures the room that is left in one view. It is not safe for concurrent use.
type Survey struct {
	view *cluster.View
	// largest keeps the nodes' largest free sizes, which most namespaces have in common.
	largest map[nodeChoice][]cluster.Resources
}

// nodeChoice is all that tells apart the room that two namespaces have on the nodes.
type nodeChoice struct {
	class   *cluster.SchedulingClass
	reserve int32
}

// NewSurvey returns a Survey.
func NewSurvey(view *cluster.View) *Survey {
	return &Survey{view: view, largest: map[nodeChoice][]cluster.Resources{}}
}

// Namespace describes a namespace's quotas, and the largest pod that they, its LimitRanges and the nodes allow.
func (s *Survey) Namespace(ctx context.Context, namespace string, pending []Pending, options Options) v1alpha1.NamespaceCapacity {
	described := v1alpha1.NamespaceCapacity{Namespace: namespace}
	// An order of one empty pod meets the namespace's quotas as any order does.
	probe := footprint.PodSet{Source: footprint.Ref{Kind: cluster.PodKind.Kind, Namespace: namespace}, Count: 1}
	e := newEvaluation(ctx, s.view, Order{Namespace: namespace, New: &footprint.Footprint{PodSets: []footprint.PodSet{probe}}, Pending: pending}, assumptions{})
	allowed := allowedByLimitRanges(s.view.LimitRanges(namespace))
	for _, l := range e.ledgers() {
		for _, r := range l.rows {
			described.Quotas = append(described.Quotas, roomOf(r.quota.Name, r.key, r.hard, r.used, r.pending))
			if !counts(r.quota, &charge{source: probe.Source, pod: &cluster.Demand{PriorityClass: defaultPriorityClass(s.view)}}) {
				continue
			}
			if _, name := splitKey(r.key); slices.Contains(podSizes, name) {
				lower(allowed, name, atLeastZero(r.left()))
			} else if (r.key == corev1.ResourcePods || r.key == allPods) && !positive(r.left()) {
				lower(allowed, corev1.ResourceCPU, resource.Quantity{})
				lower(allowed, corev1.ResourceMemory, resource.Quantity{})
			}
		}
	}
	described.LargestPod = s.largestPod(ctx, nodeChoice{schedulingClassOf(s.view, namespace), options.NodeReservePercent}, allowed)
	return described
}

func roomOf(quota string, key corev1.ResourceName, hard, used, pending resource.Quantity) v1alpha1.Room {
	return v1alpha1.Room{
		Quota: quota, Key: string(key), Hard: quantity.Exact(key, hard), Used: quantity.Exact(key, used),
		Pending: quantity.Exact(key, pending), Left: quantity.Exact(key, difference(hard, used, pending)),
	}
}

func lower(list corev1.ResourceList, name corev1.ResourceName, to resource.Quantity) {
	if present, limited := list[name]; !limited || exceeds(present, to) {
		list[name] = to
	}
}

func allowedByLimitRanges(ranges []*corev1.LimitRange) corev1.ResourceList {
	allowed := corev1.ResourceList{}
	for _, limitRange := range ranges {
		for _, item := range limitRange.Spec.Limits {
			for _, name := range podSizes {
				if most, limited := item.Max[name]; limited {
					lower(allowed, name, most)
				}
			}
		}
	}
	return allowed
}

// largestPod takes both amounts from one node: that which gives the most memory, and then the most CPU.
func (s *Survey) largestPod(ctx context.Context, choice nodeChoice, allowed corev1.ResourceList) map[string]string {
	if !s.view.SeesNodes() || !s.view.Known(cluster.PodKind) {
		return spelled(allowed)
	}
	best := corev1.ResourceList{corev1.ResourceCPU: {}, corev1.ResourceMemory: {}}
	for _, free := range s.largestFree(ctx, choice) {
		size := corev1.ResourceList{}
		for _, name := range podSizes {
			size[name] = quantityOf(name, free.Get(name))
			if most, limited := allowed[name]; limited {
				lower(size, name, most)
			}
		}
		if cmp.Or(size.Memory().Cmp(*best.Memory()), size.Cpu().Cmp(*best.Cpu())) > 0 {
			best = size
		}
	}
	return spelled(best)
}

// largestFree lists the free sizes that no other node exceeds in both CPU and memory.
func (s *Survey) largestFree(ctx context.Context, choice nodeChoice) []cluster.Resources {
	largest, known := s.largest[choice]
	if known {
		return largest
	}
	pod := &corev1.Pod{}
	if choice.class != nil {
		applySchedulingClass(pod, choice.class.Spec)
	}
	covers := func(a, b cluster.Resources) bool { return a.CPU >= b.CPU && a.Memory >= b.Memory }
	for _, free := range (placement.Scenario{View: s.view, ReservePercent: choice.reserve}).Free(ctx, placement.NewPods(pod, 1)) {
		if free.CPU > 0 && free.Memory > 0 && !slices.ContainsFunc(largest, func(other cluster.Resources) bool { return covers(other, free) }) {
			largest = append(slices.DeleteFunc(largest, func(other cluster.Resources) bool { return covers(free, other) }), free)
		}
	}
	s.largest[choice] = largest
	return largest
}

// Cluster sums the requests on the nodes that take new pods. It returns nil if it sees no nodes or no pods.
func (s *Survey) Cluster(ctx context.Context) *v1alpha1.ClusterCapacity {
	if !s.view.SeesNodes() || !s.view.Known(cluster.PodKind) {
		return nil
	}
	described := &v1alpha1.ClusterCapacity{LargestPod: s.largestPod(ctx, nodeChoice{}, nil)}
	var allocatable, used, pending cluster.Resources
	for node := range s.view.Nodes() {
		if node.Unschedulable || node.NotReady {
			described.Unavailable++
			continue
		}
		described.Nodes++
		allocatable, used = allocatable.Add(node.Allocatable), used.Add(node.Requested)
	}
	for pod := range s.view.AllPods() {
		if pod.Node == "" && !pod.Finished && !pod.Terminating {
			pending = pending.Add(pod.Requests)
		}
	}
	for name, amount := range allocatable.All() {
		if amount > 0 {
			described.Resources = append(described.Resources, roomOf("", name, quantityOf(name, amount), quantityOf(name, used.Get(name)), quantityOf(name, pending.Get(name))))
		}
	}
	return described
}
