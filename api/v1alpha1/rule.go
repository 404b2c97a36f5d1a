package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

func init() { register(&FootprintRule{}, &FootprintRuleList{}) }

// FootprintRule says what pods, claims and Services an operator makes for each object of one kind.
// It replaces Headroom's built-in rule for that kind.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=fpr
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Group",type=string,JSONPath=`.spec.group`
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.spec.kind`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type FootprintRule struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   RuleSpec     `json:"spec"`
	Status PolicyStatus `json:"status,omitempty"`
}

// Expression is CEL over object, spec, name, the variables above it and, under forEach, item and index.
// +kubebuilder:validation:MaxLength=8192
type Expression string

// Text is literal text in which each ${...} is a CEL expression.
// +kubebuilder:validation:MaxLength=1024
type Text string

// RuleSpec is a rule. One with no pods, claims, services or objects declares its kind to make none.
type RuleSpec struct {
	// Group is the API group of the kind. The rule covers all of its versions.
	// +kubebuilder:validation:MinLength=1
	Group string `json:"group"`
	// +kubebuilder:validation:MinLength=1
	Kind string `json:"kind"`
	// Source records the code that the rule was read against.
	Source *RuleSource `json:"source,omitempty"`

	Variables []RuleVariable `json:"variables,omitempty"`
	Pods      []RulePods     `json:"pods,omitempty"`
	// Claims have a name of their own. Those that each pod gets belong under pods.
	Claims   []RuleClaim   `json:"claims,omitempty"`
	Services []RuleService `json:"services,omitempty"`
	// Objects are made by the operator and then counted by their own kind's rule.
	Objects []RuleObject `json:"objects,omitempty"`
	// Refusals are specs that the API server stores and the operator does not act on.
	Refusals []RuleRefusal `json:"refusals,omitempty"`
}

// RuleRefusal is a spec that the operator refuses. Its when says which.
type RuleRefusal struct {
	RulePart `json:",inline"`
	// Message follows the name of the field: "must be odd".
	Message Text `json:"message"`
	// Path is the field at fault, such as spec.replicas, and Value is what it holds.
	Path  Text `json:"path,omitempty"`
	Value Text `json:"value,omitempty"`
	// Candidates is a list of values to suggest in its place, best first.
	Candidates Expression `json:"candidates,omitempty"`
}

// PodUpdate says what an operator does with its pods when their resources or claims are edited.
// +kubebuilder:validation:Enum=Rolling;NewPodsOnly;Replace
type PodUpdate string

// The ways to update pods.
const (
	// UpdateRolling restarts each pod with the new spec, and keeps its claims.
	UpdateRolling PodUpdate = "Rolling"
	// UpdateNewPodsOnly leaves the pods and claims that exist as they are.
	UpdateNewPodsOnly PodUpdate = "NewPodsOnly"
	// UpdateReplace starts new pods, with claims of their own, before it removes the old ones.
	UpdateReplace PodUpdate = "Replace"
)

// RuleSource names an operator's source code.
type RuleSource struct {
	Repository string   `json:"repository,omitempty"`
	Version    string   `json:"version,omitempty"`
	Files      []string `json:"files,omitempty"`
}

// RuleVariable names a value for the expressions below it. It is computed when first used.
// It has either an expression or a lookup.
type RuleVariable struct {
	// +kubebuilder:validation:Pattern=`^[a-zA-Z][a-zA-Z0-9]*$`
	Name       string      `json:"name"`
	Expression Expression  `json:"expression,omitempty"`
	Lookup     *RuleLookup `json:"lookup,omitempty"`
}

// RuleLookup finds another object, in the same order or among the kinds that Headroom may look up.
type RuleLookup struct {
	Group string `json:"group,omitempty"`
	Kind  string `json:"kind"`
	// Namespace defaults to the object's own.
	Namespace Text `json:"namespace,omitempty"`
	Name      Text `json:"name"`
	// Optional makes a missing object an empty map. Otherwise the order is Unchecked.
	Optional bool `json:"optional,omitempty"`
}

// RulePart is what every entry of a rule can set.
type RulePart struct {
	// ForEach is a list. The entry is repeated for each item of it.
	ForEach   Expression     `json:"forEach,omitempty"`
	Variables []RuleVariable `json:"variables,omitempty"`
	// When leaves the entry out unless it is true.
	When Expression `json:"when,omitempty"`
	// Estimate, when not empty, says why the entry is a guess. A guess may warn and never denies.
	Estimate Text `json:"estimate,omitempty"`
}

// RulePods is a number of like pods.
type RulePods struct {
	RulePart `json:",inline"`
	// Component names the pods in messages. It is unique for one object.
	Component Text `json:"component"`
	// Count defaults to 1.
	Count Expression `json:"count,omitempty"`
	// CountPath is the field that findings about the count point to, such as spec.replicas.
	CountPath Text `json:"countPath,omitempty"`
	// MaxCount is how far an autoscaler may raise Count.
	MaxCount Expression `json:"maxCount,omitempty"`
	// BesideHooks is how many of the pods a post-install hook is certain to run beside. It defaults
	// to 0, since Helm does not wait for an operator's pods.
	// +kubebuilder:validation:Minimum=0
	BesideHooks int32 `json:"besideHooks,omitempty"`
	// Update defaults to Rolling.
	Update PodUpdate `json:"update,omitempty"`
	// RefusesScaleDown is set when the operator ignores an edit that lowers Count.
	RefusesScaleDown bool `json:"refusesScaleDown,omitempty"`
	// PerNode, when true, puts one pod on each node in place of Count.
	PerNode Expression `json:"perNode,omitempty"`
	// Bootstrap pods run beside the others while the object is first set up, and then go.
	Bootstrap bool `json:"bootstrap,omitempty"`
	// Selector is a map of the labels that find these pods once they run.
	Selector Expression `json:"selector,omitempty"`
	// Labels is a map of the pods' further labels.
	Labels         Expression      `json:"labels,omitempty"`
	Containers     []RuleContainer `json:"containers,omitempty"`
	InitContainers []RuleContainer `json:"initContainers,omitempty"`
	// Spec is a pod spec. Its containers are merged over those above, by name.
	Spec Expression `json:"spec,omitempty"`
	// Rollout is a Deployment's strategy; {} is the default one. Without it, an update needs no spare room.
	Rollout Expression `json:"rollout,omitempty"`
	// Claims are made for each pod.
	Claims []RulePodClaim `json:"claims,omitempty"`
}

// RuleContainer is a container that the operator adds.
type RuleContainer struct {
	RulePart `json:",inline"`
	Name     Text `json:"name"`
	// Resources has requests and limits.
	Resources Expression `json:"resources,omitempty"`
	// QuotaLimits is a map of the limits that the operator sets only in a namespace whose quota counts them.
	QuotaLimits Expression `json:"quotaLimits,omitempty"`
}

// RuleClaim is a PersistentVolumeClaim. One that ends up with no size is left out.
type RuleClaim struct {
	RulePart `json:",inline"`
	// Name is the claim's name or, under pods, its volume's.
	Name Text `json:"name"`
	// Spec is a claim's spec. Size and StorageClass replace those in it unless they are empty.
	Spec         Expression `json:"spec,omitempty"`
	Size         Expression `json:"size,omitempty"`
	StorageClass Expression `json:"storageClass,omitempty"`
	// Resizes is true when the operator applies a changed size to a claim that exists.
	Resizes Expression `json:"resizes,omitempty"`
	// Bootstrap claims exist only while the object is first set up. Under pods, the pods' own setting holds.
	Bootstrap bool `json:"bootstrap,omitempty"`
}

// RulePodClaim is the claim that each pod of a set gets.
type RulePodClaim struct {
	RuleClaim `json:",inline"`
	// NameFormat names each claim, with {i} for the pod's ordinal. Leave it out if names are random.
	NameFormat Text `json:"nameFormat,omitempty"`
	// +kubebuilder:validation:Minimum=0
	FirstOrdinal int32 `json:"firstOrdinal,omitempty"`
	// KeepsFirstSize is set when pods that are added later get a claim of the size that was first ordered.
	KeepsFirstSize bool `json:"keepsFirstSize,omitempty"`
}

// RuleService is a number of like Services.
type RuleService struct {
	RulePart `json:",inline"`
	Name     Text `json:"name"`
	// Count defaults to 1.
	Count Expression `json:"count,omitempty"`
	// Spec is a Service's spec. It defaults to a ClusterIP Service with one port.
	Spec Expression `json:"spec,omitempty"`
}

// RuleObject is a number of like objects, in the same namespace.
type RuleObject struct {
	RulePart `json:",inline"`
	// Object has apiVersion, kind, metadata.name and spec.
	Object Expression `json:"object"`
	// Count defaults to 1. With it, the objects' names are taken to be random.
	Count Expression `json:"count,omitempty"`
	// MaxCount is how far an autoscaler may raise Count.
	MaxCount Expression `json:"maxCount,omitempty"`
	// Selector is a map of the labels that find the pods of all of them.
	Selector Expression `json:"selector,omitempty"`
}

// FootprintRuleList is a list of rules.
//
// +kubebuilder:object:root=true
type FootprintRuleList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []FootprintRule `json:"items"`
}
