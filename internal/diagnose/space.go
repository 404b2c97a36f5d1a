package diagnose

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// maxOwnerDepth ends a loop of owner references.
const maxOwnerDepth = 16

// space is the objects of one namespace, with who owns whom.
type space struct {
	name    string
	kinds   []schema.GroupKind
	objects []*manifest.Object
	byRef   map[ref]*manifest.Object
	owner   map[*manifest.Object]*manifest.Object
	owned   map[*manifest.Object][]*manifest.Object
}

// space returns a namespace with the built-in kinds, the given ones, and those of their owners.
func (c *Collector) space(ctx context.Context, namespace string, kinds []schema.GroupKind) *space {
	s := c.spaces[namespace]
	if s == nil {
		s = &space{name: namespace, byRef: map[ref]*manifest.Object{}}
		c.spaces[namespace] = s
	}
	before := len(s.objects)
	for wanted := slices.Concat(builtinKinds, kinds); len(wanted) > 0; {
		c.store.load(ctx, wanted, namespace)
		var owners []schema.GroupKind
		for _, kind := range wanted {
			if !slices.Contains(s.kinds, kind) {
				objects, _ := c.store.list(ctx, kind, namespace)
				owners = append(owners, s.add(kind, objects)...)
			}
		}
		wanted = owners
	}
	if len(s.objects) > before {
		s.link()
	}
	return s
}

// add returns the custom kinds that own the objects.
func (s *space) add(kind schema.GroupKind, objects []*manifest.Object) []schema.GroupKind {
	s.kinds = append(s.kinds, kind)
	s.objects = append(s.objects, objects...)
	var owners []schema.GroupKind
	for _, object := range objects {
		s.byRef[refOf(object)] = object
		for _, owner := range object.Meta.OwnerReferences {
			if kind := ownerKind(owner); isCustom(kind) && !slices.Contains(owners, kind) {
				owners = append(owners, kind)
			}
		}
	}
	return owners
}

func ownerKind(owner metav1.OwnerReference) schema.GroupKind {
	return schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
}

func (s *space) link() {
	s.owner, s.owned = map[*manifest.Object]*manifest.Object{}, map[*manifest.Object][]*manifest.Object{}
	for _, object := range s.objects {
		owner := s.referencedOwner(object)
		if owner == nil {
			owner = s.selectingOwner(object)
		}
		if owner != nil && owner != object {
			s.owner[object] = owner
			s.owned[owner] = append(s.owned[owner], object)
		}
	}
}

func (s *space) referencedOwner(object *manifest.Object) *manifest.Object {
	var found *manifest.Object
	for _, reference := range object.Meta.OwnerReferences {
		owner := s.byRef[ref{ownerKind(reference), s.name, reference.Name}]
		if owner == nil || reference.UID != "" && owner.Meta.UID != "" && reference.UID != owner.Meta.UID {
			continue
		}
		if found == nil || reference.Controller != nil && *reference.Controller {
			found = owner
		}
	}
	return found
}

// selectingOwner finds the workload whose selector matches a pod or ReplicaSet that names no
// owner, or a ReplicaSet that is not at hand.
func (s *space) selectingOwner(object *manifest.Object) *manifest.Object {
	var kinds []schema.GroupKind
	switch references := object.Meta.OwnerReferences; {
	case object.GroupKind() == replicaSetKind && len(references) == 0:
		kinds = []schema.GroupKind{deploymentKind}
	case object.GroupKind() != cluster.PodKind:
	case len(references) == 0:
		kinds = []schema.GroupKind{jobKind, replicaSetKind, statefulSetKind, daemonSetKind, deploymentKind}
	case ownerKind(references[0]) == replicaSetKind:
		kinds = []schema.GroupKind{deploymentKind}
	}
	for _, kind := range kinds {
		for _, workload := range s.objects {
			if workload.Kind == kind.Kind && workload.GroupKind() == kind && selects(workload, object) {
				return workload
			}
		}
	}
	return nil
}

func selects(workload, object *manifest.Object) bool {
	own := object.Meta.Labels
	if workload.Kind == jobKind.Kind && (own["job-name"] == workload.Meta.Name || own["batch.kubernetes.io/job-name"] == workload.Meta.Name) {
		return true
	}
	if hash := workload.Meta.Labels[templateHashLabel]; hash != "" && own[templateHashLabel] != "" && hash != own[templateHashLabel] {
		return false
	}
	selector, err := metav1.LabelSelectorAsSelector(as[workloadObject](workload).Spec.Selector)
	return err == nil && !selector.Empty() && selector.Matches(labels.Set(own))
}

// top is the object at the head of an object's chain of owners.
func (s *space) top(object *manifest.Object) *manifest.Object {
	for range maxOwnerDepth {
		if s.owner[object] == nil {
			break
		}
		object = s.owner[object]
	}
	return object
}
