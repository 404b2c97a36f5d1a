package main

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

const (
	leaseName     = "headroom"
	leaseDuration = 15 * time.Second
	renewDeadline = 10 * time.Second
	retryPeriod   = 2 * time.Second
)

// A campaign runs the leader's work for each term that this replica wins. The manager's own
// election ends the process when a lease is lost, which would take the webhook down with it.
type campaign struct {
	manager.Manager
	leases  coordinationv1.LeasesGetter
	options *options
	log     logr.Logger

	work []manager.Runnable
	// term is held while the work runs, so that two terms never overlap.
	term sync.Mutex
}

// Add keeps the leader's work, which must be able to start again, and passes on the rest.
func (c *campaign) Add(runnable manager.Runnable) error {
	if elected, ok := runnable.(manager.LeaderElectionRunnable); ok && !elected.NeedLeaderElection() {
		return c.Manager.Add(runnable)
	}
	c.work = append(c.work, runnable)
	return nil
}

func (c *campaign) run(ctx context.Context) error {
	if !c.options.leaderElect {
		return c.lead(ctx)
	}
	host, _ := os.Hostname()
	lock := &resourcelock.LeaseLock{
		LeaseMeta: metav1.ObjectMeta{Namespace: c.options.leaderNamespace, Name: leaseName}, Client: c.leases,
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())},
	}
	for ctx.Err() == nil {
		term, resign := context.WithCancel(ctx)
		leaderelection.RunOrDie(term, leaderelection.LeaderElectionConfig{
			Lock: lock, LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod, ReleaseOnCancel: true,
			Callbacks: leaderelection.LeaderCallbacks{
				OnStartedLeading: func(ctx context.Context) {
					if err := c.lead(ctx); err != nil {
						c.log.Error(err, "resigning")
						time.AfterFunc(retryPeriod, resign)
					}
				},
				OnStoppedLeading: func() {},
			},
		})
		resign()
	}
	return nil
}

func (c *campaign) lead(ctx context.Context) error {
	c.term.Lock()
	defer c.term.Unlock()
	c.log.Info("leading")
	group, ctx := errgroup.WithContext(ctx)
	for _, runnable := range c.work {
		group.Go(func() error { return runnable.Start(ctx) })
	}
	return group.Wait()
}
