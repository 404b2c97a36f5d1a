package diagnose

import (
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/reason"
)

const unobservedNote = "helm-controller has not reported on the present spec yet."

// Outcome is how an order ends, as far as one diagnosis tells.
type Outcome int

// The outcomes.
const (
	// Undecided orders are starting, or have a cause that may clear by itself.
	Undecided Outcome = iota
	Succeeded
	Failed
)

// How long a diagnosis must stay the same before its outcome is believed.
const (
	// oneMoreLook allows for inconsistencies between lists that were read a moment apart.
	oneMoreLook = time.Second
	// controllerDelay is the time that a stored Diagnosis may take to follow an edit.
	controllerDelay = 5 * time.Second
	// neighbourDelay is the time that others get to free quota, or to make a Secret or install a CRD.
	neighbourDelay = time.Minute
)

var (
	// permanentCodes clear only when somebody changes something.
	permanentCodes = []reason.Code{
		reason.RefusedBySchema, reason.HelmRenderFailed, reason.RefusedAsInvalid, reason.RefusedByPodSecurity, reason.RefusedByLimitRange,
		reason.RefusedWithoutLimits, reason.RefusedWithoutQuota, reason.APIVersionNotServed, reason.ReleaseRecordRefused, reason.FieldImmutable,
		reason.OwnershipConflict, reason.HelmForbidden, reason.DependencyCycle, reason.PullNotFound, reason.PullWrongPlatform, reason.ImageNameInvalid,
		reason.NoNodeFits, reason.TooFewNodes, reason.ClaimClassMissing, reason.VolumeLost, reason.JobHeldBySidecar, reason.ClaimUnused,
		reason.AboveLimitRange, reason.BelowLimitRange, reason.RatioTooHigh, reason.DefaultConflict, reason.QuotaValueMissing,
	}
	// lastingCodes usually need a change too, but may clear once another controller or release finishes its work.
	lastingCodes = []reason.Code{
		reason.RefusedByQuota, reason.OverQuota, reason.RefusedByWebhook, reason.KindNotServed, reason.PullDenied, reason.ReleaseSuspended, reason.ReleaseLocked,
		reason.SecretMissing, reason.ConfigMapMissing, reason.ConfigKeyMissing, reason.ServiceAccountMissing, reason.PodClassMissing, reason.ClaimMissing,
		reason.StartFailed, reason.OOMKilled, reason.OOMKilledByDefault, reason.InitOOMKilled, reason.PodRejected, reason.EvictedAtLimit,
	}
)

// OutcomeOf judges a diagnosis for someone who waits for an order. The outcome counts once it has held
// for the returned time.
func OutcomeOf(status *v1alpha1.DiagnosisStatus) (outcome Outcome, hold time.Duration) {
	if slices.Contains(status.Notes, storedNote) || slices.Contains(status.Notes, partialNote) {
		hold = controllerDelay
	}
	switch {
	case slices.Contains(status.Notes, unobservedNote):
		return Undecided, 0
	case len(status.Causes) == 0 && Settled(status):
		return Succeeded, hold
	case givenUp(status.Release):
		return Failed, max(hold, oneMoreLook)
	}
	outcome = Undecided
	for _, cause := range status.Causes {
		is := func(code reason.Code) bool { return code.String() == cause.Code }
		switch {
		case aboutToBeReplaced(status, cause):
		case slices.ContainsFunc(permanentCodes, is):
			return Failed, max(hold, oneMoreLook)
		case slices.ContainsFunc(lastingCodes, is):
			outcome, hold = Failed, neighbourDelay
		}
	}
	return outcome, hold
}

func givenUp(release *v1alpha1.ReleaseStatus) bool {
	return release != nil && release.Ready != nil && release.Ready.Status == metav1.ConditionFalse &&
		!slices.Contains(notHelmsReasons, release.Ready.Reason) && strings.HasSuffix(release.Progress, noRetry+".")
}

// notHelmsReasons are the Ready reasons while Flux has yet to finish trying the current spec. The failure
// counts may then still be those of an earlier spec.
var notHelmsReasons = []string{ReasonProgressing, reasonDependencyNotReady, reasonSourceNotReady, reasonValuesError, helmv2.ArtifactFailedReason, "HealthCheckCanceled"}

// aboutToBeReplaced reports whether a cause is in an object that predates a pending or running upgrade,
// which may fix it.
func aboutToBeReplaced(status *v1alpha1.DiagnosisStatus, cause v1alpha1.Cause) bool {
	release := status.Release
	if release == nil || release.Ready == nil || cause.Object == "HelmRelease/"+release.Name {
		return false
	}
	if release.TimesOutAt == nil {
		return slices.Contains(notHelmsReasons, release.Ready.Reason)
	}
	timeout, _ := time.ParseDuration(release.Timeout)
	return release.Action == string(helmv2.ReleaseActionUpgrade) && release.Attempt == 1 && !slices.ContainsFunc(status.Timeline, func(moment v1alpha1.Moment) bool {
		return moment.Object == cause.Object && moment.Message == created && !moment.Time.Time.Before(release.TimesOutAt.Add(-timeout))
	})
}
