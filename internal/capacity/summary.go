package capacity

import (
	"cmp"
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/units"
)

// Summarize describes an order's use.
func Summarize(view *cluster.View, order Order) Summary {
	t := newTrial(context.Background(), view, order, reading{})
	total := corev1.ResourceList{}
	var summary Summary
	charges := t.next.charges()
	for i := range charges {
		c := &charges[i]
		if c.stage.lifetime == footprint.Steady || c.stage.lifetime == footprint.Finite {
			for key := range c.each {
				total[key] = sum(total[key], c.total(key))
			}
		}
		if component, shown := c.component(); shown {
			summary.Components = withComponent(summary.Components, component)
		}
	}
	summary.Footprint = spelled(total)
	for _, l := range t.ledgers() {
		for _, r := range l.rows {
			if use, touched := t.useOf(l, r); touched {
				summary.Quotas = append(summary.Quotas, use)
			}
		}
	}
	return summary
}

func spelled(list corev1.ResourceList) map[string]string {
	written := make(map[string]string, len(list))
	for key, amount := range list {
		written[string(key)] = units.Exact(key, amount)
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
func (t *trial) useOf(l *ledger, r *row) (use v1alpha1.QuotaUse, touched bool) {
	d := t.demandOf(r, t.next)
	credit, _ := t.credit(l, r)
	adds := difference(sum(d.steady, d.largest(false)), credit)
	if before := d.largest(true); positive(before) {
		adds = greater(adds, before)
	}
	use = v1alpha1.QuotaUse{
		Quota: r.quota.Name, Key: string(r.key), Hard: units.Exact(r.key, r.hard), Used: units.Exact(r.key, r.used),
		Order: units.Exact(r.key, adds), Left: units.Exact(r.key, difference(r.left(), adds)),
	}
	if positive(r.pending) {
		use.Pending = units.Exact(r.key, r.pending)
	}
	if t.order.Namespace != "" && l.namespace != t.order.Namespace {
		use.Quota = l.namespace + "/" + use.Quota
	}
	return use, !adds.IsZero() || positive(d.steady)
}

// FitByNode says, for at most limit nodes, whether each takes one pod of each steady set.
func FitByNode(view *cluster.View, order Order, limit int) []v1alpha1.NodeFit {
	t := newTrial(context.Background(), view, order, reading{})
	s := t.newSeating(t.next.running())
	today := s.today
	today.Leaving = t.held.all()
	cleared := today
	cleared.Cleared = true
	var fits []v1alpha1.NodeFit
	for _, set := range s.with(footprint.Steady) {
		today.Others = s.others([]*podSet{set})
		pods := t.next.unitsOf(set, 1, nil)[0]
		now, ever := today.Obstacles(t.ctx, pods), cleared.Obstacles(t.ctx, pods)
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
