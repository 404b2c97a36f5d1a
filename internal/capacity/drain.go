package capacity

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/capacity/placement"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
)

// Drain takes nodes out of a view and puts evicted pods on the others, the largest first and each where
// it leaves the least room. In the view that it returns, a pod that found no node is unscheduled.
func Drain(ctx context.Context, view *cluster.View, nodes []string, evicted []*corev1.Pod) (*cluster.View, *v1alpha1.Drain) {
	stored := view
	compact := func(pod *corev1.Pod) *cluster.Pod { return stored.Pod(pod.Namespace, pod.Name) }
	var leaving []cluster.Key
	for _, name := range nodes {
		for _, pod := range view.Node(name).Pods {
			leaving = append(leaving, cluster.Key{Namespace: pod.Namespace, Name: pod.Name})
		}
	}
	view = view.Without(cluster.PodKind, leaving...)
	for _, name := range nodes {
		view = view.Without(cluster.NodeKind, cluster.Key{Name: name})
	}
	evicted = slices.Clone(evicted)
	slices.SortStableFunc(evicted, func(a, b *corev1.Pod) int {
		left, right := compact(a).Requests, compact(b).Requests
		return cmp.Or(cmp.Compare(right.Memory, left.Memory), cmp.Compare(right.CPU, left.CPU))
	})
	drain := &v1alpha1.Drain{Nodes: nodes}
	// A pod may need another beside it, so the rest are tried again for as long as any finds a node.
	for moved := int64(-1); moved < drain.Moved; {
		moved = drain.Moved
		evicted = slices.DeleteFunc(evicted, func(pod *corev1.Pod) bool {
			node := tightestNode(ctx, view, replacementOf(view, pod))
			if node != "" {
				view, drain.Moved = view.Assuming(onNode(*compact(pod), node)), drain.Moved+1
			}
			return node != ""
		})
	}
	for _, pod := range evicted {
		why := noNodeLeft
		if short := (placement.Scenario{View: view}).Explain(ctx, []*placement.Pods{replacementOf(view, pod)}); short != nil {
			why = causesOf(short)
		}
		drain.Stranded = append(drain.Stranded, v1alpha1.StrandedPod{Namespace: pod.Namespace, Name: pod.Name, Why: why})
		view = view.Assuming(onNode(*compact(pod), ""))
	}
	drain.Possible = len(drain.Stranded) == 0
	return view, drain
}

func onNode(pod cluster.Pod, node string) []*cluster.Pod {
	pod.Node = node
	return []*cluster.Pod{&pod}
}

// replacementOf is the pod that a controller makes in place of an evicted one, with the same volumes.
func replacementOf(view *cluster.View, pod *corev1.Pod) *placement.Pods {
	written := &footprint.PodSet{
		Source: footprint.Ref{Kind: cluster.PodKind.Kind, Namespace: pod.Namespace, Name: pod.Name}, Count: 1,
		Template: corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec},
	}
	written.Template.Spec.NodeName = ""
	set := &podSet{PodSet: written, admitted: admit(written, defaulters{}), count: 1}
	return (&plan{view: view}).podGroupsOf(set, 1, nil)[0]
}

func tightestNode(ctx context.Context, view *cluster.View, pods *placement.Pods) (name string) {
	var least cluster.Resources
	for node, free := range (placement.Scenario{View: view}).Free(ctx, pods) {
		if name == "" || cmp.Or(cmp.Compare(free.Memory, least.Memory), cmp.Compare(free.CPU, least.CPU)) < 0 {
			name, least = node.Name, free
		}
	}
	return name
}
