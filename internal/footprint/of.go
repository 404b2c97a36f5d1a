package footprint

import (
	"cmp"
	"context"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/expression"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// Resolver finds an object that a rule refers to and that is not among the objects given, such
// as a VM's instance type. It returns nil when it has none.
type Resolver func(kind schema.GroupKind, namespace, name string) *manifest.Object

// Of returns the footprint of objects, whose namespaces must be set. A HelmRelease among them counts only
// as an object; the caller must render its chart. resolve may be nil.
//
// The result holds the hooks of both an install and an upgrade; For picks one. An invalid quantity counts
// as its likely intended spelling, and any other invalid value counts as absent.
func (r *Rules) Of(ctx context.Context, objects []*manifest.Object, resolve Resolver) *Footprint {
	whole, resultBytes := &Footprint{}, new(int64)
	for _, object := range objects {
		for _, timing := range timingsOf(object) {
			in := reading{
				timing: timing, object: object, source: refOf(object), into: whole,
				rules: r, siblings: objects, resolve: resolve, made: new(int), resultBytes: resultBytes,
			}
			in.read(ctx)
		}
	}
	applyAutoscalers(whole, objects)
	return whole
}

func (in *reading) read(ctx context.Context) {
	kind := in.object.GroupKind()
	if read, builtIn := builtInKinds[kind]; builtIn {
		read(in)
		return
	}
	if !cluster.ClusterScoped(kind) {
		in.countItself()
	}
	switch rule, err := in.rules.find(kind); {
	case err != nil:
		in.fail(err)
	case rule != nil:
		rule.apply(ctx, in)
	case !inert(kind):
		in.into.NotCounted = append(in.into.NotCounted, in.source)
	}
}

func refOf(object *manifest.Object) Ref {
	return Ref{
		Group: object.GroupKind().Group, Kind: object.Kind,
		Namespace: object.Meta.Namespace, Name: cmp.Or(object.Meta.Name, object.Meta.GenerateName),
	}
}

// reading holds the state for adding one object to a footprint.
type reading struct {
	timing
	object   *manifest.Object
	source   Ref
	into     *Footprint
	siblings []*manifest.Object
	resolve  Resolver
	rules    *Rules
	// made counts the objects that rules have derived from the original object.
	made *int
	// budget is shared with the derived objects. It is nil until a rule applies.
	budget *expression.Budget
	// resultBytes is the memory of all that rules have added to the footprint.
	resultBytes *int64
}

func (in *reading) addPods(set PodSet) {
	set.Claims = append(set.Claims, ephemeralClaims(&set)...)
	in.addPodsAsTheyAre(set)
}

func (in *reading) addPodsAsTheyAre(set PodSet) {
	set.Source = in.source
	set.Component = cmp.Or(set.Component, in.source.Name)
	set.Lifetime, set.Occasion = in.of(set.Lifetime)
	set.Devices = in.deviceRequests(&set.Template.Spec)
	in.into.PodSets = append(in.into.PodSets, set)
}

func (in *reading) addClaim(claim Claim) {
	claim.Source, claim.Early = in.source, in.hook == PreHook
	claim.Lifetime, claim.Occasion = in.of(claim.Lifetime)
	in.into.Claims = append(in.into.Claims, claim)
}

func (in *reading) addServices(set ServiceSet) {
	if set.Source, set.Occasion = in.source, in.occasion; in.hook != Steady && !in.stays {
		set.Estimate = "it is a hook, which Helm may delete before it applies the rest"
	}
	in.into.Services = append(in.into.Services, set)
}

func (in *reading) count(resource schema.GroupResource, count int64, own Lifetime) {
	counted := Counted{Source: in.source, Resource: resource, Count: count}
	counted.Lifetime, counted.Occasion = in.of(own)
	in.into.Objects = append(in.into.Objects, counted)
}

func (in *reading) countItself() { in.count(resourceOf(in.object.GroupKind()), 1, Steady) }

func (in *reading) refuse(invalid Invalid) {
	invalid.Source, invalid.Occasion = in.source, in.occasion
	in.into.Invalid = append(in.into.Invalid, invalid)
}

func (in *reading) fail(err error) {
	in.into.Failed = append(in.into.Failed, Failure{Source: in.source, Cause: err.Error()})
}
