package diagnose

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
)

// A pending claim is a fault when its provisioner fails or nothing can serve it. One that waits for
// its pod to be scheduled, or for its data to be imported, is not.

const selectedNodeAnnotation = "volume.kubernetes.io/selected-node"

var (
	classNotFound = regexp.MustCompile(`storageclass\S* "([^"]+)" not found`)
	claimNotFound = regexp.MustCompile(`persistentvolumeclaim "([^"]+)" (not found|is being deleted)`)
)

func (x *explainer) claimFault(it *item) *finding {
	claim := as[corev1.PersistentVolumeClaim](it.Object)
	switch {
	case it.terminating():
		return nil
	case claim.Status.Phase == corev1.ClaimBound:
		return x.resizeFailure(it, claim)
	case claim.Status.Phase == corev1.ClaimLost:
		return &finding{code: reason.VolumeLost, rank: rankStorage, command: describe(it), evidence: []string{it.String() + ": Lost"},
			headline: fmt.Sprintf("Claim %s has lost its volume %s.", claim.Name, claim.Spec.VolumeName),
			fix:      "Ask an administrator to restore the volume, or restore the data from a backup into a new claim."}
	}
	f := x.pendingClaim(it, claim)
	if f != nil {
		f.rank, f.evidence = rankStorage, append([]string{it.String() + ": " + it.summary}, f.evidence...)
	}
	return f
}

func claimTitle(claim *corev1.PersistentVolumeClaim) string {
	size := claim.Spec.Resources.Requests.Storage().String()
	if class := claim.Spec.StorageClassName; class != nil && *class != "" {
		return fmt.Sprintf("Claim %s (%s of class %s)", claim.Name, size, *class)
	}
	return fmt.Sprintf("Claim %s (%s)", claim.Name, size)
}

func (x *explainer) pendingClaim(it *item, claim *corev1.PersistentVolumeClaim) *finding {
	if e := x.current(it, withReason("ProvisioningFailed"), "ProvisioningSucceeded", "WaitForFirstConsumer"); e != nil {
		match := classNotFound.FindStringSubmatch(e.message)
		if match == nil {
			return &finding{code: reason.ProvisioningFailed, edit: true, evidence: []string{e.evidence(it)},
				headline: claimTitle(claim) + " gets no volume" + because(e.message),
				fix:      "Choose a smaller size or another storage class, or ask an administrator to check the storage pool."}
		}
		if !x.knows(cluster.StorageClassKind) || x.view.StorageClass(match[1]) == nil {
			return x.classMissing(claim, match[1]).with(e.evidence(it))
		}
	}
	if e := x.current(it, withReason("FailedBinding", "VolumeMismatch"), "WaitForFirstConsumer", "ExternalProvisioning"); e != nil {
		return &finding{code: reason.ClaimWithoutVolume, edit: true, evidence: []string{e.evidence(it)},
			headline: claimTitle(claim) + " gets no volume" + because(e.message), fix: "Name a storage class." + x.usableClasses()}
	}
	if x.waitsForPod(it, claim) || claim.Spec.DataSourceRef != nil && claim.Spec.DataSourceRef.APIGroup != nil && isCustom(it.parent.kind) {
		return nil
	}
	if name := claim.Spec.StorageClassName; name != nil && *name != "" && x.knows(cluster.StorageClassKind) &&
		x.view.StorageClass(*name) == nil && len(x.view.AvailableVolumes(*name)) == 0 && (len(x.view.StorageClasses()) > 0 || !x.young(it.Created())) {
		return x.classMissing(claim, *name)
	}
	if x.stillStarting(it, it.Created()) {
		return nil
	}
	f := &finding{code: reason.ClaimPending, guessed: true, command: describe(it), headline: claimTitle(claim) + " is still pending.",
		fix: "Ask an administrator whether the class's provisioner runs."}
	if e := x.current(it, withReason("ExternalProvisioning", "Provisioning")); e != nil {
		f.headline, f.evidence = claimTitle(claim)+" is still pending"+because(e.message), []string{e.evidence(it)}
	} else if claim.Spec.StorageClassName == nil || *claim.Spec.StorageClassName == "" {
		f.code, f.headline, f.fix = reason.ClaimWithoutVolume, claimTitle(claim)+" has no storage class, and no volume matches it.", "Name a storage class."+x.usableClasses()
	}
	return f
}

// waitsForPod says whether a claim is pending only because no pod of it has been placed.
func (x *explainer) waitsForPod(it *item, claim *corev1.PersistentVolumeClaim) bool {
	if claim.Annotations[selectedNodeAnnotation] != "" {
		// The provisioner's time starts with the pod, which may be much younger than the claim.
		return it.parent.kind == cluster.PodKind && x.young(it.parent.Created())
	}
	if name := claim.Spec.StorageClassName; name != nil && x.knows(cluster.StorageClassKind) && x.view.StorageClass(*name) != nil {
		mode := x.view.StorageClass(*name).VolumeBindingMode
		return mode != nil && *mode == storagev1.VolumeBindingWaitForFirstConsumer
	}
	if it.lastEvent(withReason("WaitForFirstConsumer", "WaitForPodScheduled")) != nil {
		return true
	}
	// The scheduler weighs nodes only for a pod whose claims are bound or may wait.
	if it.parent.kind != cluster.PodKind {
		return false
	}
	scheduled := podCondition(it.parent.pod(), corev1.PodScheduled)
	return scheduled != nil && scheduled.Message != "" && !containsAny(scheduled.Message, "persistentvolumeclaim", "storageclass")
}

func (x *explainer) classMissing(claim *corev1.PersistentVolumeClaim, class string) *finding {
	return &finding{code: reason.ClaimClassMissing, edit: true,
		headline: fmt.Sprintf("Claim %s names StorageClass %s, which does not exist.", claim.Name, class),
		fix:      "Name another class and delete the pending claim, or ask an administrator to create this one." + x.usableClasses()}
}

func (x *explainer) usableClasses() string {
	if !x.knows(cluster.StorageClassKind) || len(x.view.StorageClasses()) == 0 {
		return ""
	}
	var names []string
	for _, class := range x.view.StorageClasses() {
		names = append(names, class.Name)
	}
	return " The cluster has " + text.List(names, 8) + "."
}

func growing(claim *corev1.PersistentVolumeClaim) bool {
	have := claim.Status.Capacity.Storage()
	return !have.IsZero() && have.Cmp(*claim.Spec.Resources.Requests.Storage()) < 0
}

func (x *explainer) resizeFailure(it *item, claim *corev1.PersistentVolumeClaim) *finding {
	if !growing(claim) {
		return nil
	}
	f := &finding{code: reason.VolumeResizeFailed, rank: rankOperator, edit: true,
		fix: "Go back to a smaller size, or ask an administrator to check the storage pool."}
	lead := fmt.Sprintf("Claim %s cannot grow from %s to %s", claim.Name, claim.Status.Capacity.Storage(), claim.Spec.Resources.Requests.Storage())
	if at := slices.IndexFunc(claim.Status.Conditions, func(c corev1.PersistentVolumeClaimCondition) bool {
		return c.Type == corev1.PersistentVolumeClaimControllerResizeError || c.Type == corev1.PersistentVolumeClaimNodeResizeError
	}); at >= 0 {
		c := claim.Status.Conditions[at]
		f.headline, f.since = lead+because(c.Message), c.LastTransitionTime.Time
		return f.with(fmt.Sprintf("%s: %s: %s", it, c.Type, whole(c.Message)))
	}
	if e := x.current(it, withReason("VolumeResizeFailed", "FileSystemResizeFailed"), "FileSystemResizeRequired"); e != nil {
		f.headline, f.since = lead+because(e.message), e.first
		return f.with(e.evidence(it))
	}
	return nil
}

// waitsForStorage says whether the scheduler blames a pod's volumes. The finding is nil where a
// claim has the fault, or is merely new.
func (x *explainer) waitsForStorage(it *item, said string) (*finding, bool) {
	f := &finding{rank: rankStorage, edit: true, headline: it.title() + " cannot get its volumes" + because(said)}
	var pending []*item
	for _, name := range claimsOf(it) {
		if claim := x.items[ref{cluster.ClaimKind, it.Meta.Namespace, name}]; claim != nil && claim.unwell() {
			pending = append(pending, claim)
		}
	}
	claimAtFault := slices.ContainsFunc(pending, func(claim *item) bool { return x.claimFault(claim) != nil })
	switch match := claimNotFound.FindStringSubmatch(said); {
	case match != nil:
		f.code, f.fix = reason.ClaimMissing, "Create the claim, or name one that exists."
		f.headline = fmt.Sprintf("%s mounts claim %s, which %s.", it.title(), match[1], map[string]string{"not found": "does not exist", "is being deleted": "is being deleted"}[match[2]])
		if claim := x.items[ref{cluster.ClaimKind, it.Meta.Namespace, match[1]}]; claim != nil && !claim.terminating() {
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
