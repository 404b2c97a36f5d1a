// Package admission turns AdmissionReviews into orders, and decisions into responses.
package admission

import (
	"net/http"
	"time"

	"github.com/go-logr/logr"
	"github.com/hashicorp/golang-lru/v2/expirable"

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
	// FluxDefaultAccount is the ServiceAccount that helm-controller impersonates for a release that names none.
	FluxDefaultAccount string
	// JudgeAPICreates is for a Cozystack that calls no webhook when an application is created.
	JudgeAPICreates bool
}

// Server answers admission requests.
type Server struct {
	Config
	load loadLimiter
	// judged holds the applications that were admitted lately, so that their HelmReleases are not judged again.
	judged *expirable.LRU[storedOrder, struct{}]
}

// New returns a Server.
func New(config Config) *Server {
	return &Server{
		Config: config,
		load:   loadLimiter{limit: config.MaxInFlight, byNamespace: map[string]int{}},
		judged: expirable.NewLRU[storedOrder, struct{}](rememberedOrders, nil, rememberedFor),
	}
}

// Routes returns the handler of each path.
func (s *Server) Routes() map[string]http.Handler {
	return map[string]http.Handler{
		ApplicationPath: handler(s.application),
		HelmReleasePath: handler(s.helmRelease),
		ConfigPath:      handler(s.config),
		ReviewPath:      handler(s.review),
	}
}
