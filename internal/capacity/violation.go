package capacity

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// violation is a finding with what an update needs to tell whether it got worse.
type violation struct {
	finding.Finding
	// size is how far each pod or claim is from passing, and count is how many of them fail.
	size  float64
	count int64
	// also words the finding as a further line of another with the same key.
	also string
}

func (f violation) noWorseThan(old violation) bool {
	return f.Outlook != finding.Unknown && f.Key == old.Key && f.Outlook >= old.Outlook && f.size <= old.size && f.count <= old.count
}

// unknown reports a check that was skipped for want of a kind of object.
func unknown(kind schema.GroupKind, check string) violation {
	return violation{Finding: finding.Finding{
		Code: reason.ClusterPartUnknown, Outlook: finding.Unknown, Key: "unknown/" + kind.Kind + "/" + check, Excess: 1,
		Subject: "The order", Predicate: "was not checked against " + check + ": Headroom sees no " + kind.Kind + " objects",
	}}
}

// mergeByKey merges the findings that share a key into the first of them.
func mergeByKey(found []violation) []violation {
	var kept []violation
	at := map[string]int{}
	for _, f := range found {
		i, seen := at[f.Key]
		if !seen {
			at[f.Key] = len(kept)
			kept = append(kept, f)
			continue
		}
		first := &kept[i]
		first.Excess, first.size = first.Excess+f.Excess, first.size+f.size
		if line := "It also " + f.also; f.also != "" && len(first.Details) < mostListed && !slices.Contains(first.Details, line) {
			first.Details = append(slices.Clip(first.Details), line)
		}
	}
	return kept
}
