// Package capacity makes the checks on a footprint that the API server and the scheduler will make later.
// It is pure: no client and no clock.
package capacity

import (
	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
)

// Order is one thing to judge. Its footprint may span namespaces; each part meets the quotas of its own.
type Order struct {
	// Namespace is where the order itself is stored.
	Namespace string
	New       *footprint.Footprint
	// Old is the footprint that New replaces; nil for a new order.
	Old *footprint.Footprint
	// Prior is what the cluster had of the order before.
	Prior PriorState
	// Installs is set when the order runs its install hooks, though it has an Old.
	Installs bool
	// Reinstalls is set when Old is uninstalled first.
	Reinstalls bool
	// Owns, when not empty, are labels that the order's running pods and claims carry, besides
	// those that its pod sets' selectors find.
	Owns map[string]string
	// Waits is set when Helm waits for the order's objects to be ready.
	Waits bool
	// EarlyHooks run before Helm applies the order's other objects. Before, when set, is the view that
	// they meet, which lacks the order's own quotas, limit ranges and classes.
	EarlyHooks []footprint.Ref
	Before     *cluster.View
	// Pending are other orders that were admitted and may not run yet.
	Pending []Pending
	// Requirements are those that apply: their `when` holds and their `rule` is judged elsewhere.
	Requirements []v1alpha1.Requirement
	// OldRequirements are those that applied to Old. One that was unmet before does not stop an update.
	OldRequirements []v1alpha1.Requirement
	// APIs lists what the cluster serves, sorted; nil when that is not known.
	APIs    []string
	Options Options
	// ProvedOnly may leave out findings that are not proved, which avoids a look at every node.
	ProvedOnly bool
	// Memo, when set, is shared by the calls of one request.
	Memo *Memo
}

// PriorState says what the cluster had of an order before. In any state but PriorNone, an order
// without Old is judged as a new one, and credited with the objects that it has in the cluster.
type PriorState int

// The prior states.
const (
	// PriorNone has nothing in the cluster.
	PriorNone PriorState = iota
	// PriorLive was installed.
	PriorLive
	// PriorStored is stored but was not installed. An earlier spec may still run.
	PriorStored
	// PriorUnknown could not be read, so it may exist.
	PriorUnknown
)

// mayRunAlready says whether the cluster may hold objects of an order that is not an update.
func (o *Order) mayRunAlready() bool { return o.Old == nil && o.Prior != PriorNone }

// Pending is an admitted order. It is charged for its certain, steady use, less what it uses already.
type Pending struct {
	// Name is Kind/name, for messages.
	Name      string
	Namespace string
	Footprint *footprint.Footprint
	// Old, when set, is a footprint that the order replaces and that the quota already counts.
	Old  *footprint.Footprint
	Owns map[string]string
	// Bundled orders came in the same bundle, so they also take room on nodes.
	Bundled bool
	// Deleted is set for a release that is being uninstalled, which gives up what Old uses.
	Deleted bool
	// Applied are the labels on the objects of an order that is Deleted.
	Applied map[string]string
	// Waiting is set for a release that Flux does not install yet, so that a later order may get its room.
	Waiting bool
}

// Options is what policy changes in the checks.
type Options struct {
	// PassingTaints add to the built-in ones. A trailing * matches any rest.
	PassingTaints      []string
	NodeReservePercent int32
	NodePools          []v1alpha1.NodePool
}

// Summary describes an order for reports.
type Summary struct {
	// Footprint is the use once everything runs, keyed as a quota is.
	Footprint  map[string]string
	Components []v1alpha1.Component
	Quotas     []v1alpha1.QuotaUse
	UseChanges []v1alpha1.UseChange
}
