package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/ownership"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
)

// A pod that the scheduler holds back for its volumes has a storage fault, not a lack of room.

var claimNotFound = regexp.MustCompile(`persistentvolumeclaim "([^"]+)" (not found|is being deleted)`)

// waitsForStorage says whether the scheduler blames a pod's volumes. The finding is nil where a
// claim has the fault, or is merely new.
func (x *explainer) waitsForStorage(it *item, said string) (*finding, bool) {
	f := &finding{rank: rankStorage, edit: true, headline: it.title() + " cannot get its volumes" + because(said)}
	var pending []*item
	for _, name := range claimsOf(it) {
		if claim := x.items[ownership.NewRef(cluster.ClaimKind, it.Meta.Namespace, name)]; claim != nil && claim.unwell() {
			pending = append(pending, claim)
		}
	}
	claimAtFault := slices.ContainsFunc(pending, func(claim *item) bool { return x.claimFault(claim) != nil })
	switch match := claimNotFound.FindStringSubmatch(said); {
	case match != nil:
		f.code, f.fix = reason.ClaimMissing, "Create the claim, or name one that exists."
		f.headline = fmt.Sprintf("%s mounts claim %s, which %s.", it.title(), match[1], map[string]string{"not found": "does not exist", "is being deleted": "is being deleted"}[match[2]])
		if claim := x.items[ownership.NewRef(cluster.ClaimKind, it.Meta.Namespace, match[1])]; claim != nil && !claim.terminating() {
			return nil, true
		}
	case containsAny(said, "unbound immediate persistentvolumeclaims", "unbound persistentvolumeclaims", "binding volumes", "non-existent persistentvolume"):
		if len(pending) > 0 || x.stillStarting(it, it.Created()) {
			return nil, true
		}
		f.code, f.guessed, f.fix = reason.ClaimPending, true, "Look at the events of claim "+cmp.Or(text.List(claimsOf(it), 3), "in question")+"."
	case containsAny(said, "enough free storage"):
		f.code, f.fix = reason.StoragePoolFull, "Choose a smaller size or another storage class, or ask an administrator for more storage."
	case containsAny(said, "available persistent volumes to bind"):
		f.code, f.fix = reason.ClaimWithoutVolume, "Choose a class that makes volumes, or ask an administrator for a volume that matches."
	default:
		return nil, false
	}
	if claimAtFault {
		return nil, true
	}
	for _, claim := range pending {
		f.details = append(f.details, claimTitle(as[corev1.PersistentVolumeClaim](claim.Object))+" is pending.")
	}
	return f, true
}
