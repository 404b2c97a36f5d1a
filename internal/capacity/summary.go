package capacity

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/quantity"
)

// Summarize describes an order's use.
func Summarize(view *cluster.View, order Order) Summary {
	e := newEvaluation(context.Background(), view, order, assumptions{})
	total := corev1.ResourceList{}
	var summary Summary
	charges := e.next.charges()
	for i := range charges {
		c := &charges[i]
		if c.inFootprint() {
			for key := range c.each {
				total[key] = sum(total[key], c.total(key))
			}
		}
		if component, shown := c.component(); shown {
			summary.Components = withComponent(summary.Components, component)
		}
	}
	summary.Footprint, summary.UseChanges = spelled(total), useChanges(e, charges)
	for _, l := range e.ledgers() {
		for _, r := range l.rows {
			if use, touched := useOf(e, l, r); touched {
				summary.Quotas = append(summary.Quotas, use)
			}
		}
	}
	return summary
}

func (c *charge) inFootprint() bool {
	return c.stage.lifetime == footprint.Steady || c.stage.lifetime == footprint.Finite
}

// useChanges takes what an order uses today from what it will use.
func useChanges(e *evaluation, next []charge) (changes []v1alpha1.UseChange) {
	totals := map[string]corev1.ResourceList{}
	charges := next
	if e.prev != nil {
		charges = slices.Concat(next, e.prev.charges())
	}
	for i := range charges {
		c := &charges[i]
		if !c.inFootprint() {
			continue
		}
		namespace := cmp.Or(c.source.Namespace, e.order.Namespace)
		if totals[namespace] == nil {
			totals[namespace] = corev1.ResourceList{}
		}
		for key := range c.each {
			if total := totals[namespace]; i < len(next) {
				total[key] = sum(total[key], c.total(key))
			} else {
				total[key] = difference(total[key], c.total(key))
			}
		}
	}
	for _, namespace := range slices.Sorted(maps.Keys(totals)) {
		maps.DeleteFunc(totals[namespace], func(_ corev1.ResourceName, amount resource.Quantity) bool { return amount.IsZero() })
		if len(totals[namespace]) > 0 {
			changes = append(changes, v1alpha1.UseChange{Namespace: namespace, By: spelled(totals[namespace])})
		}
	}
	return changes
}

func spelled(list corev1.ResourceList) map[string]string {
	written := make(map[string]string, len(list))
	for key, amount := range list {
		written[string(key)] = quantity.Exact(key, amount)
	}
	return written
}

func (c *charge) component() (v1alpha1.Component, bool) {
	component := v1alpha1.Component{
		Name: cmp.Or(c.label, c.source.Name), Count: c.count, Source: c.source.String(), Each: spelled(c.each), Transient: !isSteady(c),
	}
	switch _, isService := c.each[corev1.ResourceServices]; {
	case c.set != nil:
		component.Kind, component.Estimated = cluster.PodKind.Kind, c.set.Estimate != "" || len(c.set.EstimatedContainers) > 0
	case c.claims != nil:
		component.Kind, component.Estimated = cluster.ClaimKind.Kind, c.claims.estimate != ""
	case isService:
		component.Kind, component.Estimated = cluster.ServiceKind.Kind, c.estimated
	}
	return component, component.Kind != ""
}

// withComponent folds claims that exist, which are charged one by one, into their set.
func withComponent(components []v1alpha1.Component, next v1alpha1.Component) []v1alpha1.Component {
	const size = string(corev1.ResourceRequestsStorage)
	if n := len(components); n > 0 && next.Kind == cluster.ClaimKind.Kind {
		if last := &components[n-1]; last.Kind == next.Kind && last.Name == next.Name && last.Source == next.Source && last.Each[size] == next.Each[size] {
			last.Count += next.Count
			return components
		}
	}
	return append(components, next)
}

// useOf shows the order at its peak, as the check judges it.
func useOf(e *evaluation, l *ledger, r *quotaRow) (use v1alpha1.QuotaUse, touched bool) {
	d := demandOf(e, r, e.next)
	credit, _ := e.credit(l, r)
	adds := difference(sum(d.steady, d.largest(false)), credit)
	if before := d.largest(true); positive(before) {
		adds = greater(adds, before)
	}
	use = v1alpha1.QuotaUse{
		Quota: r.quota.Name, Key: string(r.key), Hard: quantity.Exact(r.key, r.hard), Used: quantity.Exact(r.key, r.used),
		Order: quantity.Exact(r.key, adds), Left: quantity.Exact(r.key, difference(r.left(), adds)),
	}
	if positive(r.pending) {
		use.Pending = quantity.Exact(r.key, r.pending)
	}
	if e.order.Namespace != "" && l.namespace != e.order.Namespace {
		use.Quota = l.namespace + "/" + use.Quota
	}
	return use, !adds.IsZero() || positive(d.steady)
}

// FitByNode says, for at most limit nodes, whether each takes one pod of each steady set.
func FitByNode(view *cluster.View, order Order, limit int) []v1alpha1.NodeFit {
	e := newEvaluation(context.Background(), view, order, assumptions{})
	s := newScheduling(e, e.next.running())
	today := s.today
	today.Leaving = e.live.all()
	cleared := today
	cleared.Cleared = true
	var fits []v1alpha1.NodeFit
	for _, set := range s.with(footprint.Steady) {
		today.Others = s.others([]*podSet{set})
		pods := e.next.podGroupsOf(set, 1, nil)[0]
		now, ever := today.Obstacles(e.ctx, pods), cleared.Obstacles(e.ctx, pods)
		listed := 0
		for node := range view.Nodes() {
			if listed++; listed > limit {
				break
			}
			fit := v1alpha1.NodeFit{
				Node: node.Name, Component: set.Component, Fit: "now",
				Free: spelled(node.Free().List()), Allocatable: spelled(node.Allocatable.List()),
			}
			for name := range fit.Allocatable {
				fit.Free[name] = cmp.Or(fit.Free[name], "0")
			}
			causes := now(node)
			if lasting := ever(node); len(causes) > 0 && len(lasting) > 0 {
				fit.Fit, causes = "never", lasting
			} else if len(causes) > 0 {
				fit.Fit = "later"
			}
			var why []string
			for _, cause := range causes {
				why = append(why, causeText(cause, pods.Pod, 1))
			}
			fit.Why = strings.Join(why, ", ")
			fits = append(fits, fit)
		}
	}
	return fits
}
