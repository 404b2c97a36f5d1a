package cluster

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/headroom-k8s/headroom/internal/ownership"
)

// Pod is what the scheduler and the quota see of a stored pod.
type Pod struct {
	Namespace, Name string
	// Node is empty until the pod is scheduled.
	Node   string
	Labels Labels
	// Owner is the pod's controller; its Kind is Node for a static pod.
	Owner ownership.Controller
	*Demand
	// Finished pods are not in their node's Pods, and use no quota except count/pods. They keep their Demand.
	Finished bool
	// Terminating pods hold their resources until they are gone.
	Terminating bool
	// claims are the names of the claims that it mounts, each followed by a slash. A string keeps pods comparable.
	claims string
}

// Claims lists the PersistentVolumeClaims that the pod mounts.
func (p *Pod) Claims() []string {
	return strings.FieldsFunc(p.claims, func(r rune) bool { return r == '/' })
}

// OfJob says whether a Job owns the pod, so that it will end by itself.
func (p *Pod) OfJob() bool { return p.Owner.Kind == "Job" }

// OfDaemonSet says whether the pod belongs to its node, as DaemonSet and static pods do.
func (p *Pod) OfDaemonSet() bool { return p.Owner.Kind == "DaemonSet" || p.Owner.Kind == "Node" }

// Demand is the part of a pod that replicas have in common. Equal Demands usually share one copy.
type Demand struct {
	// Requests and Limits are the pod's totals, overhead included, which the scheduler and the
	// quota compute alike. Requests.Pods is 1.
	Requests, Limits Resources
	Priority         int32
	// PriorityClass, BestEffort, HasDeadline (scope Terminating) and CrossNamespaceAffinity are
	// what quota scopes match on.
	PriorityClass          string
	BestEffort             bool
	HasDeadline            bool
	CrossNamespaceAffinity bool
	HostPorts              []HostPort
	// AntiAffinity holds the required terms.
	AntiAffinity []corev1.PodAffinityTerm
}

// HostPort is a port that a pod takes on its node. IP is 0.0.0.0 for every address.
type HostPort struct {
	IP       string
	Protocol corev1.Protocol
	Port     int32
}

// NewPod compacts a pod that has the API server's defaults.
func NewPod(pod *corev1.Pod) *Pod {
	compact := &Pod{
		Namespace:   names.share(pod.Namespace, pod.Namespace),
		Name:        pod.Name,
		Node:        names.share(pod.Spec.NodeName, pod.Spec.NodeName),
		Labels:      NewLabels(pod.Labels),
		Finished:    pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed,
		Terminating: pod.DeletionTimestamp != nil,
	}
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		compact.Owner = ownership.Controller{Kind: names.share(owner.Kind, owner.Kind), Name: names.share(owner.Name, owner.Name)}
	}
	for i := range pod.Spec.Volumes {
		if volume := &pod.Spec.Volumes[i]; volume.PersistentVolumeClaim != nil {
			compact.claims += volume.PersistentVolumeClaim.ClaimName + "/"
		} else if volume.Ephemeral != nil {
			compact.claims += pod.Name + "-" + volume.Name + "/"
		}
	}
	demand := newDemand(pod)
	compact.Demand = demands.share(demand.identity(), demand)
	return compact
}

// ScopesOf returns a Demand that holds only the fields that quota scopes match on.
func ScopesOf(pod *corev1.Pod) *Demand {
	return &Demand{
		PriorityClass:          pod.Spec.PriorityClassName,
		BestEffort:             bestEffort(pod),
		HasDeadline:            pod.Spec.ActiveDeadlineSeconds != nil && *pod.Spec.ActiveDeadlineSeconds >= 0,
		CrossNamespaceAffinity: crossNamespaceAffinity(pod.Spec.Affinity),
	}
}

func newDemand(pod *corev1.Pod) *Demand {
	options := resourcehelper.PodResourcesOptions{UseStatusResources: true}
	demand := ScopesOf(pod)
	demand.Requests = NewResources(resourcehelper.PodRequests(pod, options))
	demand.Limits = NewResources(resourcehelper.PodLimits(pod, options))
	demand.HostPorts = HostPorts(&pod.Spec)
	demand.Requests.Pods = 1
	if pod.Spec.Priority != nil {
		demand.Priority = *pod.Spec.Priority
	}
	if affinity := pod.Spec.Affinity; affinity != nil && affinity.PodAntiAffinity != nil {
		demand.AntiAffinity = affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	return demand
}

func (d *Demand) identity() string {
	id := make(identity, 0, 128).resources(d.Requests).resources(d.Limits).number(int64(d.Priority)).text(d.PriorityClass).
		flags(d.BestEffort, d.HasDeadline, d.CrossNamespaceAffinity).number(int64(len(d.HostPorts)))
	for _, port := range d.HostPorts {
		id = id.text(port.IP).text(string(port.Protocol)).number(int64(port.Port))
	}
	for i := range d.AntiAffinity {
		// Generated marshalling of a term cannot fail, and sorts its maps.
		term, _ := d.AntiAffinity[i].Marshal()
		id = id.text(string(term))
	}
	return string(id)
}

// bestEffort says whether a pod is of that QoS class: it asks for no CPU and no memory.
func bestEffort(pod *corev1.Pod) bool {
	if pod.Status.QOSClass != "" {
		return pod.Status.QOSClass == corev1.PodQOSBestEffort
	}
	asks := func(r corev1.ResourceRequirements) bool {
		return r.Requests.Cpu().Sign() > 0 || r.Requests.Memory().Sign() > 0 || r.Limits.Cpu().Sign() > 0 || r.Limits.Memory().Sign() > 0
	}
	if resourcehelper.IsPodLevelResourcesSet(pod) {
		return !asks(*pod.Spec.Resources)
	}
	containerAsks := func(c corev1.Container) bool { return asks(c.Resources) }
	return !slices.ContainsFunc(pod.Spec.Containers, containerAsks) && !slices.ContainsFunc(pod.Spec.InitContainers, containerAsks)
}

// HostPorts lists the ports that a pod's containers and native sidecars take on their node.
func HostPorts(spec *corev1.PodSpec) []HostPort {
	var ports []HostPort
	collect := func(container *corev1.Container) {
		for _, port := range container.Ports {
			taken := HostPort{IP: port.HostIP, Protocol: port.Protocol, Port: port.HostPort}
			if taken.Port == 0 && spec.HostNetwork {
				taken.Port = port.ContainerPort
			}
			if taken.IP == "" {
				taken.IP = "0.0.0.0"
			}
			if taken.Protocol == "" {
				taken.Protocol = corev1.ProtocolTCP
			}
			if taken.Port > 0 {
				ports = append(ports, taken)
			}
		}
	}
	for i := range spec.InitContainers {
		if policy := spec.InitContainers[i].RestartPolicy; policy != nil && *policy == corev1.ContainerRestartPolicyAlways {
			collect(&spec.InitContainers[i])
		}
	}
	for i := range spec.Containers {
		collect(&spec.Containers[i])
	}
	return ports
}

// crossNamespaceAffinity says whether any pod affinity term, required or preferred, names other namespaces.
func crossNamespaceAffinity(affinity *corev1.Affinity) bool {
	if affinity == nil {
		return false
	}
	either := func(required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) bool {
		return slices.ContainsFunc(required, crossesNamespaces) ||
			slices.ContainsFunc(preferred, func(w corev1.WeightedPodAffinityTerm) bool { return crossesNamespaces(w.PodAffinityTerm) })
	}
	if a := affinity.PodAffinity; a != nil && either(a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution) {
		return true
	}
	a := affinity.PodAntiAffinity
	return a != nil && either(a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
}

func crossesNamespaces(term corev1.PodAffinityTerm) bool {
	return len(term.Namespaces) > 0 || term.NamespaceSelector != nil
}
