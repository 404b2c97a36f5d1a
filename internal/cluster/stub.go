package cluster

import (
	"context"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

// Snapshot is a Source over fixed objects.
type Snapshot struct{ Source }

// NewSnapshot indexes objects. Of two with one name, the later wins.
func NewSnapshot(objects []*manifest.Object) (*Snapshot, error) { panic("todo") }

// Overlay returns base with objects counted as present, in its Reader and in its View. A quota
// that replaces a stored one keeps that one's use.
func Overlay(base Source, objects []*manifest.Object) (Source, error) { panic("todo") }

// NewDirect returns a Reader that asks the API server every time.
func NewDirect(config *rest.Config) (Reader, error) { panic("todo") }

// Watch asks a Live to keep whole objects of a kind. The kind may be absent, and come and go.
type Watch struct {
	Kind schema.GroupKind
	// Name, when set, keeps only objects of that name, through a field selector.
	Name string
}

// Live is a Source over informers. Its Reader answers from cache for watched kinds and for those
// that the View holds whole, and asks the API server for the rest.
type Live struct{ Source }

// NewLive returns a Live that is empty until it is started.
func NewLive(config *rest.Config, watches []Watch, log logr.Logger) (*Live, error) { panic("todo") }

// Start runs the informers until ctx ends.
func (l *Live) Start(ctx context.Context) error { panic("todo") }

// Synced returns nil once the core kinds have synced, and else names those that have not.
func (l *Live) Synced() error { panic("todo") }

// Change names an object that was added, changed or removed.
type Change struct {
	Kind            schema.GroupKind
	Namespace, Name string
}

// Subscribe calls notify, which must not block, after every change to a kind that Live follows.
func (l *Live) Subscribe(notify func(Change)) { panic("todo") }
