// Package capacity asks of a footprint what the API server and the scheduler will ask later.
// It is pure: no client and no clock.
package capacity

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// Order is one thing to judge. Its footprint may span namespaces; each part meets the quotas of its own.
type Order struct {
	// Namespace is where the order itself is stored.
	Namespace string
	New       *footprint.Footprint
	// Old is the footprint that New replaces; nil for a new order.
	Old *footprint.Footprint
	// Running judges New as a new order, but credits it with what it already has in the cluster.
	Running bool
	// Owns, when not empty, are labels that the order's running pods and claims carry, besides
	// those that its pod sets' selectors find.
	Owns map[string]string
	// Pending are other orders that were admitted and may not run yet.
	Pending []Pending
	// Requirements are those that apply: their `when` holds and their `rule` is judged elsewhere.
	Requirements []v1alpha1.Requirement
	// OldRequirements are those that applied to Old. One that was unmet before does not stop an update.
	OldRequirements []v1alpha1.Requirement
	// APIs lists what the cluster serves, sorted; nil when that is not known.
	APIs    []string
	Options Options
	// ProvedOnly may leave out problems that are not Never, and so spares a look at every node.
	ProvedOnly bool
	// Memo, when set, is shared by the calls of one request.
	Memo *Memo
}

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
}

// Options is what policy changes in the checks.
type Options struct {
	// PassingTaints add to the built-in ones. A trailing * matches any rest.
	PassingTaints      []string
	NodeReservePercent int32
	NodePools          []v1alpha1.NodePool
}

// Outlook says how sure and how lasting a problem is.
type Outlook int

// The outlooks, worst first.
const (
	// Never is proved: the order cannot run as the cluster is set up.
	Never Outlook = iota
	// NotNow can run once other pods leave, cordons lift, passing taints clear or a pool grows.
	NotNow
	// Unproved rests on an estimate, or on a search that gave up.
	Unproved
	// Unknown was not checked; its code's reason is Unchecked.
	Unknown
)

// Problem is one thing that stands in an order's way. Its message is
//
//	<Subject> <Predicate>.
//	  <Details...>
//	  <Remedy, capitalised>.
//
// where a caller that finds the spec field behind it puts "spec.x (value)" in Subject's place.
type Problem struct {
	Code    reason.Code
	Outlook Outlook
	// Surge is set when only a rolling update's extra pod lacks room.
	Surge bool
	// Key is the same for the same constraint across variants of one order, so that a caller can
	// try other values and see whether it goes: "quota/tenant-a/tenant-quota/limits.memory".
	Key string
	// Excess is how far the order is from passing, in any unit that is fixed for the Key. It falls as
	// the order gets closer, and is 1 where the problem has no size.
	Excess float64
	// Resource is what runs short, without a requests. or limits. prefix; empty when nothing does.
	Resource corev1.ResourceName

	// Source and Path locate the value that is most to blame.
	Source footprint.Ref
	Path   string

	// Subject is a noun phrase in the singular: "Deployment app".
	Subject string
	// Need is the order's whole demand in readable units ("12.3Gi", "3 pods"). A caller puts "needs <Need> in
	// all and" before Predicate unless the subject shows that same amount. Empty when Predicate says it.
	Need string
	// Predicate has no full stop: "exceeds tenant quota (8Gi available)".
	Predicate string
	// Details are whole lines: "redis 3 × 2Gi, sentinel 3 × 2Gi".
	Details []string
	// Remedy is a way out other than a smaller order, as a lower-case clause: "ask an administrator
	// to raise limits.memory in quota tenant-quota".
	Remedy string
	// Shortfall reads on from Remedy when no smaller order fits: "by 8Gi".
	Shortfall string

	// Got is the offending value where it is a name or a size that a spec may hold as it is, and
	// Candidates are values to try in its place, best first: usable storage classes, a claim's present size.
	Got        string
	Candidates []string
}

// Summary describes an order for reports.
type Summary struct {
	// Footprint is the use once everything runs, keyed as a quota is.
	Footprint  map[string]string
	Components []v1alpha1.Component
	Quotas     []v1alpha1.QuotaUse
}
