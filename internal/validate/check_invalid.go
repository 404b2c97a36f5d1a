package validate

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/finding"
)

// An object must pass the API server's validation, as must the pods that a controller makes from it.
// Inspect has applied the rules; this keeps those that hold for the cluster's version and for the way
// that the object is applied.
var invalidCheck = check{run: checkInvalid}

func checkInvalid(_ context.Context, order *Order, object *Object) []fault {
	faults := slices.DeleteFunc(slices.Clone(object.faults), func(f fault) bool {
		switch {
		case f.allowedFrom > 0:
			return order.minor() >= f.allowedFrom
		case f.serverSide:
			return order.Release != nil && order.Release.ClientSide
		case f.onCreate:
			return order.Upgrade && find(order.Previous, object.ref()) != nil
		case f.droppedWithType:
			stored := order.View.Service(object.Meta.Namespace, object.Meta.Name)
			ordered, typed := object.typed.(*corev1.Service)
			return stored != nil && (stored.Type == corev1.ServiceTypeNodePort || stored.Type == corev1.ServiceTypeLoadBalancer) &&
				(!typed || stored.Type != ordered.Spec.Type)
		}
		return false
	})
	if !object.isHook() && slices.ContainsFunc(faults, fault.proved) {
		order.excuseOmissions(object, faults)
	}
	return faults
}

// excuseOmissions adds a doubt to each fault about an omitted field that the live object has. An update
// is merged into the live object, which keeps the fields that another field manager or a default set.
func (o *Order) excuseOmissions(object *Object, faults []fault) {
	stored, _ := o.Cluster.Stored(object.Object)
	if stored == nil {
		return
	}
	ordered, live := treeOf(object), treeOf(&Object{Object: stored})
	for i, f := range faults {
		if (f.lacksChoice || isOmitted(valueAt(ordered, f.path))) && valueAt(live, f.path) != nil {
			faults[i].doubts = []finding.Doubt{finding.Assumed(object.subject(), "the live object has that field, and may keep it")}
		}
	}
}

// isOmitted reports whether a value is nil, or an object whose fields are all omitted.
func isOmitted(value any) bool {
	fields, isObject := value.(map[string]any)
	for _, field := range fields {
		if !isOmitted(field) {
			return false
		}
	}
	return value == nil || isObject
}
