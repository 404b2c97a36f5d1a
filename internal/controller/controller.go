// Package controller writes what Headroom knows into the cluster: each application's Diagnosis,
// its events and its Ready condition, and the status of policies and rules.
//
// The leader reads through a live.NamespaceCache, so a diagnosis costs only the requests that store it.
package controller

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/cluster/live"
	"github.com/headroom-k8s/headroom/internal/diagnose"
	"github.com/headroom-k8s/headroom/internal/panics"
)

// fieldOwner names Headroom in managed fields.
const fieldOwner = "headroom"

// Options say what the controller does.
type Options struct {
	// Diagnose keeps a Diagnosis for each application. Without it, Flux's text is put back and
	// the Diagnoses are removed.
	Diagnose bool
	// RewriteReady puts the cause into the release's Ready condition.
	RewriteReady bool
	StuckAfter   time.Duration
	// ReleaseNamespaces selects the namespaces whose plain HelmReleases count as applications. Nil selects none.
	ReleaseNamespaces labels.Selector
	// Capacity gives the policy's options for an application. It may be nil.
	Capacity func(ctx context.Context, namespace, kind string) capacity.Options
}

// Controller keeps Diagnoses, events and statuses up to date. A panic in any of its work is
// recovered, since it shares a process with the webhook.
type Controller struct {
	scheduler  *scheduler
	tally      *tally
	admissions *admissions
}

// New returns a Controller that uses a manager's connection. Call it before cache is started. cache
// must watch HelmReleases, Diagnoses, policies and rules.
func New(mgr manager.Manager, cache *live.Cache, options Options) (*Controller, error) {
	options.StuckAfter = cmp.Or(options.StuckAfter, diagnose.DefaultStuckAfter)
	config := rest.CopyConfig(mgr.GetConfig())
	config.QPS, config.Burst = 200, 200
	uncached, err := client.New(config, client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), FieldOwner: fieldOwner})
	if err != nil {
		return nil, err
	}
	var c *Controller
	source := live.NewNamespaceCache(cache, func(change cluster.Change) {
		defer panics.Recover("handling a change", nil)
		c.scheduler.changed(change)
	})
	c = newController(source, uncached, options, mgr.GetLogger().WithName("diagnosis"))
	cache.Subscribe(c.scheduler.changed)
	cache.Subscribe(c.tally.changed)
	return c, ctrlmetrics.Registry.Register(c.tally)
}

func newController(source source, writer client.Client, options Options, log logr.Logger) *Controller {
	reader := newBackoffReader(recoveringReader{source})
	scheduler := newScheduler(source, &reconciler{client: writer, reader: reader, view: source.View, options: options, now: time.Now}, log)
	tally := newTally(source, scheduler.leading, scheduler.diagnosisRemoved)
	return &Controller{scheduler, tally, newAdmissions(source, writer, tally, log)}
}

// Start runs the workers until ctx ends. Every replica calls it, once.
func (c *Controller) Start(ctx context.Context) error {
	var running sync.WaitGroup
	running.Go(func() { c.tally.run(ctx) })
	running.Go(func() { c.admissions.run(ctx) })
	c.scheduler.run(ctx)
	running.Wait()
	return nil
}

// Lead has this replica write Diagnoses and statuses until term ends. It may be called again once it has returned.
func (c *Controller) Lead(term context.Context) { c.scheduler.lead(term) }

// Record notes an admitted order. It does not block: under overload the order is dropped.
func (c *Controller) Record(order Admitted) {
	select {
	case c.admissions.orders <- order:
	default:
	}
}
