package diagnose

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// A claim that cannot grow stays Bound, so only its conditions and events show the fault.

func resizing(claim *corev1.PersistentVolumeClaim) bool {
	have := claim.Status.Capacity.Storage()
	return !have.IsZero() && have.Cmp(*claim.Spec.Resources.Requests.Storage()) < 0
}

func resizeFailed(x *explainer, it *item) *fault {
	claim := decode[corev1.PersistentVolumeClaim](it.Object)
	if claim.Status.Phase != corev1.ClaimBound || !resizing(claim) {
		return nil
	}
	f := &fault{code: reason.VolumeResizeFailed, rank: rankOperator, edit: true,
		fix: "Go back to a smaller size, or ask an administrator to check the storage pool."}
	prefix := fmt.Sprintf("Claim %s cannot grow from %s to %s", claim.Name, claim.Status.Capacity.Storage(), claim.Spec.Resources.Requests.Storage())
	if at := slices.IndexFunc(claim.Status.Conditions, func(c corev1.PersistentVolumeClaimCondition) bool {
		return c.Type == corev1.PersistentVolumeClaimControllerResizeError || c.Type == corev1.PersistentVolumeClaimNodeResizeError
	}); at >= 0 {
		c := claim.Status.Conditions[at]
		f.headline, f.since = prefix+because(c.Message), c.LastTransitionTime.Time
		return f.with(fmt.Sprintf("%s: %s: %s", it, c.Type, quoteInFull(c.Message)))
	}
	if e := x.activeEvent(it, withReason("VolumeResizeFailed", "FileSystemResizeFailed"), "FileSystemResizeRequired"); e != nil {
		f.headline, f.since = prefix+because(e.message), e.first
		return f.with(e.evidence(it))
	}
	return nil
}
