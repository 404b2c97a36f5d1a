package capacity

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/headroom-k8s/headroom/internal/cluster"
)

// evaluation is one order, under one set of assumptions, on its way through the checks.
type evaluation struct {
	ctx   context.Context
	view  *cluster.View
	order Order
	// next is what the order will be. prev is what it is now, and nil for a new order.
	next, prev *plan
	live       *liveObjects
	// found is what the checks have found so far.
	found []violation
}

func newEvaluation(ctx context.Context, view *cluster.View, order Order, how assumptions) *evaluation {
	next, prev := plansOf(view, order, how)
	order.Memo = cmp.Or(order.Memo, &Memo{})
	return &evaluation{ctx: ctx, view: view, order: order, next: next, prev: prev, live: liveObjectsOf(view, next, prev, order.Owns)}
}

func (e *evaluation) isUpdate() bool { return e.order.Old != nil }

// onNodes lists the pods that a set has on nodes today.
func (e *evaluation) onNodes(set *podSet) []*cluster.Pod {
	return slices.DeleteFunc(slices.Clone(e.live.pods[set.id()]), func(pod *cluster.Pod) bool { return e.view.Node(pod.Node) == nil })
}

// asksNoMore says whether every node that takes a pod of old takes one of set.
func (e *evaluation) asksNoMore(set, old *podSet) bool {
	for name, amount := range e.next.podsOf(set).Requests.All() {
		if amount > e.prev.podsOf(old).Requests.Get(name) {
			return false
		}
	}
	sameClaims := slices.EqualFunc(set.claims, old.claims, func(a, b *claimSet) bool { return a.name == b.name && classOf(&a.spec) == classOf(&b.spec) })
	sameMounts := slices.EqualFunc(e.next.mountsOf(set), e.prev.mountsOf(old), func(a, b mount) bool { return a.name == b.name })
	return sameClaims && sameMounts && slices.Equal(cluster.HostPorts(&set.pod.Spec), cluster.HostPorts(&old.pod.Spec)) &&
		equality.Semantic.DeepEqual(constraintsOf(set.pod), constraintsOf(old.pod))
}

// keepsPods says whether an update leaves a set's running pods where they are.
func (e *evaluation) keepsPods(set *podSet) bool {
	if set.kept == nil {
		old := e.prev.set(set.id())
		set.kept = new(e.isUpdate() && old != nil && (old == set || (e.asksNoMore(set, old) && sameTemplate(&set.Template, &old.Template))))
	}
	return *set.kept
}
