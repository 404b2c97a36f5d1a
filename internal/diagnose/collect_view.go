package diagnose

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
	"github.com/headroom-k8s/headroom/internal/policy"
)

// viewScope is how much of a live cluster a view is listed from.
type viewScope struct {
	namespace string
	// placement adds every node and pod. That is costly, so it is done only for an unschedulable pod.
	placement bool
}

// addView gets the cluster's view when a pod has no node, a claim has no volume, or a workload has too few pods.
func addView(ctx context.Context, b *builder) {
	var needed, placement bool
	for it := range b.root.all() {
		if it.notReady() && !it.superseded {
			placement = placement || it.kind == cluster.PodKind && !hasNode(it.pod()) && !finished(it.pod())
			needed = needed || placement || it.kind == cluster.ClaimKind || lacksPods(it) || it.parts != nil
			// hideNodes needs the view to recognise the node names in a removed pod's events.
			needed = needed || b.forTenant && len(it.removed) > 0
		}
	}
	if !needed {
		return
	}
	if kind := b.root.Meta.Labels[ownership.ApplicationKindLabel]; b.options.Capacity != nil {
		b.capacity = b.options.Capacity(ctx, b.root.Meta.Namespace, kind)
	} else if placement {
		b.capacity = b.capacityOptions(ctx, b.root.Meta.Namespace, cmp.Or(kind, b.root.Kind))
	}
	if b.options.View != nil {
		b.view = b.options.View(ctx)
	} else if source, ok := b.store.reader.(interface{ View() *cluster.View }); ok {
		b.view = source.View()
	} else {
		b.view = listedView(ctx, b, viewScope{b.root.Meta.Namespace, placement})
	}
	if placement && b.view != nil {
		addUnreadyNodes(ctx, b)
	}
}

// capacityOptions returns the node pools and passing taints of the policies that the reader may see.
func (c *Collector) capacityOptions(ctx context.Context, namespace, kind string) capacity.Options {
	if c.policies == nil {
		stored, _ := c.store.list(ctx, cluster.PolicyKind, "")
		c.policies = policy.NewSet(stored)
	}
	selectable := labels.Set{corev1.LabelMetadataName: namespace}
	if object, _ := c.store.get(ctx, cluster.NamespaceKind, "", namespace); object != nil {
		selectable = labels.Merge(selectable, object.Meta.Labels)
	}
	return c.policies.For(selectable, kind).Capacity
}

// addParts asks the footprint rules what each operator's object that is not ready should have.
func addParts(ctx context.Context, b *builder) {
	for it := range b.root.all() {
		if !isCustom(it.kind) || !it.notReady() || it.superseded || it.terminating() {
			continue
		}
		if b.rules == nil {
			// A rule that does not compile is reported in its own status.
			custom, _ := b.store.list(ctx, cluster.RuleKind, "")
			b.rules, _ = footprint.NewRules(custom)
		}
		parts := b.rules.Of(ctx, []*manifest.Object{it.Object}, func(kind schema.GroupKind, namespace, name string) *manifest.Object {
			if found := b.items[ownership.NewRef(kind, namespace, name)]; found != nil {
				return found.Object
			}
			return nil
		})
		if len(parts.PodSets)+len(parts.Claims)+len(parts.Services) > 0 {
			it.parts = parts
		}
	}
}

// addUnreadyNodes reads the conditions of the nodes that an unschedulable pod is tied to.
func addUnreadyNodes(ctx context.Context, b *builder) {
	for _, pod := range b.root.pods() {
		if hasNode(pod.pod()) {
			continue
		}
		if down, _ := b.candidateNodes(pod); len(down) > 0 {
			if node, _ := b.store.get(ctx, cluster.NodeKind, "", down[0].Name); node != nil {
				b.nodes[down[0].Name] = decode[corev1.Node](node)
			}
		}
	}
}

// listedView returns nil unless every list succeeds, since a failed list would look like an empty cluster.
func listedView(ctx context.Context, b *builder, scope viewScope) *cluster.View {
	if b.store.everyNamespace {
		scope.namespace = ""
	}
	if view, ok := b.views[scope]; ok {
		return view
	}
	b.views[scope] = nil
	local := []schema.GroupKind{cluster.QuotaKind, cluster.LimitRangeKind, cluster.ClaimKind}
	wide := []schema.GroupKind{cluster.StorageClassKind}
	if scope.placement {
		wide = append(wide, cluster.NodeKind, cluster.NamespaceKind, cluster.VolumeKind, cluster.RuntimeClassKind,
			cluster.PriorityClassKind, cluster.SchedulingClassKind, cluster.PodKind)
	}
	var objects []*manifest.Object
	for _, kind := range slices.Concat(local, wide) {
		namespace := ""
		if slices.Contains(local, kind) {
			namespace = scope.namespace
		}
		listed, err := b.store.list(ctx, kind, namespace)
		if err != nil {
			b.couldNotRead(kind)
			return nil
		}
		objects = append(objects, listed...)
	}
	if snapshot, err := cluster.NewSnapshot(objects); err == nil {
		b.views[scope] = snapshot.View()
	}
	return b.views[scope]
}

// knows says whether the view holds all objects of a kind.
func (e *Evidence) knows(kind schema.GroupKind) bool { return e.view != nil && e.view.Known(kind) }
