// Package finding holds what stands in an order's way as data, and words it.
//
// Checks fill in a Finding. Policy and suggestions read its fields, never its sentences. It becomes
// a message last, when the field behind it and a value that fits are known.
package finding

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/values"
)

// Outlook says how sure and how lasting a finding is.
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

// Finding is one thing that stands in an order's way.
type Finding struct {
	Code    reason.Code
	Outlook Outlook
	// Surge is set when only a rolling update's extra pod lacks room.
	Surge bool
	// Key is the same for the same constraint across variants of one order, so that a caller can
	// try other values and see whether it goes: "quota/tenant-a/tenant-quota/limits.memory".
	Key string
	// Excess is how far the order is from passing, in any unit that is fixed for the Key. It falls as
	// the order gets closer, and is 1 where the finding has no size.
	Excess float64
	// Resource is the resource whose amount in the order is at fault, without a requests. or limits.
	// prefix. It is empty when no amount is.
	Resource corev1.ResourceName

	// Shortage is set when the order needs more of a resource than a limit allows.
	Shortage *Shortage
	// AlsoShort are further quota keys that lack the same resource. Merge fills it in.
	AlsoShort []Shortage

	// Doubts are the doubtful inputs that keep the finding from being proved. Add one with RestsOn.
	Doubts []Doubt
	// Absent is set when the fault is that the cluster lacks something that another release could
	// install, such as an API, a class or a namespace.
	Absent bool

	// Source and Path locate the value that is most to blame. Without a Source, Path leads from the
	// root of the order's values.
	Source manifest.Ref
	Path   values.Path
	// Got is the offending value where it is a name or a size that a spec may hold as it is, and
	// Candidates are values to try in its place, best first: usable storage classes, a claim's present size.
	Got        string
	Candidates []string

	// Subject is a noun phrase in the singular: "Deployment app". A message has "spec.x (value)" in
	// its place when the field behind the finding is known.
	Subject string
	// Predicate follows Subject and has no full stop. Leave it empty to have the Shortage worded.
	Predicate string
	// Details are whole lines: "redis 3 × 2Gi, sentinel 3 × 2Gi".
	Details []string
	// Remedy is what the user can do other than order less, as a lower-case clause: "copy the data to a new claim".
	Remedy string
	// Ask follows "ask an administrator": "to add nodes". Leave it empty to have the Shortage's limit raised.
	Ask string
}

// Proved says whether the order is certain never to run.
func (f Finding) Proved() bool { return f.Outlook == Never }

// WorstFirst sorts findings by outlook, keeping their order otherwise, and returns them.
func WorstFirst(findings []Finding) []Finding {
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(a.Outlook, b.Outlook) })
	return findings
}
