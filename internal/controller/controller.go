// Package controller writes what Headroom knows into the cluster: each application's Diagnosis,
// its events and its Ready condition, and the status of policies and rules.
//
// It has no informers of its own. It hears of changes from the cluster view, which holds pods in a
// compact form and copes with kinds that are not installed yet, and reads a namespace when it must.
package controller

import (
	"cmp"
	"context"
	"errors"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster/live"
	"github.com/headroom-k8s/headroom/internal/diagnose"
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
	// Capacity gives the policy's options for an application. It may be nil.
	Capacity func(ctx context.Context, namespace, kind string) capacity.Options
}

// Setup adds the controller to a manager. Call it before cache is started. cache must watch
// HelmReleases, Diagnoses, policies and rules.
func Setup(mgr manager.Manager, cache *live.Cache, options Options) (*Admissions, error) {
	options.StuckAfter = cmp.Or(options.StuckAfter, diagnose.DefaultStuckAfter)
	config := rest.CopyConfig(mgr.GetConfig())
	config.QPS, config.Burst = 50, 100
	uncached, err := client.New(config, client.Options{Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), FieldOwner: fieldOwner})
	if err != nil {
		return nil, err
	}
	log := mgr.GetLogger().WithName("diagnosis")
	writer := &reconciler{client: uncached, reader: newPoliteReader(cache), view: cache.View, options: options, now: time.Now}
	leader := newScheduler(cache, writer, log)
	tally := newTally(cache, leader.leading.Load, leader.diagnosisRemoved)
	admissions := newAdmissions(cache, uncached, tally, log)
	cache.Subscribe(leader.changed)
	cache.Subscribe(tally.changed)
	return admissions, errors.Join(
		ctrlmetrics.Registry.Register(tally),
		mgr.Add(manager.RunnableFunc(leader.run)),
		mgr.Add(everyReplica(tally.run)),
		mgr.Add(everyReplica(admissions.run)),
	)
}

// everyReplica runs whether or not this replica leads.
type everyReplica func(context.Context)

func (run everyReplica) Start(ctx context.Context) error {
	run(ctx)
	return nil
}

func (everyReplica) NeedLeaderElection() bool { return false }
