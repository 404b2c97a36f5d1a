package capacity

import (
	"maps"
	"slices"

	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/footprint"
)

// A workload or node group that an autoscaler holds at zero must be able to get its first pod.
// The order itself runs without that pod, so this is a warning.
var idleCheck = check{run: checkIdle}

func checkIdle(e *evaluation) []violation {
	var found []violation
	for _, set := range e.next.sets {
		if e.order.ProvedOnly || set.count > 0 || set.Scaling == nil || set.Scaling.Max == 0 {
			continue
		}
		first := set.WithCount(1)
		first.Scaling = nil
		order := Order{Namespace: e.order.Namespace, Owns: e.order.Owns, Options: e.order.Options, ProvedOnly: true}
		order.New = &footprint.Footprint{PodSets: []footprint.PodSet{first}}
		alone := newEvaluation(e.ctx, e.view, order, assumptions{certain: true})
		problems := slices.Concat(checkNodes(alone), aboveWholeQuota(alone), checkQuotaValues(alone), checkLimitRanges(alone), checkPods(alone), checkStorage(alone))
		if at := slices.IndexFunc(problems, violation.Proved); at >= 0 {
			f := problems[at]
			f.Key, f.Outlook = "idle/"+f.Key, finding.Unproved
			f.Details = append(f.Details, set.subject()+" has no pods until its autoscaler adds one, and that one could never start")
			found = append(found, f)
		}
	}
	return found
}

// aboveWholeQuota finds a pod that a quota would refuse even if nothing else used it.
func aboveWholeQuota(e *evaluation) []violation {
	var found []violation
	for _, set := range e.next.running() {
		for _, quota := range e.view.Quotas(set.Source.Namespace) {
			hard := hardOf(quota)
			for _, key := range slices.Sorted(maps.Keys(hard)) {
				r := &quotaRow{quota: quota, key: key, hard: hard[key]}
				if need := r.sum(e.next.charges(), nil); exceeds(need, r.hard) {
					found = append(found, violation{Finding: quotaFinding(e, r, peak{need: need})})
				}
			}
		}
	}
	return found
}
