package finding

import (
	"slices"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// Merge returns findings with each shortage reported once. A resource that is short under several quota
// keys is reported for the first, which lists the others. If no node has a resource that a pod needs, a
// matching application requirement is reported instead, since it carries the author's message.
//
// Findings on which policy takes different actions stay apart, so merging never changes a verdict.
func Merge(findings []Finding, actionFor func(*Finding) v1alpha1.Action) []Finding {
	var kept []Finding
	for _, f := range findings {
		if f.lacksOnEveryNode(reason.SchedulingFailed) && slices.ContainsFunc(findings, func(required Finding) bool {
			return required.lacksOnEveryNode(reason.RequirementsNotMet) && required.Shortage.Resource == f.Shortage.Resource &&
				required.Outlook == f.Outlook && actionFor(&required) == actionFor(&f)
		}) {
			continue
		}
		if i := slices.IndexFunc(kept, f.exceedsQuotaAs); i >= 0 {
			kept[i].AlsoShort = append(slices.Clip(kept[i].AlsoShort), *f.Shortage)
			continue
		}
		kept = append(kept, f)
	}
	return kept
}

func (f *Finding) lacksOnEveryNode(as reason.Reason) bool {
	s := f.Shortage
	return f.Code.Reason() == as && s != nil && (s.Limit == EmptyNode || s.Limit == FreeNode) && s.Available.IsZero()
}

func (f *Finding) exceedsQuotaAs(other Finding) bool {
	return f.exceedsQuota() && other.exceedsQuota() && f.Code == other.Code && f.Outlook == other.Outlook &&
		f.Shortage.Resource == other.Shortage.Resource && f.Shortage.Namespace == other.Shortage.Namespace
}
