package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

func init() { register(&Diagnosis{}, &DiagnosisList{}) }

const (
	// StatusInformersAnnotation holds status informers, as a YAML list, on an ApplicationDefinition
	// whose CRD prunes spec.statusInformers.
	StatusInformersAnnotation = Group + "/status-informers"
	// KindNamesAnnotation on a Diagnosis lists the other names of its application's kind, for
	// readers who may not see ApplicationDefinitions.
	KindNamesAnnotation = Group + "/kind-names"
)

// Diagnosis says how one application is doing, and why. It has the name of the application's
// HelmRelease, which owns it. Only Headroom writes it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:path=diagnoses,singular=diagnosis,shortName=diag
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=`.status.kind`
// +kubebuilder:printcolumn:name="Application",type=string,JSONPath=`.status.name`
// +kubebuilder:printcolumn:name="State",type=string,JSONPath=`.status.state`
// +kubebuilder:printcolumn:name="Stuck",type=boolean,JSONPath=`.status.stuck`
// +kubebuilder:printcolumn:name="Since",type=date,JSONPath=`.status.notReadySince`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.causes[0].reason`
// +kubebuilder:printcolumn:name="Code",type=string,JSONPath=`.status.causes[0].code`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.causes[0].message`,priority=1
type Diagnosis struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Status DiagnosisStatus `json:"status,omitempty"`
}

// State is how much of an application, or of one of its objects, works.
type State string

// The states, best first.
const (
	StateReady       State = "Ready"
	StateDegraded    State = "Degraded"
	StateUnavailable State = "Unavailable"
	StateMissing     State = "Missing"
)

// DiagnosisStatus is also what `kubectl headroom diagnose -o json` prints for one application.
type DiagnosisStatus struct {
	// Kind is the application's, or HelmRelease for a plain release.
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// State is Ready, Degraded, Unavailable or Missing.
	State State `json:"state"`
	// Stuck is set once the application has not worked for longer than a threshold.
	Stuck bool `json:"stuck"`
	// NotReadySince is an RFC 3339 time. It is empty when all is well.
	NotReadySince string `json:"notReadySince"`
	// Causes are sorted best first. An application that works, or is merely starting, has none.
	Causes []Cause `json:"causes"`
	// Tree starts at the application.
	Tree TreeNode `json:"tree"`
	// Timeline is sorted oldest first.
	Timeline []Moment `json:"timeline"`
	// Events are the latest events of the objects in the tree, oldest first.
	Events []ObjectEvent `json:"events,omitempty"`
	// Release is absent when the HelmRelease could not be read.
	Release *ReleaseStatus `json:"release,omitempty"`
	// Notes say what could not be read, and what was left out on purpose.
	Notes []string `json:"notes,omitempty"`
}

// Confidence says how directly the evidence shows a cause.
type Confidence string

// The confidences.
const (
	ConfidenceHigh   Confidence = "high"
	ConfidenceMedium Confidence = "medium"
)

// Cause is one root cause.
type Cause struct {
	Reason string `json:"reason"`
	// Code tells apart the faults that share a reason.
	Code       string     `json:"code"`
	Confidence Confidence `json:"confidence"`
	// Message has a first line that stands alone; further lines are indented by two spaces.
	Message  string   `json:"message"`
	Evidence []string `json:"evidence"`
	// Actions start with the way out.
	Actions []CauseAction `json:"actions"`
	// Object is where the fault shows, as Kind/name.
	Object string `json:"object,omitempty"`
	// Effects are what else is wrong because of this cause.
	Effects []string `json:"effects,omitempty"`
	// Container is the one whose log tells more.
	Container *ContainerRef `json:"container,omitempty"`
}

// CauseActionType is the kind of a next step.
type CauseActionType string

// The kinds of next step.
const (
	ActionFix     CauseActionType = "fix"
	ActionLogs    CauseActionType = "logs"
	ActionRetry   CauseActionType = "retry"
	ActionRecheck CauseActionType = "recheck"
	ActionLink    CauseActionType = "link"
)

// CauseAction is a next step.
type CauseAction struct {
	Type  CauseActionType `json:"type"`
	Label string          `json:"label"`
	// Command can be pasted into a shell as it is. It is empty for a step that no command takes.
	Command string `json:"command"`
}

// ContainerRef names a container's log.
type ContainerRef struct {
	Namespace string `json:"namespace"`
	Pod       string `json:"pod"`
	Name      string `json:"name"`
	// Previous is set when the run that failed is the one before the present one.
	Previous bool `json:"previous,omitempty"`
	// Log is the end of the log. Only the plugin fills it in.
	Log string `json:"log,omitempty"`
}

// TreeNode is one object, with those that it made or needs.
type TreeNode struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// State is empty for an object that reports none, and for one of an older revision.
	State State `json:"state,omitempty"`
	// Summary is a few words: "1/3 ready".
	Summary string `json:"summary,omitempty"`
	// Cause is the reason of a cause that lies in this object.
	Cause string `json:"cause,omitempty"`
	// +kubebuilder:validation:Schemaless
	// +kubebuilder:pruning:PreserveUnknownFields
	Children []TreeNode `json:"children,omitempty"`
}

// Moment is one entry of a timeline.
type Moment struct {
	Time metav1.Time `json:"time"`
	// Object is Kind/name.
	Object  string `json:"object"`
	Message string `json:"message"`
}

// ObjectEvent is a Kubernetes event.
type ObjectEvent struct {
	// Time is when it was last seen; in a stored Diagnosis, when it was first seen.
	Time metav1.Time `json:"time"`
	// Object is Kind/name.
	Object string `json:"object"`
	// Type is Normal or Warning.
	Type    string `json:"type"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Count is left out of a stored Diagnosis, so that a repeat writes nothing.
	Count int32 `json:"count,omitempty"`
}

// ReleaseStatus is what Flux is doing with the application's HelmRelease.
type ReleaseStatus struct {
	Name string `json:"name"`
	// Generation is that of the spec that was diagnosed.
	Generation int64 `json:"generation,omitempty"`
	// Ready is the condition in Flux's own words, even while Headroom's stand in the release.
	Ready *FluxCondition `json:"ready,omitempty"`
	// Progress is a sentence on the attempt, its timeout and the retries. It is empty for a Ready release.
	Progress string `json:"progress,omitempty"`
	// Action is install or upgrade.
	Action string `json:"action,omitempty"`
	// Attempt counts from 1. It is the one that runs, or else the last one that failed.
	Attempt int64  `json:"attempt,omitempty"`
	Timeout string `json:"timeout,omitempty"`
	// TimesOutAt is set while an attempt runs.
	TimesOutAt *metav1.Time `json:"timesOutAt,omitempty"`
	// Strategy is RetryOnFailure or RemediateOnFailure.
	Strategy       string `json:"strategy,omitempty"`
	RetryInterval  string `json:"retryInterval,omitempty"`
	RetriesForever bool   `json:"retriesForever,omitempty"`
	// HelmLogs is the text after "Last Helm logs:" in the latest failure's event.
	HelmLogs string `json:"helmLogs,omitempty"`
	// History is sorted newest first.
	History []Revision `json:"history,omitempty"`
}

// FluxCondition is a condition as helm-controller wrote it.
type FluxCondition struct {
	Status  metav1.ConditionStatus `json:"status"`
	Reason  string                 `json:"reason"`
	Message string                 `json:"message"`
}

// Revision is one entry of a release's history.
type Revision struct {
	Version int64 `json:"version"`
	// Chart is name@version.
	Chart    string       `json:"chart"`
	Status   string       `json:"status"`
	Deployed *metav1.Time `json:"deployed,omitempty"`
}

// DiagnosisList is a list of diagnoses.
//
// +kubebuilder:object:root=true
type DiagnosisList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Diagnosis `json:"items"`
}
