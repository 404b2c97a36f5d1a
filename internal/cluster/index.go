package cluster

import (
	"cmp"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

// objectTable holds the whole objects of one kind.
type objectTable = table[*manifest.Object]

// lookup finds an object. One without a namespace is of a cluster-scoped kind, and is found from any.
func lookup(t objectTable, namespace, name string) *manifest.Object {
	if object := t.get(namespace, name); object != nil {
		return object
	}
	return t.get("", name)
}

func list(t objectTable, namespace string) []*manifest.Object {
	if namespace == "" {
		return slices.Collect(t.all())
	}
	return slices.AppendSeq(slices.Collect(t.in("")), t.in(namespace))
}

// index holds fixed objects by kind.
type index map[schema.GroupKind]objectTable

func newIndex(objects []*manifest.Object, apis *APIs) index { return index{}.with(objects, apis) }

// with ignores the namespace of a cluster-scoped object, which files often give all the same.
func (x index) with(objects []*manifest.Object, apis *APIs) index {
	tables, e := maps.Clone(x), new(edit)
	for _, object := range objects {
		kind, namespace := object.GroupKind(), object.Meta.Namespace
		if apis.IsClusterScoped(kind) {
			namespace = ""
		}
		t := tables[kind]
		t.put(e, namespace, object.Meta.Name, object)
		tables[kind] = t
	}
	return tables
}

// scope drops the namespace of one of a View's kinds if it has none.
func scope(kind schema.GroupKind, namespace string) string {
	if ClusterScoped(kind) {
		return ""
	}
	return namespace
}

// addTo puts the objects that a View holds into it. adjust may change each one first.
func (x index) addTo(b *builder, adjust func(metav1.Object)) error {
	for _, kind := range sortedKinds(x) {
		handler, held := viewKinds[kind]
		if !held {
			continue
		}
		for object := range x[kind].all() {
			typed, err := handler.decode(object)
			if err != nil {
				return err
			}
			typed.SetNamespace(scope(kind, object.Meta.Namespace))
			applyDefaults(typed)
			adjust(typed)
			handler.compact(typed)(b)
		}
	}
	return nil
}

func sortedKinds[T any](byKind map[schema.GroupKind]T) []schema.GroupKind {
	return slices.SortedFunc(maps.Keys(byKind), func(a, b schema.GroupKind) int {
		return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind))
	})
}
