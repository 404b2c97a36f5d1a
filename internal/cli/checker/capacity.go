package checker

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cli/snapshot"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
)

// Capacity asks the webhook, with one Review for each namespace of the orders. It cannot leave out nodes.
func (l *Live) Capacity(ctx context.Context, q preflight.Question) (*v1alpha1.CapacityReport, error) {
	objects, err := withNamespaces(q.Bundle)
	if err != nil {
		return nil, err
	}
	var merged *v1alpha1.CapacityReport
	for _, namespace := range namespacesOf(objects, q.Namespace) {
		spec, err := reviewSpec(partFor(objects, namespace), false)
		if err != nil {
			return nil, fmt.Errorf("namespace %s: %w", namespace, err)
		}
		spec.Capacity = &v1alpha1.CapacityQuery{AllNamespaces: q.AllNamespaces}
		report, err := l.review(ctx, namespace, spec)
		switch {
		case err != nil:
			return nil, explain(err, namespace)
		case report.Capacity == nil:
			return nil, errors.New("the cluster's Headroom is too old to say: upgrade it and its CRDs, or use --cluster")
		case merged == nil:
			merged = report.Capacity
		default:
			merged.Results = append(merged.Results, report.Capacity.Results...)
		}
	}
	return merged, nil
}

// Capacity answers from the snapshot.
func (l *Local) Capacity(ctx context.Context, q preflight.Question) (*v1alpha1.CapacityReport, error) {
	source, _, err := l.sourceFor(ctx, q.Bundle)
	if err != nil {
		return nil, err
	}
	if len(q.Objects) == 0 {
		namespace := q.Namespace
		if q.AllNamespaces {
			namespace = ""
		}
		if err := l.covers(namespace); err != nil {
			return nil, err
		}
	}
	if len(q.WithoutNodes) > 0 {
		if err := l.covers(""); err != nil {
			return nil, fmt.Errorf("--without-node: %w", err)
		}
	}
	return l.engine(source).Capacity(ctx, q)
}

// Changes says which stored applications of a namespace, or of all when it is empty, changes would hit.
// The local charts and the draft policies count among the changes.
func (l *Local) Changes(ctx context.Context, namespace string, changes preflight.Changes) (*v1alpha1.Report, error) {
	if err := l.covers(namespace); err != nil {
		return nil, err
	}
	objects, err := withNamespaces(preflight.Bundle{Objects: changes.Objects, Namespace: changes.Namespace})
	if err != nil {
		return nil, err
	}
	changed, today := &Local{saved: l.saved, options: l.options, pool: l.pool}, &Local{saved: l.saved, options: Options{Download: l.options.Download}, pool: l.pool}
	if archives := slices.DeleteFunc(slices.Clone(objects), func(o *manifest.Object) bool { return o.GroupKind() != cluster.ChartArchiveKind }); len(archives) > 0 {
		withArchives, err := l.saved.With(archives)
		if err != nil {
			return nil, err
		}
		changed.options.Download = snapshot.NewSavedCharts(withArchives)
	}
	changes.Objects = slices.Concat(objects, l.options.Policies)
	report, err := changed.engine(l.saved).CheckChanges(ctx, namespace, today.engine(l.saved), changes)
	if err != nil {
		return nil, err
	}
	return normalize(report, nil), nil
}
