package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/text"
)

const (
	maxHistory  = 10
	maxHelmLogs = 4096
	noRetry     = "Flux will not retry by itself"
)

var runningAction = regexp.MustCompile(`Running '(install|upgrade)' action with timeout of (\S+)`)

// attempt is the Helm action that runs, or else the last one that did.
type attempt struct {
	action  helmv2.ReleaseAction
	number  int64
	running bool
	timeout time.Duration
	// deadline is set while the attempt runs.
	deadline time.Time
	// retry is nil under the RemediateOnFailure strategy. retries then applies, and is -1 for no limit.
	retry   helmv2.Retry
	retries int
	stalled bool
}

func attemptOf(it *item) attempt {
	release := it.release()
	status := release.Status
	a := attempt{
		action:  status.LastAttemptedReleaseAction,
		number:  max(status.Failures, status.InstallFailures+status.UpgradeFailures),
		stalled: meta.IsStatusConditionTrue(status.Conditions, "Stalled"),
	}
	if it.ready == nil {
		return a
	}
	if match := runningAction.FindStringSubmatch(it.ready.Message); match != nil && it.ready.Status == metav1.ConditionUnknown {
		a.action, a.running = helmv2.ReleaseAction(match[1]), true
		a.timeout, _ = time.ParseDuration(match[2])
	}
	switch {
	case a.running:
		a.number++
	case it.ready.Reason == helmv2.InstallFailedReason:
		a.action, a.number = helmv2.ReleaseActionInstall, max(a.number, 1)
	case it.ready.Reason == helmv2.UpgradeFailedReason, it.ready.Reason == helmv2.RollbackSucceededReason:
		a.action, a.number = helmv2.ReleaseActionUpgrade, max(a.number, 1)
	}
	timeout, remediation := release.GetInstall().GetTimeout(release.GetTimeout()), release.GetInstall().GetRemediation()
	a.retry = release.GetInstall().GetRetry(false)
	if a.action == helmv2.ReleaseActionUpgrade {
		timeout, remediation = release.GetUpgrade().GetTimeout(release.GetTimeout()), release.GetUpgrade().GetRemediation()
		a.retry = release.GetUpgrade().GetRetry(false)
	}
	a.timeout, a.retries = cmp.Or(a.timeout, timeout.Duration), remediation.GetRetries()
	if a.retry == nil {
		// Failures also counts rollbacks and uninstalls, which use up no retry.
		if own := remediation.GetFailureCount(release); own > 0 && a.running {
			a.number = own + 1
		} else if own > 0 {
			a.number = own
		}
	}
	if started := readyChanged(it); a.running && !started.IsZero() {
		a.deadline = started.Add(a.timeout)
	}
	return a
}

func (a attempt) forever() bool { return !a.stalled && (a.retry != nil || a.retries < 0) }

// givenUp says whether only a change or a request will make Flux try again.
func (a attempt) givenUp() bool {
	return a.stalled || !a.running && !a.forever() && a.number > int64(a.retries)
}

// sentence describes the attempt and what Flux does next. It is empty when no action has been tried.
func (a attempt) sentence() string {
	if a.action == "" || a.number == 0 {
		return ""
	}
	state := "failed"
	if a.running {
		state = "has a timeout of " + a.timeout.String()
		if !a.deadline.IsZero() {
			state = fmt.Sprintf("times out at %s (after %s)", a.deadline.UTC().Format(time.RFC3339), a.timeout)
		}
	}
	var then string
	switch left := int64(a.retries) + 1 - a.number; {
	case a.forever() && a.retry != nil:
		then = fmt.Sprintf("Flux retries every %s, for ever", a.retry.GetRetryInterval())
	case a.forever():
		then = "Flux retries for ever"
	case a.stalled || left <= 0:
		then = noRetry
	default:
		then = "Flux will try " + text.Count(left, "more time")
	}
	return fmt.Sprintf("Attempt %d to %s %s; %s.", a.number, a.action, state, then)
}

func releaseStatus(it *item) *v1alpha1.ReleaseStatus {
	if it.placeholder {
		return nil
	}
	status := &v1alpha1.ReleaseStatus{Name: it.Meta.Name, Generation: it.Meta.Generation, Ready: it.ready.DeepCopy()}
	history := newestFirst(it.release().Status.History)
	for _, snapshot := range history[:min(len(history), maxHistory)] {
		revision := v1alpha1.Revision{Version: int64(snapshot.Version), Chart: snapshot.VersionedChartName(), Status: snapshot.Status}
		if !snapshot.LastDeployed.IsZero() {
			revision.Deployed = snapshot.LastDeployed.DeepCopy()
		}
		status.History = append(status.History, revision)
	}
	if isTrue(it.ready) {
		return status
	}
	status.HelmLogs = tail(printable(helmLogs(it)), maxHelmLogs)
	a := attemptOf(it)
	if status.Progress = a.sentence(); status.Progress == "" || it.release().Spec.Suspend {
		status.Progress = ""
		return status
	}
	status.Action, status.Attempt, status.Timeout, status.RetriesForever = string(a.action), a.number, a.timeout.String(), a.forever()
	status.Strategy = string(helmv2.ActionStrategyRemediateOnFailure)
	if a.retry != nil {
		status.Strategy, status.RetryInterval = string(helmv2.ActionStrategyRetryOnFailure), a.retry.GetRetryInterval().String()
	}
	if !a.deadline.IsZero() {
		status.TimesOutAt = &metav1.Time{Time: a.deadline}
	}
	return status
}
