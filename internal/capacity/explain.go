package capacity

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/capacity/placement"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/values"
)

// ExplainPod says why a stored, unscheduled pod has no node, or returns nil when it finds one or
// sees no nodes. The pod's fellow replicas count as staying, so a third replica on two nodes is Never.
func ExplainPod(view *cluster.View, pod *corev1.Pod, options Options) *finding.Finding {
	written := &footprint.PodSet{
		Source: footprint.Ref{Kind: cluster.PodKind.Kind, Namespace: pod.Namespace, Name: pod.Name}, Component: pod.Name, Count: 1,
		Template: corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}, SpecPath: values.Keys("spec"),
	}
	// The pod was admitted when it was stored, so today's LimitRanges and classes do not change it.
	set := &podSet{PodSet: written, admitted: admit(written, defaulters{}), count: 1}
	e := &evaluation{ctx: context.Background(), view: view, order: Order{Options: options, Memo: &Memo{}}, next: &plan{view: view}, live: &liveObjects{}}
	if !e.view.SeesNodes() {
		return nil
	}
	s, sets := newScheduling(e, []*podSet{set}), []*podSet{set}
	podGroups := s.podGroups(sets, asToday)
	short := s.today.Explain(e.ctx, podGroups)
	if short == nil {
		return nil
	}
	cleared, fellows := s.today, *podGroups[0]
	cleared.Cleared, fellows.Staying = true, replicasBeside(view, pod)
	later := bestOf(e, []attempt{{scenario: cleared, podGroups: []*placement.Pods{&fellows}}})
	if later.answer != placement.Impossible {
		return new(s.notNow(short, later, sets).Finding)
	}
	return new(s.never(later, sets).Finding)
}

func replicasBeside(view *cluster.View, pod *corev1.Pod) []*cluster.Pod {
	owner := cluster.NewPod(pod).Owner
	var replicas []*cluster.Pod
	for other := range view.Pods(pod.Namespace) {
		if owner.Kind != "" && other.Owner == owner && other.Name != pod.Name && other.Node != "" && !other.Finished && !other.Terminating && !other.OfJob() {
			replicas = append(replicas, other)
		}
	}
	return replicas
}
