// Package diagnose says why an application is not running: it collects what a release made, and
// explains it. Collecting reads the cluster; explaining is pure.
package diagnose

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
)

// DefaultStuckAfter is how long an application may not work before it counts as stuck.
const DefaultStuckAfter = 5 * time.Minute

// ErrNotFound is wrapped by the error for an application that does not exist.
var ErrNotFound = errors.New("not found")

// Target names an application. Kind is a kind, a plural or a short name, or HelmRelease.
type Target struct{ Kind, Namespace, Name string }

// Options tune a diagnosis. The zero value works.
type Options struct {
	// Now defaults to the present.
	Now time.Time
	// StuckAfter defaults to DefaultStuckAfter.
	StuckAfter time.Duration
	// View is called only when a pod or claim is stuck, and may return nil. When unset, the view is
	// the reader's own if it is a cluster.Source, and else built from the nodes and pods that it lists.
	View func(context.Context) *cluster.View
	// Capacity gives the policy's options for an application. When unset, the reader's policies are read.
	Capacity func(ctx context.Context, namespace, kind string) capacity.Options
	// ForTenant leaves out node names and whatever lies outside the application's tenant.
	ForTenant bool
	// KubectlFlags, such as --context, are added to the commands that One and All suggest.
	KubectlFlags []string
}

func (o Options) withDefaults() Options {
	if o.Now.IsZero() {
		o.Now = time.Now()
	}
	o.StuckAfter = cmp.Or(o.StuckAfter, DefaultStuckAfter)
	return o
}

// One diagnoses an application. A reader who may not see HelmReleases gets its stored Diagnosis,
// or else what its pods and events show.
func One(ctx context.Context, reader cluster.Reader, target Target, options Options) (*v1alpha1.DiagnosisStatus, error) {
	collector := NewCollector(reader, options)
	var status *v1alpha1.DiagnosisStatus
	release, err := collector.find(ctx, target)
	if errors.Is(err, cluster.ErrUnknown) {
		status, err = collector.oneWithoutRelease(ctx, target, err)
	} else if err == nil {
		status = collector.Diagnose(ctx, release)
	}
	if err != nil {
		return nil, err
	}
	addFlags(status, options.KubectlFlags)
	return status, ctx.Err()
}

// All diagnoses every application of a namespace, or of the cluster when it is empty, worst first.
// A HelmRelease that no other release made counts as an application.
func All(ctx context.Context, reader cluster.Reader, namespace string, options Options) ([]v1alpha1.DiagnosisStatus, error) {
	collector := NewCollector(reader, options)
	collector.store.everyNamespace = namespace == ""
	all := []v1alpha1.DiagnosisStatus{}
	releases, err := collector.store.list(ctx, cluster.HelmReleaseKind, namespace)
	if err != nil {
		if all, err = collector.allWithoutReleases(ctx, namespace, err); err != nil {
			return nil, err
		}
	}
	for _, release := range releases {
		if _, nested := ownership.AppliedBy(&release.Meta); ownership.IsApplication(release) || !nested {
			all = append(all, *collector.Diagnose(ctx, release))
		}
	}
	for i := range all {
		addFlags(&all[i], options.KubectlFlags)
	}
	slices.SortFunc(all, func(a, b v1alpha1.DiagnosisStatus) int {
		return cmp.Or(cmp.Compare(urgency(&b), urgency(&a)),
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return all, ctx.Err()
}

func urgency(status *v1alpha1.DiagnosisStatus) int {
	switch {
	case status.Stuck:
		return 3
	case len(status.Causes) > 0:
		return 2
	case !Settled(status):
		return 1
	}
	return 0
}

// Settled says whether an application works and its release has nothing left to do.
func Settled(status *v1alpha1.DiagnosisStatus) bool {
	return status.State == v1alpha1.StateReady && status.NotReadySince == ""
}

// Diagnose collects and explains one HelmRelease.
func (c *Collector) Diagnose(ctx context.Context, release *manifest.Object) *v1alpha1.DiagnosisStatus {
	return Explain(c.Collect(ctx, release), c.options.Now, c.options.StuckAfter)
}

func notFound(target Target) error {
	return fmt.Errorf("%s/%s %w in namespace %s", target.Kind, target.Name, ErrNotFound, target.Namespace)
}
