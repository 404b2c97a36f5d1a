package live

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-k8s/headroom/internal/ownership"
)

// mostOwners bounds a chain of controllers, which may be a cycle.
const mostOwners = 4

// owners reads the controllers in one namespace, with one list for each kind. Helm reports a release
// uninstalled once its workloads are gone, and the garbage collector may reach their pods seconds later.
type owners struct {
	direct    *Direct
	namespace string
	// listed has a nil entry for a kind that cannot be listed in the namespace.
	listed map[schema.GroupKind]map[types.UID]metav1.Object
}

// areDeleted says whether the garbage collector is about to delete an object. The object must have been
// read before the first call, since a controller that is newer than its list would look deleted.
func (o *owners) areDeleted(ctx context.Context, object metav1.Object) bool {
	for range mostOwners {
		ref := metav1.GetControllerOfNoCopy(object)
		if ref == nil || len(object.GetOwnerReferences()) > 1 {
			return false
		}
		existing := o.list(ctx, ownership.KindOf(*ref))
		if existing == nil {
			return false
		}
		if object = existing[ref.UID]; object == nil || object.GetDeletionTimestamp() != nil {
			return true
		}
	}
	return false
}

func (o *owners) list(ctx context.Context, kind schema.GroupKind) map[types.UID]metav1.Object {
	if existing, asked := o.listed[kind]; asked {
		return existing
	}
	o.listed[kind] = nil
	where, _ := o.direct.discoverer.find(ctx, kind) // A kind that cannot be found proves nothing.
	if where == nil || !where.namespaced {
		return nil
	}
	existing := map[types.UID]metav1.Object{}
	if _, err := eachListed(ctx, o.direct.metadataListWatch(where.resource, o.namespace).ListWithContext, func(item runtime.Object) error {
		object := item.(metav1.Object)
		existing[object.GetUID()] = object
		return nil
	}); err == nil {
		o.listed[kind] = existing
	}
	return o.listed[kind]
}
