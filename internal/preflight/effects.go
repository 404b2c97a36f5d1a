package preflight

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
	"github.com/headroom-k8s/headroom/internal/quantity"
)

// withEffects returns a copy of a proposal's build with what it does to objects that it does not render.
func (env *environment) withEffects(p proposal) *build {
	built := *p.built
	built.footprint = withResizedClaims(built.footprint)
	if len(built.releases) > 0 {
		built.constraints = slices.Concat(env.removedConstraints(p), built.constraints)
	}
	if namespace, budget, ok := tenantBudget(p.release, &built); ok {
		shares, doubts := env.tenantShares(map[string]corev1.ResourceList{namespace: budget}, []string{namespace})
		built.constraints, built.doubts = slices.Concat(built.constraints, shares), slices.Concat(built.doubts, doubts)
	}
	return &built
}

// removedConstraints are the release's quotas and limit ranges that it no longer renders, emptied.
func (env *environment) removedConstraints(p proposal) []*manifest.Object {
	namespaces := []string{p.release.Stored.GetReleaseNamespace()}
	rendered := map[objectKey]bool{}
	for _, object := range p.built.constraints {
		if rendered[keyOf(object)] = true; object.GroupKind() == cluster.NamespaceKind {
			namespaces = append(namespaces, object.Meta.Name)
		}
	}
	var before []*manifest.Object
	if p.prior.rendered != nil && !p.built.skipped() {
		before = p.prior.rendered.constraints
	} else if p.prior.rendered != nil && len(p.prior.rendered.releases) > 0 {
		before = p.prior.rendered.releases[0].objects
	}
	var removed []*manifest.Object
	view, owner := env.config.Source.View(), ownership.NewRelease(p.release.Stored)
	for _, kind := range []schema.GroupKind{cluster.QuotaKind, cluster.LimitRangeKind} {
		for _, namespace := range namespaces {
			for _, stored := range view.Objects(kind, namespace) {
				object := &manifest.Object{APIVersion: "v1", Kind: kind.Kind, Meta: metav1.ObjectMeta{
					Namespace: namespace, Name: stored.GetName(), Labels: stored.GetLabels(), Annotations: stored.GetAnnotations(),
				}}
				own := owner.Owns(object) || slices.ContainsFunc(before, func(old *manifest.Object) bool { return keyOf(old) == keyOf(object) })
				if own && !rendered[keyOf(object)] && !ownership.OutlivesRelease(object) {
					removed = append(removed, constraint(kind, namespace, stored.GetName(), nil))
				}
			}
		}
	}
	return removed
}

// constraint makes a quota, or a limit range without limits.
func constraint(kind schema.GroupKind, namespace, name string, hard corev1.ResourceList) *manifest.Object {
	// These types always encode.
	object, _ := manifest.From(corev1.ResourceQuota{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: kind.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: corev1.ResourceQuotaSpec{Hard: hard},
	})
	return object
}

var claimPatch = regexp.MustCompile(`kubectl\s+patch\s+(?:pvc|persistentvolumeclaims?)[\s/]+([a-z0-9.-]+)\s.*"requests"\s*:\s*\{\s*"storage"\s*:\s*"([\w.]+)"`)

// withResizedClaims gives claims the size that a hook patches them to. Charts grow a claim in that
// way when its owner, such as a DataVolume, cannot be changed.
func withResizedClaims(made *footprint.Footprint) *footprint.Footprint {
	for _, set := range made.PodSets {
		if set.Lifetime != footprint.PreHook && set.Lifetime != footprint.PostHook {
			continue
		}
		for _, container := range set.Template.Spec.Containers {
			for _, patch := range claimPatch.FindAllStringSubmatch(strings.Join(slices.Concat(container.Command, container.Args), " "), -1) {
				made = withClaimSize(made, set.Source.Namespace, patch[1], patch[2])
			}
		}
	}
	return made
}

func withClaimSize(made *footprint.Footprint, namespace, name, text string) *footprint.Footprint {
	size, ok := quantity.Parse(text)
	at := slices.IndexFunc(made.Claims, func(claim footprint.Claim) bool { return claim.Source.Namespace == namespace && claim.Name == name })
	if !ok || at < 0 {
		return made
	}
	resized := *made
	resized.Claims = slices.Clone(made.Claims)
	claim := &resized.Claims[at]
	claim.Spec.Resources.Requests, claim.Resizes = corev1.ResourceList{corev1.ResourceStorage: size}, true
	return &resized
}
