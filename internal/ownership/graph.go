package ownership

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

// maxOwnerDepth ends a loop of owner references.
const maxOwnerDepth = 16

// Graph links objects to their owners, by owner references or, where a snapshot lacks those, by
// selectors. The zero Graph is empty. Load must not run concurrently with any other method.
type Graph struct {
	objects    []*manifest.Object
	byKind     map[schema.GroupKind][]*manifest.Object
	byRef      map[Ref]*manifest.Object
	owner      map[*manifest.Object]*manifest.Object
	dependents map[*manifest.Object][]*manifest.Object
	// named holds, by release, the top-level owners whose metadata names that release. unnamed holds the
	// objects whose top-level owner names none.
	named   map[Ref][]*manifest.Object
	unnamed []*manifest.Object
}

// Load adds the objects of some kinds, then those of the kinds that own them, and so on. It asks
// list for each kind once, and list may leave out the kinds that it does not want to read.
func (g *Graph) Load(kinds []schema.GroupKind, list func([]schema.GroupKind) []*manifest.Object) {
	if g.byKind == nil {
		g.byKind, g.byRef = map[schema.GroupKind][]*manifest.Object{}, map[Ref]*manifest.Object{}
	}
	var wanted []schema.GroupKind
	want := func(kind schema.GroupKind) {
		if _, asked := g.byKind[kind]; !asked {
			g.byKind[kind], wanted = nil, append(wanted, kind)
		}
	}
	for _, kind := range kinds {
		want(kind)
	}
	before := len(g.objects)
	for len(wanted) > 0 {
		listed := list(wanted)
		wanted, g.objects = nil, append(g.objects, listed...)
		for _, object := range listed {
			ref := RefOf(object)
			g.byRef[ref], g.byKind[ref.Kind] = object, append(g.byKind[ref.Kind], object)
			for _, owner := range object.Meta.OwnerReferences {
				want(KindOf(owner))
			}
		}
	}
	if len(g.objects) > before {
		g.link()
	}
}

// Get returns nil for an object that the graph does not have.
func (g *Graph) Get(ref Ref) *manifest.Object { return g.byRef[ref] }

// Dependents returns the objects that an object owns directly. Callers must not change the result.
func (g *Graph) Dependents(object *manifest.Object) []*manifest.Object { return g.dependents[object] }

// Roots returns the topmost owner of each object that a release owns, unless that owner names
// another release. An operator's object is thus found through the labels on its pods.
func (g *Graph) Roots(release *Release) []*manifest.Object {
	roots := slices.Clone(g.named[release.ref])
	for _, object := range g.unnamed {
		if release.Owns(object) && !slices.Contains(roots, g.top(object)) {
			roots = append(roots, g.top(object))
		}
	}
	return roots
}

func (g *Graph) top(object *manifest.Object) *manifest.Object {
	for depth := 0; depth < maxOwnerDepth && g.owner[object] != nil; depth++ {
		object = g.owner[object]
	}
	return object
}

// Objects returns a release's roots and everything below them. A nested release's objects are its own.
func (g *Graph) Objects(release *Release) []*manifest.Object {
	var all []*manifest.Object
	seen := map[*manifest.Object]bool{}
	for queue := g.Roots(release); len(queue) > 0; queue = queue[1:] {
		if object := queue[0]; !seen[object] {
			seen[object], all, queue = true, append(all, object), append(queue, g.dependents[object]...)
		}
	}
	return all
}

func (g *Graph) link() {
	g.owner, g.dependents = map[*manifest.Object]*manifest.Object{}, map[*manifest.Object][]*manifest.Object{}
	for _, object := range g.objects {
		owner := g.referencedOwner(object)
		if owner == nil {
			owner = g.selectingOwner(object)
		}
		if owner != nil && owner != object {
			g.owner[object], g.dependents[owner] = owner, append(g.dependents[owner], object)
		}
	}
	g.named, g.unnamed = map[Ref][]*manifest.Object{}, nil
	for _, object := range g.objects {
		top := g.top(object)
		if release, ok := ReleaseOf(&top.Meta); !ok {
			g.unnamed = append(g.unnamed, object)
		} else if !slices.Contains(g.named[release], top) {
			g.named[release] = append(g.named[release], top)
		}
	}
}

// referencedOwner prefers the controller among several owners. It passes over a HelmRelease, so that
// a chain of owners ends at what the release made.
func (g *Graph) referencedOwner(object *manifest.Object) *manifest.Object {
	var found *manifest.Object
	for _, reference := range object.Meta.OwnerReferences {
		ref := Ref{KindOf(reference), object.Meta.Namespace, reference.Name}
		owner := g.byRef[ref]
		if owner == nil || ref.Kind == helmReleaseKind || reference.UID != "" && owner.Meta.UID != "" && reference.UID != owner.Meta.UID {
			continue
		}
		if found == nil || reference.Controller != nil && *reference.Controller {
			found = owner
		}
	}
	return found
}

// selectingOwner finds the workload whose selector matches a pod or ReplicaSet that names no owner,
// or a pod whose ReplicaSet is not in the graph.
func (g *Graph) selectingOwner(object *manifest.Object) *manifest.Object {
	var kinds []schema.GroupKind
	switch kind, references := object.GroupKind(), object.Meta.OwnerReferences; {
	case kind == podKind && len(references) == 0:
		kinds = []schema.GroupKind{jobKind, replicaSetKind, statefulSetKind, daemonSetKind, deploymentKind}
	case kind == podKind && KindOf(references[0]) == replicaSetKind, kind == replicaSetKind && len(references) == 0:
		kinds = []schema.GroupKind{deploymentKind}
	}
	for _, kind := range kinds {
		for _, workload := range g.byKind[kind] {
			if workload.Meta.Namespace == object.Meta.Namespace && selects(workload, object.Meta.Labels) {
				return workload
			}
		}
	}
	return nil
}
