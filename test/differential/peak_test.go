//go:build e2e

package differential

import (
	"context"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
)

// peaks follows the memory limits of each namespace's pods. A watch delivers changes in the order
// in which they were stored, so each sum is one that really existed, even if only while a hook ran.
type peaks struct {
	mu   sync.Mutex
	pods map[types.UID]int64
	// now and most are by namespace.
	now, most map[string]int64
}

func watchPeaks(ctx context.Context, informers cache.Informers) (*peaks, error) {
	informer, err := informers.GetInformer(ctx, &corev1.Pod{})
	if err != nil {
		return nil, err
	}
	p := &peaks{pods: map[types.UID]int64{}, now: map[string]int64{}, most: map[string]int64{}}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { p.record(object, true) },
		UpdateFunc: func(_, object any) { p.record(object, true) },
		DeleteFunc: func(object any) { p.record(object, false) },
	})
	return p, err
}

func (p *peaks) record(object any, exists bool) {
	if last, ok := object.(toolscache.DeletedFinalStateUnknown); ok {
		object = last.Obj
	}
	pod := object.(*corev1.Pod)
	var memory int64
	// A quota may have stopped counting a terminating pod, so such a pod never shows an overrun.
	if exists && pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed {
		memory = pod.Spec.Containers[0].Resources.Limits.Memory().Value()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	added := memory - p.pods[pod.UID]
	p.pods[pod.UID] = memory
	if p.now[pod.Namespace] += added; added > 0 {
		p.most[pod.Namespace] = max(p.most[pod.Namespace], p.now[pod.Namespace])
	}
}

// take returns the largest sum that a new pod has brought about in a namespace since the last call.
func (p *peaks) take(namespace string) *resource.Quantity {
	p.mu.Lock()
	defer p.mu.Unlock()
	most := p.most[namespace]
	delete(p.most, namespace)
	return resource.NewQuantity(most, resource.BinarySI)
}
