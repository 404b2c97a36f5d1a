package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// Helm's own error is the cause when it stopped the newest revision from being applied. When Helm
// only timed out, the cause is in one of the objects that it waited for.

var helmPreamble = regexp.MustCompile(`^Helm \w+ failed for release \S+ with chart \S+: `)

// helmFailure is the last error of a Helm action.
type helmFailure struct {
	action, message, evidence string
	// undoing is the error of the rollback or uninstall that followed, if that failed too.
	undoing string
	// retried is set when a later attempt is under way.
	retried bool
}

// lastHelmFailure returns nil when the present spec has not failed.
func lastHelmFailure(x *explainer, it *item) *helmFailure {
	if it.ready == nil || isTrue(it.ready) {
		return nil
	}
	reason, message := it.ready.Reason, it.ready.Message
	released := failedCondition(it.release())
	remediated := reason == helmv2.RollbackSucceededReason || reason == helmv2.UninstallSucceededReason
	// When undoing an attempt fails too, an error that says what was wrong with the attempt still comes first.
	var undoing string
	if notReadyFor(it, helmv2.RollbackFailedReason, helmv2.UninstallFailedReason) && released != nil && !timedOut(released.Message) && !it.terminating() {
		remediated, undoing = true, message
	}
	retried := it.ready.Status != metav1.ConditionFalse || reason == ReasonProgressing
	switch e := x.activeEvent(it, withReason(helmv2.InstallFailedReason, helmv2.UpgradeFailedReason), helmv2.InstallSucceededReason, helmv2.UpgradeSucceededReason); {
	case !retried && !remediated && message != "":
	case released != nil && (released.ObservedGeneration == 0 || released.ObservedGeneration >= it.Meta.Generation):
		reason, message = released.Reason, released.Message
	case released == nil && e != nil:
		reason, message = e.reason, e.message
	case retried:
		return nil
	}
	withoutLogs, _, _ := strings.Cut(message, helmLogsMarker)
	action := map[string]string{helmv2.InstallFailedReason: "install", helmv2.UpgradeFailedReason: "upgrade", helmv2.UninstallFailedReason: "uninstall",
		helmv2.RollbackFailedReason: "roll back", helmv2.TestFailedReason: "test"}[reason]
	return &helmFailure{action: cmp.Or(action, "apply"), message: strings.TrimSpace(withoutLogs), undoing: undoing, retried: retried,
		evidence: it.String() + ": " + reason + ": " + quoteInFull(message)}
}

func helmFailed(x *explainer, it *item) *fault {
	failed := lastHelmFailure(x, it)
	if failed == nil || it.ready.Reason == reasonDependencyNotReady || it.ready.Reason == reasonValuesError ||
		it.ready.Reason == reasonSourceNotReady || it.ready.Reason == "HealthCheckCanceled" {
		return nil
	}
	prefix := "Helm could not " + failed.action + " " + it.Meta.Name
	message, logs := helmPreamble.ReplaceAllString(failed.message, ""), helmLogs(it)
	f := helmError(prefix, it, message)
	if f == nil && logs != "" {
		f = refusal(prefix, it.title(), tail(logs, maxEvidence))
	}
	switch {
	case f != nil:
	case timedOut(message) && !failedJob.MatchString(message):
		return nil
	case inHook(message) || failedJob.MatchString(message):
		f = &fault{code: reason.HookFailed, rank: rankUnspecific, headline: prefix + because(message), fix: hookFix}
	default:
		f = &fault{code: reason.HelmFailed, rank: rankUnspecific, edit: true, headline: prefix + because(cmp.Or(message, it.ready.Reason)),
			fix: adviceFor(message, helmAdvice, "Correct what the message names.")}
	}
	if f.code == reason.HookFailed {
		if failed.retried && jobsPassed(it, message) {
			return nil
		}
		f = cmp.Or(removedFault(x, it), f)
	}
	// These errors occur within seconds of an attempt's start, so a retry that is still running may be past them.
	if failed.retried && f.rank == rankHelm {
		if makesProgress(x, it) {
			return nil
		}
		if x.now.Sub(readyChanged(it)) > x.grace/4 {
			f.rank, f.inferred = rankUnspecific, true
		}
	}
	if failed.undoing != "" {
		f.details = append(f.details, "Undoing the attempt failed too"+because(failed.undoing))
	}
	return f.with(failed.evidence).withLogs(logs)
}

// jobsPassed says whether the Jobs that a message names have completed since.
func jobsPassed(release *item, message string) bool {
	names := awaited(message)
	return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool {
		return !slices.ContainsFunc(release.children, func(job *item) bool { return job.String() == name && job.jobComplete() })
	})
}

func (f *fault) withLogs(logs string) *fault {
	if logs == "" {
		return f
	}
	return f.with(helmLogsMarker + " " + quoteInFull(tail(logs, maxEvidence/2)))
}
