// Package validate finds what the API server, Helm or the kubelet would refuse in an order's objects,
// whatever room the cluster has. It has no client and no clock.
//
// Inspect does the work that depends only on the object, so that its result can be cached with a
// rendering. Check validates inspected objects against a cluster.
package validate

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/render"
)

// assumedMinor is the version of Kubernetes whose rules hold where the cluster's is not known.
const assumedMinor = 34

// Order is the objects of one Helm release, or plain manifests, and what they are applied to.
type Order struct {
	Objects []*Object
	// Previous is what the order's earlier spec makes. It is empty for a new order.
	Previous []*Object
	Upgrade  bool
	// Release is nil for plain manifests.
	Release *Release

	View *cluster.View
	// APIs is nil, and KubeVersion empty, where they are not known.
	APIs        *cluster.APIs
	KubeVersion string
	Cluster     Cluster
	// Redact hides the values that came from Secrets. It may be nil.
	Redact func(string) string
}

// Release says how Helm applies an order.
type Release struct {
	Name, Namespace string
	// Adopts is set when Helm takes over objects that are not the release's.
	Adopts bool
	// Replaces names the setting under which Flux replaces what it cannot update, if there is one.
	Replaces string
	// ClientSide is set when objects are patched by the client, not applied by the server.
	ClientSide bool
	// RetriesAsUpgrade is set when a failed install is tried again without its install hooks.
	RetriesAsUpgrade bool
	// ReadsAPIs is set when the chart may ask which APIs are served.
	ReadsAPIs bool
	// RecordSize is that of render.Output.
	RecordSize int
}

// Cluster supplies the facts about a cluster that a View does not hold.
type Cluster interface {
	// Stored returns the live object that has an object's name. It is nil if there is none, or if that is not known.
	Stored(object *manifest.Object) (stored *manifest.Object, known bool)
	// Schemas returns each definition that a custom kind may have by the time that the order is applied.
	Schemas(kind schema.GroupKind) []*Schema
	// DefinedOnlyByTemplate says whether a kind's one definition is among the objects of the release.
	DefinedOnlyByTemplate(kind schema.GroupKind) bool
	// Holds says whether a saved cluster has an object of a kind in a version, which shows that it is served.
	Holds(kind schema.GroupKind, apiVersion string) bool
	// Mutates says whether an admission webhook may change a resource's objects before they are validated.
	Mutates(resource schema.GroupResource) bool
	// Changes reports whether something else that is applied along with the order includes this object.
	Changes(ref manifest.Ref) bool
}

// A check is one rule that each object must meet. Each is in a file of its own, which states the rule.
type check struct {
	run func(ctx context.Context, order *Order, object *Object) []fault
	// judgesChange is set for a check that itself compares an object with the live one. Any other is also
	// run on the live object, and does not deny for a fault that the cluster has already.
	judgesChange bool
}

var checks = []check{
	servedCheck,
	invalidCheck,
	customCheck,
	immutableCheck,
	podSecurityCheck,
	nodePortCheck,
	ownerCheck,
	hookCheck,
}

// Check returns every finding of an order.
func Check(ctx context.Context, order Order) []finding.Finding {
	found := checkRecord(order.Release)
	for _, object := range order.Objects {
		if !object.appliedOn(order.Upgrade) {
			continue
		}
		for _, c := range checks {
			for _, f := range order.worsened(ctx, c, object) {
				found = append(found, order.findingOf(object, f))
			}
		}
	}
	return found
}

// worsened runs a check, and drops or downgrades to a warning each fault that existed before this change.
func (o *Order) worsened(ctx context.Context, c check, object *Object) []fault {
	const maxFaults = 20
	faults := c.run(ctx, o, object)
	if len(faults) == 0 {
		return nil
	}
	var previous, live []fault
	if before := find(o.Previous, object.ref()); before != nil {
		previous = c.run(ctx, o, before)
	}
	if !c.judgesChange && slices.ContainsFunc(faults, fault.proved) {
		if stored, _ := o.Cluster.Stored(object.Object); stored != nil {
			live = c.run(ctx, o, Inspect(stored, render.Omitted{}))
		}
	}
	var kept []fault
	for _, f := range faults {
		wasRendered, isLive := slices.ContainsFunc(previous, f.noWorseThan), slices.ContainsFunc(live, f.noWorseThan)
		// The API server has already accepted the live object with this fault, so only its pods can still be rejected.
		if (isLive && !f.ofPods) || (wasRendered && f.code == reason.UnknownField) {
			continue
		}
		if (wasRendered || isLive) && f.proved() {
			f.outlook, f.details = finding.Unproved, append(slices.Clip(f.details), "It was so before this change")
		}
		kept = append(kept, f)
	}
	if len(kept) > maxFaults {
		slices.SortStableFunc(kept, func(a, b fault) int { return cmp.Compare(a.outlook, b.outlook) })
	}
	return kept[:min(len(kept), maxFaults)]
}

// minor is the cluster's minor version of Kubernetes.
func (o *Order) minor() int {
	if parsed, err := version.ParseGeneric(o.KubeVersion); err == nil {
		return int(parsed.Minor())
	}
	return assumedMinor
}

// before returns the object that an ordered object replaces, or nil. If the live object cannot be read,
// it returns the previous rendering, with a doubt in guess.
func (o *Order) before(object *Object) (old *Object, guess []finding.Doubt) {
	stored, known := o.Cluster.Stored(object.Object)
	switch {
	case stored != nil && stored.Meta.DeletionTimestamp == nil:
		return decoded(stored), nil
	case known:
		return nil, nil
	}
	name := object.subject()
	return find(o.Previous, object.ref()), []finding.Doubt{finding.Assumed(name, name+" was not read, so it is taken to be what the present spec makes")}
}
