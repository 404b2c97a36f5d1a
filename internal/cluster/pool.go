package cluster

import (
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// poolSize bounds a pool. A full pool is emptied, which only means that fewer values are shared.
const poolSize = 1 << 15

// pool lets equal values share one copy.
type pool[T any] struct {
	mu     sync.Mutex
	values map[string]T
}

var (
	names   pool[string]
	demands pool[*Demand]
	lists   pool[corev1.ResourceList]
)

func (p *pool[T]) share(key string, value T) T {
	p.mu.Lock()
	defer p.mu.Unlock()
	if shared, found := p.values[key]; found {
		return shared
	}
	if p.values == nil || len(p.values) >= poolSize {
		p.values = map[string]T{}
	}
	p.values[key] = value
	return value
}

// shareLists makes a stored object use pooled copies of the resource lists that tenants mostly have
// alike. Each is a map, which takes more memory than the rest of its object.
func shareLists(object metav1.Object) {
	var own []*corev1.ResourceList
	switch typed := object.(type) {
	case *corev1.ResourceQuota:
		own = append(own, &typed.Spec.Hard, &typed.Status.Hard)
	case *corev1.LimitRange:
		for i := range typed.Spec.Limits {
			item := &typed.Spec.Limits[i]
			own = append(own, &item.Default, &item.DefaultRequest, &item.Min, &item.Max)
		}
	case *corev1.PersistentVolumeClaim:
		own = append(own, &typed.Spec.Resources.Requests, &typed.Status.Capacity)
	case *corev1.PersistentVolume:
		own = append(own, &typed.Spec.Capacity)
	}
	for _, list := range own {
		var id identity
		for _, name := range slices.Sorted(maps.Keys(*list)) {
			quantity := (*list)[name]
			id = id.text(string(name)).text(quantity.String())
		}
		if id != nil {
			*list = lists.share(string(id), *list)
		}
	}
}
