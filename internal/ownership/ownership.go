// Package ownership says which HelmRelease, application, workload or tenant an object belongs to.
// It reads only the objects that it is given.
package ownership

import (
	"cmp"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

const (
	// Cozystack puts these labels on an application's HelmRelease, pods, claims and Services.
	ApplicationKindLabel = "apps.cozystack.io/application.kind"
	ApplicationNameLabel = "apps.cozystack.io/application.name"

	// helm-controller puts these labels on every object that it applies.
	releaseNameLabel      = "helm.toolkit.fluxcd.io/name"
	releaseNamespaceLabel = "helm.toolkit.fluxcd.io/namespace"

	// Helm puts these annotations on every object of a release but its hooks.
	helmNameAnnotation      = "meta.helm.sh/release-name"
	helmNamespaceAnnotation = "meta.helm.sh/release-namespace"

	resourcePolicyAnnotation = "helm.sh/resource-policy"

	// HookAnnotation marks a Helm hook, and lists the events that run it.
	HookAnnotation = "helm.sh/hook"
)

var helmReleaseKind = helmv2.GroupVersion.WithKind(helmv2.HelmReleaseKind).GroupKind()

// Ref names an object.
type Ref struct {
	Kind            schema.GroupKind
	Namespace, Name string
}

// NewRef names an object by its parts.
func NewRef(kind schema.GroupKind, namespace, name string) Ref { return Ref{kind, namespace, name} }

// RefOf names an object.
func RefOf(object *manifest.Object) Ref {
	return Ref{object.GroupKind(), object.Meta.Namespace, object.Meta.Name}
}

// KindOf is the kind that an owner reference names.
func KindOf(owner metav1.OwnerReference) schema.GroupKind {
	return schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
}

// AppliedBy returns the HelmRelease whose chart holds an object, by Flux's labels. For a nested
// HelmRelease that is its parent.
func AppliedBy(meta *metav1.ObjectMeta) (Ref, bool) {
	name := meta.Labels[releaseNameLabel]
	if name == "" {
		return Ref{}, false
	}
	return Ref{helmReleaseKind, cmp.Or(meta.Labels[releaseNamespaceLabel], meta.Namespace), name}, true
}

// AppliedLabels are those that Flux puts on every object of a release's chart.
func AppliedLabels(release *helmv2.HelmRelease) map[string]string {
	return map[string]string{releaseNameLabel: release.Name, releaseNamespaceLabel: release.Namespace}
}

// ReleaseOf returns the HelmRelease that applied an object, or else one that its owner references name.
func ReleaseOf(meta *metav1.ObjectMeta) (Ref, bool) {
	if release, ok := AppliedBy(meta); ok {
		return release, true
	}
	for _, owner := range meta.OwnerReferences {
		if KindOf(owner) == helmReleaseKind {
			return Ref{helmReleaseKind, meta.Namespace, owner.Name}, true
		}
	}
	return Ref{}, false
}

// OutlivesRelease says whether Helm leaves an object in place when its release no longer has it.
func OutlivesRelease(object *manifest.Object) bool {
	return object.Meta.Annotations[resourcePolicyAnnotation] == "keep"
}

// ProvesHelmRelease reports whether an object shows that its Helm release exists: Helm installed it, and
// would delete it on uninstall.
func ProvesHelmRelease(object *manifest.Object) bool {
	return object.Meta.Annotations[helmNameAnnotation] != "" && !OutlivesRelease(object)
}

// Application names a Cozystack application within a namespace.
type Application struct{ Kind, Name string }

// ApplicationOf returns the application that an object's labels name.
func ApplicationOf(meta *metav1.ObjectMeta) (Application, bool) {
	application := Application{meta.Labels[ApplicationKindLabel], meta.Labels[ApplicationNameLabel]}
	if application.Kind == "" || application.Name == "" {
		return Application{}, false
	}
	return application, true
}

// IsApplication reports whether an object has an application's labels. On a HelmRelease, they mean that
// it stores that application.
func IsApplication(object *manifest.Object) bool {
	_, ok := ApplicationOf(&object.Meta)
	return ok
}

// ApplicationLabels returns the labels that all objects of a HelmRelease's application carry, or nil
// when the release stores no application.
func ApplicationLabels(release *helmv2.HelmRelease) map[string]string {
	application, ok := ApplicationOf(&release.ObjectMeta)
	if !ok {
		return nil
	}
	return map[string]string{ApplicationKindLabel: application.Kind, ApplicationNameLabel: application.Name}
}
