package live

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

const (
	pageSize    = 500
	pageTimeout = time.Minute
)

// Direct is a Reader that asks the API server every time.
type Direct struct {
	config     *rest.Config
	httpClient *http.Client
	dynamic    dynamic.Interface
	metadata   metadata.Interface
	discoverer *discoverer
}

// Connect returns a Direct. It sends no request yet.
func Connect(config *rest.Config) (*Direct, error) {
	config = rest.CopyConfig(config)
	// The server's priority and fairness paces clients; a queue here would only spend a decision's deadline.
	config.QPS, config.RateLimiter = -1, nil
	config.WarningHandler = rest.NoWarnings{}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	dynamicClient, err := dynamic.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	metadataClient, err := metadata.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	discoveryClient, err := discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	return &Direct{config: config, httpClient: httpClient, dynamic: dynamicClient, metadata: metadataClient, discoverer: &discoverer{client: discoveryClient}}, nil
}

// Discover asks the server what it serves.
func (d *Direct) Discover(ctx context.Context) (*cluster.APIs, error) {
	if err := d.discoverer.refresh(ctx); err != nil {
		return nil, err
	}
	return d.discoverer.current.Load().apis, nil
}

// Get implements Reader.
func (d *Direct) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (*manifest.Object, error) {
	where, err := d.discoverer.find(ctx, kind)
	if err != nil || where == nil {
		return nil, unknown(err)
	}
	if name == "" || len(content.IsPathSegmentName(name)) > 0 || (where.namespaced && namespace == "") {
		return nil, nil
	}
	found, err := d.client(where, namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, unknown(err)
	}
	object, err := wrap(found)
	return object, unknown(err)
}

// List implements Reader.
func (d *Direct) List(ctx context.Context, kind schema.GroupKind, namespace string) ([]*manifest.Object, error) {
	return d.ListNamed(ctx, kind, namespace, "")
}

// ListNamed is List for the objects of one name, or of any when it is empty.
func (d *Direct) ListNamed(ctx context.Context, kind schema.GroupKind, namespace, name string) ([]*manifest.Object, error) {
	where, err := d.discoverer.find(ctx, kind)
	if err != nil || where == nil {
		return nil, unknown(err)
	}
	var objects []*manifest.Object
	_, err = eachListed(ctx, dynamicListWatch(d.client(where, namespace), name).ListWithContext, func(item runtime.Object) error {
		object, err := wrap(item.(*unstructured.Unstructured))
		objects = append(objects, object)
		return err
	})
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, unknown(err)
	}
	slices.SortFunc(objects, func(a, b *manifest.Object) int {
		return cmp.Or(cmp.Compare(a.Meta.Namespace, b.Meta.Namespace), cmp.Compare(a.Meta.Name, b.Meta.Name))
	})
	return objects, nil
}

func (d *Direct) client(where *apiResource, namespace string) dynamic.ResourceInterface {
	if !where.namespaced {
		namespace = ""
	}
	return d.dynamic.Resource(where.resource).Namespace(namespace)
}

// eachListed reads a consistent list a page at a time, so that only one page is ever in memory. It
// returns the list's resource version.
func eachListed(ctx context.Context, list func(context.Context, metav1.ListOptions) (runtime.Object, error), visit func(runtime.Object) error) (string, error) {
	options := metav1.ListOptions{Limit: pageSize}
	for {
		pageCtx, cancel := context.WithTimeout(ctx, pageTimeout)
		page, err := list(pageCtx, options)
		cancel()
		if err != nil {
			return "", err
		}
		// Each item is a copy, so that keeping one does not keep its page.
		if err := meta.EachListItemWithAlloc(page, visit); err != nil {
			return "", err
		}
		position, err := meta.ListAccessor(page)
		if err != nil {
			return "", err
		}
		if options.Continue = position.GetContinue(); options.Continue == "" {
			return position.GetResourceVersion(), nil
		}
	}
}

func wrap(object *unstructured.Unstructured) (*manifest.Object, error) {
	object.SetManagedFields(nil)
	return manifest.From(object.Object)
}

func unknown(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", cluster.ErrUnknown, err)
}
