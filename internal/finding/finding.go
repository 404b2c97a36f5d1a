// Package finding describes the problems with an order as data, and turns them into messages.
//
// Checks fill in a Finding. Policy and suggestions read its fields, never its text. The message is built
// last, once the responsible field and a value that fits are known.
package finding

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/values"
)

// Outlook says how certain and how permanent a finding is.
type Outlook int

// The outlooks, worst first.
const (
	// Never is proved: the order cannot run as the cluster is set up.
	Never Outlook = iota
	// NotNow means that the order can run once other pods leave, nodes are uncordoned, temporary taints
	// clear or a node pool grows.
	NotNow
	// Unproved rests on an estimate, or on a search that gave up.
	Unproved
	// Unknown was not checked; its code's reason is Unchecked.
	Unknown
)

// Finding is one problem that may keep an order from running.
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
	// Got is the offending value, if it is a name or size that may appear verbatim in a spec. Candidates
	// are values to try instead, best first, such as usable StorageClasses or a claim's current size.
	Got        string
	Candidates []string

	// Subject is a noun phrase in the singular: "Deployment app". A message has "spec.x (value)" in
	// its place when the field behind the finding is known.
	Subject string
	// Predicate follows Subject and has no full stop. If it is empty, it is generated from Shortage.
	Predicate string
	// Details are whole lines: "redis 3 × 2Gi, sentinel 3 × 2Gi".
	Details []string
	// Remedy is what the user can do other than order less, as a lower-case clause: "copy the data to a new claim".
	Remedy string
	// Ask completes "ask an administrator", as in "to add nodes". If it is empty, the message asks to
	// raise the Shortage's limit.
	Ask string
}

// Proved says whether the order is certain never to run.
func (f Finding) Proved() bool { return f.Outlook == Never }

// WorstFirst sorts findings by outlook, keeping their order otherwise, and returns them.
func WorstFirst(findings []Finding) []Finding {
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(a.Outlook, b.Outlook) })
	return findings
}
