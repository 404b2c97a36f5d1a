package cluster

import (
	"context"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
)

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
