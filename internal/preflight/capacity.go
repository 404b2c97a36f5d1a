package preflight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/ownership"
	"github.com/headroom-k8s/headroom/internal/text"
)

// ErrForbidden starts the error for a question that its caller may not ask.
var ErrForbidden = errors.New("you may not")

// Question asks how many more of each order in a bundle fit or, of a bundle without objects, how much room is left.
type Question struct {
	Bundle
	AllNamespaces bool
	// WithoutNodes are drained first.
	WithoutNodes []string
}

// Capacity answers a Question with only what its caller may see. An error means that there is no answer.
func (e *Engine) Capacity(ctx context.Context, q Question) (*v1alpha1.CapacityReport, error) {
	objects := q.inNamespaces()
	env, err := e.bundleEnvironment(ctx, objects, q.May)
	if err != nil {
		return nil, err
	}
	report := &v1alpha1.CapacityReport{Results: []v1alpha1.CapacityResult{}, Namespaces: []v1alpha1.NamespaceCapacity{}}
	if env, report.Drain, report.Notes, err = env.withFixedView().drained(ctx, q.WithoutNodes); err != nil {
		return nil, err
	}
	if report.Results, err = env.countCopies(ctx, lastOfEach(objects)); err != nil || len(report.Results) > 0 {
		return report, cmp.Or(err, ctx.Err())
	}
	return report, cmp.Or(env.survey(ctx, q, report), ctx.Err())
}

func (env *environment) survey(ctx context.Context, q Question, report *v1alpha1.CapacityReport) error {
	view := env.source.View()
	namespaces := []string{q.Namespace}
	switch {
	case q.AllNamespaces:
		namespaces = env.visibleNamespaces(ctx, q.Namespace)
	case !env.may.allows(ctx, "list", cluster.QuotaKind, q.Namespace, ""):
		return fmt.Errorf("%w list the quotas of namespace %s", ErrForbidden, q.Namespace)
	case view.Known(cluster.NamespaceKind) && view.Namespace(q.Namespace) == nil && !env.hasQuota(q.Namespace) && q.Namespace != metav1.NamespaceDefault:
		return fmt.Errorf("namespace %s does not exist: name another with -n, or all with -A", q.Namespace)
	}
	survey := capacity.NewSurvey(view)
	for _, namespace := range namespaces {
		options := env.settings(ctx, namespace, bundleKind).Capacity
		report.Namespaces = append(report.Namespaces, survey.Namespace(ctx, namespace, env.pendingIn(ctx, namespace, nil, false), options))
	}
	if env.may.allows(ctx, "list", cluster.NodeKind, "", "") {
		report.Cluster = survey.Cluster(ctx)
	}
	var unseen []string
	for _, kind := range []schema.GroupKind{cluster.QuotaKind, cluster.LimitRangeKind, cluster.NodeKind, cluster.PodKind} {
		if !view.Known(kind) || (kind == cluster.NodeKind && !view.SeesNodes()) {
			unseen = append(unseen, kind.Kind+"s")
		}
	}
	if len(unseen) > 0 {
		report.Notes = append(report.Notes, "Headroom sees no "+text.List(unseen, len(unseen))+", so there may be less room than is shown.")
	}
	return nil
}

// namespacesIn also finds those that a file of plain objects has only a quota of.
func namespacesIn(view *cluster.View) []string {
	var names []string
	for namespace := range view.Namespaces() {
		names = append(names, namespace.Name)
	}
	for _, quota := range view.Objects(cluster.QuotaKind, "") {
		names = append(names, quota.GetNamespace())
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// visibleNamespaces are those whose quotas the caller may list. Each question about rights is a request,
// so a caller who may not list them all is asked about only within the tenant of home.
func (env *environment) visibleNamespaces(ctx context.Context, home string) []string {
	all := namespacesIn(env.source.View())
	if env.may.allows(ctx, "list", cluster.QuotaKind, "", "") {
		return all
	}
	if !env.may.allows(ctx, "list", cluster.QuotaKind, home, "") {
		return nil
	}
	return slices.DeleteFunc(all, func(namespace string) bool {
		return !ownership.WithinTenant(home, namespace) || !env.may.allows(ctx, "list", cluster.QuotaKind, namespace, "")
	})
}
