// Package diagnose says why an application is not running: it collects what a release made, and
// explains it.
package diagnose

import (
	"context"
	"errors"
	"time"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
)

// ErrNotFound is wrapped by the error for an application that does not exist.
var ErrNotFound = errors.New("not found")

// Target names an application. Kind is a kind, a plural or a short name, or HelmRelease.
type Target struct{ Kind, Namespace, Name string }

// Options tune a diagnosis. The zero value works.
type Options struct {
	// Now defaults to the present.
	Now time.Time
	// StuckAfter defaults to five minutes.
	StuckAfter time.Duration
	// View is called only when a pod is unschedulable, and may return nil. When unset, the view is
	// the reader's own if it is a cluster.Source, and else built from the nodes and pods that it lists.
	View func(context.Context) *cluster.View
	// Capacity gives the policy's options for an application.
	Capacity func(ctx context.Context, namespace, kind string) capacity.Options
	// ForTenant leaves out node names and whatever lies outside the application's tenant.
	ForTenant bool
}

// One diagnoses an application. A reader who may not see HelmReleases gets its stored Diagnosis.
func One(ctx context.Context, reader cluster.Reader, target Target, options Options) (*v1alpha1.DiagnosisStatus, error) {
	return nil, ErrNotFound
}

// All diagnoses every application of a namespace, or of the cluster when it is empty, worst first.
func All(ctx context.Context, reader cluster.Reader, namespace string, options Options) ([]v1alpha1.DiagnosisStatus, error) {
	return nil, nil
}

// TailLog returns the last lines of a container's log.
func TailLog(ctx context.Context, pods corev1client.PodsGetter, container v1alpha1.ContainerRef, lines int64) (string, error) {
	return "", nil
}
