package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func init() { register(&HeadroomPolicy{}, &HeadroomPolicyList{}) }

const (
	// BypassAnnotation on an order skips every check, for callers who hold BypassVerb.
	// Its value is the reason, which goes to the audit log.
	BypassAnnotation = Group + "/bypass"
	// BypassVerb is the RBAC verb, on headroompolicies, that grants the bypass.
	BypassVerb = "bypass"
)

// Action is what a finding does.
// +kubebuilder:validation:Enum=deny;warn;audit;off
type Action string

// The actions, strictest first.
const (
	ActionDeny  Action = "deny"
	ActionWarn  Action = "warn"
	ActionAudit Action = "audit"
	ActionOff   Action = "off"
)

// HeadroomPolicy tunes Headroom for some namespaces and kinds.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=hrp
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Priority",type=integer,JSONPath=`.spec.priority`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type HeadroomPolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   PolicySpec   `json:"spec,omitempty"`
	Status PolicyStatus `json:"status,omitempty"`
}

// PolicySpec says where a policy applies and what it sets. Where several policies apply, each
// setting comes from the first that sets it: higher priority, then one that names kinds, then
// one that selects namespaces, then by name. Additional requirements, taints, pools and exemptions add up.
type PolicySpec struct {
	// NamespaceSelector picks namespaces by label. Empty means all.
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	// Kinds are application kinds, HelmRelease, or Bundle for plain manifests. Empty means all.
	Kinds    []string `json:"kinds,omitempty"`
	Priority int32    `json:"priority,omitempty"`

	Actions Actions `json:"actions,omitempty"`
	// CodeActions set what the findings of one code do, such as QuotaValueMissing. They win over Actions.
	CodeActions map[string]Action `json:"codeActions,omitempty"`
	// AdditionalRequirements hold besides those of the definitions and of every other policy.
	AdditionalRequirements []Requirement `json:"additionalRequirements,omitempty"`
	// Requirements replace those of the definitions. An empty list removes them.
	// +optional
	// +nullable
	Requirements []Requirement `json:"requirements"`
	// NodeReservePercent is the share of each node's CPU and memory to keep free.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=90
	NodeReservePercent *int32 `json:"nodeReservePercent,omitempty"`
	// PassingTaints are further taint keys that go away by themselves. A trailing * matches any rest.
	PassingTaints []string `json:"passingTaints,omitempty"`
	// NodePools are nodes that an autoscaler can add.
	NodePools []NodePool `json:"nodePools,omitempty"`
	Exempt    Exemptions `json:"exempt,omitempty"`
}

// Actions set what each check's findings do. An unset one keeps its default.
type Actions struct {
	Quota        Action `json:"quota,omitempty"`
	LimitRange   Action `json:"limitRange,omitempty"`
	Storage      Action `json:"storage,omitempty"`
	Placement    Action `json:"placement,omitempty"`
	Requirements Action `json:"requirements,omitempty"`
	Validation   Action `json:"validation,omitempty"`
	Render       Action `json:"render,omitempty"`
	// NotNow covers orders that could run later but not now. It defaults to warn.
	NotNow Action `json:"notNow,omitempty"`
	// Unchecked covers what Headroom could not judge. It defaults to warn.
	Unchecked Action `json:"unchecked,omitempty"`
}

// NodePool is a group of like nodes that an autoscaler can grow.
type NodePool struct {
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// Allocatable is the shape of one node. Pods default to 110.
	Allocatable corev1.ResourceList `json:"allocatable"`
	// Labels are those of a new node. Existing nodes that have them all count towards MaxNodes.
	Labels map[string]string `json:"labels,omitempty"`
	Taints []corev1.Taint    `json:"taints,omitempty"`
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=5000
	MaxNodes int32 `json:"maxNodes"`
}

// Exemptions name orders that are not judged. A trailing * matches any rest.
type Exemptions struct {
	Namespaces []string `json:"namespaces,omitempty"`
	Users      []string `json:"users,omitempty"`
	Groups     []string `json:"groups,omitempty"`
}

// PolicyStatus says whether a policy or rule is in force.
type PolicyStatus struct {
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// HeadroomPolicyList is a list of policies.
//
// +kubebuilder:object:root=true
type HeadroomPolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []HeadroomPolicy `json:"items"`
}
