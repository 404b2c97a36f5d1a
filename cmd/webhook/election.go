package main

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

const (
	leaseName     = "headroom"
	leaseDuration = 15 * time.Second
	renewDeadline = 10 * time.Second
	retryPeriod   = 2 * time.Second
)

// runElections calls lead for each term that this replica wins, until ctx ends. The context that
// lead gets ends with its term. The manager's own election is not used, because it ends the process
// when a lease is lost, and the webhook with it.
func runElections(ctx context.Context, leases coordinationv1.LeasesGetter, namespace string, lead func(context.Context), log logr.Logger) {
	host, _ := os.Hostname()
	// client-go does not wait for one term's work to return before it starts the next.
	var oneTerm sync.Mutex
	config := leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta: metav1.ObjectMeta{Namespace: namespace, Name: leaseName}, Client: leases,
			LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())},
		},
		LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod, ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(term context.Context) {
				oneTerm.Lock()
				defer oneTerm.Unlock()
				log.Info("leading")
				lead(term)
				log.Info("no longer leading")
			},
			OnStoppedLeading: func() {},
		},
	}
	for ctx.Err() == nil {
		leaderelection.RunOrDie(ctx, config)
	}
}
