package preflight

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
)

// A chart, a rule, a policy or a definition can report whatever it reads, in a name, an amount or
// an error. So those that a caller brings read only what that caller may read.

// Access says whether the caller may do something. Nil allows everything.
type Access func(ctx context.Context, verb string, kind schema.GroupKind, namespace, name string) bool

func (may Access) allows(ctx context.Context, verb string, kind schema.GroupKind, namespace, name string) bool {
	return may == nil || may(ctx, verb, kind, namespace, name)
}

// trusts says whether a release may be rendered with the server's rights. That takes an application
// whose chart, definition and rules are all an administrator's, and that has no post-renderer: a patch
// can copy whatever the chart read into a name or an amount.
func (env *environment) trusts(release *application.Release) bool {
	return env.may == nil ||
		(release.IsApplication() && len(release.Stored.Spec.PostRenderers) == 0 &&
			!slices.Contains(env.draftKinds, cluster.RuleKind) && !slices.Contains(env.draftKinds, cluster.DefinitionKind))
}

// usesChartIn says whether a release takes its chart from a source in a namespace, whose tenant may have chosen it.
func usesChartIn(release *application.Release, namespace string) bool {
	if source, ok := release.ChartRef(); ok {
		return source.Namespace == namespace
	}
	template := release.Stored.Spec.Chart
	return template != nil && cmp.Or(template.Spec.SourceRef.Namespace, release.Namespace) == namespace
}

// mayCompareWith says whether an order may be compared with a stored HelmRelease, whose values the
// caller's drafts would then see. One that stores an application may be read as that application.
func (env *environment) mayCompareWith(ctx context.Context, object *manifest.Object) bool {
	kind, name := object.Meta.Labels[ownership.ApplicationKindLabel], object.Meta.Labels[ownership.ApplicationNameLabel]
	if definition := application.Find(env.stored.definitions, kind); definition != nil && definition.ReleaseName(name) == object.Meta.Name {
		if len(env.draftKinds) == 0 || env.may.allows(ctx, "get", schema.GroupKind{Group: application.Group, Kind: kind}, object.Meta.Namespace, name) {
			return true
		}
	}
	return env.may.allows(ctx, "get", cluster.HelmReleaseKind, object.Meta.Namespace, object.Meta.Name)
}

// hiddenNamespaces lists the other namespaces that a release installs into and whose quotas the caller
// may not read. A trusted release may install into one of which its findings could reveal nothing.
func (env *environment) hiddenNamespaces(ctx context.Context, own string, made *footprint.Footprint, trusted bool) []string {
	if env.may == nil {
		return nil
	}
	hasWorkloads := map[string]bool{}
	for i := range made.Objects {
		hasWorkloads[made.Objects[i].Source.Namespace] = false
	}
	for i := range made.Services {
		hasWorkloads[made.Services[i].Source.Namespace] = false
	}
	for i := range made.PodSets {
		hasWorkloads[made.PodSets[i].Source.Namespace] = true
	}
	for i := range made.Claims {
		hasWorkloads[made.Claims[i].Source.Namespace] = true
	}
	var hidden []string
	for namespace, workloads := range hasWorkloads {
		if namespace == own || namespace == "" {
			continue
		}
		revealing := !trusted || (env.config.Source.View().Namespace(namespace) != nil && (workloads || env.hasQuota(namespace)))
		if revealing && !env.may(ctx, "list", cluster.QuotaKind, namespace, "") {
			hidden = append(hidden, namespace)
		}
	}
	slices.Sort(hidden)
	return hidden
}

// withoutNamespaces returns a copy of a footprint that uses nothing in some namespaces.
func withoutNamespaces(made footprint.Footprint, namespaces []string) *footprint.Footprint {
	in := func(source footprint.Ref) bool { return slices.Contains(namespaces, source.Namespace) }
	made.PodSets = slices.DeleteFunc(slices.Clone(made.PodSets), func(set footprint.PodSet) bool { return in(set.Source) })
	made.Claims = slices.DeleteFunc(slices.Clone(made.Claims), func(claim footprint.Claim) bool { return in(claim.Source) })
	made.Services = slices.DeleteFunc(slices.Clone(made.Services), func(set footprint.ServiceSet) bool { return in(set.Source) })
	made.Objects = slices.DeleteFunc(slices.Clone(made.Objects), func(counted footprint.Counted) bool { return in(counted.Source) })
	return &made
}

// A bundledObject is in a bundle, or is rendered by one of the bundle's releases.
type bundledObject struct {
	object *manifest.Object
	// madeBy is nil for an object that the caller wrote.
	madeBy *helmv2.HelmRelease
	// privileged is set when it was rendered with the server's rights, and so may hold the platform's values.
	privileged bool
}

// A releaseReader is what charts and rules read through. It finds the bundle's objects before the
// cluster's. Unless it is trusted, it answers only what the caller may read, and fails in the same
// way for everything else, whether that exists or not.
type releaseReader struct {
	env *environment
	// release is nil for plain manifests.
	release *helmv2.HelmRelease
	trusted bool
}

var errNotPermitted = fmt.Errorf("%w: not permitted", cluster.ErrUnknown)

// bundled skips the release's own objects, which do not exist yet when its chart is rendered.
func (r releaseReader) bundled(key objectKey) (bundledObject, bool) {
	found, ok := r.env.bundled[key]
	return found, ok && (found.madeBy == nil || found.madeBy != r.release)
}

func (r releaseReader) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (*manifest.Object, error) {
	key := objectKey{kind, namespace, name}
	found, inBundle := r.bundled(key)
	switch unrestricted := r.trusted || (inBundle && !found.privileged) || r.env.isCatalogChart(key); {
	case !unrestricted && !r.env.may.allows(ctx, "get", kind, namespace, name):
		return nil, errNotPermitted
	case inBundle:
		return found.object, nil
	}
	return r.env.reader.Get(ctx, kind, namespace, name)
}

func (r releaseReader) List(ctx context.Context, kind schema.GroupKind, namespace string) ([]*manifest.Object, error) {
	if !r.trusted && !r.env.may.allows(ctx, "list", kind, namespace, "") {
		return nil, errNotPermitted
	}
	return r.env.reader.List(ctx, kind, namespace)
}

// isCatalogChart says whether an object is the chart source of a stored definition. Anyone may render those.
func (env *environment) isCatalogChart(key objectKey) bool {
	source := application.SourceRef{Kind: key.kind.Kind, Namespace: key.namespace, Name: key.name}
	return source.GroupKind() == key.kind && slices.ContainsFunc(env.stored.definitions, func(definition *application.Definition) bool {
		return definition.ChartRef(key.namespace) == source
	})
}
