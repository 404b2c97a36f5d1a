package preflight

import (
	"context"
	"fmt"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// Access says whether an order's author may do something. Nil allows everything.
type Access func(ctx context.Context, verb string, kind schema.GroupKind, namespace, name string) bool

type objectKey struct {
	kind            schema.GroupKind
	namespace, name string
}

// onceReader gets each object once, so that all trials of one order see the same cluster.
type onceReader struct {
	cluster.Reader
	got map[objectKey]*manifest.Object
}

func newOnceReader(reader cluster.Reader) *onceReader {
	return &onceReader{Reader: reader, got: map[objectKey]*manifest.Object{}}
}

func (r *onceReader) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (*manifest.Object, error) {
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

// siblingReader answers first with what the parent's chart rendered beside a nested release.
type siblingReader struct {
	cluster.Reader
	siblings []*manifest.Object
}

func (r siblingReader) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (*manifest.Object, error) {
	for _, sibling := range r.siblings {
		if keyOf(sibling) == (objectKey{kind, namespace, name}) {
			return sibling, nil
		}
	}
	return r.Reader.Get(ctx, kind, namespace, name)
}

// An arrival is an object that a bundle holds, or that the chart of one of its releases makes.
type arrival struct {
	object *manifest.Object
	madeBy *helmv2.HelmRelease
}

func keyOf(object *manifest.Object) objectKey {
	return objectKey{object.GroupKind(), object.Meta.Namespace, object.Meta.Name}
}

// bundleReader answers first with a bundle's arrivals. A release does not see its own, which do not
// exist yet when its chart is rendered.
type bundleReader struct {
	cluster.Reader
	arrivals map[objectKey]arrival
	asker    *helmv2.HelmRelease
}

func (r bundleReader) arrived(key objectKey) *manifest.Object {
	if found := r.arrivals[key]; found.madeBy == nil || found.madeBy != r.asker {
		return found.object
	}
	return nil
}

func (r bundleReader) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (*manifest.Object, error) {
	if object := r.arrived(objectKey{kind, namespace, name}); object != nil {
		return object, nil
	}
	return r.Reader.Get(ctx, kind, namespace, name)
}

// guardedReader reads only what the author may read, and answers alike whether the rest exists or not.
type guardedReader struct{ *run }

var errNotPermitted = fmt.Errorf("%w: not permitted", cluster.ErrUnknown)

func (r guardedReader) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (*manifest.Object, error) {
	source := application.SourceRef{Kind: kind.Kind, Namespace: namespace, Name: name}
	if catalogued := source.GroupKind() == kind && r.inCatalogue(source); !catalogued && !r.may(ctx, "get", kind, namespace, name) {
		return nil, errNotPermitted
	}
	return r.reader.Get(ctx, kind, namespace, name)
}

func (r guardedReader) List(ctx context.Context, kind schema.GroupKind, namespace string) ([]*manifest.Object, error) {
	if !r.may(ctx, "list", kind, namespace, "") {
		return nil, errNotPermitted
	}
	return r.reader.List(ctx, kind, namespace)
}

func (r *run) inCatalogue(source application.SourceRef) bool {
	return slices.ContainsFunc(r.catalogue, func(definition *application.Definition) bool {
		return definition.ChartRef(source.Namespace) == source
	})
}

// trusts says whether an administrator chose the release's chart and values sources. Any other
// release could print what it reads in an error, so it reads with its author's rights.
func (r *run) trusts(release *application.Release) bool {
	source, _ := release.ChartRef()
	return r.may == nil || (release.IsApplication() && (release.Definition == nil || r.inCatalogue(source)))
}

func (r *run) readerFor(release *application.Release) cluster.Reader {
	if r.trusts(release) {
		return bundleReader{r.reader, r.brought, release.Stored}
	}
	return bundleReader{guardedReader{r}, r.brought, release.Stored}
}
