package diagnose

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// The reasons of helm-controller that its API package does not name.
const (
	ReasonProgressing        = "Progressing"
	reasonDependencyNotReady = helmv2.DependencyNotReadyReason
	reasonAccessDenied       = "AccessDenied"
	reasonSourceNotReady     = "SourceNotReady"
	reasonValuesError        = "ValuesError"
)

const helmLogsMarker = "Last Helm logs:"

// ReadyCondition returns a release's Ready condition as it stands, or nil.
func ReadyCondition(release *helmv2.HelmRelease) *metav1.Condition {
	return meta.FindStatusCondition(release.Status.Conditions, "Ready")
}

// OwnText reports whether Headroom wrote a condition's reason. DependencyNotReady always means Flux,
// because Headroom writes the cause's code for that reason instead.
func OwnText(ready *metav1.Condition) bool {
	if ready == nil || ready.Reason == reasonDependencyNotReady {
		return false
	}
	return slices.Contains(reason.All(), reason.Reason(ready.Reason)) ||
		slices.ContainsFunc(reason.DependencyNotReady.Codes(), func(code reason.Code) bool { return code.String() == ready.Reason })
}

// FluxReady returns a release's Ready condition as Flux wrote it, or nil. When Headroom has replaced it, it is
// restored from the condition that Flux copied it from, or else from the stored Diagnosis.
func FluxReady(release *helmv2.HelmRelease, stored *v1alpha1.DiagnosisStatus) *v1alpha1.FluxCondition {
	ready := ReadyCondition(release)
	if ready == nil {
		return nil
	}
	if !OwnText(ready) {
		return &v1alpha1.FluxCondition{Status: ready.Status, Reason: ready.Reason, Message: ready.Message}
	}
	original, fallback := meta.FindStatusCondition(release.Status.Conditions, "Reconciling"), ReasonProgressing
	if original != nil && (original.Reason != ReasonProgressing || !strings.HasPrefix(original.Message, "Running '")) {
		original = nil
	}
	if ready.Status == metav1.ConditionFalse {
		original, fallback = failedCondition(release), helmv2.InstallFailedReason
		if release.Status.LastAttemptedReleaseAction == helmv2.ReleaseActionUpgrade {
			fallback = helmv2.UpgradeFailedReason
		}
		// Flux copies Remediated to Ready in preference to Released, and removes it when it retries.
		original = cmp.Or(meta.FindStatusCondition(release.Status.Conditions, helmv2.RemediatedCondition), original)
	}
	if original != nil {
		return &v1alpha1.FluxCondition{Status: ready.Status, Reason: original.Reason, Message: original.Message}
	}
	if stored != nil && stored.Release != nil && stored.Release.Ready != nil && stored.Release.Ready.Status == ready.Status {
		return stored.Release.Ready
	}
	return &v1alpha1.FluxCondition{Status: ready.Status, Reason: fallback}
}

// failedCondition returns the Released condition when it records a failed install or upgrade, and else nil.
func failedCondition(release *helmv2.HelmRelease) *metav1.Condition {
	released := meta.FindStatusCondition(release.Status.Conditions, helmv2.ReleasedCondition)
	if released == nil || released.Reason != helmv2.InstallFailedReason && released.Reason != helmv2.UpgradeFailedReason {
		return nil
	}
	return released
}

func isTrue(ready *v1alpha1.FluxCondition) bool {
	return ready != nil && ready.Status == metav1.ConditionTrue
}

// fluxMessages joins the messages that Flux wrote in a release's Ready and Released conditions.
func fluxMessages(release *item) string {
	var words string
	if release.ready != nil {
		words = release.ready.Message
	}
	if failed := failedCondition(release.release()); failed != nil {
		words += "\n" + failed.Message
	}
	return words
}

// Unobserved says whether helm-controller has yet to look at a release's present spec.
func Unobserved(release *helmv2.HelmRelease) bool {
	seen := max(release.Status.ObservedGeneration, release.Status.LastAttemptedGeneration)
	for _, c := range release.Status.Conditions {
		seen = max(seen, c.ObservedGeneration)
	}
	return len(release.Status.Conditions) == 0 || seen > 0 && seen < release.Generation
}

// readyIsStale says whether a release's Ready condition is about an earlier spec. helm-controller marks
// a release as reconciling a moment before it touches that condition.
func readyIsStale(release *helmv2.HelmRelease) bool {
	ready := ReadyCondition(release)
	return Unobserved(release) || ready != nil && ready.ObservedGeneration > 0 && max(ready.ObservedGeneration, release.Status.ObservedGeneration) < release.Generation
}

// readyChanged is when Flux last changed a release's Ready condition.
func readyChanged(release *item) time.Time {
	if ready := ReadyCondition(release.release()); ready != nil {
		return latest(ready.LastTransitionTime.Time, release.Created())
	}
	return release.Created()
}

func releaseHealth(it *item) health {
	if isTrue(it.ready) {
		return health{state: ready, summary: it.ready.Reason}
	}
	h := health{state: unavailable, summary: "nothing reported yet", since: failingSince(it)}
	if it.ready != nil {
		h.summary = cmp.Or(it.ready.Reason, "not ready")
	}
	// When a release has made no object that counts, its own state is the application's.
	if !slices.ContainsFunc(slices.Collect(it.all()), func(below *item) bool { return below.counts && !below.external }) {
		h.state, h.counts = missing, true
	}
	return h
}

// failingSince returns when a release began to fail. It also reads the history, since each retry resets
// the Ready condition's lastTransitionTime.
func failingSince(it *item) time.Time {
	release := it.release()
	since := readyChanged(it)
	if failed := failedCondition(release); failed != nil {
		since = earliest(since, failed.LastTransitionTime.Time)
	}
	history := newestFirst(release.Status.History)
	for _, snapshot := range history {
		if snapshot.Status == "deployed" {
			return since
		}
		since = earliest(since, snapshot.LastDeployed.Time)
		if snapshot.Version == 1 && snapshot.Status != "superseded" {
			return earliest(since, it.Created())
		}
	}
	if len(history) == 0 && release.Status.LastAttemptedReleaseAction == helmv2.ReleaseActionInstall {
		return earliest(since, it.Created())
	}
	return since
}

func newestFirst(history helmv2.Snapshots) helmv2.Snapshots {
	sorted := slices.DeleteFunc(slices.Clone(history), func(s *helmv2.Snapshot) bool { return s == nil })
	sorted.SortByVersion()
	return sorted
}

// helmLogs returns the log that came with a release's latest failure.
func helmLogs(release *item) string {
	message := fluxMessages(release)
	if e := release.lastEvent(func(e *event) bool { return e.warning && strings.Contains(e.message, helmLogsMarker) }); e != nil {
		message = e.message
	}
	_, logs, _ := strings.Cut(message, helmLogsMarker)
	return strings.TrimSpace(logs)
}

var awaitedPattern = regexp.MustCompile(`\b([A-Z]\w+)/(?:[a-z0-9-]*/)?([a-z0-9][a-z0-9.-]*)(?: status| not ready| still exists)|name: ([a-z0-9][a-z0-9.-]*), kind: ([A-Z]\w+), status`)

// awaited lists, as Kind/name, the objects that Helm's message says it waited for.
func awaited(message string) []string {
	var names []string
	for _, match := range awaitedPattern.FindAllStringSubmatch(message, -1) {
		names = append(names, match[1]+match[4]+"/"+match[2]+match[3])
	}
	return names
}

// notReadyFor says whether a release is not Ready, with one of these reasons.
func notReadyFor(release *item, reasons ...string) bool {
	return release.ready != nil && !isTrue(release.ready) && slices.Contains(reasons, release.ready.Reason)
}

func readyEvidence(it *item) string {
	return it.String() + ": " + it.ready.Reason + ": " + quoteInFull(it.ready.Message)
}
