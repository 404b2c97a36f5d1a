package cluster

import (
	"iter"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

// Key names an object of a known kind.
type Key struct{ Namespace, Name string }

// write stores one object, in its compact form, and says whether subscribers should hear of it.
type write func(*builder) bool

// viewKind says how one kind enters and leaves a View. An empty namespace stands for all.
type viewKind struct {
	decode  func(*manifest.Object) (metav1.Object, error)
	compact func(metav1.Object) write
	remove  func(*builder, Key)
	keys    func(v *View, namespace string) iter.Seq[Key]
	// object and objects are set for the kinds that a View holds whole.
	object  func(*View, Key) metav1.Object
	objects func(v *View, namespace string) []metav1.Object
}

var viewKinds = map[schema.GroupKind]viewKind{
	NodeKind: kindOf(NewNode, func(v *View) *table[*Node] { return &v.nodesByShape },
		func(b *builder, k Key, node *Node) bool { return b.setNode(k.Name, node) }).withoutGroups(),
	PodKind: kindOf(NewPod, func(v *View) *table[*Pod] { return &v.pods },
		func(b *builder, k Key, pod *Pod) bool { b.setPod(k.Namespace, k.Name, pod); return true }),
	VolumeKind: kindOf(whole[corev1.PersistentVolume], func(v *View) *table[*corev1.PersistentVolume] { return &v.volumes },
		func(b *builder, k Key, volume *corev1.PersistentVolume) bool {
			b.setVolume(k.Name, volume)
			return true
		}),
	StorageCapacityKind: kindOf(whole[storagev1.CSIStorageCapacity], func(v *View) *table[*storagev1.CSIStorageCapacity] { return &v.capacities },
		func(b *builder, k Key, c *storagev1.CSIStorageCapacity) bool {
			b.setCapacity(k.Namespace, k.Name, c)
			return true
		}),

	ServiceKind:         plainKind(newService, func(v *View) *table[*Service] { return &v.services }),
	NamespaceKind:       wholeKind(func(v *View) *table[*corev1.Namespace] { return &v.namespaces }),
	QuotaKind:           wholeKind(func(v *View) *table[*corev1.ResourceQuota] { return &v.quotas }),
	LimitRangeKind:      wholeKind(func(v *View) *table[*corev1.LimitRange] { return &v.limitRanges }),
	ClaimKind:           wholeKind(func(v *View) *table[*corev1.PersistentVolumeClaim] { return &v.claims }),
	StorageClassKind:    wholeKind(func(v *View) *table[*storagev1.StorageClass] { return &v.storageClasses }),
	CSIDriverKind:       wholeKind(func(v *View) *table[*storagev1.CSIDriver] { return &v.csiDrivers }),
	RuntimeClassKind:    wholeKind(func(v *View) *table[*nodev1.RuntimeClass] { return &v.runtimeClasses }),
	PriorityClassKind:   wholeKind(func(v *View) *table[*schedulingv1.PriorityClass] { return &v.priorityClasses }),
	CSINodeKind:         plainKind(newAttachLimits, func(v *View) *table[*AttachLimits] { return &v.attachLimits }),
	DeviceClassKind:     plainKind(whole[DeviceClass], func(v *View) *table[*DeviceClass] { return &v.deviceClasses }),
	KarpenterPoolKind:   plainKind(whole[metav1.PartialObjectMetadata], func(v *View) *table[*metav1.PartialObjectMetadata] { return &v.karpenterPools }),
	SchedulingClassKind: wholeKind(func(v *View) *table[*SchedulingClass] { return &v.schedulingClasses }),
}

// HoldsWhole says whether Object and Objects can answer for a kind. A View keeps other kinds in a
// compact form, or not at all.
func HoldsWhole(kind schema.GroupKind) bool { return viewKinds[kind].object != nil }

// Object returns one object of a kind that the View holds whole.
func (v *View) Object(kind schema.GroupKind, namespace, name string) metav1.Object {
	return viewKinds[kind].object(v, Key{scope(kind, namespace), name})
}

// Objects lists a kind that the View holds whole. An empty namespace stands for all.
func (v *View) Objects(kind schema.GroupKind, namespace string) []metav1.Object {
	return viewKinds[kind].objects(v, scope(kind, namespace))
}

type objectPointer[T any] interface {
	*T
	metav1.Object
}

func whole[T any](typed *T) *T { return typed }

func wholeKind[T any, P objectPointer[T]](home func(*View) *table[*T]) viewKind {
	kind := plainKind[T, T, P](whole[T], home)
	kind.object = func(v *View, k Key) metav1.Object {
		if typed := home(v).get(k.Namespace, k.Name); typed != nil {
			return P(typed)
		}
		return nil
	}
	kind.objects = func(v *View, namespace string) (objects []metav1.Object) {
		rows := home(v).in(namespace)
		if namespace == "" {
			rows = home(v).all()
		}
		for typed := range rows {
			objects = append(objects, P(typed))
		}
		return objects
	}
	return kind
}

func plainKind[T, C any, P objectPointer[T]](compact func(*T) *C, home func(*View) *table[*C]) viewKind {
	return kindOf[T, C, P](compact, home, func(b *builder, k Key, value *C) bool {
		set(b, home(&b.View), k.Namespace, k.Name, value)
		return true
	})
}

func kindOf[T, C any, P objectPointer[T]](compact func(*T) *C, home func(*View) *table[*C], store func(*builder, Key, *C) bool) viewKind {
	return viewKind{
		decode: func(object *manifest.Object) (metav1.Object, error) {
			typed, err := manifest.DecodeAt[T](object)
			return P(typed), err
		},
		compact: func(object metav1.Object) write {
			k, value := Key{object.GetNamespace(), object.GetName()}, compact(object.(P))
			return func(b *builder) bool { return store(b, k, value) }
		},
		remove: func(b *builder, k Key) { store(b, k, nil) },
		keys:   func(v *View, namespace string) iter.Seq[Key] { return keysOf(*home(v), namespace) },
	}
}

// withoutGroups is for a cluster-scoped kind whose table is grouped by something else.
func (k viewKind) withoutGroups() viewKind {
	grouped := k.keys
	k.keys = func(v *View, _ string) iter.Seq[Key] {
		return func(yield func(Key) bool) {
			for found := range grouped(v, "") {
				if !yield(Key{Name: found.Name}) {
					return
				}
			}
		}
	}
	return k
}
