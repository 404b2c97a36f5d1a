package controller

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// forbiddenFor is how long a refusal is believed, and so how soon a new permission takes effect.
const forbiddenFor = time.Minute

// politeReader does not keep asking for a kind that Headroom may not list.
type politeReader struct {
	cluster.Reader
	mu      sync.Mutex
	refused map[schema.GroupKind]refusal
}

type refusal struct {
	err   error
	until time.Time
}

func newPoliteReader(reader cluster.Reader) *politeReader {
	return &politeReader{Reader: reader, refused: map[schema.GroupKind]refusal{}}
}

func (r *politeReader) List(ctx context.Context, kind schema.GroupKind, namespace string) ([]*manifest.Object, error) {
	r.mu.Lock()
	last := r.refused[kind]
	r.mu.Unlock()
	// The releases come from a cache, which knows when it can be read again.
	if time.Now().Before(last.until) && kind != cluster.HelmReleaseKind {
		return nil, last.err
	}
	objects, err := r.Reader.List(ctx, kind, namespace)
	if apierrors.IsForbidden(err) {
		r.mu.Lock()
		r.refused[kind] = refusal{err, time.Now().Add(forbiddenFor)}
		r.mu.Unlock()
	}
	return objects, err
}

// watchfulReader remembers a passing failure to list one of Kubernetes' own kinds. A refusal lasts,
// and an operator's kind may be broken for good, so those only become notes.
type watchfulReader struct {
	cluster.Reader
	mu  sync.Mutex
	err error
}

func (r *watchfulReader) List(ctx context.Context, kind schema.GroupKind, namespace string) ([]*manifest.Object, error) {
	objects, err := r.Reader.List(ctx, kind, namespace)
	if builtIn := kind.Group == "" || kind.Group == "apps" || kind.Group == "batch"; err != nil && builtIn && !apierrors.IsForbidden(err) {
		r.mu.Lock()
		r.err = err
		r.mu.Unlock()
	}
	return objects, err
}

func (r *watchfulReader) failure() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}
