package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

func init() { register(&Review{}, &ReviewList{}) }

// MaxReviewObjects is the most objects that one Review may hold.
const MaxReviewObjects = 2000

// Review asks whether objects would run. It is only ever created as a dry run: the
// webhook fills in the status and nothing is stored.
//
// +kubebuilder:object:root=true
type Review struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ReviewSpec `json:"spec"`
	// Status is the report. It is absent when the webhook did not answer.
	Status *Report `json:"status,omitempty"`
}

// ReviewSpec is a bundle that is judged together.
type ReviewSpec struct {
	// Objects are applications, HelmReleases and plain manifests. One that names no
	// namespace is in the Review's.
	// +kubebuilder:validation:MaxItems=2000
	Objects []runtime.RawExtension `json:"objects,omitempty"`
	// Nodes asks for the fit on each node. It is ignored unless the caller may list nodes.
	Nodes bool `json:"nodes,omitempty"`
	// Capacity asks how much room is left, and how many more of each object fit, in place of a verdict.
	Capacity *CapacityQuery `json:"capacity,omitempty"`
}

// ReviewList is always empty.
//
// +kubebuilder:object:root=true
type ReviewList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Review `json:"items"`
}
