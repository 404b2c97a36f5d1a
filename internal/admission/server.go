// Package admission turns AdmissionReviews into orders, and decisions into responses.
package admission

import (
	"context"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	"github.com/hashicorp/golang-lru/v2/expirable"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/metrics"
	"github.com/headroom-k8s/headroom/internal/preflight"
)

// The webhook's routes.
const (
	ApplicationPath = "/validate-application"
	HelmReleasePath = "/validate-helmrelease"
	ConfigPath      = "/validate-config"
	ReviewPath      = "/mutate-review"
)

const (
	rememberedOrders = 4096
	rememberedFor    = time.Minute
)

// Config is what a Server works with.
type Config struct {
	Engine *preflight.Engine
	// Releases finds the parent of a nested HelmRelease.
	Releases   cluster.Reader
	Authorizer Authorizer
	Metrics    *metrics.Metrics
	Log        logr.Logger
	// Synced returns nil once the caches can be trusted.
	Synced func() error
	// Admitted is told of each order that was judged and let through. It must not block.
	Admitted func(preflight.Decision)

	// Ceiling is the strictest action: deny, warn or audit.
	Ceiling     v1alpha1.Action
	Deadline    time.Duration
	MaxInFlight int
	// FluxUsers write nested releases, and APIUsers the releases that store applications.
	FluxUsers, APIUsers []string
	// JudgeAPICreates is for a Cozystack that calls no webhook when an application is created.
	JudgeAPICreates bool
}

// Server answers admission requests.
type Server struct {
	Config
	load   load
	crew   crew
	judged *expirable.LRU[storedOrder, struct{}]
}

// New returns a Server.
func New(config Config) *Server {
	return &Server{
		Config: config,
		crew:   make(crew),
		load:   load{limit: config.MaxInFlight, byNamespace: map[string]int{}},
		judged: expirable.NewLRU[storedOrder, struct{}](rememberedOrders, nil, rememberedFor),
	}
}

// Routes returns the handler of each path.
func (s *Server) Routes() map[string]http.Handler {
	routes := map[string]http.Handler{}
	for path, handler := range map[string]admission.HandlerFunc{
		ApplicationPath: s.application,
		HelmReleasePath: s.helmRelease,
		ConfigPath:      s.config,
		ReviewPath:      s.review,
	} {
		routes[path] = &admission.Webhook{
			Handler: handler, WithContextFunc: withTimeout,
			LogConstructor: func(logr.Logger, *admission.Request) logr.Logger { return s.Log },
		}
	}
	return routes
}

type timeoutKey struct{}

// withTimeout notes how long the API server says that it will wait.
func withTimeout(ctx context.Context, request *http.Request) context.Context {
	if timeout, err := time.ParseDuration(request.URL.Query().Get("timeout")); err == nil && timeout > 0 {
		return context.WithValue(ctx, timeoutKey{}, timeout)
	}
	return ctx
}

// usableTime leaves the API server a quarter of its timeout for the answer to arrive.
func usableTime(ctx context.Context) (time.Duration, bool) {
	timeout, ok := ctx.Value(timeoutKey{}).(time.Duration)
	return timeout * 3 / 4, ok
}
