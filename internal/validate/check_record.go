package validate

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// Helm stores a release, with its chart and all that it renders, in one Secret of at most 1Mi. The size is
// an estimate, so one that is less than a fifth over only warns.
func checkRecord(release *Release) []finding.Finding {
	if release == nil || release.RecordSize <= corev1.MaxSecretSize {
		return nil
	}
	excess := float64(release.RecordSize) / corev1.MaxSecretSize
	found := finding.Finding{
		Code: reason.ReleaseTooLarge, Key: "validate/record/" + release.Name, Excess: excess - 1, Subject: "Release " + release.Name,
		Predicate: fmt.Sprintf("would need about %.1fMi for Helm's record of it, and the Secret that holds that takes 1Mi", excess),
		Remedy:    "move large files and objects out of the chart",
	}
	if excess < 1.2 {
		found.Outlook = finding.Unproved
	}
	return []finding.Finding{found}
}
