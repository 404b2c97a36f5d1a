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
	code  reason.Code
	rank  rank
	signs []string
	fix   string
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
	{reason.HookFailed, rankVague, []string{"backofflimitexceeded", "test failed"}, "Read the hook's log while it runs again."},
}

// failure is the last error of a Helm action.
type failure struct {
	action, said, evidence string
	// retried is set when a later attempt is under way.
	retried bool
}

// lastHelmFailure returns nil when the present spec has not failed.
func lastHelmFailure(x *explainer, it *item) *failure {
	if it.ready == nil || isTrue(it.ready) {
		return nil
	}
	reason, message := it.ready.Reason, it.ready.Message
	released := failedCondition(it.release())
	remediated := reason == helmv2.RollbackSucceededReason || reason == helmv2.UninstallSucceededReason
	retried := it.ready.Status != metav1.ConditionFalse || reason == ReasonProgressing
	switch e := x.current(it, withReason(helmv2.InstallFailedReason, helmv2.UpgradeFailedReason), helmv2.InstallSucceededReason, helmv2.UpgradeSucceededReason); {
	case !retried && !remediated && message != "":
	case released != nil && (released.ObservedGeneration == 0 || released.ObservedGeneration >= it.Meta.Generation):
		reason, message = released.Reason, released.Message
	case released == nil && e != nil:
		reason, message = e.reason, e.message
	case retried:
		return nil
	}
	said, _, _ := strings.Cut(message, helmLogsMarker)
	action := map[string]string{helmv2.InstallFailedReason: "install", helmv2.UpgradeFailedReason: "upgrade", helmv2.UninstallFailedReason: "uninstall",
		helmv2.RollbackFailedReason: "roll back", helmv2.TestFailedReason: "test"}[reason]
	return &failure{action: cmp.Or(action, "apply"), said: strings.TrimSpace(said), retried: retried,
		evidence: it.String() + ": " + reason + ": " + whole(message)}
}

func timedOut(said string) bool {
	return containsAny(said, "deadline exceeded", "timed out waiting", "timeout waiting", "stalled resources", "not ready. status: inprogress")
}

func helmFailed(x *explainer, it *item) *fault {
	failed := lastHelmFailure(x, it)
	if failed == nil || it.ready.Reason == reasonDependencyNotReady || it.ready.Reason == reasonValuesError ||
		it.ready.Reason == reasonSourceNotReady || it.ready.Reason == "HealthCheckCanceled" {
		return nil
	}
	lead := "Helm could not " + failed.action + " " + it.Meta.Name
	said, logs := helmPreamble.ReplaceAllString(failed.said, ""), helmLogs(it)
	f := helmError(lead, it, said)
	if f == nil && logs != "" {
		f = refusal(lead, it.title(), tail(logs, maxEvidence))
	}
	switch {
	case f != nil:
	case timedOut(said):
		return nil
	case containsAny(said, "failed pre-", "failed post-", "upgrade hooks failed", "hook "):
		f = &fault{code: reason.HookFailed, rank: rankVague, headline: lead + because(said), fix: "Read the hook's log while it runs again."}
	default:
		f = &fault{code: reason.HelmFailed, rank: rankVague, edit: true, headline: lead + because(cmp.Or(said, it.ready.Reason)), fix: "Correct what the message names."}
	}
	// Such errors come within seconds, so an attempt that is still running may have got past it.
	if failed.retried && f.rank == rankHelm {
		if makesProgress(x, it) {
			return nil
		}
		if x.now.Sub(readyChanged(it)) > x.grace/4 {
			f.rank, f.guessed = rankVague, true
		}
	}
	return f.with(failed.evidence).withLogs(logs)
}

func helmError(lead string, it *item, said string) *fault {
	// A chart's own words, from fail or required, may sound like anything.
	if !containsAny(said, "execution error at") {
		if f := refusal(lead, it.title(), said); f != nil {
			f.rank = rankHelm
			if timedOut(said) && f.code != reason.WebhookUnreachable {
				f.rank = rankVague
			}
			return f
		}
	}
	for _, pattern := range helmFaults {
		if containsAny(" "+said, pattern.signs...) {
			return &fault{code: pattern.code, rank: pattern.rank, edit: true, headline: lead + because(said), fix: pattern.fix}
		}
	}
	return nil
}

func (f *fault) withLogs(logs string) *fault {
	if logs == "" {
		return f
	}
	return f.with(helmLogsMarker + " " + whole(tail(logs, maxEvidence/2)))
}
