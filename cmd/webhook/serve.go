package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/certwatcher"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/admission"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/cluster/live"
	"github.com/headroom-k8s/headroom/internal/controller"
	"github.com/headroom-k8s/headroom/internal/metrics"
	"github.com/headroom-k8s/headroom/internal/preflight"
	"github.com/headroom-k8s/headroom/internal/render/chart"
	"github.com/headroom-k8s/headroom/internal/render/worker"
	"github.com/headroom-k8s/headroom/internal/version"
)

func watches() []live.Watch {
	watches := []live.Watch{
		{Kind: cluster.DefinitionKind}, {Kind: cluster.HelmReleaseKind}, {Kind: cluster.PolicyKind}, {Kind: cluster.RuleKind},
		{Kind: v1alpha1.GroupVersion.WithKind("Diagnosis").GroupKind()},
		{Kind: cluster.SecretKind, Name: application.PlatformSecret},
	}
	for _, kind := range cluster.ChartSourceKinds {
		watches = append(watches, live.Watch{Kind: kind})
	}
	return watches
}

// serve runs until terminated ends, and then for the shutdown delay.
func serve(terminated context.Context, o *options, log logr.Logger) error {
	config, err := restConfig(o)
	if err != nil {
		return err
	}
	certificate, err := certwatcher.New(filepath.Join(o.certDir, "tls.crt"), filepath.Join(o.certDir, "tls.key"))
	if err != nil {
		return fmt.Errorf("--cert-dir: %w", err)
	}
	clients, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	mgr, err := newManager(config, o, certificate, log)
	if err != nil {
		return err
	}
	cache, err := live.New(config, watches(), log.WithName("cluster"))
	if err != nil {
		return err
	}
	running, stop := context.WithCancel(context.Background())
	defer stop()
	context.AfterFunc(terminated, func() { time.AfterFunc(o.shutdownDelay, stop) })

	recorded := metrics.New(ctrlmetrics.Registry, cache.Ages)
	certificate.RegisterCallback(recorded.Serving)
	pool := worker.NewPool(worker.Options{Workers: o.renderWorkers, MemoryBytes: o.renderMemory, Timeout: o.deadline})
	defer pool.Close()
	engine := preflight.New(preflight.Config{
		Source: cache, Charts: chart.NewFetcher(), Renderer: recorded.Timed(pool),
		LookupKinds: o.lookupKinds, MaxNesting: &o.maxNesting, Hold: o.hold,
	})
	prefetcher := preflight.NewChartPrefetcher(engine, pool.Warm, log.WithName("charts"))
	cache.Subscribe(prefetcher.Changed)
	cache.Subscribe(engine.Changed)

	diagnoser, err := controller.New(mgr, cache, controller.Options{
		Diagnose: o.controller, RewriteReady: o.rewriteReady, StuckAfter: o.stuckAfter, Capacity: engine.CapacityOptions,
		ReleaseNamespaces: o.releaseNamespaces,
	})
	if err != nil {
		return err
	}
	server := admission.New(admission.Config{
		Engine: engine, Releases: cache, Synced: cache.Synced, Metrics: recorded, Log: log, Admitted: recordIn(diagnoser),
		Authorizer: admission.NewAuthorizer(clients.AuthorizationV1().SubjectAccessReviews(), mgr.GetRESTMapper()),
		Ceiling:    ceilings[o.mode], Deadline: o.deadline, MaxInFlight: o.maxInFlight,
		FluxUsers: o.fluxUsers, FluxDefaultAccount: o.fluxDefaultAccount, APIUsers: o.apiUsers, JudgeAPICreates: o.judgeAPICreates,
	})
	for path, handler := range server.Routes() {
		mgr.GetWebhookServer().Register(path, handler)
	}
	lead := func(ctx context.Context) error {
		if o.leaderElect {
			runElections(ctx, clients.CoordinationV1(), o.leaderNamespace, diagnoser.Lead, log.WithName("leader"))
		} else {
			diagnoser.Lead(ctx)
		}
		return nil
	}
	err = errors.Join(
		mgr.Add(everyReplica(certificate.Start)), mgr.Add(everyReplica(cache.Start)), mgr.Add(everyReplica(prefetcher.Start)),
		mgr.Add(everyReplica(diagnoser.Start)), mgr.Add(everyReplica(lead)),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("webhook", mgr.GetWebhookServer().StartedChecker()),
		mgr.AddReadyzCheck("caches", func(*http.Request) error { return cache.Synced() }),
		mgr.AddReadyzCheck("shutdown", func(*http.Request) error { return terminated.Err() }),
	)
	if err != nil {
		return err
	}
	return mgr.Start(running)
}

func recordIn(diagnoser *controller.Controller) func(preflight.Decision) {
	return func(decision preflight.Decision) {
		release := decision.Release
		diagnoser.Record(controller.Admitted{
			Namespace: release.Namespace, Release: release.Stored.Name, Values: release.Values.Digest(), Findings: decision.Findings,
		})
	}
}

// restConfig also sets the Lease's namespace, which defaults to the connection's own.
func restConfig(o *options) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = o.kubeconfig
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, nil)
	config, err := loader.ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("no way to reach a cluster: %w", err)
	}
	if o.leaderNamespace == "" {
		if o.leaderNamespace, _, err = loader.Namespace(); err != nil {
			return nil, fmt.Errorf("--leader-election-namespace: %w", err)
		}
	}
	// The API server's priority and fairness limits the rate. A queue here would only spend deadlines.
	config.QPS, config.UserAgent = -1, "headroom/"+version.String()
	return config, nil
}

func newManager(config *rest.Config, o *options, certificate *certwatcher.CertWatcher, log logr.Logger) (manager.Manager, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), helmv2.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	host, port, _ := splitAddress(o.webhookAddress)
	return manager.New(config, manager.Options{
		Scheme: scheme, Logger: log, HealthProbeBindAddress: o.healthAddress,
		Metrics: metricsserver.Options{BindAddress: o.metricsAddress},
		WebhookServer: webhook.NewServer(webhook.Options{Host: host, Port: port, TLSOpts: []func(*tls.Config){
			func(config *tls.Config) { config.GetCertificate = certificate.GetCertificate },
		}}),
	})
}

// everyReplica is work that does not wait for leadership.
type everyReplica func(context.Context) error

func (work everyReplica) Start(ctx context.Context) error { return work(ctx) }
func (everyReplica) NeedLeaderElection() bool             { return false }
