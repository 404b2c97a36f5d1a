package diagnose

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// A pod without a node that no scheduler has reported on may name a scheduler that does not run.

func podNotConsidered(x *explainer, it *item) *fault {
	if !needsNode(it.pod()) || isGated(it.pod()) || readScheduler(x, it) != nil || x.withinGrace(it.Created()) {
		return nil
	}
	if explainPod(x, it.pod()) != nil {
		f := schedulingFault(x, it, "")
		f.inferred = true
		return f
	}
	scheduler := cmp.Or(it.pod().Spec.SchedulerName, corev1.DefaultSchedulerName)
	f := &fault{code: reason.PodNotConsidered, rank: rankNoError, inferred: true, evidence: []string{it.String() + " has no PodScheduled condition"},
		headline: fmt.Sprintf("%s has no node, and scheduler %s has not looked at it.", it.title(), scheduler),
		fix:      "Check the scheduler's name, or ask an administrator whether it runs."}
	if scheduler != corev1.DefaultSchedulerName {
		f.rank = rankScheduling
	}
	return f
}
