package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// The chart gives this name to the webhook configurations, the Service and the Deployment.
const name = "headroom"

var (
	deploymentKind = schema.GroupKind{Group: appsv1.GroupName, Kind: "Deployment"}
	mutatingKind   = schema.GroupKind{Group: admissionv1.GroupName, Kind: "MutatingWebhookConfiguration"}
	validatingKind = schema.GroupKind{Group: admissionv1.GroupName, Kind: "ValidatingWebhookConfiguration"}

	errNotFound = errors.New("does not exist")
)

// An installation reads, once each, what several checks need.
type installation struct {
	Cluster
	// reviews is how the API server calls the server. It is the entry that an administrator never switches off.
	reviews    func() (*admissionv1.WebhookClientConfig, error)
	deployment func() (*appsv1.Deployment, error)
	// catalogue is the server's verdict on an order of each kind with its default values.
	catalogue func() ([]v1alpha1.Result, error)
}

func newInstallation(ctx context.Context, c Cluster) *installation {
	found := &installation{Cluster: c}
	found.reviews = sync.OnceValues(func() (*admissionv1.WebhookClientConfig, error) {
		config, err := get[admissionv1.MutatingWebhookConfiguration](ctx, c.Reader, mutatingKind, "", name)
		if err != nil {
			return nil, err
		}
		if len(config.Webhooks) == 0 || config.Webhooks[0].ClientConfig.Service == nil {
			return nil, fmt.Errorf("%s %s names no Service", mutatingKind.Kind, name)
		}
		return &config.Webhooks[0].ClientConfig, nil
	})
	found.deployment = sync.OnceValues(func() (*appsv1.Deployment, error) {
		reviews, err := found.reviews()
		if err != nil {
			return nil, err
		}
		return get[appsv1.Deployment](ctx, c.Reader, deploymentKind, reviews.Service.Namespace, name)
	})
	found.catalogue = sync.OnceValues(func() ([]v1alpha1.Result, error) { return reviewCatalogue(ctx, c) })
	return found
}

func get[T any](ctx context.Context, reader cluster.Reader, kind schema.GroupKind, namespace, name string) (*T, error) {
	object, err := reader.Get(ctx, kind, namespace, name)
	if err != nil {
		return nil, err
	}
	if object == nil {
		return nil, fmt.Errorf("%s %s %w", kind.Kind, name, errNotFound)
	}
	return manifest.Decode[T](object)
}

// reviewCatalogue sends one Review for each kind, so that each has the whole deadline and quota to itself.
func reviewCatalogue(ctx context.Context, c Cluster) ([]v1alpha1.Result, error) {
	definitions, err := application.Definitions(ctx, c.Reader)
	if err != nil {
		return nil, err
	}
	var results []v1alpha1.Result
	for _, definition := range definitions {
		order, err := manifest.FromJSON(fmt.Appendf(nil, `{"apiVersion": "%s/v1alpha1", "kind": %q, "metadata": {"name": "doctor"}, "spec": {}}`,
			application.Group, definition.Kind()))
		if err != nil {
			return nil, err
		}
		report, err := c.Review(ctx, []*manifest.Object{order})
		if err != nil {
			return nil, err
		}
		results = append(results, report.Results...)
	}
	return results, nil
}

// flagOf returns the last value that the server's container gives a flag.
func flagOf(deployment *appsv1.Deployment, flag, otherwise string) string {
	for _, container := range deployment.Spec.Template.Spec.Containers {
		for _, arg := range slices.Backward(container.Args) {
			if value, found := strings.CutPrefix(arg, "--"+flag+"="); found {
				return value
			}
		}
	}
	return otherwise
}
