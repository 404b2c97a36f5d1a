package controller

import (
	"context"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/diagnose"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// The Ready condition belongs to Flux, and other controllers act on it. Headroom changes only its
// reason and message.

const (
	// Cozystack's flux-plunger deletes the newest Helm release Secret if Ready is False and its message
	// contains plungerWords, so Headroom writes harmlessForm instead.
	plungerWords = "has no deployed releases"
	harmlessForm = "has no release that was deployed"
)

var (
	// replaceable are Flux's reasons that do not name a cause and that no controller acts on.
	replaceable = []string{diagnose.ReasonProgressing, helmv2.InstallFailedReason, helmv2.UpgradeFailedReason,
		helmv2.RollbackSucceededReason, helmv2.UninstallSucceededReason}
	// readBack are the reasons that helm-controller acts on when it finds them.
	readBack = []string{"DependencyNotReady", "AccessDenied", "ArtifactFailed", "SourceNotReady", "ValuesError", "RESTClientError", "FactoryError"}
)

// wording is the part of a condition that Headroom may change.
type wording struct{ reason, message string }

// wantedReady returns the words that a release's Ready condition should get, or nil to leave it alone.
func wantedReady(release *helmv2.HelmRelease, status *v1alpha1.DiagnosisStatus, rewrite bool) *wording {
	ready := diagnose.ReadyCondition(release)
	if ready == nil || ready.Status == metav1.ConditionTrue || strings.Contains(ready.Message, plungerWords) {
		return nil
	}
	own := diagnose.OwnText(ready) && strings.Contains(ready.Message, reason.Pointer(""))
	var wanted wording
	switch flux := status.Release.Ready; {
	case !own && !slices.Contains(replaceable, ready.Reason):
		return nil
	case rewrite && len(status.Causes) > 0:
		wanted = wordingOf(status)
	case own && flux != nil && slices.Contains(replaceable, flux.Reason):
		wanted = wording{flux.Reason, flux.Message}
	default:
		return nil
	}
	wanted.message = strings.ReplaceAll(wanted.message, plungerWords, harmlessForm)
	if wanted == (wording{ready.Reason, ready.Message}) || slices.Contains(readBack, wanted.reason) {
		return nil
	}
	return &wanted
}

func wordingOf(status *v1alpha1.DiagnosisStatus) wording {
	cause := status.Causes[0]
	lines := []string{cause.Message, status.Release.Progress, reason.Pointer(reason.Reason(cause.Reason))}
	wanted := wording{cause.Reason, strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n  ")}
	if slices.Contains(readBack, wanted.reason) {
		wanted.reason = cause.Code
	}
	return wanted
}

// setReady fails with a conflict if the release has changed since it was read.
func (r *reconciler) setReady(ctx context.Context, release *helmv2.HelmRelease, wanted *wording) error {
	if wanted == nil {
		return nil
	}
	changed := release.DeepCopy()
	ready := diagnose.ReadyCondition(changed)
	ready.Reason, ready.Message = wanted.reason, wanted.message
	patch := client.MergeFromWithOptions(release, client.MergeFromWithOptimisticLock{})
	return client.IgnoreNotFound(r.client.Status().Patch(ctx, changed, patch))
}
