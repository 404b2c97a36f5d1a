package preflight

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

type objectKey struct {
	kind            schema.GroupKind
	namespace, name string
}

func keyOf(object *manifest.Object) objectKey {
	return objectKey{object.GroupKind(), object.Meta.Namespace, object.Meta.Name}
}

// cachingReader gets each object once, so that all renderings of one request see the same cluster.
type cachingReader struct {
	cluster.Reader
	got map[objectKey]*manifest.Object
}

func newCachingReader(reader cluster.Reader) *cachingReader {
	return &cachingReader{Reader: reader, got: map[objectKey]*manifest.Object{}}
}

func (r *cachingReader) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (*manifest.Object, error) {
	key := objectKey{kind, namespace, name}
	if object, ok := r.got[key]; ok {
		return object, nil
	}
	object, err := r.Reader.Get(ctx, kind, namespace, name)
	if err == nil {
		r.got[key] = object
	}
	return object, err
}

// valuesReader prefers the Secrets and ConfigMaps that a nested release's parents rendered.
type valuesReader struct {
	cluster.Reader
	rendered []*manifest.Object
}

func (r valuesReader) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (*manifest.Object, error) {
	if i := slices.IndexFunc(r.rendered, func(o *manifest.Object) bool { return keyOf(o) == objectKey{kind, namespace, name} }); i >= 0 {
		return r.rendered[i], nil
	}
	return r.Reader.Get(ctx, kind, namespace, name)
}
