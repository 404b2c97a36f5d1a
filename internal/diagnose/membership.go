package diagnose

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

const (
	hookAnnotation          = "helm.sh/hook"
	helmReleaseAnnotation   = "meta.helm.sh/release-name"
	helmNamespaceAnnotation = "meta.helm.sh/release-namespace"
	instanceLabel           = "app.kubernetes.io/instance"
)

// claimant is the release that Flux's labels or an owner reference give an object to.
func claimant(object *manifest.Object) (ref, bool) {
	if name := object.Meta.Labels[application.ReleaseNameLabel]; name != "" {
		namespace := object.Meta.Labels[application.ReleaseNamespaceLabel]
		if namespace == "" {
			namespace = object.Meta.Namespace
		}
		return ref{cluster.HelmReleaseKind, namespace, name}, true
	}
	for _, owner := range object.Meta.OwnerReferences {
		if ownerKind(owner) == cluster.HelmReleaseKind {
			return ref{cluster.HelmReleaseKind, object.Meta.Namespace, owner.Name}, true
		}
	}
	return ref{}, false
}

// made says whether a release made an object, by the surest sign that the object has.
func (b *builder) made(ctx context.Context, release *item, object *manifest.Object) bool {
	if owner, ok := claimant(object); ok {
		return owner == refOf(release.Object)
	}
	spec, meta := release.release(), object.Meta
	if name := meta.Annotations[helmReleaseAnnotation]; name != "" {
		namespace := meta.Annotations[helmNamespaceAnnotation]
		return name == spec.GetReleaseName() && (namespace == "" || namespace == spec.GetReleaseNamespace())
	}
	if IsApplication(object) && IsApplication(release.Object) {
		return meta.Namespace == release.Meta.Namespace &&
			meta.Labels[application.KindLabel] == release.Meta.Labels[application.KindLabel] &&
			meta.Labels[application.NameLabel] == release.Meta.Labels[application.NameLabel]
	}
	if slices.Contains(expected(release), refOf(object)) {
		return true
	}
	if len(meta.OwnerReferences) > 0 {
		return false
	}
	if object.GroupKind() == jobKind && mentions(lastWords(release), meta.Name) {
		return true
	}
	return meta.Annotations[hookAnnotation] != "" && b.ownsHook(ctx, release, object)
}

// ownsHook guesses the release of a hook, which helm-controller before 1.5 does not label.
func (b *builder) ownsHook(ctx context.Context, release *item, hook *manifest.Object) bool {
	own := release.release().GetReleaseName()
	if instance := hook.Meta.Labels[instanceLabel]; instance != "" {
		return instance == own
	}
	siblings, _ := b.store.list(ctx, cluster.HelmReleaseKind, release.Meta.Namespace)
	best := ""
	for _, sibling := range siblings {
		if name := sibling.Meta.Name; strings.HasPrefix(hook.Meta.Name+"-", name+"-") && len(name) > len(best) {
			best = name
		}
	}
	return best == release.Meta.Name || best == "" && len(siblings) == 1
}

func mentions(message, name string) bool {
	return slices.Contains(strings.FieldsFunc(message, notInName), name)
}

func notInName(r rune) bool {
	return r != '-' && r != '.' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
}

// expected lists what Flux recorded as the release's objects.
func expected(release *item) []ref {
	inventory := release.release().Status.Inventory
	if inventory == nil {
		return nil
	}
	var refs []ref
	for _, entry := range inventory.Entries {
		if parts := strings.Split(entry.ID, "_"); len(parts) == 4 {
			refs = append(refs, ref{schema.GroupKind{Group: parts[2], Kind: parts[3]}, parts[0], parts[1]})
		}
	}
	return refs
}

// customKinds chooses the operators' kinds that may hold a release's objects.
func (b *builder) customKinds(release *item) []schema.GroupKind {
	if kinds, fixed := b.store.fixedKinds(); fixed {
		return slices.DeleteFunc(kinds, func(kind schema.GroupKind) bool { return !isCustom(kind) })
	}
	inventory := expected(release)
	kinds := slices.DeleteFunc(slices.Clone(operatorKinds), func(kind schema.GroupKind) bool {
		return len(inventory) > 0 && !slices.ContainsFunc(inventory, func(at ref) bool { return at.kind.Group == kind.Group })
	})
	for _, at := range inventory {
		if isCustom(at.kind) && at.namespace != "" && !slices.Contains(kinds, at.kind) {
			kinds = append(kinds, at.kind)
		}
	}
	return kinds
}

var awaitedPattern = regexp.MustCompile(`\b([A-Z]\w+)/(?:[a-z0-9-]+/)?([a-z0-9][a-z0-9.-]*)(?: status| not ready)`)

// awaited lists, as Kind/name, the objects that Helm's message says it waited for.
func awaited(message string) []string {
	var names []string
	for _, match := range awaitedPattern.FindAllStringSubmatch(message, -1) {
		names = append(names, match[1]+"/"+match[2])
	}
	return names
}
