package ownership

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

const instanceLabel = "app.kubernetes.io/instance"

// Release recognises the objects of one HelmRelease, which need not be stored yet.
type Release struct {
	// Siblings and Messages are optional. They attribute hooks, which helm-controller before 1.5 does
	// not label. Siblings are all HelmReleases of the namespace, this one included, and Messages is
	// the text of this one's conditions, which names a Job that failed.
	Siblings []*manifest.Object
	Messages string

	ref                     Ref
	helmName, helmNamespace string
	application             Application
	inventory               []Ref
}

// NewRelease returns the Release of a HelmRelease.
func NewRelease(release *helmv2.HelmRelease) *Release {
	application, _ := ApplicationOf(&release.ObjectMeta)
	return &Release{
		ref:      Ref{helmReleaseKind, release.Namespace, release.Name},
		helmName: HelmName(release), helmNamespace: release.GetReleaseNamespace(),
		application: application, inventory: Inventory(release),
	}
}

// Owns reports whether an object belongs to the release, judging by its own metadata or the release's
// inventory. The most reliable marker on the object decides. Use Graph for objects that have none.
func (r *Release) Owns(object *manifest.Object) bool {
	meta := &object.Meta
	if release, ok := ReleaseOf(meta); ok {
		return release == r.ref
	}
	if name, namespace := HelmReleaseOf(meta); name != "" {
		return name == r.helmName && (namespace == "" || namespace == r.helmNamespace)
	}
	if application, ok := ApplicationOf(meta); ok && r.application != (Application{}) {
		return meta.Namespace == r.ref.Namespace && application == r.application
	}
	if slices.Contains(r.inventory, RefOf(object)) {
		return true
	}
	if len(meta.OwnerReferences) > 0 {
		return false
	}
	if object.GroupKind() == jobKind && slices.Contains(strings.FieldsFunc(r.Messages, notInName), meta.Name) {
		return true
	}
	return meta.Annotations[HookAnnotation] != "" && r.ownsHook(object)
}

// ownsHook gives a hook without an instance label to the release whose name is its longest prefix,
// or else to the namespace's only release.
func (r *Release) ownsHook(hook *manifest.Object) bool {
	if instance := hook.Meta.Labels[instanceLabel]; instance != "" {
		return instance == r.helmName
	}
	longest := ""
	for _, sibling := range r.Siblings {
		if name := sibling.Meta.Name; strings.HasPrefix(hook.Meta.Name+"-", name+"-") && len(name) > len(longest) {
			longest = name
		}
	}
	return longest == r.ref.Name || longest == "" && len(r.Siblings) == 1
}

func notInName(r rune) bool {
	return r != '-' && r != '.' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
}

// HelmReleaseOf returns the release that Helm's annotations give an object to. The name is empty if there is none.
func HelmReleaseOf(meta *metav1.ObjectMeta) (name, namespace string) {
	return meta.Annotations[helmNameAnnotation], meta.Annotations[helmNamespaceAnnotation]
}

// HelmName is a HelmRelease's .Release.Name. helm-controller shortens a long one with a hash.
func HelmName(release *helmv2.HelmRelease) string {
	const longest, hashed = 53, 6
	name := release.GetReleaseName()
	if len(name) <= longest {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", name[:longest-2*hashed-1], sum[:hashed])
}

// Inventory lists the objects that Flux recorded for a release. It is empty until an install has ended.
func Inventory(release *helmv2.HelmRelease) []Ref {
	if release.Status.Inventory == nil {
		return nil
	}
	var refs []Ref
	for _, entry := range release.Status.Inventory.Entries {
		if parts := strings.Split(entry.ID, "_"); len(parts) == 4 {
			refs = append(refs, Ref{schema.GroupKind{Group: parts[2], Kind: parts[3]}, parts[0], parts[1]})
		}
	}
	return refs
}
