package v1alpha1

import corev1 "k8s.io/api/core/v1"

// RequirementsAnnotation holds requirements, as YAML, on an ApplicationDefinition whose CRD
// prunes spec.requirements.
const RequirementsAnnotation = Group + "/requirements"

// Requirement is something that an application needs and that its manifests do not show.
type Requirement struct {
	// When is a CEL condition over the defaulted `spec`. Empty means always.
	// +kubebuilder:validation:MaxLength=4096
	When string `json:"when,omitempty"`
	// Nodes is how many nodes must each have Allocatable and match NodeSelector.
	// It defaults to 1 when either is set.
	// +kubebuilder:validation:Minimum=0
	Nodes        int32               `json:"nodes,omitempty"`
	Allocatable  corev1.ResourceList `json:"allocatable,omitempty"`
	NodeSelector map[string]string   `json:"nodeSelector,omitempty"`
	// StorageClasses must all exist.
	StorageClasses []string `json:"storageClasses,omitempty"`
	// APIs must all be served, each as group/version or group/version/Kind.
	APIs []string `json:"apis,omitempty"`
	// Minimum is the least that the application's largest container may be given.
	Minimum corev1.ResourceList `json:"minimum,omitempty"`
	// Rule is a CEL condition over the defaulted `spec` that must hold.
	// +kubebuilder:validation:MaxLength=4096
	Rule string `json:"rule,omitempty"`
	// Message is added to the finding when the requirement is not met.
	Message string `json:"message,omitempty"`
}
