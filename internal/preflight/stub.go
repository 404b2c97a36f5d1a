// Package preflight takes an order, or a bundle of them, through the whole pipeline.
package preflight

import (
	"context"
	"time"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/render"
)

// Charts gets the archive that a Flux source's status.artifact names.
type Charts interface {
	Fetch(ctx context.Context, url, digest string) (*render.Chart, error)
}

// Config is what an Engine works with.
type Config struct {
	Source   cluster.Source
	Charts   Charts
	Renderer render.Renderer
	// LocalCharts stand in for charts from sources. A key is an application kind, plural or
	// source name; a chart under "" serves a kind, source or release of its own name, or, when it
	// is the only chart given, every submitted application.
	LocalCharts []LocalChart
	// Now defaults to time.Now.
	Now func() time.Time
}

// LocalChart is one --chart flag.
type LocalChart struct {
	Key   string
	Chart *render.Chart
}

// Engine judges orders. It is safe for concurrent use.
type Engine struct{}

// New returns an Engine.
func New(config Config) *Engine { return &Engine{} }

// Bundle is a set of objects that is judged together.
type Bundle struct {
	Objects []*manifest.Object
	// Namespace is for objects that name none.
	Namespace string
	// Nodes asks for the fit on each node.
	Nodes bool
}

// CheckBundle judges a bundle. Findings get a file and line from their object's Origin.
// An error means unusable input.
func (e *Engine) CheckBundle(ctx context.Context, bundle Bundle) (*v1alpha1.Report, error) {
	panic("todo")
}

// CheckExisting judges the stored applications of a namespace, or of all when it is empty, as if
// each were ordered today, with draft policies laid over the stored ones.
func (e *Engine) CheckExisting(ctx context.Context, namespace string, drafts []*manifest.Object) (*v1alpha1.Report, error) {
	panic("todo")
}
