package capacity

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	volumehelper "k8s.io/component-helpers/storage/volume"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

// Each claim without a volume needs a StorageClass that makes one, or a free volume of its own
// that matches it. Where the class's driver publishes its capacity, some part of it must be large enough.
// Free space changes, so it proves nothing up to the size that all of the class's volumes would give back.
// This models the PersistentVolume controller and the scheduler's VolumeBinding plugin.
var storageCheck = check{run: checkStorage}

// unboundClaims is a number of like claims that have no volume yet.
type unboundClaims struct {
	claims *claimSet
	spec   corev1.PersistentVolumeClaimSpec
	count  int64
	// stuck is set for a claim that exists and waits.
	stuck *corev1.PersistentVolumeClaim
}

func unboundClaimsOf(e *evaluation) []unboundClaims {
	var all []unboundClaims
	for _, claims := range e.next.claims {
		if claims.isScratch() {
			continue
		}
		if fresh := claims.fresh(); fresh > 0 {
			all = append(all, unboundClaims{claims: claims, spec: claims.spec, count: fresh})
		}
		for _, stored := range claims.stored {
			// checkResizes reports a claim to which the order gives another class.
			spec := withDefaultClass(e.view, specOf(stored.PersistentVolumeClaim))
			if !isBound(stored.PersistentVolumeClaim) && !isBinding(e, stored.PersistentVolumeClaim) && (!claims.resizes || classOf(&spec) == classOf(&claims.spec)) {
				all = append(all, unboundClaims{claims: claims, spec: spec, count: 1, stuck: stored.PersistentVolumeClaim})
			}
		}
	}
	return all
}

// isBinding says whether a pending claim has been given its volume already.
func isBinding(e *evaluation, claim *corev1.PersistentVolumeClaim) bool {
	volume := e.view.Volume(claim.Spec.VolumeName)
	return volume != nil && volume.Spec.ClaimRef != nil && volume.Spec.ClaimRef.Namespace == claim.Namespace && volume.Spec.ClaimRef.Name == claim.Name
}

func checkStorage(e *evaluation) []violation {
	all := unboundClaimsOf(e)
	switch {
	case len(all) == 0:
		return nil
	case !e.view.Known(cluster.StorageClassKind):
		return []violation{unknown(cluster.StorageClassKind, "storage classes")}
	}
	var found []violation
	volumes := newMatching(e.view)
	for _, unbound := range all {
		class := e.view.StorageClass(classOf(&unbound.spec))
		var f *violation
		if provisions(class) && unbound.spec.VolumeName == "" && unbound.spec.Selector == nil {
			f = overCapacity(e, unbound, class)
		} else {
			f = new(withoutVolume(e, unbound, class))
		}
		if f == nil {
			continue
		}
		if f.count = unbound.count - volumes.assign(unbound); f.count > 0 {
			found = append(found, withCaveats(e, *f, unbound))
		}
	}
	return mergeByKey(found)
}

// withCaveats adds to a violation what Headroom could not see, and what it knows of stored claims and free volumes.
func withCaveats(e *evaluation, f violation, unbound unboundClaims) violation {
	switch {
	case !e.view.Known(cluster.ClaimKind):
		return unknown(cluster.ClaimKind, "storage")
	case !e.view.Known(cluster.VolumeKind):
		f.Outlook = max(f.Outlook, finding.Unproved)
		f.Details = append(f.Details, "Headroom sees no PersistentVolume objects, and a free one might match")
	}
	if f.Code == reason.NoFreeVolume {
		f.Excess = float64(f.count)
	}
	if unbound.stuck != nil {
		f.Details = append(f.Details, "Claim "+unbound.stuck.Name+" exists with this spec and will be reused; delete it to have it made anew")
	} else if f.count < unbound.count {
		f.Details = append(f.Details, fmt.Sprintf("Free volumes match %d of its %d claims", unbound.count-f.count, unbound.count))
	}
	return f
}

func withoutVolume(e *evaluation, unbound unboundClaims, class *storagev1.StorageClass) violation {
	name, size := classOf(&unbound.spec), quantity.FormatUp(corev1.ResourceStorage, sizeOf(&unbound.spec))
	problem := finding.Finding{Code: reason.NoFreeVolume, Key: "storage/" + unbound.claims.key() + "/" + name, Excess: 1, Ask: "to add a volume that matches"}
	switch {
	case unbound.spec.VolumeName != "":
		problem.Predicate = fmt.Sprintf("names volume %s, which is missing, taken or does not match it", unbound.spec.VolumeName)
		if e.view.Volume(unbound.spec.VolumeName) == nil && class != nil {
			problem.Outlook = finding.Unproved
		}
		return unbound.claims.violation(values.Keys("volumeName"), problem)
	case provisions(class):
		// Most provisioners refuse a claim with a selector, but not all.
		problem.Outlook, problem.Predicate = finding.Unproved, "has a selector that no free volume of "+size+" matches"
		return unbound.claims.violation(values.Keys("selector"), problem)
	case class != nil:
		problem.Predicate = fmt.Sprintf("needs a free volume of %s, since StorageClass %s makes none", size, name)
	case name != "":
		problem.Code, problem.Predicate = reason.UnknownStorageClass, fmt.Sprintf("names StorageClass %s, which does not exist", name)
		problem.Ask = "to create StorageClass " + name
	case unbound.spec.StorageClassName == nil:
		problem.Code, problem.Predicate = reason.NoDefaultClass, "names no StorageClass, and the cluster has no default"
		problem.Ask = "to make a StorageClass the default"
	default:
		problem.Predicate = fmt.Sprintf("needs a free volume of %s, since its StorageClass is the empty one", size)
	}
	problem.Got, problem.Candidates = name, usableClasses(e, name)
	problem.Details = []string{classesLine(name, problem.Candidates, class == nil)}
	return unbound.claims.violation(classField, problem)
}

// usableClasses lists the classes that make volumes: a near spelling first, then the default.
func usableClasses(e *evaluation, written string) []string {
	classes := slices.DeleteFunc(e.view.StorageClasses(), func(class *storagev1.StorageClass) bool { return !provisions(class) || class.Name == written })
	rank := func(class *storagev1.StorageClass) int {
		const farthest = 1 << 10
		switch {
		case isNear(written, class.Name):
			return text.Distance(written, class.Name)
		case isDefault(class):
			return farthest - 1
		}
		return farthest
	}
	slices.SortStableFunc(classes, func(a, b *storagev1.StorageClass) int { return cmp.Compare(rank(a), rank(b)) })
	names := make([]string, len(classes))
	for i, class := range classes {
		names[i] = class.Name
	}
	return names
}

func classesLine(written string, usable []string, mayBeMisspelt bool) string {
	if len(usable) == 0 {
		return "The cluster has no StorageClass that makes volumes"
	}
	line := "Usable classes: " + text.List(slices.Sorted(slices.Values(usable)), 2*mostListed)
	if mayBeMisspelt && isNear(written, usable[0]) {
		line += "; the nearest spelling is " + usable[0]
	}
	return line
}

func isNear(written, name string) bool {
	return written != "" && text.Distance(written, name) <= max(2, len(name)/3)
}

// overCapacity returns nil unless the class publishes its capacity and no part of it is large enough.
func overCapacity(e *evaluation, unbound unboundClaims, class *storagev1.StorageClass) *violation {
	size := sizeOf(&unbound.spec)
	var (
		largest   resource.Quantity
		published bool
	)
	for capacity := range e.view.StorageCapacities(class.Name) {
		if largest, published = greater(largest, largestVolume(capacity)), true; !exceeds(size, largest) {
			return nil
		}
	}
	if !published {
		return nil
	}
	problem := finding.Finding{
		Code: reason.VolumeTooLarge, Key: "capacity/" + unbound.claims.key(), Excess: gap(size, largest), Resource: corev1.ResourceStorage,
		Shortage: &finding.Shortage{Limit: finding.StorageClass, Name: class.Name, Resource: corev1.ResourceStorage, Need: size, Available: largest},
		Got:      quantity.Exact(corev1.ResourceStorage, size), Candidates: []string{quantity.Format(corev1.ResourceStorage, largest)},
	}
	if largest.IsZero() {
		problem.Candidates = nil
	}
	taken := takenOf(e.view, class)
	for capacity := range e.view.StorageCapacities(class.Name) {
		if problem.Proved() && !exceeds(size, largestEver(capacity, taken)) {
			problem.RestsOn(finding.Changing("the free space of StorageClass "+class.Name, "the class has that much free now, and more once volumes are deleted"))
		}
	}
	if !schedulerChecksCapacity(e.view, class) {
		problem.Outlook = finding.Unproved
	}
	return new(unbound.claims.violation(sizeField, problem))
}

func largestVolume(capacity *storagev1.CSIStorageCapacity) resource.Quantity {
	return *cmp.Or(capacity.MaximumVolumeSize, capacity.Capacity, &resource.Quantity{})
}

// largestEver is the largest volume of a pool once the volumes that have taken from it are gone.
func largestEver(capacity *storagev1.CSIStorageCapacity, taken resource.Quantity) resource.Quantity {
	if capacity.MaximumVolumeSize != nil {
		return *capacity.MaximumVolumeSize
	}
	return sum(largestVolume(capacity), taken)
}

// takenOf adds up the volumes of a class.
func takenOf(view *cluster.View, class *storagev1.StorageClass) resource.Quantity {
	var taken resource.Quantity
	for volume := range view.Volumes() {
		if volumehelper.GetPersistentVolumeClass(volume) == class.Name {
			taken.Add(volume.Spec.Capacity[corev1.ResourceStorage])
		}
	}
	return taken
}

func schedulerChecksCapacity(view *cluster.View, class *storagev1.StorageClass) bool {
	driver := view.CSIDriver(class.Provisioner)
	return waitsForPod(class) && driver != nil && driver.Spec.StorageCapacity != nil && *driver.Spec.StorageCapacity
}
