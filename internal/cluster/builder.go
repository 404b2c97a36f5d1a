package cluster

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	volumehelper "k8s.io/component-helpers/storage/volume"
)

// anyNamespace groups the pods whose anti-affinity reaches beyond their own namespace.
const anyNamespace = "*"

// builder makes new views from a base view, without changing that. Its set methods remove an object
// when they are given nil.
type builder struct {
	View
	edit *edit
}

func newBuilder(base *View) *builder { return &builder{View: *base, edit: new(edit)} }

// publish returns the view so far. Later writes do not change it.
func (b *builder) publish() *View {
	view := b.View
	b.edit = new(edit)
	return &view
}

func (b *builder) setKnown(kind schema.GroupKind, known bool) {
	if b.Known(kind) == known {
		return
	}
	b.edit.wrote = true
	b.unknown = slices.DeleteFunc(slices.Clone(b.unknown), func(other schema.GroupKind) bool { return other == kind })
	if !known {
		b.unknown = append(b.unknown, kind)
	}
}

func set[T any](b *builder, t *table[*T], group, name string, value *T) {
	if value == nil {
		t.remove(b.edit, group, name)
	} else {
		t.put(b.edit, group, name, value)
	}
}

func (b *builder) setPod(namespace, name string, pod *Pod) {
	old := b.pods.get(namespace, name)
	if old != nil && pod != nil && *old == *pod {
		return
	}
	if pod != nil {
		namespace = pod.Namespace
	}
	set(b, &b.pods, namespace, name, pod)
	if occupiesNode(old) {
		b.storeNode(b.nodes.get("", old.Node).without(old))
		b.indexAntiAffinity(old, nil)
	}
	if occupiesNode(pod) {
		node := b.nodes.get("", pod.Node)
		if node == nil {
			node = &Node{Name: pod.Node}
		}
		b.storeNode(node.with(pod))
		b.indexAntiAffinity(pod, pod)
	}
}

func occupiesNode(pod *Pod) bool { return pod != nil && pod.Node != "" && !pod.Finished }

func (b *builder) indexAntiAffinity(pod, value *Pod) {
	switch {
	case len(pod.AntiAffinity) == 0:
	case slices.ContainsFunc(pod.AntiAffinity, crossesNamespaces):
		set(b, &b.antiAffine, anyNamespace, pod.Namespace+"/"+pod.Name, value)
	default:
		set(b, &b.antiAffine, pod.Namespace, pod.Name, value)
	}
}

func (b *builder) storeNode(node *Node) {
	switch {
	case node.Shape != nil:
		b.nodes.put(b.edit, "", node.Name, node)
		b.nodesByShape.put(b.edit, node.id, node.Name, node)
	case len(node.Pods) > 0:
		b.nodes.put(b.edit, "", node.Name, node)
	default:
		b.nodes.remove(b.edit, "", node.Name)
	}
}

// setNode says whether anything that the view holds changed; a heartbeat changes nothing.
func (b *builder) setNode(name string, node *Node) bool {
	if old := b.Node(name); old != nil && node != nil && old.id == node.id && maps.Equal(old.Labels, node.Labels) {
		return false
	}
	next := Node{Name: name}
	if node != nil {
		next = *node
		next.Shape = b.countShape(node.Shape, 1)
	}
	if old := b.nodes.get("", name); old != nil {
		next.Pods, next.Requested = old.Pods, old.Requested
		if old.Shape != nil {
			b.nodesByShape.remove(b.edit, old.id, name)
			b.countShape(old.Shape, -1)
		}
	}
	b.storeNode(&next)
	return true
}

// countShape returns the copy of the shape that its nodes share.
func (b *builder) countShape(shape *Shape, change int) *Shape {
	entry := b.shapes.get("", shape.id)
	if entry.shape == nil {
		entry.shape = shape
	}
	if entry.nodes += change; entry.nodes == 0 {
		b.shapes.remove(b.edit, "", shape.id)
	} else {
		b.shapes.put(b.edit, "", shape.id, entry)
	}
	return entry.shape
}

func (b *builder) setVolume(name string, volume *corev1.PersistentVolume) {
	if old := b.volumes.get("", name); old != nil {
		b.unboundVolumes.remove(b.edit, volumehelper.GetPersistentVolumeClass(old), name)
	}
	set(b, &b.volumes, "", name, volume)
	if volume == nil || (volume.Spec.ClaimRef != nil && volume.Spec.ClaimRef.UID != "") {
		return
	}
	switch volume.Status.Phase {
	case "", corev1.VolumePending, corev1.VolumeAvailable:
		b.unboundVolumes.put(b.edit, volumehelper.GetPersistentVolumeClass(volume), name, volume)
	}
}

func (b *builder) setCapacity(namespace, name string, capacity *storagev1.CSIStorageCapacity) {
	if old := b.capacities.get(namespace, name); old != nil {
		b.capacitiesByClass.remove(b.edit, old.StorageClassName, namespace+"/"+name)
	}
	set(b, &b.capacities, namespace, name, capacity)
	if capacity != nil {
		b.capacitiesByClass.put(b.edit, capacity.StorageClassName, namespace+"/"+name, capacity)
	}
}

func newService(service *corev1.Service) *Service {
	compact := &Service{Namespace: service.Namespace, Name: service.Name, Labels: NewLabels(service.Labels), Type: service.Spec.Type}
	compact.Terminating = service.DeletionTimestamp != nil
	if compact.Type == "" {
		compact.Type = corev1.ServiceTypeClusterIP
	}
	for _, port := range service.Spec.Ports {
		if port.NodePort != 0 {
			compact.NodePorts = append(compact.NodePorts, port.NodePort)
		}
	}
	return compact
}
