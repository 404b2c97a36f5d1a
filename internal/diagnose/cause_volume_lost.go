package diagnose

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/reason"
)

// A claim is Lost when its PersistentVolume was deleted.

func volumeLost(_ *explainer, it *item) *fault {
	claim := decode[corev1.PersistentVolumeClaim](it.Object)
	if claim.Status.Phase != corev1.ClaimLost {
		return nil
	}
	return &fault{code: reason.VolumeLost, rank: rankStorage, referred: true, command: describe(it), evidence: []string{it.String() + ": Lost"},
		headline: fmt.Sprintf("Claim %s has lost its volume %s.", claim.Name, claim.Spec.VolumeName),
		fix:      "Ask an administrator to restore the volume, or restore the data from a backup into a new claim."}
}
