package cluster

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

type overlay struct {
	Source
	index index
	view  *View
}

// Overlay returns base with objects counted as present, in its Reader and in its View, which is
// fixed at base's present one. A quota that replaces a stored one keeps that one's use.
func Overlay(base Source, objects []*manifest.Object) (Source, error) {
	if len(objects) == 0 {
		return base, nil
	}
	return newOverlay(base, newIndex(objects, base.APIs()))
}

func newOverlay(base Source, objects index) (Source, error) {
	stored := base.View()
	b := newBuilder(stored)
	err := objects.addTo(b, func(object metav1.Object) {
		switch typed := object.(type) {
		case *corev1.ResourceQuota:
			adoptUse(typed, stored)
		case *corev1.Namespace:
			// kubectl apply keeps the labels that others have set on a namespace.
			if old := stored.Namespace(typed.Name); old != nil {
				typed.Labels = labels.Merge(old.Labels, typed.Labels)
			}
		case *corev1.PersistentVolume:
			if old := stored.Volume(typed.Name); old != nil && old.Spec.ClaimRef != nil {
				typed.Spec.ClaimRef, typed.Status = old.Spec.ClaimRef, old.Status
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return &overlay{Source: base, index: objects, view: b.publish()}, nil
}

// adoptUse gives a submitted quota the status that it would get. Keys that no stored quota of that
// name counts are left out of its use, for the reader to count.
func adoptUse(quota *corev1.ResourceQuota, stored *View) {
	quota.Status = corev1.ResourceQuotaStatus{Hard: quota.Spec.Hard}
	if old := stored.quotas.get(quota.Namespace, quota.Name); old != nil {
		quota.Status.Used = old.Status.Used
	}
}

func (o *overlay) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (*manifest.Object, error) {
	if object := lookup(o.index[kind], namespace, name); object != nil {
		return object, nil
	}
	return o.Source.Get(ctx, kind, namespace, name)
}

func (o *overlay) List(ctx context.Context, kind schema.GroupKind, namespace string) ([]*manifest.Object, error) {
	stored, err := o.Source.List(ctx, kind, namespace)
	added := list(o.index[kind], namespace)
	if err != nil || len(added) == 0 {
		return stored, err
	}
	return list(newIndex(slices.Concat(stored, added), o.APIs())[kind], namespace), nil
}

func (o *overlay) View() *View { return o.view }

func (o *overlay) Confirmed(ctx context.Context, namespace string) (Source, error) {
	base, err := o.Source.Confirmed(ctx, namespace)
	if err != nil {
		return nil, err
	}
	if base == o.Source {
		return o, nil
	}
	return newOverlay(base, o.index)
}
