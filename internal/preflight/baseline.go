package preflight

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
)

// What exists is the baseline: an order is compared with its release's live objects. A rendering of
// the stored values stands in only for an object that cannot be read, or that Flux has yet to make.

// A baseline is what a release has in the cluster.
type baseline struct {
	footprint *footprint.Footprint
	// found is set when an object or a pod of the release was seen.
	found bool
	// complete is false when some workload was neither read nor rendered.
	complete bool
	// released is set when Helm's marks on an object show that it has a release of this name.
	released bool
	// unrendered is set when it has a workload that no rendering names.
	unrendered bool
}

// A baselineSearch finds the live objects that correspond to one or two renderings of a release.
type baselineSearch struct {
	env *environment
	// next is the order. stored is the stored release, and nil if there is none that renders.
	next, stored *build
	// exists is set when the release may have objects that neither rendering names.
	exists bool
	// applied is set when Flux is not about to make what the stored release lacks.
	applied bool

	result baseline
	parts  []*footprint.Footprint
	// decided are the objects for which the stored rendering does not stand in.
	decided map[footprint.Ref]bool
}

func (s baselineSearch) run(ctx context.Context) baseline {
	s.result.complete, s.decided = true, map[footprint.Ref]bool{}
	releases := s.next.releases
	if s.stored != nil {
		releases = slices.Concat(releases, s.stored.releases)
	}
	for i := range releases {
		s.readRendered(ctx, &releases[i])
	}
	for i := range s.next.releases {
		if s.exists || s.result.released {
			s.readUnrendered(ctx, &s.next.releases[i])
		}
	}
	undecided := func(source footprint.Ref) bool { return !s.decided[source] }
	switch {
	case s.stored != nil:
		s.parts = append(s.parts, partOf(s.stored.footprint, undecided), &footprint.Footprint{Invalid: s.stored.footprint.Invalid})
	case s.result.released:
		// Objects that are only counted are not read. A release that exists is taken to have them.
		s.parts = append(s.parts, &footprint.Footprint{Objects: partOf(s.next.footprint, undecided).Objects})
	}
	s.result.footprint = footprint.Join(s.parts...)
	return s.result
}

// readRendered reads the counterparts of a rendering's objects that make pods, claims or Services.
func (s *baselineSearch) readRendered(ctx context.Context, part *renderedRelease) {
	using := sourcesOf(part.footprint)
	if !s.exists && capacity.CountsObjects(s.env.source.View(), part.release.Stored.GetReleaseNamespace()) {
		// A new release may adopt objects that the quota counts already.
		for i := range part.footprint.Objects {
			using[part.footprint.Objects[i].Source] = true
		}
	}
	objects := slices.DeleteFunc(slices.Clone(part.objects), func(object *manifest.Object) bool {
		source := sourceOf(object)
		return !using[source] || s.decided[source] || object.Meta.Annotations[ownership.HookAnnotation] != ""
	})
	for i, live := range s.env.counterparts(ctx, part.release.Stored, part.trusted, objects) {
		source := sourceOf(objects[i])
		rendered := partOf(part.footprint, func(other footprint.Ref) bool { return other == source })
		switch {
		case live.object != nil && s.add(ctx, part, live.object, rendered):
			s.result.released = s.result.released || (live.owned && !part.nested && ownership.ProvesHelmRelease(live.object))
		case s.hasPods(rendered):
			s.result.found, s.result.complete = true, false
		case live.known && live.object == nil:
			s.decided[source] = s.applied
		case len(rendered.PodSets) > 0:
			s.result.complete = false
		}
	}
}

func (s *baselineSearch) hasPods(made *footprint.Footprint) bool {
	view := s.env.source.View()
	return slices.ContainsFunc(made.PodSets, func(set footprint.PodSet) bool { return capacity.HasPods(view, &set) })
}

// add counts a live object. It returns false if its use cannot be told, as when a snapshot hides its sizes.
func (s *baselineSearch) add(ctx context.Context, part *renderedRelease, object *manifest.Object, rendered *footprint.Footprint) bool {
	source := sourceOf(object)
	ratio := s.next.platform.Get(ratioPath(corev1.ResourceCPU)).Text
	made := s.env.rules.Of(ctx, []*manifest.Object{object}, footprint.WithCPURatio(s.resolver(ctx, part), ratio)).For(true)
	if len(made.Failed)+len(made.Invalid) > 0 || (len(made.PodSets) == 0 && len(rendered.For(true).PodSets) > 0) {
		return false
	}
	s.decided[source], s.result.found = true, true
	if ownership.OutlivesRelease(object) && !sourcesOf(s.next.footprint)[source] {
		return true
	}
	// A live template has defaults, checksums of Secrets that a rendering lacks and, in a snapshot,
	// stand-ins. A rendering that agrees with it tells better whether the order replaces the pods.
	if s.stored != nil {
		rendered = s.stored.footprint
	}
	made.PodSets = slices.Clone(made.PodSets)
	for i := range made.PodSets {
		set := &made.PodSets[i]
		for _, other := range rendered.PodSets {
			if other.Source == source && other.Component == set.Component && agree(&other.Template.Spec, &set.Template.Spec) {
				set.Template = other.Template
			}
		}
	}
	s.parts = append(s.parts, made)
	return true
}

// resolver gives a live object's rule the objects that it refers to: the live ones, or else the rendered ones.
func (s *baselineSearch) resolver(ctx context.Context, part *renderedRelease) footprint.Resolver {
	recorder := &lookupRecorder{reader: releaseReader{env: s.env, release: part.release.Stored, trusted: part.trusted}, kinds: s.env.config.LookupKinds}
	lookUp := recorder.forRules(ctx)
	return func(kind schema.GroupKind, namespace, name string) *manifest.Object {
		key := objectKey{kind, namespace, name}
		if !slices.ContainsFunc(part.objects, func(object *manifest.Object) bool { return object.GroupKind() == kind }) {
			return lookUp(kind, namespace, name)
		}
		if live := s.env.liveObjects(ctx, part.trusted, []objectKey{key})[0].object; live != nil {
			return live
		}
		if at := slices.IndexFunc(part.objects, func(object *manifest.Object) bool { return keyOf(object) == key }); at >= 0 {
			return part.objects[at]
		}
		return nil
	}
}

// agree says whether two pods have the same images and sizes, and may go on the same nodes.
func agree(a, b *corev1.PodSpec) bool {
	same := equality.Semantic.DeepEqual
	sameContainer := func(x, y corev1.Container) bool {
		return x.Name == y.Name && x.Image == y.Image && same(x.Resources, y.Resources)
	}
	return slices.EqualFunc(a.Containers, b.Containers, sameContainer) && slices.EqualFunc(a.InitContainers, b.InitContainers, sameContainer) &&
		same(a.Resources, b.Resources) && same(a.NodeSelector, b.NodeSelector) && same(a.Affinity, b.Affinity) &&
		same(a.Tolerations, b.Tolerations) && same(a.TopologySpreadConstraints, b.TopologySpreadConstraints) &&
		a.PriorityClassName == b.PriorityClassName && same(a.RuntimeClassName, b.RuntimeClassName) && len(a.Volumes) == len(b.Volumes)
}

// readUnrendered finds the workloads that an earlier chart or earlier values made, and that Helm will delete.
func (s *baselineSearch) readUnrendered(ctx context.Context, part *renderedRelease) {
	release := cmp.Or(s.env.storedHelmRelease(ctx, part.release), part.release.Stored)
	var keys []objectKey
	for _, ref := range ownership.Inventory(release) {
		source := footprint.Ref{Group: ref.Kind.Group, Kind: ref.Kind.Kind, Namespace: ref.Namespace, Name: ref.Name}
		sameKind := func(set footprint.PodSet) bool {
			return set.Source.Group == source.Group && set.Source.Kind == source.Kind
		}
		if _, read := s.decided[source]; !read && (source.Group == "apps" || slices.ContainsFunc(part.footprint.PodSets, sameKind)) {
			keys = append(keys, objectKey{ref.Kind, ref.Namespace, ref.Name})
		}
	}
	var candidates []*manifest.Object
	for _, live := range s.env.liveObjects(ctx, part.trusted, keys) {
		candidates = append(candidates, live.object)
	}
	// The inventory is that of the last release that succeeded, and older versions of Flux keep none.
	if namespace := release.GetReleaseNamespace(); release.Status.Inventory == nil || !workloadsReady(release) {
		for _, kind := range s.kindsOfOtherPods(part, namespace) {
			if part.trusted || s.env.may.allows(ctx, "list", kind, namespace, "") {
				candidates = append(candidates, s.env.live.list(ctx, kind, namespace)...)
			}
		}
	}
	owner := ownership.NewRelease(release)
	for _, object := range candidates {
		// Operators copy their object's labels to what they make of it.
		if object != nil && !s.decided[sourceOf(object)] && object.Meta.DeletionTimestamp == nil && len(object.Meta.OwnerReferences) == 0 &&
			object.Meta.Annotations[ownership.HookAnnotation] == "" && owner.Owns(object) {
			s.result.unrendered = s.add(ctx, part, object, &footprint.Footprint{}) || s.result.unrendered
		}
	}
}

// kindsOfOtherPods lists the kinds that may be behind the pods of a namespace that are not accounted for.
func (s *baselineSearch) kindsOfOtherPods(part *renderedRelease, namespace string) []schema.GroupKind {
	var accounted []ownership.Workload
	for _, made := range s.parts {
		for i := range made.PodSets {
			if made.PodSets[i].Source.Namespace == namespace {
				accounted = append(accounted, capacity.WorkloadOf(&made.PodSets[i]))
			}
		}
	}
	var kinds []schema.GroupKind
	want := func(kind schema.GroupKind) {
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	others := false
	for pod := range s.env.source.View().Pods(namespace) {
		if pod.Finished || pod.Terminating || slices.ContainsFunc(accounted, func(w ownership.Workload) bool { return w.OwnsPod(pod.Name, pod.Owner, &pod.Labels) }) {
			continue
		}
		others = true
		if kind, builtIn := pod.Owner.WorkloadKind(); builtIn {
			want(kind)
		}
	}
	for i := range part.footprint.PodSets {
		if set := &part.footprint.PodSets[i]; others && !capacity.WorkloadOf(set).BuiltIn() && !capacity.HasPods(s.env.source.View(), set) {
			want(schema.GroupKind{Group: set.Source.Group, Kind: set.Source.Kind})
		}
	}
	return kinds
}

// withoutRenamed takes from old the claims, Services and counted objects that next replaces under
// other names. Helm makes the new objects before it deletes the old ones, and fails if it cannot.
// A controller tries again, so nothing is taken where one would get the room.
func withoutRenamed(old, next *footprint.Footprint) *footprint.Footprint {
	had, has := sourcesOf(old), sourcesOf(next)
	for i := range next.Objects {
		has[next.Objects[i].Source] = true
	}
	rest := *old
	isClaim := func(source footprint.Ref) bool { return source.Kind == cluster.ClaimKind.Kind }
	if !slices.ContainsFunc(next.Claims, func(claim footprint.Claim) bool { return !isClaim(claim.Source) }) &&
		!slices.ContainsFunc(next.PodSets, func(set footprint.PodSet) bool { return len(set.Claims) > 0 }) &&
		slices.ContainsFunc(next.Claims, func(claim footprint.Claim) bool { return !had[claim.Source] }) {
		rest.Claims = slices.DeleteFunc(slices.Clone(old.Claims), func(claim footprint.Claim) bool { return isClaim(claim.Source) && !has[claim.Source] })
	}
	isService := func(set footprint.ServiceSet) bool { return set.Source.Kind == cluster.ServiceKind.Kind }
	rest.Services = slices.DeleteFunc(slices.Clone(old.Services), func(set footprint.ServiceSet) bool {
		alike := slices.DeleteFunc(slices.Clone(next.Services), func(other footprint.ServiceSet) bool { return other.Spec.Type != set.Spec.Type })
		return isService(set) && !has[set.Source] && !slices.ContainsFunc(alike, func(other footprint.ServiceSet) bool { return !isService(other) }) &&
			slices.ContainsFunc(alike, func(other footprint.ServiceSet) bool { return !had[other.Source] })
	})
	// The first count of a source is that of the object itself.
	seen := map[footprint.Ref]bool{}
	rest.Objects = slices.DeleteFunc(slices.Clone(old.Objects), func(counted footprint.Counted) bool {
		itself := !seen[counted.Source]
		seen[counted.Source] = true
		return itself && counted.Lifetime == footprint.Steady && !has[counted.Source] && slices.ContainsFunc(next.Objects, func(other footprint.Counted) bool {
			return other.Resource == counted.Resource && other.Source.Kind == counted.Source.Kind
		})
	})
	return &rest
}

func sourceOf(object *manifest.Object) footprint.Ref {
	return footprint.Ref{Group: object.GroupKind().Group, Kind: object.Kind, Namespace: object.Meta.Namespace, Name: object.Meta.Name}
}

// sourcesOf is the set of objects that make pods, claims or Services.
func sourcesOf(made *footprint.Footprint) map[footprint.Ref]bool {
	sources := map[footprint.Ref]bool{}
	for i := range made.PodSets {
		sources[made.PodSets[i].Source] = true
	}
	for i := range made.Claims {
		sources[made.Claims[i].Source] = true
	}
	for i := range made.Services {
		sources[made.Services[i].Source] = true
	}
	return sources
}

// partOf is what some of a footprint's sources use.
func partOf(made *footprint.Footprint, keep func(footprint.Ref) bool) *footprint.Footprint {
	return &footprint.Footprint{
		PodSets:  filtered(made.PodSets, func(set *footprint.PodSet) bool { return keep(set.Source) }),
		Claims:   filtered(made.Claims, func(claim *footprint.Claim) bool { return keep(claim.Source) }),
		Services: filtered(made.Services, func(set *footprint.ServiceSet) bool { return keep(set.Source) }),
		Objects:  filtered(made.Objects, func(counted *footprint.Counted) bool { return keep(counted.Source) }),
		Failed:   filtered(made.Failed, func(failure *footprint.Failure) bool { return keep(failure.Source) }),
	}
}

func filtered[T any](items []T, keep func(*T) bool) (kept []T) {
	for i := range items {
		if keep(&items[i]) {
			kept = append(kept, items[i])
		}
	}
	return kept
}
