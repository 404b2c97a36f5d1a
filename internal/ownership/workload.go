package ownership

import (
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

const templateHashLabel = "pod-template-hash"

var (
	podKind         = schema.GroupKind{Kind: "Pod"}
	deploymentKind  = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	replicaSetKind  = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	statefulSetKind = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	daemonSetKind   = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	jobKind         = schema.GroupKind{Group: "batch", Kind: "Job"}
)

// Controller names a pod's controller in the pod's namespace. It is empty for a bare pod.
type Controller struct{ Kind, Name string }

// WorkloadKind is the kind of built-in workload that keeps the controller's pods running. A pod in
// a file may name no controller, and is then taken for a Deployment's.
func (c Controller) WorkloadKind() (schema.GroupKind, bool) {
	switch c.Kind {
	case replicaSetKind.Kind, "":
		return deploymentKind, true
	case statefulSetKind.Kind:
		return statefulSetKind, true
	case daemonSetKind.Kind:
		return daemonSetKind, true
	}
	return schema.GroupKind{}, false
}

// Workload recognises the pods of a pod, a built-in workload or an operator's object, for callers
// that have the pods but not the objects in between.
type Workload struct {
	kind     schema.GroupKind
	name     string
	selector labels.Selector
}

// NewWorkload returns a Workload. A selector that is nil, empty or invalid selects nothing.
func NewWorkload(kind schema.GroupKind, name string, selector *metav1.LabelSelector) Workload {
	return Workload{kind, name, parseSelector(selector)}
}

// BuiltIn says whether Kubernetes itself, and not an operator, makes the workload's pods.
func (w Workload) BuiltIn() bool {
	return w.kind.Group == "" || w.kind.Group == "apps" || w.kind.Group == "batch"
}

// OwnsPod says whether a pod of the workload's namespace is its own. It goes by the controller where
// it can, since the selectors of two workloads may overlap.
func (w Workload) OwnsPod(name string, controller Controller, podLabels labels.Labels) bool {
	switch {
	case w.kind == podKind:
		return name == w.name
	case !w.BuiltIn() || controller.Kind == "":
		return w.selector.Matches(podLabels)
	case controller == Controller{w.kind.Kind, w.name}:
		return true
	}
	hash, named := strings.CutPrefix(controller.Name, w.name+"-")
	return w.kind == deploymentKind && controller.Kind == replicaSetKind.Kind && named && !strings.Contains(hash, "-") && w.selector.Matches(podLabels)
}

func parseSelector(selector *metav1.LabelSelector) labels.Selector {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil || parsed.Empty() {
		return labels.Nothing()
	}
	return parsed
}

type withSelector struct {
	Spec struct {
		Selector *metav1.LabelSelector `json:"selector"`
	} `json:"spec"`
}

// selects says whether a stored workload would adopt an object with these labels.
func selects(workload *manifest.Object, set labels.Set) bool {
	if name := workload.Meta.Name; workload.Kind == jobKind.Kind && (set["job-name"] == name || set["batch.kubernetes.io/job-name"] == name) {
		return true
	}
	if hash := workload.Meta.Labels[templateHashLabel]; hash != "" && set[templateHashLabel] != "" && hash != set[templateHashLabel] {
		return false
	}
	decoded, err := manifest.Shared[withSelector](workload)
	return err == nil && parseSelector(decoded.Spec.Selector).Matches(set)
}
