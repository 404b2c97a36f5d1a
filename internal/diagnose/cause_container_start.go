package diagnose

import (
	"slices"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// The kubelet could not create or start a container, often because a Secret or ConfigMap is missing.

var startReasons = []string{"CreateContainerConfigError", "CreateContainerError", "RunContainerError",
	"PreCreateHookError", "PreStartHookError", "PostStartHookError"}

func containerStartFailed(x *explainer, it *item, c container) *fault {
	waiting := c.waiting()
	if !slices.Contains(startReasons, waiting.Reason) {
		return nil
	}
	message, evidence := waiting.Message, []string{c.waitingEvidence(it)}
	if e := it.lastEvent(func(e *event) bool {
		return c.concerns(e) && (e.reason == "Failed" || e.reason == "FailedPostStartHook")
	}); e != nil {
		if evidence = append(evidence, e.evidence(it)); message == "" {
			message = e.message
		}
	}
	if f := configFault(c.title(it), message); f != nil {
		return f.with(evidence...)
	}
	if f := memoryTooLow(c.title(it), message, c.spec.Resources.Limits); f != nil {
		return f.with(evidence...)
	}
	f := &fault{code: reason.StartFailed, rank: rankCrash, edit: true, evidence: evidence,
		headline: c.title(it) + " cannot be started" + because(message), fix: processFix(x, it, message, startAdvice, startFix)}
	if waiting.Reason == "PostStartHookError" {
		f.code, f.fix = reason.PostStartFailed, postStartFix
	}
	if c.init {
		f.code, f.rank = reason.InitExitedWithError, rankInit
	}
	return f
}
