package preflight

import (
	"context"
	"math"
	"slices"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
	"github.com/headroom-k8s/headroom/internal/panics"
)

const (
	parallelLiveReads = 8
	// maxLiveReads keeps a chart of very many objects from flooding the API server.
	maxLiveReads = 512
)

// A counterpart is the live object that has a rendered object's kind and name.
type counterpart struct {
	// object is nil if there is none, or if that is not known.
	object *manifest.Object
	known  bool
	// owned is set when the object's labels or annotations give it to the release.
	owned bool
}

// A liveReader reads each live object once for a request. Workloads are not watched, since few of a
// large cluster's are ever asked for.
type liveReader struct {
	source cluster.Source

	mu     sync.Mutex
	got    map[objectKey]counterpart
	listed map[objectKey][]*manifest.Object
}

func newLiveReader(source cluster.Source) *liveReader {
	return &liveReader{source: source, got: map[objectKey]counterpart{}, listed: map[objectKey][]*manifest.Object{}}
}

// counterparts finds the live counterpart of each object. release is nil for plain manifests.
// Unless trusted is set, what the caller may not read is not known.
func (env *environment) counterparts(ctx context.Context, release *helmv2.HelmRelease, trusted bool, objects []*manifest.Object) []counterpart {
	keys := make([]objectKey, len(objects))
	for i, object := range objects {
		keys[i] = keyOf(object)
	}
	found := env.liveObjects(ctx, trusted, keys)
	if release != nil {
		owner := ownership.NewRelease(release)
		for i := range found {
			found[i].owned = found[i].object != nil && owner.Owns(found[i].object)
		}
	}
	return found
}

func (env *environment) liveObjects(ctx context.Context, trusted bool, keys []objectKey) []counterpart {
	ctx, cancel := withTimeShare(ctx, 0.3)
	defer cancel()
	found := make([]counterpart, len(keys))
	var reads errgroup.Group
	reads.SetLimit(parallelLiveReads)
	for i, key := range keys[:min(len(keys), env.live.limit())] {
		if key.kind == cluster.SecretKind || key.name == "" || env.skipRendering {
			continue
		}
		reads.Go(func() error {
			defer panics.Recover("reading a live object", nil)
			if trusted || env.may.allows(ctx, "get", key.kind, key.namespace, key.name) {
				found[i] = env.live.get(ctx, key)
			}
			return nil
		})
	}
	_ = reads.Wait() // A read that fails leaves its object unknown.
	return found
}

func (r *liveReader) limit() int {
	if _, offline := r.source.(*cluster.Snapshot); offline {
		return math.MaxInt
	}
	return maxLiveReads
}

func (r *liveReader) get(ctx context.Context, key objectKey) counterpart {
	r.mu.Lock()
	found, asked := r.got[key]
	r.mu.Unlock()
	if asked {
		return found
	}
	if view := r.source.View(); key.kind == cluster.ServiceKind && view.Known(key.kind) && view.Service(key.namespace, key.name) == nil {
		return counterpart{known: r.isEvidenceFor(key.kind)}
	}
	object, err := r.source.Get(ctx, key.kind, key.namespace, key.name)
	found = counterpart{known: err == nil && (object != nil || r.isEvidenceFor(key.kind))}
	if object != nil && object.Meta.DeletionTimestamp == nil {
		found.object = object
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.got[key] = found
	return found
}

// isEvidenceFor is false for a file without any object of a kind, whose author may have left them all out.
func (r *liveReader) isEvidenceFor(kind schema.GroupKind) bool {
	snapshot, offline := r.source.(*cluster.Snapshot)
	return !offline || slices.Contains(snapshot.Kinds(), kind)
}

// list returns nothing for a kind that cannot be listed.
func (r *liveReader) list(ctx context.Context, kind schema.GroupKind, namespace string) []*manifest.Object {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := objectKey{kind: kind, namespace: namespace}
	objects, asked := r.listed[key]
	if !asked {
		ctx, cancel := withTimeShare(ctx, 0.2)
		defer cancel()
		objects, _ = r.source.List(ctx, kind, namespace)
		r.listed[key] = objects
	}
	return objects
}
