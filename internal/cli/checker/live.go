package checker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
	"github.com/headroom-k8s/headroom/internal/preflight"
)

const (
	reviewTimeout = time.Minute
	// maxReviewBytes is the API server's limit on a request, less room for the report.
	maxReviewBytes = 2 << 20
)

// Live asks the cluster's webhook through dry-run Reviews, which needs only a tenant's rights.
// It never sends an application itself: Cozystack stores those even on a dry run.
type Live struct{ client rest.Interface }

// NewLive returns a checker for the cluster that config names.
func NewLive(config *rest.Config) (*Live, error) {
	config = dynamic.ConfigFor(config)
	config.QPS = -1
	config.ContentType, config.AcceptContentTypes = runtime.ContentTypeJSON, runtime.ContentTypeJSON
	client, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		return nil, err
	}
	return &Live{client: client}, nil
}

// Check judges a bundle; an error means unusable input, or no answer.
// It sends one Review for each namespace, each with the cluster-scoped objects.
func (l *Live) Check(ctx context.Context, bundle preflight.Bundle) (*v1alpha1.Report, error) {
	objects, err := withNamespaces(bundle)
	if err != nil {
		return nil, err
	}
	merged := &v1alpha1.Report{Verdict: v1alpha1.VerdictAllow}
	for _, namespace := range namespacesOf(objects, bundle.Namespace) {
		spec, err := reviewSpec(partFor(objects, namespace), bundle.Nodes)
		if err != nil {
			return nil, fmt.Errorf("namespace %s: %w", namespace, err)
		}
		report, err := l.review(ctx, namespace, spec)
		if lacksNamespace(err) && namespace != bundle.Namespace {
			// The bundle may create this namespace. Each object names its own, so the Review can go to another.
			report, err = l.review(ctx, bundle.Namespace, spec)
		}
		if err != nil {
			return nil, explain(err, namespace)
		}
		merge(merged, report)
	}
	return normalize(merged, objects), nil
}

func partFor(objects []*manifest.Object, namespace string) []*manifest.Object {
	homes := tenantHomesOf(objects)
	return slices.DeleteFunc(slices.Clone(objects), func(o *manifest.Object) bool {
		return !cluster.ClusterScoped(o.GroupKind()) && homes.of(o.Meta.Namespace) != namespace
	})
}

// tenantHomes gives, for the namespace of each Tenant in a bundle, the namespace that the Tenant is in.
type tenantHomes map[string]string

func tenantHomesOf(objects []*manifest.Object) tenantHomes {
	homes := tenantHomes{}
	for _, object := range objects {
		own := ownership.TenantNamespace(object.Meta.Namespace, object.Meta.Name)
		// The root Tenant is in its own namespace, and a dash would make a name ambiguous.
		if object.GroupKind() == (schema.GroupKind{Group: application.Group, Kind: "Tenant"}) && ownership.ParentTenant(own) == object.Meta.Namespace {
			homes[own] = object.Meta.Namespace
		}
	}
	return homes
}

// of is the namespace whose Review holds a namespace's objects. They go with their Tenant, which sets their quota.
func (h tenantHomes) of(namespace string) string {
	for h[namespace] != "" {
		namespace = h[namespace]
	}
	return namespace
}

func namespacesOf(objects []*manifest.Object, fallback string) []string {
	var namespaces []string
	homes := tenantHomesOf(objects)
	for _, object := range objects {
		if !cluster.ClusterScoped(object.GroupKind()) {
			namespaces = append(namespaces, homes.of(object.Meta.Namespace))
		}
	}
	if len(namespaces) == 0 {
		return []string{fallback}
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

// merge adds a report's results, except those that an earlier Review gave too.
func merge(into, report *v1alpha1.Report) {
	into.Verdict = into.Verdict.Worse(report.Verdict)
	earlier := into.Results
	for _, result := range report.Results {
		if !slices.ContainsFunc(earlier, func(other v1alpha1.Result) bool { return reflect.DeepEqual(other, result) }) {
			into.Results = append(into.Results, result)
		}
	}
}

var errNoReport = errors.New("the cluster gave no report: Headroom's webhook for Reviews is not registered")

func (l *Live) review(ctx context.Context, namespace string, spec v1alpha1.ReviewSpec) (*v1alpha1.Report, error) {
	body, err := json.Marshal(v1alpha1.Review{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: "Review"},
		ObjectMeta: metav1.ObjectMeta{GenerateName: "check-", Namespace: namespace},
		Spec:       spec,
	})
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, reviewTimeout)
	defer cancel()
	response := l.client.Post().AbsPath("/apis", v1alpha1.Group, v1alpha1.GroupVersion.Version).Namespace(namespace).Resource("reviews").
		Param("dryRun", metav1.DryRunAll).SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body).Do(ctx)
	if err := response.Error(); err != nil {
		return nil, err
	}
	data, _ := response.Raw() // Raw's error was handled above.
	var answered v1alpha1.Review
	if err := json.Unmarshal(data, &answered); err != nil {
		return nil, fmt.Errorf("the answer is not a Review: %w", err)
	}
	if answered.Status == nil || answered.Status.Verdict == "" {
		return nil, errNoReport
	}
	return answered.Status, nil
}

func lacksNamespace(err error) bool {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	return ok && apierrors.IsNotFound(err) && status.ErrStatus.Details != nil && status.ErrStatus.Details.Kind == "namespaces"
}

func explain(err error, namespace string) error {
	switch {
	case errors.Is(err, errNoReport):
		return err
	case lacksNamespace(err):
		return fmt.Errorf("namespace %s does not exist", namespace)
	case apierrors.IsNotFound(err):
		return errors.New("the cluster serves no Reviews: install Headroom there, or check against a snapshot with --cluster")
	default:
		return fmt.Errorf("no report for namespace %s: %w", namespace, err)
	}
}
