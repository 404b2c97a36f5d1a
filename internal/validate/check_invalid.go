package validate

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// An object must pass the API server's validation, as must the pods that a controller makes from it.
// Inspect has applied the rules; this keeps those that hold for the cluster's version and for the way
// that the object is applied.
var invalidCheck = check{run: checkInvalid}

func checkInvalid(_ context.Context, order *Order, object *Object) []fault {
	return slices.DeleteFunc(slices.Clone(object.faults), func(f fault) bool {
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
}
