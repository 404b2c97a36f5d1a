package diagnose

import (
	"cmp"
	"regexp"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// Helm's own error is the cause when it stopped the newest revision from being applied. When Helm
// only timed out, the cause is in one of the objects that it waited for.

var helmPreamble = regexp.MustCompile(`^Helm \w+ failed for release \S+ with chart \S+: `)

// helmFaults are tried in order, after the API server's refusals.
var helmFaults = []struct {
	code    reason.Code
	rank    rank
	phrases []string
	fix     string
}{
	{reason.RefusedBySchema, rankHelm, []string{"don't meet the specifications of the schema"}, "Correct the value that the message names."},
	{reason.HelmRenderFailed, rankHelm, []string{" template: ", "execution error at", "parse error", "error converting yaml", "error calling ", "nil pointer evaluating", "error while running post render", "wrong type for value"},
		"Correct the value that the chart rejects, or report the error to the chart's author."},
	{reason.KindNotServed, rankHelm, []string{"no matches for kind", "ensure crds are installed", "could not find the requested resource"}, "Ask an administrator to install the operator that serves that kind."},
	{reason.OwnershipConflict, rankHelm, []string{"invalid ownership metadata", "cannot be imported", "conflict occurred while applying", "conflict with \"", "conflicts with \"", "already exists"},
		"Choose another name, or remove the other owner's object or field."},
	{reason.FieldImmutable, rankHelm, []string{"immutable", "updates to statefulset spec for fields", "can not be less than", "only dynamically provisioned pvc can be resized"},
		"Put the old value back, or delete the object so that it is made anew."},
	{reason.RefusedAsInvalid, rankHelm, []string{" is invalid", "error validating data", "quantities must match", "failed to create typed patch object", "cannot be handled as a", "strict decoding error"},
		"Correct the value that the message names."},
	{reason.ReleaseLocked, rankHelm, []string{"another operation (install/upgrade/rollback) is in progress", "has no deployed releases", "cannot re-use a name", "cannot reuse a name"},
		"Ask an administrator to remove Helm's unfinished record of the release."},
	{reason.HookFailed, rankUnspecific, []string{"backofflimitexceeded", "test failed"}, "Read the hook's log while it runs again."},
}

// helmFailure is the last error of a Helm action.
type helmFailure struct {
	action, message, evidence string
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
	return &helmFailure{action: cmp.Or(action, "apply"), message: strings.TrimSpace(withoutLogs), retried: retried,
		evidence: it.String() + ": " + reason + ": " + quoteInFull(message)}
}

func timedOut(message string) bool {
	return containsAny(message, "deadline exceeded", "timed out waiting", "timeout waiting", "stalled resources", "not ready. status: inprogress")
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
	case timedOut(message):
		return nil
	case containsAny(message, "failed pre-", "failed post-", "upgrade hooks failed", "hook "):
		f = &fault{code: reason.HookFailed, rank: rankUnspecific, headline: prefix + because(message), fix: "Read the hook's log while it runs again."}
	default:
		f = &fault{code: reason.HelmFailed, rank: rankUnspecific, edit: true, headline: prefix + because(cmp.Or(message, it.ready.Reason)), fix: "Correct what the message names."}
	}
	// These errors occur within seconds of an attempt's start, so one that is still running may not have them.
	if failed.retried && f.rank == rankHelm {
		if makesProgress(x, it) {
			return nil
		}
		if x.now.Sub(readyChanged(it)) > x.grace/4 {
			f.rank, f.inferred = rankUnspecific, true
		}
	}
	return f.with(failed.evidence).withLogs(logs)
}

func helmError(prefix string, it *item, message string) *fault {
	// A message from a chart's fail or required can contain anything, so it is not matched as a refusal.
	if !containsAny(message, "execution error at") {
		if f := refusal(prefix, it.title(), message); f != nil {
			f.rank = rankHelm
			if timedOut(message) && f.code != reason.WebhookUnreachable {
				f.rank = rankUnspecific
			}
			return f
		}
	}
	for _, pattern := range helmFaults {
		if containsAny(" "+message, pattern.phrases...) {
			return &fault{code: pattern.code, rank: pattern.rank, edit: true, headline: prefix + because(message), fix: pattern.fix}
		}
	}
	return nil
}

func (f *fault) withLogs(logs string) *fault {
	if logs == "" {
		return f
	}
	return f.with(helmLogsMarker + " " + quoteInFull(tail(logs, maxEvidence/2)))
}
