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
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/text"
)

// Evidence is everything that Explain reads about one application.
type Evidence struct {
	root  *item
	items map[ref]*item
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
	spaces    map[string]*space
	events    map[string]map[eventTarget][]event
	catalogue []*application.Definition
	nested    map[ref][]*manifest.Object
	views     map[viewScope]*cluster.View
}

// NewCollector returns a Collector that has read nothing yet.
func NewCollector(reader cluster.Reader, options Options) *Collector {
	return &Collector{
		store:   store{reader: reader, answers: map[ref]answer{}},
		options: options.withDefaults(),
		spaces:  map[string]*space{},
		events:  map[string]map[eventTarget][]event{},
		views:   map[viewScope]*cluster.View{},
	}
}

// builder grows one application's tree.
type builder struct {
	*Collector
	*Evidence
}

// Collect walks from a HelmRelease down to its pods, claims and nodes. What cannot be read becomes a note.
func (c *Collector) Collect(ctx context.Context, release *manifest.Object) *Evidence {
	b := &builder{c, &Evidence{items: map[ref]*item{}, nodes: map[string]*corev1.Node{}, forTenant: c.options.ForTenant}}
	b.root = b.add(nil, release)
	b.growRelease(ctx, b.root)
	b.addDependencies(ctx)
	if definition := c.Definition(ctx, release); definition != nil {
		b.resource = definition.Spec.Application.Plural
		b.addInformed(ctx, definition)
	}
	markSuperseded(b.root)
	b.assess(b.root)
	// The controller looks at every application, and must not ask for the events of healthy ones.
	if !b.forTenant || b.anythingUnwell() {
		b.addEvents(ctx)
		b.addNodes(ctx)
		b.addView(ctx)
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
	return !b.forTenant || withinTenant(b.root.Meta.Namespace, namespace)
}

// add returns nil for an object that is in the tree already.
func (b *builder) add(parent *item, object *manifest.Object) *item {
	if b.items[refOf(object)] != nil {
		return nil
	}
	it := &item{Object: object, kind: object.GroupKind(), parent: parent}
	b.items[refOf(object)] = it
	if parent != nil {
		it.outside = parent.outside
		parent.children = append(parent.children, it)
	}
	return it
}

func (b *builder) addAbsent(parent *item, at ref) *item {
	if it := b.add(parent, absentObject(at)); it != nil {
		it.absent = true
	}
	return b.items[at]
}

func (b *builder) growRelease(ctx context.Context, release *item) {
	spec := release.release()
	stored, _ := b.storedDiagnosis(ctx, release)
	release.ready = FluxReady(spec, stored)
	b.addSource(ctx, release)
	if spec.Spec.KubeConfig != nil {
		b.note("%s installs into another cluster, so its objects were not read.", release.title())
		return
	}
	for _, object := range b.nestedReleases(ctx, release) {
		if !b.mayRead(object.Meta.Namespace) {
			continue
		}
		if nested := b.add(release, object); nested != nil {
			b.growRelease(ctx, nested)
		}
	}
	for _, namespace := range b.namespacesOf(release) {
		b.growNamespace(ctx, release, namespace)
	}
}

// namespacesOf lists where a release puts objects.
func (b *builder) namespacesOf(release *item) []string {
	namespaces := []string{release.release().GetReleaseNamespace()}
	for _, at := range expected(release) {
		if at.kind == cluster.HelmReleaseKind || slices.Contains(builtinKinds, at.kind) || slices.Contains(operatorKinds, at.kind) {
			namespaces = append(namespaces, at.namespace)
		}
	}
	slices.Sort(namespaces)
	return slices.DeleteFunc(slices.Compact(namespaces), func(namespace string) bool { return namespace == "" || !b.mayRead(namespace) })
}

func (b *builder) growNamespace(ctx context.Context, release *item, namespace string) {
	custom := b.customKinds(release)
	s := b.space(ctx, namespace, custom)
	for _, kind := range slices.Concat(builtinKinds, custom) {
		_, err := b.store.list(ctx, kind, namespace)
		needed := !isCustom(kind) || slices.Contains(operatorKinds, kind) &&
			slices.ContainsFunc(expected(release), func(at ref) bool { return at.kind == kind })
		if err != nil && needed {
			b.couldNotRead(kind)
		}
	}
	var tops []*manifest.Object
	for _, object := range s.objects {
		if !b.made(ctx, release, object) {
			continue
		}
		top := s.top(object)
		if owner, ok := claimant(top); (!ok || owner == refOf(release.Object)) && !slices.Contains(tops, top) {
			tops = append(tops, top)
		}
	}
	// Operators' objects come first, and claims after the pods that mount them.
	slices.SortStableFunc(tops, func(x, y *manifest.Object) int {
		return cmp.Or(cmp.Compare(slices.Index(builtinKinds, x.GroupKind()), slices.Index(builtinKinds, y.GroupKind())),
			cmp.Compare(x.String(), y.String()))
	})
	for _, top := range tops {
		b.grow(s, release, top)
	}
	for _, at := range expected(release) {
		gone := at.namespace == namespace && slices.Contains(statefulKinds, at.kind) && s.byRef[at] == nil
		if gone && isTrue(release.ready) && !slices.Contains(b.unread, at.kind) {
			b.addAbsent(release, at)
		}
	}
}

// grow adds an object with those that it owns, and the claims that it mounts.
func (b *builder) grow(s *space, parent *item, object *manifest.Object) {
	it := b.add(parent, object)
	if it == nil {
		return
	}
	owned := slices.Clone(s.owned[object])
	// The newest come first, so that a claim which revisions share sits under the one that is judged.
	slices.SortStableFunc(owned, func(x, y *manifest.Object) int {
		return cmp.Or(cmp.Compare(slices.Index(builtinKinds, x.GroupKind()), slices.Index(builtinKinds, y.GroupKind())),
			cmp.Compare(revision(y), revision(x)), cmp.Compare(x.String(), y.String()))
	})
	for _, child := range owned {
		b.grow(s, it, child)
	}
	for _, name := range claimsOf(it) {
		if claim := s.byRef[ref{cluster.ClaimKind, s.name, name}]; claim != nil {
			b.grow(s, it, claim)
		}
	}
}

func (b *builder) anythingUnwell() bool {
	for it := range b.root.all() {
		if it.unwell() && !it.superseded || it.kind == cluster.ClaimKind && growing(as[corev1.PersistentVolumeClaim](it.Object)) {
			return true
		}
	}
	return false
}

// addNodes reads the nodes of the application's pods.
func (b *builder) addNodes(ctx context.Context) {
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
			b.nodes[name] = as[corev1.Node](node)
		}
	}
}
