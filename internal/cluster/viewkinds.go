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

// key names an object of a known kind.
type key struct{ namespace, name string }

// write stores one object, in its compact form, and says whether subscribers should hear of it.
type write func(*builder) bool

// viewKind says how one kind enters and leaves a View. An empty namespace stands for all.
type viewKind struct {
	decode  func(*manifest.Object) (metav1.Object, error)
	compact func(metav1.Object) write
	remove  func(*builder, key)
	keys    func(v *View, namespace string) iter.Seq[key]
	// object and objects are set for the kinds that a View holds whole.
	object  func(*View, key) metav1.Object
	objects func(v *View, namespace string) []metav1.Object
}

var viewKinds = map[schema.GroupKind]viewKind{
	NodeKind: kindOf(NewNode, func(v *View) *table[*Node] { return &v.nodesByShape },
		func(b *builder, k key, node *Node) bool { return b.setNode(k.name, node) }).withoutGroups(),
	PodKind: kindOf(NewPod, func(v *View) *table[*Pod] { return &v.pods },
		func(b *builder, k key, pod *Pod) bool { b.setPod(k.namespace, k.name, pod); return true }),
	VolumeKind: kindOf(whole[corev1.PersistentVolume], func(v *View) *table[*corev1.PersistentVolume] { return &v.volumes },
		func(b *builder, k key, volume *corev1.PersistentVolume) bool {
			b.setVolume(k.name, volume)
			return true
		}),
	StorageCapacityKind: kindOf(whole[storagev1.CSIStorageCapacity], func(v *View) *table[*storagev1.CSIStorageCapacity] { return &v.capacities },
		func(b *builder, k key, c *storagev1.CSIStorageCapacity) bool {
			b.setCapacity(k.namespace, k.name, c)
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
	SchedulingClassKind: wholeKind(func(v *View) *table[*SchedulingClass] { return &v.schedulingClasses }),
}

type objectPointer[T any] interface {
	*T
	metav1.Object
}

func whole[T any](typed *T) *T { return typed }

func wholeKind[T any, P objectPointer[T]](home func(*View) *table[*T]) viewKind {
	kind := plainKind[T, T, P](whole[T], home)
	kind.object = func(v *View, k key) metav1.Object {
		if typed := home(v).get(k.namespace, k.name); typed != nil {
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
	return kindOf[T, C, P](compact, home, func(b *builder, k key, value *C) bool {
		set(b, home(&b.View), k.namespace, k.name, value)
		return true
	})
}

func kindOf[T, C any, P objectPointer[T]](compact func(*T) *C, home func(*View) *table[*C], store func(*builder, key, *C) bool) viewKind {
	return viewKind{
		decode: func(object *manifest.Object) (metav1.Object, error) {
			typed, err := manifest.DecodeAt[T](object)
			return P(typed), err
		},
		compact: func(object metav1.Object) write {
			k, value := key{object.GetNamespace(), object.GetName()}, compact(object.(P))
			return func(b *builder) bool { return store(b, k, value) }
		},
		remove: func(b *builder, k key) { store(b, k, nil) },
		keys:   func(v *View, namespace string) iter.Seq[key] { return keysOf(*home(v), namespace) },
	}
}

// withoutGroups is for a cluster-scoped kind whose table is grouped by something else.
func (k viewKind) withoutGroups() viewKind {
	grouped := k.keys
	k.keys = func(v *View, _ string) iter.Seq[key] {
		return func(yield func(key) bool) {
			for found := range grouped(v, "") {
				if !yield(key{name: found.name}) {
					return
				}
			}
		}
	}
	return k
}
