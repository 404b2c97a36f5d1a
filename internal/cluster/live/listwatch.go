package live

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"github.com/headroom-k8s/headroom/internal/cluster"
)

// builtIn says where the View's built-in kinds are, so that they need no discovery. All are at v1.
var builtIn = map[schema.GroupKind]string{
	cluster.NodeKind: "nodes", cluster.PodKind: "pods", cluster.NamespaceKind: "namespaces", cluster.QuotaKind: "resourcequotas",
	cluster.LimitRangeKind: "limitranges", cluster.ClaimKind: "persistentvolumeclaims", cluster.VolumeKind: "persistentvolumes",
	cluster.ServiceKind: "services", cluster.StorageClassKind: "storageclasses", cluster.CSIDriverKind: "csidrivers",
	cluster.StorageCapacityKind: "csistoragecapacities", cluster.RuntimeClassKind: "runtimeclasses", cluster.PriorityClassKind: "priorityclasses",
	cluster.CSINodeKind: "csinodes",
}

const builtInVersion = "v1"

// typedClients returns a protobuf client for each group of built-in kinds.
func (d *Direct) typedClients() (map[string]rest.Interface, error) {
	clients := map[string]rest.Interface{}
	for kind := range builtIn {
		client, err := d.typedClient(schema.GroupVersion{Group: kind.Group, Version: builtInVersion})
		if err != nil {
			return nil, err
		}
		clients[kind.Group] = client
	}
	return clients, nil
}

func (d *Direct) typedClient(version schema.GroupVersion) (*rest.RESTClient, error) {
	config := rest.CopyConfig(d.config)
	config.GroupVersion = &version
	config.APIPath = dynamic.LegacyAPIPathResolverFunc(version.WithKind(""))
	config.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	config.ContentType = runtime.ContentTypeProtobuf
	config.AcceptContentTypes = runtime.ContentTypeProtobuf + "," + runtime.ContentTypeJSON
	return rest.RESTClientForConfigAndClient(config, d.httpClient)
}

func typedListWatch(client rest.Interface, kind schema.GroupKind, namespace string) *cache.ListWatch {
	return cache.NewListWatchFromClient(client, builtIn[kind], namespace, fields.Everything())
}

// dynamicListWatch reads the objects of one name, or of any when it is empty.
func dynamicListWatch(client dynamic.ResourceInterface, name string) *cache.ListWatch {
	narrow := func(options metav1.ListOptions) metav1.ListOptions {
		if name != "" {
			options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, name).String()
		}
		return options
	}
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return client.List(ctx, narrow(options))
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return client.Watch(ctx, narrow(options))
		},
	}
}

// metadataListWatch reads only the metadata of a resource.
func (d *Direct) metadataListWatch(resource schema.GroupVersionResource, namespace string) *cache.ListWatch {
	client := d.metadata.Resource(resource).Namespace(namespace)
	return &cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return client.List(ctx, options)
		},
		WatchFuncWithContext: client.Watch,
	}
}
