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

const (
	selectedNodeAnnotation = "volume.kubernetes.io/selected-node"
	defaultClassAnnotation = "storageclass.kubernetes.io/is-default-class"
)

var classNotFound = regexp.MustCompile(`storageclass\S* "([^"]+)" not found`)

func claimPending(x *explainer, it *item) *fault {
	claim := decode[corev1.PersistentVolumeClaim](it.Object)
	if claim.Status.Phase == corev1.ClaimBound || claim.Status.Phase == corev1.ClaimLost {
		return nil
	}
	f := pendingClaimFault(x, it, claim)
	if f != nil {
		f.rank, f.evidence = max(f.rank, rankStorage), append([]string{it.String() + ": " + it.summary}, f.evidence...)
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

func pendingClaimFault(x *explainer, it *item, claim *corev1.PersistentVolumeClaim) *fault {
	// A provisioner that finds a node full hands the claim back to the scheduler, where it waits again. That
	// ends the fault only if the pod is no longer held up by its volumes.
	ending := []string{"ProvisioningSucceeded"}
	if report := readScheduler(x, it.parent); it.parent.kind != cluster.PodKind || report == nil || report.blamesNodes() {
		ending = append(ending, "WaitForFirstConsumer")
	}
	if e := x.activeEvent(it, withReason("ProvisioningFailed"), ending...); e != nil {
		// A provisioner's first calls often time out while the volume is still being made.
		if containsAny(e.message, "deadlineexceeded", "code = aborted", "the object has been modified") && x.stillStarting(it, it.Created()) {
			return nil
		}
		match := classNotFound.FindStringSubmatch(e.message)
		if match == nil {
			return &fault{code: reason.ProvisioningFailed, edit: true, evidence: []string{e.evidence(it)},
				headline: claimTitle(claim) + " gets no volume" + because(e.message),
				details:  []string{claimModes(claim)}, fix: provisioningFix(e.message)}
		}
		if !x.knows(cluster.StorageClassKind) || x.view.StorageClass(match[1]) == nil {
			return classMissing(x, claim, match[1]).with(e.evidence(it))
		}
	}
	if e := x.activeEvent(it, withReason("FailedBinding", "VolumeMismatch"), "WaitForFirstConsumer", "ExternalProvisioning"); e != nil {
		return &fault{code: reason.ClaimWithoutVolume, edit: true, evidence: []string{e.evidence(it)},
			headline: claimTitle(claim) + " gets no volume" + because(e.message), fix: adviceFor(e.message, bindingAdvice, "Name a storage class."+usableClasses(x))}
	}
	if claim.Spec.DataSourceRef != nil && claim.Spec.DataSourceRef.APIGroup != nil && isCustom(it.parent.kind) {
		return nil
	}
	if waitsForPod(x, it, claim) {
		return cmp.Or(schedulerSkipped(x, it, claim), claimUnused(x, it, claim))
	}
	if name := claim.Spec.StorageClassName; name != nil && *name != "" && x.knows(cluster.StorageClassKind) &&
		x.view.StorageClass(*name) == nil && len(x.view.AvailableVolumes(*name)) == 0 && (len(x.view.StorageClasses()) > 0 || !x.withinGrace(it.Created())) {
		return classMissing(x, claim, *name)
	}
	if x.stillStarting(it, it.Created()) {
		return nil
	}
	f := &fault{code: reason.ClaimPending, inferred: true, referred: true, command: describe(it), headline: claimTitle(claim) + " is still pending.",
		fix: "Ask an administrator whether the class's provisioner runs."}
	if e := x.activeEvent(it, withReason("ExternalProvisioning", "Provisioning")); e != nil {
		f.headline, f.evidence = claimTitle(claim)+" is still pending"+because(e.message), []string{e.evidence(it)}
	} else if claim.Spec.StorageClassName == nil || *claim.Spec.StorageClassName == "" {
		f.code, f.headline, f.fix = reason.ClaimWithoutVolume, claimTitle(claim)+" has no storage class, and no volume matches it.", "Name a storage class."+usableClasses(x)
		f.referred = false
	}
	return f
}

var provisioningAdvice = []advice{
	{[]string{"capabilit", "access mode", "accessmode", "readwritemany", "multi_node", "multi node", "volume mode", "block volume"},
		"Choose an access mode and volume mode that the class supports, or a class that supports these."},
	{[]string{"minimum", "too small", "less than"}, "Choose a size that the class allows, or another class."},
	{[]string{"snapshot", "datasource", "data source"}, "Check that the claim's data source exists, is ready and is no larger than the claim."},
	{[]string{"topology"}, "Ask an administrator whether the class's driver runs on the nodes that can take the pod."},
	{[]string{"secret", "unauthorized", "permission", "credentials", "deadlineexceeded", "connection refused"}, "Ask an administrator to check the class's driver and its credentials."},
}

var bindingAdvice = []advice{
	{[]string{"already bound"}, "Name another volume, or ask an administrator to clear the claimRef of this one."},
	{[]string{"cannot bind to requested volume"}, "Give the claim the class, size and modes of the volume that it names."},
}

func provisioningFix(message string) string {
	return adviceFor(message, provisioningAdvice, "Choose a smaller size or another storage class, or ask an administrator to check the storage pool.")
}

func claimModes(claim *corev1.PersistentVolumeClaim) string {
	mode := corev1.PersistentVolumeFilesystem
	if claim.Spec.VolumeMode != nil {
		mode = *claim.Spec.VolumeMode
	}
	var modes []string
	for _, access := range claim.Spec.AccessModes {
		modes = append(modes, string(access))
	}
	return fmt.Sprintf("It asks for %s.", text.List(append(modes, "volume mode "+string(mode)), 5))
}

// schedulerSkipped reports a claim that waits for the scheduler to choose a node for a pod that names its own.
func schedulerSkipped(x *explainer, it *item, claim *corev1.PersistentVolumeClaim) *fault {
	pod := it.parent
	if pod.kind != cluster.PodKind || pod.pod().Spec.NodeName == "" || x.withinGrace(pod.Created()) || it.lastEvent(withReason("ExternalProvisioning", "Provisioning")) != nil {
		return nil
	}
	return &fault{code: reason.ClaimWithoutVolume, edit: true,
		headline: claimTitle(claim) + " binds only once the scheduler places its pod (WaitForFirstConsumer), and " + pod.title() + " bypasses the scheduler with nodeName.",
		fix:      "Replace nodeName with a node selector."}
}

// claimUnused reports a claim that Helm waits for and that waits for a pod, when nothing that runs mounts it.
func claimUnused(x *explainer, it *item, claim *corev1.PersistentVolumeClaim) *fault {
	release := it.parent
	if !release.isRelease() {
		return nil
	}
	failed := lastHelmFailure(x, release)
	if failed != nil && timedOut(failed.message) {
		if names := awaited(failed.message); len(names) > 0 && !slices.Contains(names, it.String()) {
			return nil
		}
	} else if pending, _ := unreadyObjects(release, nil); !attemptOf(release).running || len(pending) > 1 || x.notYetStuck(it.Created()) {
		return nil
	}
	return &fault{code: reason.ClaimUnused, rank: rankWaiting, edit: true,
		headline: claimTitle(claim) + " binds only once a pod mounts it (WaitForFirstConsumer). No pod does, and Helm waits for it.",
		details:  []string{"A CronJob or a post-install hook would mount it only later."},
		fix:      "Choose a class that binds at once, leave the claim out, or set disableWait for the release."}
}

// waitsForPod says whether a claim is pending only because no pod of it has been placed.
func waitsForPod(x *explainer, it *item, claim *corev1.PersistentVolumeClaim) bool {
	if claim.Annotations[selectedNodeAnnotation] != "" {
		// Provisioning starts when the pod is scheduled, and the pod may be much newer than the claim.
		return it.parent.kind == cluster.PodKind && x.withinGrace(it.parent.Created())
	}
	if class := classOf(x, claim); class != nil {
		return class.VolumeBindingMode != nil && *class.VolumeBindingMode == storagev1.VolumeBindingWaitForFirstConsumer
	}
	if it.lastEvent(withReason("WaitForFirstConsumer", "WaitForPodScheduled")) != nil {
		return true
	}
	// The scheduler filters nodes only when a pod's claims are bound or wait for their first consumer.
	if it.parent.kind != cluster.PodKind {
		return false
	}
	scheduled := podCondition(it.parent.pod(), corev1.PodScheduled)
	return scheduled != nil && scheduled.Message != "" && !containsAny(scheduled.Message, "persistentvolumeclaim", "storageclass")
}

// classOf returns the class that a claim names, or else the default one, or nil.
func classOf(x *explainer, claim *corev1.PersistentVolumeClaim) *storagev1.StorageClass {
	if !x.knows(cluster.StorageClassKind) {
		return nil
	}
	if name := claim.Spec.StorageClassName; name != nil {
		return x.view.StorageClass(*name)
	}
	for _, class := range x.view.StorageClasses() {
		if class.Annotations[defaultClassAnnotation] == "true" {
			return class
		}
	}
	return nil
}

func classMissing(x *explainer, claim *corev1.PersistentVolumeClaim, class string) *fault {
	return &fault{code: reason.ClaimClassMissing, edit: true,
		headline: fmt.Sprintf("Claim %s names StorageClass %s, which does not exist.", claim.Name, class),
		fix:      "Name another class and delete the pending claim, or ask an administrator to create this one." + usableClasses(x)}
}

func usableClasses(x *explainer) string {
	if !x.knows(cluster.StorageClassKind) || len(x.view.StorageClasses()) == 0 {
		return ""
	}
	var names []string
	for _, class := range x.view.StorageClasses() {
		names = append(names, class.Name)
	}
	return " The cluster has " + text.List(names, 8) + "."
}
