// Package v1alpha1 holds Headroom's API objects and the reports that its commands print.
//
// +kubebuilder:object:generate=true
// +groupName=headroom.cozystack.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Group is the API group of every kind in this package.
const Group = "headroom.cozystack.io"

// GroupVersion names this API.
var GroupVersion = schema.GroupVersion{Group: Group, Version: "v1alpha1"}

var knownTypes []runtime.Object

func register(types ...runtime.Object) { knownTypes = append(knownTypes, types...) }

// AddToScheme adds the kinds of this package to a scheme.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, knownTypes...)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
