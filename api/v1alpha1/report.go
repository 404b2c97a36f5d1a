package v1alpha1

import "k8s.io/apimachinery/pkg/runtime"

// Verdict is the answer to an order.
type Verdict string

// The verdicts, mildest first.
const (
	VerdictAllow Verdict = "allow"
	VerdictWarn  Verdict = "warn"
	VerdictDeny  Verdict = "deny"
)

// Worse returns the stricter of two verdicts.
func (v Verdict) Worse(other Verdict) Verdict {
	if v == VerdictDeny || other == VerdictDeny {
		return VerdictDeny
	}
	if v == VerdictWarn || other == VerdictWarn {
		return VerdictWarn
	}
	return VerdictAllow
}

// Severity is what a finding does to its order.
type Severity string

// The severities of a finding.
const (
	SeverityWarn Severity = "warn"
	SeverityDeny Severity = "deny"
)

// Report is what `kubectl headroom check -o json` prints.
type Report struct {
	// Verdict is the worst verdict of the results.
	Verdict Verdict  `json:"verdict"`
	Results []Result `json:"results"`
	// Capacity answers a Review that asks for it. Results is then empty.
	Capacity *CapacityReport `json:"capacity,omitempty"`
}

// Result judges one application, one HelmRelease, or the plain manifests of one namespace.
type Result struct {
	// Kind is Bundle for several plain manifests.
	Kind      string  `json:"kind"`
	Namespace string  `json:"namespace"`
	Name      string  `json:"name"`
	Verdict   Verdict `json:"verdict"`
	// Footprint is what the order uses once it runs, keyed as a ResourceQuota is.
	Footprint map[string]string `json:"footprint"`
	// Findings are sorted worst first.
	Findings []Finding `json:"findings"`
	// Fix is set on a denied result when a change was found that is admitted.
	Fix *Fix `json:"fix,omitempty"`
	// Audited are the findings of checks in audit mode. They do not change the verdict.
	Audited []Finding `json:"audited,omitempty"`
	// UseChanges is what the order adds to each namespace once it runs, or frees there.
	UseChanges []UseChange `json:"useChanges,omitempty"`
	// Rendered is what the verdict rests on. Only the plugin fills it in, for --show-rendered.
	Rendered []RenderedRelease `json:"rendered,omitempty"`
	// Components break the footprint down.
	Components []Component `json:"components,omitempty"`
	// Quotas show each quota key that the order touches, and what is left of it.
	Quotas []QuotaUse `json:"quotas,omitempty"`
	// NotCounted lists objects, as Kind/name, whose kind has no footprint rule.
	NotCounted []string `json:"notCounted,omitempty"`
	// Assumptions are the inputs that were not known and settled. No denial rests on one.
	Assumptions []Assumption `json:"assumptions,omitempty"`
	// Notes say what was left out on purpose, such as a release for another cluster.
	Notes []string `json:"notes,omitempty"`
	// Nodes is the fit on each node, for callers who may list nodes and ask for it.
	Nodes []NodeFit `json:"nodes,omitempty"`
}

// Finding is one problem with an order.
type Finding struct {
	Reason string `json:"reason"`
	// Code tells apart the faults that share a reason.
	Code     string   `json:"code"`
	Severity Severity `json:"severity"`
	// Field is a path in the submitted object, such as spec.resources.memory.
	Field string `json:"field"`
	// Message has a first line that stands alone; further lines are indented by two spaces.
	Message    string      `json:"message"`
	Suggestion *Suggestion `json:"suggestion,omitempty"`
	// Object is the submitted object that holds the field, as Kind/name.
	Object string `json:"object,omitempty"`
	// File and Line locate the field in the plugin's input.
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

// Suggestion is a value that was tried and passes the check.
type Suggestion struct {
	Field string `json:"field"`
	Value string `json:"value"`
}

// InputState says why an input is in doubt.
type InputState string

// The states of a doubtful input.
const (
	// InputAssumed could not be read.
	InputAssumed InputState = "assumed"
	// InputChanging will be altered by something that is already under way.
	InputChanging InputState = "changing"
)

// Assumption is an input of a verdict that was not known and settled.
type Assumption struct {
	// State is assumed or changing.
	State InputState `json:"state"`
	// Input names it, such as Secret db.
	Input string `json:"input"`
	// Message is a clause that says what is not known.
	Message string `json:"message"`
}

// Fix is one change to one object. It was tried, and clears every denial of its result at once.
type Fix struct {
	// Object is the submitted object to change, as Kind/name.
	Object string `json:"object"`
	// Patch is the change as a JSON merge patch of the object.
	// +kubebuilder:pruning:PreserveUnknownFields
	Patch   runtime.RawExtension `json:"patch"`
	Changes []Change             `json:"changes"`
	// Message says the change in one line. It is empty where each denial suggests just this change.
	Message string `json:"message,omitempty"`
}

// Change is one field of a Fix.
type Change struct {
	Field string `json:"field"`
	// From is the field's value in the order, or its default.
	From string `json:"from"`
	To   string `json:"to"`
}

// UseChange is the difference between an order and what it replaces, in one namespace.
type UseChange struct {
	Namespace string `json:"namespace"`
	// By is keyed as a ResourceQuota is. A negative amount is freed.
	By map[string]string `json:"by"`
}

// Component is one set of like pods, claims or Services.
type Component struct {
	Name string `json:"name"`
	// Kind is Pod, PersistentVolumeClaim or Service.
	Kind  string `json:"kind"`
	Count int64  `json:"count"`
	// Source is the object that causes the component, as Kind/name.
	Source string `json:"source,omitempty"`
	// Each is the use of one replica, keyed as a ResourceQuota is.
	Each map[string]string `json:"each,omitempty"`
	// Transient components, such as hooks, leave once they have run.
	Transient bool `json:"transient,omitempty"`
	// Estimated components can cause a warning, never a denial.
	Estimated bool `json:"estimated,omitempty"`
}

// QuotaUse is one key of one ResourceQuota. Amounts are exact Kubernetes quantities.
type QuotaUse struct {
	Quota string `json:"quota"`
	Key   string `json:"key"`
	Hard  string `json:"hard"`
	Used  string `json:"used"`
	// Pending is held by applications that were admitted and do not run yet.
	Pending string `json:"pending,omitempty"`
	// Order is what this order adds.
	Order string `json:"order"`
	// Left is negative when the order does not fit.
	Left string `json:"left"`
}

// NodeFit says whether one node can take one more pod of a component.
type NodeFit struct {
	Node      string `json:"node"`
	Component string `json:"component"`
	// Fit is now, later or never.
	Fit string `json:"fit"`
	// Why is empty when the pod fits now.
	Why string `json:"why,omitempty"`
	// Free and Allocatable are keyed by resource name.
	Free        map[string]string `json:"free,omitempty"`
	Allocatable map[string]string `json:"allocatable,omitempty"`
}
