package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/ownership"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
)

// A pod that the scheduler rejects for its volumes has a storage fault. It is reported on the pod
// unless one of its claims has a fault of its own.

var claimNotFound = regexp.MustCompile(`persistentvolumeclaim "([^"]+)" (not found|is being deleted)`)

// volumeComplaint classifies what the scheduler says of a pod's volumes. It is zero for any other message.
func volumeComplaint(message string) reason.Code {
	switch {
	case claimNotFound.MatchString(message):
		return reason.ClaimMissing
	case containsAny(message, "unbound immediate persistentvolumeclaims", "unbound persistentvolumeclaims", "binding volumes", "non-existent persistentvolume", "non-existent pv",
		"waiting for ephemeral volume controller"):
		return reason.ClaimPending
	case containsAny(message, "enough free storage"):
		return reason.StoragePoolFull
	case containsAny(message, "available persistent volumes to bind"):
		return reason.ClaimWithoutVolume
	}
	return reason.Code{}
}

func volumesUnavailable(x *explainer, it *item) *fault {
	report := readScheduler(x, it)
	if report == nil || report.preempting {
		return nil
	}
	// The refusal of an ephemeral volume's claim is reported on its pod.
	if e := x.activeEvent(it, withReason("FailedBinding")); e != nil && volumeComplaint(report.message) == reason.ClaimPending {
		if refused := refusal(it.title()+" cannot get its claim", it.title(), e.message); refused != nil {
			return refused.with(e.evidence(it))
		}
	}
	claimNamed := func(name string) *item { return x.items[ownership.NewRef(cluster.ClaimKind, it.Meta.Namespace, name)] }
	f := &fault{code: volumeComplaint(report.message), rank: rankStorage, edit: true, headline: it.title() + " cannot get its volumes" + because(report.message)}
	for _, name := range claimsOf(it) {
		if claim := claimNamed(name); claim != nil && claim.notReady() {
			if f.code == reason.ClaimPending || x.examine(claim) != nil {
				return nil
			}
			f.details = append(f.details, claimTitle(decode[corev1.PersistentVolumeClaim](claim.Object))+" is pending.")
		}
	}
	switch f.code {
	case reason.ClaimMissing:
		match := claimNotFound.FindStringSubmatch(report.message)
		if claim := claimNamed(match[1]); claim != nil && !claim.terminating() {
			return nil
		}
		f.headline = fmt.Sprintf("%s mounts claim %s, which %s.", it.title(), match[1], strings.Replace(match[2], "not found", "does not exist", 1))
		f.fix = "Create the claim, or name one that exists."
		for above := range it.ancestors() {
			if above.parts != nil && partRefused(x, above) != nil {
				return nil
			}
		}
	case reason.ClaimPending:
		if x.stillStarting(it, it.Created()) {
			return nil
		}
		f.inferred, f.fix = true, "Look at the events of claim "+cmp.Or(text.List(claimsOf(it), 3), "in question")+"."
	case reason.StoragePoolFull:
		f.fix = "Choose a smaller size or another storage class, or ask an administrator for more storage."
	case reason.ClaimWithoutVolume:
		f.fix = "Choose a class that makes volumes, or ask an administrator for a volume that matches."
	default:
		return nil
	}
	return f.with(report.evidence)
}
