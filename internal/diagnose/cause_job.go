package diagnose

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// The cause of a failed Job is normally in its pods. The Job itself is reported if they are gone, or if
// it exceeded its deadline.

func jobFailed(x *explainer, it *item) *fault {
	failure := it.jobFailure()
	if failure == nil || operatorRecovered(it) {
		return nil
	}
	f := &fault{code: reason.JobFailed, rank: rankInit, command: describe(it),
		headline: fmt.Sprintf("%s failed (%s)%s", it.title(), failure.Reason, because(failure.Message)),
		fix:      "Read the log of its next run, and correct what that rejects.",
		evidence: []string{fmt.Sprintf("%s: Failed: %s: %s", it, failure.Reason, quoteInFull(failure.Message))}}
	if it.parent.kind == cronJobKind {
		f.rank = rankCronJob
	}
	if slices.ContainsFunc(it.pods(), func(pod *item) bool { return pod.pod().Status.Phase == corev1.PodFailed }) {
		f.rank = rankUnspecific
	}
	if failure.Reason == "DeadlineExceeded" {
		f.code, f.rank, f.fix = reason.JobTimedOut, rankUnspecific, "Find out what it waits for, or give it a later deadline."
		if e := it.lastEvent(withReason("FailedCreate")); e != nil && len(it.pods()) == 0 {
			if refused := refusal(it.title()+" could not create its pods", it.title(), e.message); refused != nil {
				return refused.with(e.evidence(it), f.evidence[0])
			}
		}
	}
	return f
}

// operatorRecovered says whether a failed Job belongs to an operator's object that is now ready.
func operatorRecovered(job *item) bool {
	return isCustom(job.parent.kind) && readOperator(job.parent).state == operatorReady
}
