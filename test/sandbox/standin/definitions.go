// Package standin stands in for Cozystack's aggregated API server. It serves each
// ApplicationDefinition as a CRD, stores each application as the HelmRelease that Cozystack would,
// and mirrors the release's conditions back.
//
// Unlike the real one, it writes the release just after the application is stored, does not default
// the spec, honours dry runs, and does not list a HelmRelease made by others as an application.
package standin

import (
	"context"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"
)

// The API that the stand-in serves, and the Secret that every release takes values from.
const (
	Group          = "apps.cozystack.io"
	Version        = "v1alpha1"
	PlatformSecret = "cozystack-values"
)

type definition struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Application apiextensionsv1.CustomResourceDefinitionNames `json:"application"`
		Release     struct {
			Prefix   string                                `json:"prefix"`
			Labels   map[string]string                     `json:"labels"`
			ChartRef *helmv2.CrossNamespaceSourceReference `json:"chartRef"`
		} `json:"release"`
	} `json:"spec"`
}

func (d *definition) resource() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: Group, Version: Version, Resource: d.Spec.Application.Plural}
}

type standIn struct {
	options      Options
	client       client.Client
	dynamic      dynamic.Interface
	applications controller.TypedController[applicationKey]

	mu sync.Mutex
	// served is keyed by the definition's name.
	served map[string]*servedKind
}

type servedKind struct {
	definition *definition
	stop       context.CancelFunc
}

// Setup adds the stand-in to a manager.
func Setup(mgr manager.Manager, options Options) error {
	s := &standIn{options: options.defaulted(), client: mgr.GetClient(), served: map[string]*servedKind{}}
	var err error
	if s.dynamic, err = dynamic.NewForConfig(mgr.GetConfig()); err != nil {
		return err
	}
	s.applications, err = builder.TypedControllerManagedBy[applicationKey](mgr).Named("applications").
		Watches(&helmv2.HelmRelease{}, handler.TypedEnqueueRequestsFromMapFunc(applicationOf)).
		Build(reconcile.TypedFunc[applicationKey](s.reconcileApplication))
	if err != nil {
		return err
	}
	return builder.ControllerManagedBy(mgr).For(emptyDefinition()).Complete(reconcile.Func(s.reconcileDefinition))
}

func emptyDefinition() *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(schema.GroupVersionKind{Group: "cozystack.io", Version: "v1alpha1", Kind: "ApplicationDefinition"})
	return object
}

func (s *standIn) reconcileDefinition(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	object := emptyDefinition()
	if err := s.client.Get(ctx, request.NamespacedName, object); client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	} else if err != nil {
		return reconcile.Result{}, s.withdraw(ctx, request.Name)
	}
	defined := &definition{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, defined); err != nil {
		return reconcile.Result{}, reconcile.TerminalError(err)
	}
	if err := s.client.Create(ctx, newCRD(defined)); client.IgnoreAlreadyExists(err) != nil {
		return reconcile.Result{}, err
	}
	// The informer's own retries back off for seconds, so it starts only once the kind is served.
	if _, err := s.dynamic.Resource(defined.resource()).List(ctx, metav1.ListOptions{Limit: 1}); err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{}, s.serve(ctx, defined)
}

// serve watches a definition's applications until it is withdrawn, or the manager's context ends.
func (s *standIn) serve(ctx context.Context, defined *definition) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if kind := s.served[defined.Name]; kind != nil {
		kind.definition = defined
		return nil
	}
	informer := dynamicinformer.NewFilteredDynamicInformer(s.dynamic, defined.resource(), "", 0, toolscache.Indexers{}, nil).Informer()
	ctx, stop := context.WithCancel(ctx)
	s.served[defined.Name] = &servedKind{defined, stop}
	go informer.RunWithContext(ctx)
	return s.applications.Watch(&source.TypedInformer[client.Object, applicationKey]{
		Informer: informer,
		Handler: handler.TypedEnqueueRequestsFromMapFunc(func(_ context.Context, application client.Object) []applicationKey {
			return []applicationKey{{defined.Spec.Application.Kind, application.GetNamespace(), application.GetName()}}
		}),
	})
}

// withdraw stops serving a kind. As in Cozystack, its releases stay.
func (s *standIn) withdraw(ctx context.Context, name string) error {
	s.mu.Lock()
	kind := s.served[name]
	delete(s.served, name)
	s.mu.Unlock()
	if kind == nil {
		return nil
	}
	kind.stop()
	return client.IgnoreNotFound(s.client.Delete(ctx, newCRD(kind.definition)))
}

func (s *standIn) definitionOf(kind string) *definition {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, served := range s.served {
		if served.definition.Spec.Application.Kind == kind {
			return served.definition
		}
	}
	return nil
}

// newCRD accepts any spec, since Cozystack does not enforce the schema either.
func newCRD(defined *definition) *apiextensionsv1.CustomResourceDefinition {
	anything := apiextensionsv1.JSONSchemaProps{XPreserveUnknownFields: ptr.To(true), Nullable: true}
	const ready = `.status.conditions[?(@.type=="Ready")]`
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: defined.resource().GroupResource().String()},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: Group,
			Scope: apiextensionsv1.NamespaceScoped,
			Names: defined.Spec.Application,
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: Version, Served: true, Storage: true,
				Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{
					Type: "object", Properties: map[string]apiextensionsv1.JSONSchemaProps{"spec": anything, "status": anything},
				}},
				AdditionalPrinterColumns: []apiextensionsv1.CustomResourceColumnDefinition{
					{Name: "Ready", Type: "string", JSONPath: ready + ".status"},
					{Name: "Reason", Type: "string", JSONPath: ready + ".reason"},
					{Name: "Age", Type: "date", JSONPath: ".metadata.creationTimestamp"},
				},
			}},
		},
	}
}
