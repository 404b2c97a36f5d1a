// Package preflight takes an order, or a bundle of them, through the whole pipeline.
package preflight

import (
	"context"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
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
	// LocalCharts stand in for charts from sources.
	LocalCharts []LocalChart
	// LookupKinds are what a chart's lookup may read. Nil means DefaultLookupKinds.
	LookupKinds []schema.GroupKind
	// MaxNesting is how many levels of nested releases are followed. Nil means DefaultMaxNesting.
	MaxNesting *int
	// Hold is how long an admitted order counts before its release is seen. Zero takes no holds.
	Hold time.Duration
	// Now defaults to time.Now.
	Now func() time.Time
}

// Engine judges orders. It is safe for concurrent use.
type Engine struct {
	config     Config
	maxNesting int
	renderings *lru.Cache[renderKey, *rendering]
	charts     *lru.Cache[string, *chartFacts]
	holds      holds
	rules      memo[*footprint.Rules]
	policies   memo[*policy.Set]

	capabilities struct {
		sync.Mutex
		of    *cluster.APIs
		value *render.Capabilities
	}
}

// New returns an Engine.
func New(config Config) *Engine {
	if config.Now == nil {
		config.Now = time.Now
	}
	if config.LookupKinds == nil {
		config.LookupKinds = DefaultLookupKinds
	}
	engine := &Engine{config: config, maxNesting: DefaultMaxNesting}
	if config.MaxNesting != nil {
		engine.maxNesting = *config.MaxNesting
	}
	// New fails only on a size below 1.
	engine.renderings, _ = lru.New[renderKey, *rendering](cachedRenderings)
	engine.charts, _ = lru.New[string, *chartFacts](cachedCharts)
	return engine
}

// A run is one request's picture of the cluster and its catalogue.
type run struct {
	*Engine
	source      cluster.Source
	reader      cluster.Reader
	definitions []*application.Definition
	// catalogue is the stored definitions, whose charts anyone may have rendered.
	catalogue []*application.Definition
	rules     *footprint.Rules
	policies  *policy.Set
	// blind is set when policies or rules could not be read: either might lift a denial.
	blind bool
	shed  bool
	may   Access
	// brought is what a bundle adds for charts and rules to find.
	brought map[objectKey]arrival
	// worked keeps what the checks work out about pending orders from one check to the next.
	worked *capacity.Memo
	// soleChart serves a submitted release that no other chart is found for.
	soleChart *render.Chart
}

func (e *Engine) newRun(ctx context.Context, source cluster.Source, may Access) *run {
	r := &run{Engine: e, source: source, reader: newOnceReader(source), may: may, worked: &capacity.Memo{}}
	// Without definitions every application is of an unknown kind, which is reported as such.
	r.definitions, _ = application.Definitions(ctx, source)
	r.catalogue = r.definitions
	rules, rulesErr := source.List(ctx, cluster.RuleKind, "")
	policies, policiesErr := source.List(ctx, cluster.PolicyKind, "")
	r.blind = rulesErr != nil || policiesErr != nil
	r.rules = e.rules.of(rules, func(objects []*manifest.Object) *footprint.Rules {
		valid, _ := footprint.NewRules(objects)
		return valid
	})
	r.policies = e.policies.of(policies, policy.NewSet)
	return r
}

// over returns the run with another source and the same catalogue.
func (r *run) over(source cluster.Source) *run {
	moved := *r
	moved.source, moved.reader = source, newOnceReader(source)
	return &moved
}

// pinView keeps the view as it is now, so that later checks agree with each other and share their work.
func (r *run) pinView() { r.source = pinned{r.source, r.source.View()} }

type pinned struct {
	cluster.Source
	view *cluster.View
}

func (p pinned) View() *cluster.View { return p.view }

func (r *run) settings(namespace, kind string) policy.Settings {
	labels := map[string]string{"kubernetes.io/metadata.name": namespace}
	if stored := r.source.View().Namespace(namespace); stored != nil {
		for key, value := range stored.Labels {
			labels[key] = value
		}
	}
	return r.policies.For(labels, kind)
}

// CapacityOptions is what policy says about placing a kind's pods in a namespace.
func (e *Engine) CapacityOptions(ctx context.Context, namespace, kind string) capacity.Options {
	return e.newRun(ctx, e.config.Source, nil).settings(namespace, kind).Capacity
}

func (r *run) helmCapabilities() *render.Capabilities {
	apis := r.source.APIs()
	if apis == nil {
		return nil
	}
	r.capabilities.Lock()
	defer r.capabilities.Unlock()
	if r.capabilities.of != apis {
		r.capabilities.of = apis
		r.capabilities.value = &render.Capabilities{KubeVersion: apis.KubeVersion, APIVersions: apis.Versions}
	}
	return r.capabilities.value
}

// A memo keeps what was made of a list of objects for as long as the list stays the same.
type memo[T any] struct {
	mu      sync.Mutex
	made    bool
	objects []*manifest.Object
	value   T
}

func (m *memo[T]) of(objects []*manifest.Object, derive func([]*manifest.Object) T) T {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.made || !slices.Equal(m.objects, objects) {
		m.made, m.objects, m.value = true, objects, derive(objects)
	}
	return m.value
}

// withoutDeadline bounds a step of a command, which has no deadline of its own.
const withoutDeadline = 20 * time.Second

// share gives a step part of the time that is left, so that a slow step cannot skip those after it.
func share(ctx context.Context, part float64) (context.Context, context.CancelFunc) {
	left := withoutDeadline
	if deadline, ok := ctx.Deadline(); ok {
		left = time.Until(deadline)
	}
	return context.WithTimeout(ctx, time.Duration(float64(left)*part))
}
