package capacity

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/units"
)

// Each claim without a volume needs a StorageClass that makes one, or a free volume of its own
// that matches it. Where the class's driver publishes its capacity, some part of it must be large enough.

// want is a number of like claims that have no volume yet.
type want struct {
	claims *claimSet
	spec   corev1.PersistentVolumeClaimSpec
	count  int64
	// stuck is set for a claim that exists and waits.
	stuck *corev1.PersistentVolumeClaim
}

func (t *trial) wants() []want {
	var wants []want
	for _, claims := range t.next.claims {
		if fresh := claims.fresh(); fresh > 0 {
			wants = append(wants, want{claims: claims, spec: claims.spec, count: fresh})
		}
		for _, stored := range claims.stored {
			// One that the order gives another class is for checkResizes.
			spec := withDefaultClass(t.view, specOf(stored.PersistentVolumeClaim))
			if !isBound(stored.PersistentVolumeClaim) && !t.isBinding(stored.PersistentVolumeClaim) && (!claims.resizes || classOf(&spec) == classOf(&claims.spec)) {
				wants = append(wants, want{claims: claims, spec: spec, count: 1, stuck: stored.PersistentVolumeClaim})
			}
		}
	}
	return wants
}

// isBinding says whether a pending claim has been given its volume already.
func (t *trial) isBinding(claim *corev1.PersistentVolumeClaim) bool {
	volume := t.view.Volume(claim.Spec.VolumeName)
	return volume != nil && volume.Spec.ClaimRef != nil && volume.Spec.ClaimRef.Namespace == claim.Namespace && volume.Spec.ClaimRef.Name == claim.Name
}

func (t *trial) checkStorage() []finding {
	wants := t.wants()
	switch {
	case len(wants) == 0:
		return nil
	case !t.view.Known(cluster.StorageClassKind):
		return []finding{unknown(cluster.StorageClassKind, "storage classes")}
	}
	var found []finding
	volumes := newMatching(t.view)
	for _, w := range wants {
		class := t.view.StorageClass(classOf(&w.spec))
		var f *finding
		if provisions(class) && w.spec.VolumeName == "" && w.spec.Selector == nil {
			f = t.overCapacity(w, class)
		} else {
			f = new(t.withoutVolume(w, class))
		}
		if f == nil {
			continue
		}
		if f.count = w.count - volumes.assign(w); f.count > 0 {
			found = append(found, t.qualified(*f, w))
		}
	}
	return folded(found)
}

// qualified finishes a finding about claims that found no volume.
func (t *trial) qualified(f finding, w want) finding {
	switch {
	case !t.view.Known(cluster.ClaimKind):
		return unknown(cluster.ClaimKind, "storage")
	case !t.view.Known(cluster.VolumeKind):
		f.Outlook = max(f.Outlook, Unproved)
		f.Details = append(f.Details, "Headroom sees no PersistentVolume objects, and a free one might match")
	}
	if f.Code == reason.NoFreeVolume {
		f.Excess = float64(f.count)
	}
	if w.stuck != nil {
		f.Details = append(f.Details, "Claim "+w.stuck.Name+" exists with this spec and will be reused; delete it to have it made anew")
	} else if f.count < w.count {
		f.Details = append(f.Details, fmt.Sprintf("Free volumes match %d of its %d claims", w.count-f.count, w.count))
	}
	return f
}

func (t *trial) withoutVolume(w want, class *storagev1.StorageClass) finding {
	name, size := classOf(&w.spec), units.FormatUp(corev1.ResourceStorage, sizeOf(&w.spec))
	problem := Problem{Code: reason.NoFreeVolume, Key: "storage/" + w.claims.key() + "/" + name, Excess: 1, Remedy: "ask an administrator to add a volume that matches"}
	field := classField
	switch {
	case w.spec.VolumeName != "":
		field, problem.Predicate = "volumeName", fmt.Sprintf("names volume %s, which is missing, taken or does not match it", w.spec.VolumeName)
		if t.view.Volume(w.spec.VolumeName) == nil && class != nil {
			problem.Outlook = Unproved
		}
		return w.claims.finding(field, problem)
	case provisions(class):
		// Most provisioners refuse a claim with a selector, but not all.
		problem.Outlook, problem.Predicate = Unproved, "has a selector that no free volume of "+size+" matches"
		return w.claims.finding("selector", problem)
	case class != nil:
		problem.Predicate = fmt.Sprintf("needs a free volume of %s, since StorageClass %s makes none", size, name)
	case name != "":
		problem.Code, problem.Predicate = reason.UnknownStorageClass, fmt.Sprintf("names StorageClass %s, which does not exist", name)
		problem.Remedy = "ask an administrator to create StorageClass " + name
	case w.spec.StorageClassName == nil:
		problem.Code, problem.Predicate = reason.NoDefaultClass, "names no StorageClass, and the cluster has no default"
		problem.Remedy = "ask an administrator to make a StorageClass the default"
	default:
		problem.Predicate = fmt.Sprintf("needs a free volume of %s, since its StorageClass is the empty one", size)
	}
	problem.Got, problem.Candidates = name, t.usableClasses(name)
	problem.Details = []string{classesLine(name, problem.Candidates, class == nil)}
	return w.claims.finding(field, problem)
}

// usableClasses lists the classes that make volumes: a near spelling first, then the default.
func (t *trial) usableClasses(written string) []string {
	classes := slices.DeleteFunc(t.view.StorageClasses(), func(class *storagev1.StorageClass) bool { return !provisions(class) || class.Name == written })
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
func (t *trial) overCapacity(w want, class *storagev1.StorageClass) *finding {
	size := sizeOf(&w.spec)
	var (
		largest   resource.Quantity
		published bool
	)
	for capacity := range t.view.StorageCapacities(class.Name) {
		if largest, published = greater(largest, largestVolume(capacity)), true; !exceeds(size, largest) {
			return nil
		}
	}
	if !published {
		return nil
	}
	problem := Problem{
		Code: reason.VolumeTooLarge, Key: "capacity/" + w.claims.key(), Excess: gap(size, largest), Resource: corev1.ResourceStorage,
		Predicate: fmt.Sprintf("asks for %s, and the largest volume that StorageClass %s can make is %s",
			units.FormatUp(corev1.ResourceStorage, size), class.Name, units.Format(corev1.ResourceStorage, largest)),
		Remedy: "ask an administrator to add capacity to StorageClass " + class.Name,
		Got:    units.Exact(corev1.ResourceStorage, size), Candidates: []string{units.Format(corev1.ResourceStorage, largest)},
	}
	if !schedulerChecksCapacity(t.view, class) {
		problem.Outlook = Unproved
	}
	return new(w.claims.finding(sizeField, problem))
}

func largestVolume(capacity *storagev1.CSIStorageCapacity) resource.Quantity {
	return *cmp.Or(capacity.MaximumVolumeSize, capacity.Capacity, &resource.Quantity{})
}

func schedulerChecksCapacity(view *cluster.View, class *storagev1.StorageClass) bool {
	driver := view.CSIDriver(class.Provisioner)
	return waitsForPod(class) && driver != nil && driver.Spec.StorageCapacity != nil && *driver.Spec.StorageCapacity
}
