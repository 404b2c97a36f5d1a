// Package cluster is a read-only view of a cluster, from a snapshot file or, through package live, from
// informers. It has no client of its own.
package cluster

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

// ErrUnknown is wrapped by every error of a Reader: the object may or may not exist. It stands for
// a missing permission, an unreachable server, or a snapshot that is no evidence for the kind.
var ErrUnknown = errors.New("cannot tell")

// Reader reads whole objects. Cluster-scoped kinds ignore the namespace, and a kind that the
// cluster does not serve has no objects.
type Reader interface {
	// Get returns nil and no error when the object is known not to exist.
	Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (*manifest.Object, error)
	// List returns objects sorted by namespace and name. An empty namespace means all.
	List(ctx context.Context, kind schema.GroupKind, namespace string) ([]*manifest.Object, error)
}

// Source is everything that a decision reads.
type Source interface {
	Reader
	// View returns the cluster's capacity and use. It costs the same at any cluster size.
	View() *View
	// APIs returns the same pointer for as long as nothing changes, and nil when they are not known.
	APIs() *APIs
	// Confirmed returns a source that reads past every cache: its View has the namespace's quotas,
	// limit ranges, pods, claims and Services, and the storage classes, as they are now. A snapshot
	// returns itself.
	Confirmed(ctx context.Context, namespace string) (Source, error)
}

// Change names an object that was added, changed or removed.
type Change struct {
	Kind            schema.GroupKind
	Namespace, Name string
}
