package cluster

import (
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// View is the cluster's capacity and use at one moment. Neither it nor anything that it returns ever
// changes, and callers must not change them. The zero View is an empty cluster.
// Getters return nil for what is not there; sequences and slices are sorted by name.
type View struct {
	unknown     []schema.GroupKind
	kubeVersion string
	confirmed   string
	// nodesRemoved says that Without took nodes out, so that a lack of nodes is a fact.
	nodesRemoved bool

	// nodes also has entries without a Shape, which hold the pods of a node that is not there.
	nodes        table[*Node]
	nodesByShape table[*Node]
	shapes       table[shapeCount]
	pods         table[*Pod]
	antiAffine   table[*Pod]

	namespaces  table[*corev1.Namespace]
	quotas      table[*corev1.ResourceQuota]
	limitRanges table[*corev1.LimitRange]
	claims      table[*corev1.PersistentVolumeClaim]
	services    table[*Service]

	storageClasses    table[*storagev1.StorageClass]
	volumes           table[*corev1.PersistentVolume]
	unboundVolumes    table[*corev1.PersistentVolume]
	csiDrivers        table[*storagev1.CSIDriver]
	capacities        table[*storagev1.CSIStorageCapacity]
	capacitiesByClass table[*storagev1.CSIStorageCapacity]
	runtimeClasses    table[*nodev1.RuntimeClass]
	priorityClasses   table[*schedulingv1.PriorityClass]
	schedulingClasses table[*SchedulingClass]
	attachLimits      table[*AttachLimits]
	deviceClasses     table[*DeviceClass]
	karpenterPools    table[*metav1.PartialObjectMetadata]
}

type shapeCount struct {
	shape *Shape
	nodes int
}

// Service is what a quota sees of a stored Service.
type Service struct {
	Namespace, Name string
	Labels          Labels
	Type            corev1.ServiceType
	// NodePorts are those allocated to its ports.
	NodePorts   []int32
	Terminating bool
}

// SchedulingClassLabel on a namespace names the SchedulingClass of every pod in it.
const SchedulingClassLabel = "scheduler.cozystack.io/scheduling-class"

// SchedulingClass is Cozystack's placement policy, which its scheduler adds to a pod's own.
type SchedulingClass struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              SchedulingClassSpec `json:"spec"`
}

// SchedulingClassSpec holds the constraints of a SchedulingClass.
type SchedulingClassSpec struct {
	NodeSelector              map[string]string                 `json:"nodeSelector,omitempty"`
	NodeAffinity              *corev1.NodeAffinity              `json:"nodeAffinity,omitempty"`
	PodAffinity               *corev1.PodAffinity               `json:"podAffinity,omitempty"`
	PodAntiAffinity           *corev1.PodAntiAffinity           `json:"podAntiAffinity,omitempty"`
	TopologySpreadConstraints []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints,omitempty"`
}

// Known is false for a kind that is not synced or may not be read. What the View holds of such a
// kind, and what it lacks, proves nothing.
func (v *View) Known(kind schema.GroupKind) bool { return !slices.Contains(v.unknown, kind) }

// KubeVersion is the API server's version, or empty when it is not known.
func (v *View) KubeVersion() string { return v.kubeVersion }

// Confirmed says whether a namespace's quotas, and after them its pods, claims and Services, were
// just read from the API server. Any use that a quota shows beyond theirs is then out of date.
func (v *View) Confirmed(namespace string) bool {
	return namespace != "" && v.confirmed == namespace && v.Known(PodKind) && v.Known(ClaimKind) && v.Known(ServiceKind)
}

// SeesNodes says whether the view's nodes are the cluster's. A view that never had a node is taken
// for one that was not given them, such as a file with only quotas.
func (v *View) SeesNodes() bool { return v.Known(NodeKind) && (v.NodeCount() > 0 || v.nodesRemoved) }

// NodeCount is the number of nodes.
func (v *View) NodeCount() int { return v.nodesByShape.len() }

// Node returns one node.
func (v *View) Node(name string) *Node {
	if node := v.nodes.get("", name); node != nil && node.Shape != nil {
		return node
	}
	return nil
}

// Nodes yields every node.
func (v *View) Nodes() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for node := range v.nodes.all() {
			if node.Shape != nil && !yield(node) {
				return
			}
		}
	}
}

// Shapes yields each shape with its number of nodes, in an arbitrary but fixed order.
func (v *View) Shapes() iter.Seq2[*Shape, int] {
	return func(yield func(*Shape, int) bool) {
		for entry := range v.shapes.all() {
			if !yield(entry.shape, entry.nodes) {
				return
			}
		}
	}
}

// NodesOf yields the nodes of one shape.
func (v *View) NodesOf(shape *Shape) iter.Seq[*Node] { return v.nodesByShape.in(shape.id) }

// Pod returns one pod.
func (v *View) Pod(namespace, name string) *Pod { return v.pods.get(namespace, name) }

// Pods yields a namespace's pods, unscheduled and finished ones included.
func (v *View) Pods(namespace string) iter.Seq[*Pod] { return v.pods.in(namespace) }

// PodCount is the number of pods in all namespaces.
func (v *View) PodCount() int { return v.pods.len() }

// AntiAffinePods yields the pods on nodes whose required anti-affinity can exclude a pod of a
// namespace: those in it, and those anywhere with a term that names or selects namespaces.
func (v *View) AntiAffinePods(namespace string) iter.Seq[*Pod] {
	return func(yield func(*Pod) bool) {
		for _, group := range [...]string{namespace, anyNamespace} {
			for pod := range v.antiAffine.in(group) {
				if !yield(pod) {
					return
				}
			}
		}
	}
}

// Namespace returns one namespace.
func (v *View) Namespace(name string) *corev1.Namespace { return v.namespaces.get("", name) }

// Namespaces yields every namespace.
func (v *View) Namespaces() iter.Seq[*corev1.Namespace] { return v.namespaces.all() }

// Quotas lists a namespace's ResourceQuotas.
func (v *View) Quotas(namespace string) []*corev1.ResourceQuota {
	return slices.Collect(v.quotas.in(namespace))
}

// LimitRanges lists a namespace's LimitRanges.
func (v *View) LimitRanges(namespace string) []*corev1.LimitRange {
	return slices.Collect(v.limitRanges.in(namespace))
}

// Claim returns one PersistentVolumeClaim.
func (v *View) Claim(namespace, name string) *corev1.PersistentVolumeClaim {
	return v.claims.get(namespace, name)
}

// Claims yields a namespace's PersistentVolumeClaims.
func (v *View) Claims(namespace string) iter.Seq[*corev1.PersistentVolumeClaim] {
	return v.claims.in(namespace)
}

// Service returns one Service.
func (v *View) Service(namespace, name string) *Service { return v.services.get(namespace, name) }

// Services yields a namespace's Services.
func (v *View) Services(namespace string) iter.Seq[*Service] { return v.services.in(namespace) }

// StorageClass returns one class.
func (v *View) StorageClass(name string) *storagev1.StorageClass {
	return v.storageClasses.get("", name)
}

// StorageClasses lists every class.
func (v *View) StorageClasses() []*storagev1.StorageClass {
	return slices.Collect(v.storageClasses.all())
}

// Volume returns one PersistentVolume.
func (v *View) Volume(name string) *corev1.PersistentVolume { return v.volumes.get("", name) }

// Volumes yields every PersistentVolume.
func (v *View) Volumes() iter.Seq[*corev1.PersistentVolume] { return v.volumes.all() }

// AvailableVolumes lists the volumes of a class, which may be the empty one, that no claim has
// had yet. Some may be reserved for a claim by name.
func (v *View) AvailableVolumes(class string) []*corev1.PersistentVolume {
	return slices.Collect(v.unboundVolumes.in(class))
}

// CSIDriver returns one driver.
func (v *View) CSIDriver(name string) *storagev1.CSIDriver { return v.csiDrivers.get("", name) }

// StorageCapacities yields the capacity that is published for a class.
func (v *View) StorageCapacities(class string) iter.Seq[*storagev1.CSIStorageCapacity] {
	return v.capacitiesByClass.in(class)
}

// RuntimeClass returns one class.
func (v *View) RuntimeClass(name string) *nodev1.RuntimeClass { return v.runtimeClasses.get("", name) }

// PriorityClass returns one class.
func (v *View) PriorityClass(name string) *schedulingv1.PriorityClass {
	return v.priorityClasses.get("", name)
}

// PriorityClasses yields every class.
func (v *View) PriorityClasses() iter.Seq[*schedulingv1.PriorityClass] {
	return v.priorityClasses.all()
}

// SchedulingClass returns one of Cozystack's classes.
func (v *View) SchedulingClass(name string) *SchedulingClass {
	return v.schedulingClasses.get("", name)
}

// HasKarpenterPools says whether Karpenter has a NodePool to add nodes from.
func (v *View) HasKarpenterPools() bool { return v.karpenterPools.len() > 0 }
