package controller

import (
	"context"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/panics"
)

// recoveringReader turns a panic into an error. A diagnosis lists in goroutines of its own, where the
// worker cannot recover one.
type recoveringReader struct{ cluster.Reader }

func (r recoveringReader) List(ctx context.Context, kind schema.GroupKind, namespace string) (_ []*manifest.Object, err error) {
	defer panics.Recover("diagnosis", &err)
	return r.Reader.List(ctx, kind, namespace)
}

// forbiddenFor is how long a Forbidden error is cached, and so how soon a new permission takes effect.
const forbiddenFor = time.Minute

// backoffReader caches a Forbidden error for each kind, instead of repeating the list request.
type backoffReader struct {
	cluster.Reader
	mu      sync.Mutex
	refused map[schema.GroupKind]refusal
}

type refusal struct {
	err   error
	until time.Time
}

func newBackoffReader(reader cluster.Reader) *backoffReader {
	return &backoffReader{Reader: reader, refused: map[schema.GroupKind]refusal{}}
}

func (r *backoffReader) List(ctx context.Context, kind schema.GroupKind, namespace string) ([]*manifest.Object, error) {
	r.mu.Lock()
	last := r.refused[kind]
	r.mu.Unlock()
	// Releases come from a cache, so asking again is free and succeeds as soon as the cache has synced.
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

// failureRecorder remembers a failure to list a built-in kind, which a retry is likely to fix. A Forbidden error or a
// failure for a custom kind may be permanent, so those only become notes in the Diagnosis.
type failureRecorder struct {
	cluster.Reader
	mu  sync.Mutex
	err error
}

func (r *failureRecorder) List(ctx context.Context, kind schema.GroupKind, namespace string) ([]*manifest.Object, error) {
	objects, err := r.Reader.List(ctx, kind, namespace)
	if builtIn := kind.Group == "" || kind.Group == "apps" || kind.Group == "batch"; err != nil && builtIn && !apierrors.IsForbidden(err) {
		r.mu.Lock()
		r.err = err
		r.mu.Unlock()
	}
	return objects, err
}

func (r *failureRecorder) failure() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.err
}
