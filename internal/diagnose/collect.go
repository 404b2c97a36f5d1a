package diagnose

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
	"github.com/headroom-k8s/headroom/internal/policy"
	"github.com/headroom-k8s/headroom/internal/text"
)

// Evidence is everything that Explain reads about one application.
type Evidence struct {
	root  *item
	items map[ownership.Ref]*item
	// informed, when not nil, are the objects that the definition's status informers name.
	informed []*item
	// resource is how kubectl names the application's kind.
	resource string
	nodes    map[string]*corev1.Node
	// view is nil unless something is stuck and the reader may see the cluster's capacity.
	view     *cluster.View
	capacity capacity.Options
	// unread are the kinds that could not be listed, so that their absence proves nothing.
	unread    []schema.GroupKind
	notes     []string
	forTenant bool
}

// Collector gathers evidence. It reads each thing once, so use a new one for each look at the
// cluster. It is not safe for concurrent use.
type Collector struct {
	store     store
	options   Options
	graphs    map[string]*ownership.Graph
	events    map[string]map[eventTarget][]event
	catalogue []*application.Definition
	nested    map[ownership.Ref][]*manifest.Object
	views     map[viewScope]*cluster.View
	rules     *footprint.Rules
	policies  *policy.Set
}

// NewCollector returns a Collector that has read nothing yet.
func NewCollector(reader cluster.Reader, options Options) *Collector {
	return &Collector{
		store:   store{reader: reader, answers: map[ownership.Ref]answer{}},
		options: options.withDefaults(),
		graphs:  map[string]*ownership.Graph{},
		events:  map[string]map[eventTarget][]event{},
		views:   map[viewScope]*cluster.View{},
	}
}

// builder builds one application's tree.
type builder struct {
	*Collector
	*Evidence
}

// Collect reads a HelmRelease and everything below it, down to pods, claims and nodes. What cannot be read becomes
// a note.
func (c *Collector) Collect(ctx context.Context, release *manifest.Object) *Evidence {
	b := &builder{c, &Evidence{items: map[ownership.Ref]*item{}, nodes: map[string]*corev1.Node{}, forTenant: c.options.ForTenant}}
	b.root = b.add(nil, release)
	b.addReleaseObjects(ctx, b.root)
	addDependencies(ctx, b)
	if definition := c.Definition(ctx, release); definition != nil {
		b.resource = definition.Spec.Application.Plural
		addInformed(ctx, b, definition)
	}
	markSuperseded(b.root)
	b.assess(b.root)
	// The controller looks at every application, and must not ask for the events of healthy ones.
	if !b.forTenant || b.anyNotReady() {
		addEvents(ctx, b, b.root)
		addRemoved(ctx, b)
		addSecretMakers(ctx, b)
		addNodes(ctx, b)
		addParts(ctx, b)
		addView(ctx, b)
	}
	if len(b.unread) > 0 {
		var names []string
		for _, kind := range b.unread {
			names = append(names, plural(kind))
		}
		b.note("Could not read %s.", text.List(names, 12))
	}
	return b.Evidence
}

func (b *builder) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(b.notes, note) {
		b.notes = append(b.notes, note)
	}
}

func (b *builder) couldNotRead(kind schema.GroupKind) {
	if !slices.Contains(b.unread, kind) {
		b.unread = append(b.unread, kind)
	}
}

func (b *builder) mayRead(namespace string) bool {
	return !b.forTenant || ownership.WithinTenant(b.root.Meta.Namespace, namespace)
}

// mayInstallInto reports whether to search a namespace for a release's objects. A plain HelmRelease often targets
// another namespace; addNamespaceObjects stops a tenant from using that to see another tenant's objects.
func (b *builder) mayInstallInto(namespace string) bool {
	return b.mayRead(namespace) || !ownership.IsApplication(b.root.Object)
}

// add returns nil for an object that is in the tree already.
func (b *builder) add(parent *item, object *manifest.Object) *item {
	if b.items[ownership.RefOf(object)] != nil {
		return nil
	}
	it := &item{Object: object, kind: object.GroupKind(), parent: parent}
	b.items[ownership.RefOf(object)] = it
	if parent != nil {
		it.external = parent.external
		parent.children = append(parent.children, it)
	}
	return it
}

func (b *builder) addAbsent(parent *item, at ownership.Ref) *item {
	if it := b.add(parent, absentObject(at)); it != nil {
		it.absent = true
	}
	return b.items[at]
}

func (b *builder) addReleaseObjects(ctx context.Context, release *item) {
	spec := release.release()
	stored, _ := storedDiagnosis(ctx, b, release)
	release.ready = FluxReady(spec, stored)
	addSource(ctx, b, release)
	if spec.Spec.KubeConfig != nil {
		b.note("%s installs into another cluster, so its objects were not read.", release.title())
		return
	}
	for _, object := range nestedReleases(ctx, b, release) {
		if !b.mayRead(object.Meta.Namespace) {
			continue
		}
		if nested := b.add(release, object); nested != nil {
			b.addReleaseObjects(ctx, nested)
		}
	}
	for _, namespace := range b.namespacesOf(release) {
		b.addNamespaceObjects(ctx, release, namespace)
	}
	addTerminatingNamespaces(ctx, b, release)
}

// namespacesOf lists where a release puts objects.
func (b *builder) namespacesOf(release *item) []string {
	namespaces := []string{release.release().GetReleaseNamespace()}
	for _, at := range ownership.Inventory(release.release()) {
		if at.Kind == cluster.HelmReleaseKind || slices.Contains(builtinKinds, at.Kind) || slices.Contains(operatorKinds, at.Kind) {
			namespaces = append(namespaces, at.Namespace)
		}
	}
	slices.Sort(namespaces)
	return slices.DeleteFunc(slices.Compact(namespaces), func(namespace string) bool { return namespace == "" || !b.mayInstallInto(namespace) })
}

func (b *builder) addNamespaceObjects(ctx context.Context, release *item, namespace string) {
	custom := b.customKinds(release)
	graph, inventory := b.graph(ctx, namespace, custom), ownership.Inventory(release.release())
	for _, kind := range slices.Concat(builtinKinds, custom) {
		_, err := b.store.list(ctx, kind, namespace)
		needed := !isCustom(kind) || slices.Contains(operatorKinds, kind) &&
			slices.ContainsFunc(inventory, func(at ownership.Ref) bool { return at.Kind == kind })
		if err != nil && needed {
			b.couldNotRead(kind)
		}
	}
	if slices.Contains(custom, certificateKind) {
		certificates, _ := b.store.list(ctx, certificateKind, namespace)
		if slices.ContainsFunc(certificates, func(object *manifest.Object) bool { return readOperator(&item{Object: object}).state != operatorReady }) {
			b.graph(ctx, namespace, issuanceKinds)
		}
	}
	owner := ownership.NewRelease(release.release())
	owner.Messages = fluxMessages(release)
	owner.Siblings, _ = b.store.list(ctx, cluster.HelmReleaseKind, release.Meta.Namespace)
	roots := graph.Roots(owner)
	if !b.mayRead(namespace) {
		// Outside the tenant, trust only Flux's labels, since setting them requires write access to that namespace.
		roots = slices.DeleteFunc(roots, func(root *manifest.Object) bool {
			applier, _ := ownership.AppliedBy(&root.Meta)
			return applier != ownership.RefOf(release.Object)
		})
		inventory = nil
	}
	// Operators' objects come first, and claims after the pods that mount them.
	slices.SortStableFunc(roots, func(x, y *manifest.Object) int {
		return cmp.Or(cmp.Compare(slices.Index(builtinKinds, x.GroupKind()), slices.Index(builtinKinds, y.GroupKind())),
			cmp.Compare(x.String(), y.String()))
	})
	for _, root := range roots {
		b.addWithDependents(graph, release, root)
	}
	for _, at := range inventory {
		gone := at.Namespace == namespace && slices.Contains(countedKinds, at.Kind) && graph.Get(at) == nil
		if gone && isTrue(release.ready) && !slices.Contains(b.unread, at.Kind) {
			b.addAbsent(release, at)
		}
	}
}

// customKinds chooses the operators' kinds that may hold a release's objects.
func (b *builder) customKinds(release *item) []schema.GroupKind {
	if kinds, isSnapshot := b.store.snapshotKinds(); isSnapshot {
		return slices.DeleteFunc(kinds, func(kind schema.GroupKind) bool { return !isCustom(kind) })
	}
	inventory := ownership.Inventory(release.release())
	kinds := slices.DeleteFunc(slices.Clone(operatorKinds), func(kind schema.GroupKind) bool {
		return len(inventory) > 0 && !slices.ContainsFunc(inventory, func(at ownership.Ref) bool { return at.Kind.Group == kind.Group })
	})
	for _, at := range inventory {
		if isCustom(at.Kind) && at.Namespace != "" && !slices.Contains(kinds, at.Kind) {
			kinds = append(kinds, at.Kind)
		}
	}
	return kinds
}

// graph returns a namespace's objects of the built-in kinds, of the given ones, and of the custom kinds that own those.
func (c *Collector) graph(ctx context.Context, namespace string, custom []schema.GroupKind) *ownership.Graph {
	if c.graphs[namespace] == nil {
		c.graphs[namespace] = &ownership.Graph{}
	}
	c.graphs[namespace].Load(slices.Concat(builtinKinds, custom), func(kinds []schema.GroupKind) (objects []*manifest.Object) {
		kinds = slices.DeleteFunc(kinds, func(kind schema.GroupKind) bool { return !isCustom(kind) && !slices.Contains(builtinKinds, kind) })
		c.store.load(ctx, kinds, namespace)
		for _, kind := range kinds {
			listed, _ := c.store.list(ctx, kind, namespace)
			objects = append(objects, listed...)
		}
		return objects
	})
	return c.graphs[namespace]
}

// addWithDependents adds an object, the objects that it owns, and the claims that it mounts.
func (b *builder) addWithDependents(graph *ownership.Graph, parent *item, object *manifest.Object) {
	it := b.add(parent, object)
	if it == nil {
		return
	}
	owned := slices.Clone(graph.Dependents(object))
	// The newest revision comes first, so that a claim that revisions share is listed under it.
	slices.SortStableFunc(owned, func(x, y *manifest.Object) int {
		return cmp.Or(cmp.Compare(slices.Index(builtinKinds, x.GroupKind()), slices.Index(builtinKinds, y.GroupKind())),
			cmp.Compare(revision(y), revision(x)), cmp.Compare(x.String(), y.String()))
	})
	for _, child := range owned {
		b.addWithDependents(graph, it, child)
	}
	for _, name := range claimsOf(it) {
		if claim := graph.Get(ownership.NewRef(cluster.ClaimKind, it.Meta.Namespace, name)); claim != nil {
			b.addWithDependents(graph, it, claim)
		}
	}
}

func (b *builder) anyNotReady() bool {
	for it := range b.root.all() {
		if it.notReady() && !it.superseded || it.kind == cluster.ClaimKind && resizing(decode[corev1.PersistentVolumeClaim](it.Object)) {
			return true
		}
	}
	return false
}

// addNodes reads the nodes of the application's pods.
func addNodes(ctx context.Context, b *builder) {
	if b.store.everyNamespace {
		b.store.load(ctx, []schema.GroupKind{cluster.NodeKind}, "")
	}
	for it := range b.root.all() {
		if it.kind != cluster.PodKind {
			continue
		}
		name := it.pod().Spec.NodeName
		if _, read := b.nodes[name]; name == "" || read {
			continue
		}
		b.nodes[name] = nil
		node, err := b.store.get(ctx, cluster.NodeKind, "", name)
		if err != nil {
			b.couldNotRead(cluster.NodeKind)
		} else if node != nil {
			b.nodes[name] = decode[corev1.Node](node)
		}
	}
}
