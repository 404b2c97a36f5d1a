package cluster

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

// View implements Source.
func (l *Live) View() *View { return l.shared.view() }

// APIs implements Source.
func (l *Live) APIs() *APIs {
	if known := l.direct.discoverer.current.Load(); known != nil {
		return known.apis
	}
	return nil
}

// Get implements Reader.
func (l *Live) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (*manifest.Object, error) {
	if object, known := l.cached(kind, namespace, name); known {
		return object, nil
	}
	if handler := viewKinds[kind]; handler.object != nil {
		if view := l.View(); view.Known(kind) {
			return l.wrap(handler.object(view, key{scope(kind, namespace), name}))
		}
	}
	return l.direct.Get(ctx, kind, namespace, name)
}

func (l *Live) cached(kind schema.GroupKind, namespace, name string) (object *manifest.Object, known bool) {
	for _, watch := range [...]Watch{{Kind: kind}, {Kind: kind, Name: name}} {
		if objects := l.watched[watch]; objects != nil {
			return objects.get(namespace, name)
		}
	}
	return nil, false
}

// List implements Reader.
func (l *Live) List(ctx context.Context, kind schema.GroupKind, namespace string) ([]*manifest.Object, error) {
	if watched := l.watched[Watch{Kind: kind}]; watched != nil {
		if objects, known := watched.list(namespace); known {
			return objects, nil
		}
	}
	handler, view := viewKinds[kind], l.View()
	if handler.objects == nil || !view.Known(kind) {
		return l.direct.List(ctx, kind, namespace)
	}
	var objects []*manifest.Object
	for _, typed := range handler.objects(view, scope(kind, namespace)) {
		object, err := l.wrap(typed)
		if err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
	return objects, nil
}

func (l *Live) wrap(typed metav1.Object) (*manifest.Object, error) {
	if typed == nil {
		return nil, nil
	}
	if object, found := l.wrapped.Get(typed); found {
		return object, nil
	}
	object, err := manifest.From(typed)
	if err != nil {
		return nil, unknown(err)
	}
	l.wrapped.Add(typed, object)
	return object, nil
}
