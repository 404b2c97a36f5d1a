package controller

import (
	"context"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
)

// optedIn says whether a namespace's plain HelmReleases are diagnosed.
func (r *reconciler) optedIn(ctx context.Context, namespace string) (bool, error) {
	if r.options.ReleaseNamespaces == nil {
		return false, nil
	}
	object, err := r.reader.Get(ctx, cluster.NamespaceKind, "", namespace)
	return object != nil && r.options.ReleaseNamespaces.Matches(labels.Set(object.Meta.Labels)), err
}

// covers reports whether a release gets its own Diagnosis. A plain release that another release of the
// tenant created is part of its parent's Diagnosis instead.
func (r *reconciler) covers(release *manifest.Object, optedIn bool) bool {
	parent, nested := ownership.AppliedBy(&release.Meta)
	nested = nested && parent != ownership.RefOf(release) && ownership.WithinTenant(parent.Namespace, release.Meta.Namespace)
	return r.options.Diagnose && (ownership.IsApplication(release) || optedIn && !nested)
}
