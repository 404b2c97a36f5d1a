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
			stored, _ := order.Cluster.Stored(object.Object)
			return stored != nil || (order.Upgrade && find(order.Previous, object.ref()) != nil)
		case f.droppedWithType:
			stored := order.View.Service(object.Meta.Namespace, object.Meta.Name)
			ordered, typed := object.typed.(*corev1.Service)
			return stored != nil && (!typed || dropsFields(stored.Type, ordered.Spec.Type))
		}
		return false
	})
	if !object.isHook() && slices.ContainsFunc(faults, fault.proved) {
		order.excuseOmissions(object, faults)
	}
	return faults
}

// dropsFields says whether a Service that changes its type may lose node ports or its cluster IP.
func dropsFields(from, to corev1.ServiceType) bool {
	return from != to && (from == corev1.ServiceTypeNodePort || from == corev1.ServiceTypeLoadBalancer || to == corev1.ServiceTypeExternalName)
}

// excuseOmissions doubts the faults that come from leaving out what the live object has. An update is merged
// into that object, and keeps the fields that another manager or a default set.
func (o *Order) excuseOmissions(object *Object, faults []fault) {
	stored, _ := o.Cluster.Stored(object.Object)
	if stored == nil {
		return
	}
	ordered, live, previous := treeOf(object), treeOf(&Object{Object: stored}), o.previousTree(object)
	for i, f := range faults {
		value, kept := valueAt(ordered, f.path), mergedAt(live, ordered, f.path)
		if kept == nil || (!f.lacksChoice && !isOmitted(value)) {
			continue
		}
		parent, _ := valueAt(ordered, f.path[:max(0, len(f.path)-1)]).(map[string]any)
		_, isWritten := parent[f.path.Last()]
		// A null clears a scalar, and Helm removes what it set before. But server-side apply then drops an object
		// that is left empty, and the fault goes with it.
		isRemoved := (isWritten && scalarText(kept) != "") || mergedAt(previous, ordered, f.path) != nil
		if value != nil || !isRemoved || isOmitted(parent) {
			faults[i].doubts = mayKeep(object)
		}
	}
}

func mayKeep(object *Object) []finding.Doubt {
	return []finding.Doubt{finding.Assumed(object.subject(), "the live object has that field, and may keep it")}
}

// previousTree is what the order's earlier spec makes of an object, or nil.
func (o *Order) previousTree(object *Object) map[string]any {
	if before := find(o.Previous, object.ref()); before != nil {
		return treeOf(before)
	}
	return nil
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
