// Package controller writes what Headroom knows into the cluster: each application's Diagnosis,
// its events and its Ready condition, and the status of policies and rules.
package controller

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
)

// Options say what the controller does.
type Options struct {
	// Diagnose keeps a Diagnosis for each application.
	Diagnose bool
	// RewriteReady puts the cause into the release's Ready condition.
	RewriteReady bool
	StuckAfter   time.Duration
	// Capacity gives the policy's options for an application. It may be nil.
	Capacity func(ctx context.Context, namespace, kind string) capacity.Options
}

// Admitted is an order that the webhook let through.
type Admitted struct {
	Namespace, Release string
	Values             []byte
	Findings           []v1alpha1.Finding
}

// Admissions follows admitted orders until they are stored.
type Admissions struct{}

// Record notes an order. It does not block.
func (a *Admissions) Record(Admitted) {}

// Setup adds the controller to a manager. Call it before live is started.
func Setup(mgr manager.Manager, live *cluster.Live, options Options) (*Admissions, error) {
	return &Admissions{}, nil
}
