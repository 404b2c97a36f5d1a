package checker

import (
	"context"
	"fmt"
	"slices"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cli/snapshot"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
	"github.com/headroom-k8s/headroom/internal/render/worker"
)

// Options change what a Local judges with.
type Options struct {
	// Charts are used in place of the cluster's.
	Charts []preflight.LocalChart
	// Download gets the cluster's charts. Nil takes them from the snapshot.
	Download preflight.Charts
	// Policies are drafts, laid over the stored ones.
	Policies []*manifest.Object
}

// Local judges in this process, on the webhook's own code. It is safe for concurrent use.
type Local struct {
	saved   *cluster.Snapshot
	options Options
	pool    *worker.Pool
}

// NewLocal returns a checker over a snapshot. Close it when done.
func NewLocal(saved *cluster.Snapshot, options Options) *Local {
	if options.Download == nil {
		options.Download = snapshot.NewSavedCharts(saved)
	}
	return &Local{saved: saved, options: options, pool: worker.NewPool(worker.Options{})}
}

// Close ends the render workers.
func (l *Local) Close() { l.pool.Close() }

// Check judges a bundle. An error means unusable input.
func (l *Local) Check(ctx context.Context, bundle preflight.Bundle) (*v1alpha1.Report, error) {
	source, objects, err := l.sourceFor(ctx, bundle)
	if err != nil {
		return nil, err
	}
	report, err := l.engine(source).CheckBundle(ctx, bundle)
	if err != nil {
		return nil, err
	}
	return normalize(report, objects), ctx.Err()
}

// sourceFor returns the snapshot that a bundle is judged against, and the bundle's objects in their namespaces.
func (l *Local) sourceFor(ctx context.Context, bundle preflight.Bundle) (*cluster.Snapshot, []*manifest.Object, error) {
	objects, err := withNamespaces(bundle)
	if err != nil {
		return nil, nil, err
	}
	for _, object := range objects {
		if !cluster.ClusterScoped(object.GroupKind()) {
			if err := l.covers(object.Meta.Namespace); err != nil {
				return nil, nil, object.Fault("metadata.namespace", err.Error())
			}
		}
	}
	source, err := l.saved.With(slices.Concat(snapshot.Restore(ctx, l.saved, objects), l.options.Policies))
	return source, objects, err
}

// Existing judges the stored applications of a namespace, or of all when it is empty, as if each were ordered today.
func (l *Local) Existing(ctx context.Context, namespace string) (*v1alpha1.Report, error) {
	if err := l.covers(namespace); err != nil {
		return nil, err
	}
	report, err := l.engine(l.saved).CheckExisting(ctx, namespace, l.options.Policies)
	if err != nil {
		return nil, err
	}
	return normalize(report, nil), ctx.Err()
}

func (l *Local) covers(namespace string) error {
	if only := l.saved.Header().OnlyNamespace; only != "" && namespace != only {
		return fmt.Errorf("only namespace %s of this cluster could be read", only)
	}
	return nil
}

func (l *Local) engine(source cluster.Source) *preflight.Engine {
	return preflight.New(preflight.Config{
		Source: source, Charts: l.options.Download, Renderer: l.pool, LocalCharts: l.options.Charts, Now: l.saved.Now,
	})
}
