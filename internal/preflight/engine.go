// Package preflight decides whether an order, or a bundle of them, will run.
//
// Every entry point takes the same steps. It reads an environment, renders the order and what it
// replaces into a proposal, passes that to evaluate, and words the evaluation as a result.
package preflight

import (
	"context"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/policy"
	"github.com/headroom-k8s/headroom/internal/render"
)

// DefaultMaxNesting is twice the depth of Cozystack's deepest application.
const DefaultMaxNesting = 4

// Charts gets the archive that a Flux source's status.artifact names.
type Charts interface {
	Fetch(ctx context.Context, url, digest string) (*render.Chart, error)
}

// Config is what an Engine works with.
type Config struct {
	Source cluster.Source
	// Charts may be nil, which leaves only LocalCharts.
	Charts   Charts
	Renderer render.Renderer
	// LocalCharts are used in place of charts from sources.
	LocalCharts []LocalChart
	// LookupKinds are what a chart's lookup may read. Nil means DefaultLookupKinds.
	LookupKinds []schema.GroupKind
	// MaxNesting is how many levels of nested releases are followed. Nil means DefaultMaxNesting.
	MaxNesting *int
	// Hold is how long an admitted order's quota is reserved if its release is not seen. Zero reserves nothing.
	Hold time.Duration
	// Word, when set, words a release's findings in place of Finding.InValues. advice may be nil.
	Word func(f *finding.Finding, advice *finding.Advice) v1alpha1.Finding
	// Now defaults to time.Now.
	Now func() time.Time
}

// Engine judges orders. It is safe for concurrent use.
type Engine struct {
	config     Config
	maxNesting int
	renderings *lru.Cache[renderKey, *rendering]
	charts     *lru.Cache[string, *chartFacts]
	// repacked are local charts with their valuesFiles applied.
	repacked     *lru.Cache[string, *render.Chart]
	reservations *reservations
	schemas      schemaCache

	// These keep their addresses while the cluster's objects are unchanged, as the key of a rendering needs.
	storedRules    memo[*manifest.Object, *footprint.Rules]
	storedPolicies memo[*manifest.Object, *policy.Set]
	capabilities   memo[*cluster.APIs, *render.Capabilities]
}

// New returns an Engine.
func New(config Config) *Engine {
	if config.Now == nil {
		config.Now = time.Now
	}
	if config.LookupKinds == nil {
		config.LookupKinds = DefaultLookupKinds
	}
	engine := &Engine{config: config, maxNesting: DefaultMaxNesting, reservations: newReservations(), schemas: newSchemaCache()}
	if config.MaxNesting != nil {
		engine.maxNesting = *config.MaxNesting
	}
	// New fails only on a size below 1.
	engine.renderings, _ = lru.New[renderKey, *rendering](cachedRenderings)
	engine.charts, _ = lru.New[string, *chartFacts](cachedCharts)
	engine.repacked, _ = lru.New[string, *render.Chart](cachedCharts)
	return engine
}

// CapacityOptions is what policy says about placing a kind's pods in a namespace.
func (e *Engine) CapacityOptions(ctx context.Context, namespace, kind string) capacity.Options {
	return e.newEnvironment(ctx, nil).settings(ctx, namespace, kind).Capacity
}

// ReleaseOf reads an application or a HelmRelease without judging it. It returns nil for a malformed one.
func (e *Engine) ReleaseOf(ctx context.Context, object *manifest.Object) *application.Release {
	definitions, _ := application.Definitions(ctx, e.config.Source)
	release, _ := releaseOf(object, definitions)
	return release
}

// A memo keeps the value that was last computed, until its inputs change.
type memo[Input comparable, Value any] struct {
	mu       sync.Mutex
	computed bool
	inputs   []Input
	value    Value
}

func (m *memo[Input, Value]) get(inputs []Input, compute func([]Input) Value) Value {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.computed || !slices.Equal(m.inputs, inputs) {
		m.computed, m.inputs, m.value = true, inputs, compute(inputs)
	}
	return m.value
}

// defaultTimeLeft stands in for the deadline where there is none, as on the command line.
const defaultTimeLeft = 20 * time.Second

// withTimeShare gives a step part of the time that is left, so that a slow step leaves time for later ones.
func withTimeShare(ctx context.Context, part float64) (context.Context, context.CancelFunc) {
	left := defaultTimeLeft
	if deadline, ok := ctx.Deadline(); ok {
		left = time.Until(deadline)
	}
	return context.WithTimeout(ctx, time.Duration(float64(left)*part))
}
