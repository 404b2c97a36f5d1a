package kubelet

import (
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"
)

// FaultAnnotation on a pod holds a Fault as YAML, such as "{exitCode: 1, message: no such model}".
const FaultAnnotation = "sandbox.headroom.cozystack.io/fault"

// Fault is what goes wrong with a pod. The zero value is no fault.
type Fault struct {
	// Container names a container or an init container. Empty means those with the matched
	// image, or else the first container.
	Container string `json:"container,omitempty"`
	// Pull fails the image's pull with this error.
	Pull string `json:"pull,omitempty"`
	// ExitCode crashes the container, and OOM has it killed for its memory. Message is its
	// termination message.
	ExitCode int32  `json:"exitCode,omitempty"`
	OOM      bool   `json:"oom,omitempty"`
	Message  string `json:"message,omitempty"`
	// Liveness has the container killed again and again, with this probe output.
	Liveness string `json:"liveness,omitempty"`
	// Readiness keeps the container running but not ready, with this probe output.
	Readiness string `json:"readiness,omitempty"`
	// Starting keeps the container from being created.
	Starting bool `json:"starting,omitempty"`
	// Logs is what the container has printed.
	Logs string `json:"logs,omitempty"`

	// Evict fails the whole pod with this message.
	Evict string `json:"evict,omitempty"`
	// KeepRunning keeps the pod of a Job or a hook from finishing.
	KeepRunning bool `json:"keepRunning,omitempty"`
	// HoldTerminating keeps a deleted pod in existence.
	HoldTerminating bool `json:"holdTerminating,omitempty"`

	image string
}

// Match picks pods. Empty fields match all.
type Match struct {
	Namespace string
	// Name is a prefix of the pod's name.
	Name   string
	Labels map[string]string
	// Image is a part of the image of any container.
	Image string
}

// tagFaults let a person at a terminal break a pod by its image's tag alone.
var tagFaults = map[string]Fault{
	":not-found": {Pull: `rpc error: code = NotFound desc = failed to pull and unpack image "IMAGE": failed to resolve reference "IMAGE": IMAGE: not found`},
	":crash":     {ExitCode: 1, Message: "fatal: cannot open the data directory", Logs: "starting\nfatal: cannot open the data directory\n"},
	":oom":       {OOM: true},
	":not-ready": {Readiness: "HTTP probe failed with statuscode: 503"},
}

type injection struct {
	match Match
	fault Fault
}

func (m Match) picks(pod *corev1.Pod) bool {
	if m.Namespace != "" && m.Namespace != pod.Namespace || !strings.HasPrefix(pod.Name, m.Name) ||
		!labels.SelectorFromSet(m.Labels).Matches(labels.Set(pod.Labels)) {
		return false
	}
	for _, container := range allContainers(pod) {
		if strings.Contains(container.Image, m.Image) {
			return true
		}
	}
	return false
}

// faults are those of one pod, the latest injection first.
type faults []Fault

func ownFaults(pod *corev1.Pod) (faults, error) {
	var own faults
	if annotation, ok := pod.Annotations[FaultAnnotation]; ok {
		own = append(own, Fault{})
		if err := yaml.UnmarshalStrict([]byte(annotation), &own[0]); err != nil {
			return nil, err
		}
	}
	for _, container := range allContainers(pod) {
		for tag, fault := range tagFaults {
			if strings.HasSuffix(container.Image, tag) {
				fault.Container, fault.Pull = container.Name, strings.ReplaceAll(fault.Pull, "IMAGE", container.Image)
				own = append(own, fault)
			}
		}
	}
	return own, nil
}

// of returns the fault of one container.
func (f faults) of(pod *corev1.Pod, container corev1.Container) Fault {
	for _, fault := range f {
		if fault.aboutContainer() && fault.targets(pod, container) {
			return fault
		}
	}
	return Fault{}
}

func (f Fault) aboutContainer() bool {
	return f.crashes() || f.Starting || f.Pull+f.Readiness+f.Logs != ""
}

func (f Fault) crashes() bool { return f.ExitCode != 0 || f.OOM || f.Liveness != "" }

func (f Fault) targets(pod *corev1.Pod, container corev1.Container) bool {
	switch {
	case f.Container != "":
		return f.Container == container.Name
	case f.image != "":
		return strings.Contains(container.Image, f.image)
	default:
		return container.Name == pod.Spec.Containers[0].Name
	}
}

// ofPod merges the faults that concern the pod as a whole.
func (f faults) ofPod() Fault {
	var merged Fault
	for _, fault := range f {
		merged.KeepRunning = merged.KeepRunning || fault.KeepRunning
		merged.HoldTerminating = merged.HoldTerminating || fault.HoldTerminating
		if merged.Evict == "" {
			merged.Evict = fault.Evict
		}
	}
	return merged
}

func allContainers(pod *corev1.Pod) []corev1.Container {
	return append(append([]corev1.Container{}, pod.Spec.InitContainers...), pod.Spec.Containers...)
}
