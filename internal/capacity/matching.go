package capacity

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	volumehelper "k8s.io/component-helpers/storage/volume"

	"github.com/headroom-k8s/headroom/internal/cluster"
)

// matching pairs as many claims as possible with free volumes, by augmenting paths.
type matching struct {
	view *cluster.View
	// holder maps each taken volume to all the volumes that its claim could use.
	holder map[*corev1.PersistentVolume][]*corev1.PersistentVolume
}

func newMatching(view *cluster.View) *matching {
	return &matching{view: view, holder: map[*corev1.PersistentVolume][]*corev1.PersistentVolume{}}
}

// assign returns how many of the claims got a volume. Earlier claims keep one, but may swap it.
func (m *matching) assign(unbound unboundClaims) (assigned int64) {
	choices := slices.DeleteFunc(matchingVolumes(m.view, unbound.claims.namespace, &unbound.spec), func(volume *corev1.PersistentVolume) bool {
		return volume.Spec.ClaimRef != nil && !unbound.claims.mayBeNamed(volume.Spec.ClaimRef.Name)
	})
	for assigned < unbound.count && m.take(choices, map[*corev1.PersistentVolume]bool{}) {
		assigned++
	}
	return assigned
}

func (m *matching) take(choices []*corev1.PersistentVolume, tried map[*corev1.PersistentVolume]bool) bool {
	for _, volume := range choices {
		if m.holder[volume] == nil {
			m.holder[volume] = choices
			return true
		}
	}
	for _, volume := range choices {
		if !tried[volume] {
			if tried[volume] = true; m.take(m.holder[volume], tried) {
				m.holder[volume] = choices
				return true
			}
		}
	}
	return false
}

// matchingVolumes lists the volumes that the binder could give a claim. They include those that are
// reserved for any claim in the namespace.
func matchingVolumes(view *cluster.View, namespace string, spec *corev1.PersistentVolumeClaimSpec) []*corev1.PersistentVolume {
	// A volume and a claim that name each other are bound, whatever else they say.
	if named := view.Volume(spec.VolumeName); named != nil && isReservedIn(namespace, named) {
		return []*corev1.PersistentVolume{named}
	}
	volumes := view.AvailableVolumes(classOf(spec))
	if !provisions(view.StorageClass(classOf(spec))) {
		// The binder does not ask a reserved volume for its class.
		for volume := range view.Volumes() {
			if isReservedIn(namespace, volume) && volumehelper.GetPersistentVolumeClass(volume) != classOf(spec) {
				volumes = append(volumes, volume)
			}
		}
	}
	selector := labels.Everything()
	if spec.VolumeName != "" {
		volumes = slices.DeleteFunc(volumes, func(volume *corev1.PersistentVolume) bool { return volume.Name != spec.VolumeName })
	} else if parsed, err := metav1.LabelSelectorAsSelector(spec.Selector); spec.Selector != nil && err == nil {
		selector = parsed
	}
	claim := &corev1.PersistentVolumeClaim{Spec: *spec}
	return slices.DeleteFunc(volumes, func(volume *corev1.PersistentVolume) bool {
		if reserved := volume.Spec.ClaimRef; reserved != nil {
			if reserved.Namespace != namespace {
				return true
			}
		} else if !selector.Matches(labels.Set(volume.Labels)) {
			return true
		}
		return volume.DeletionTimestamp != nil || exceeds(sizeOf(spec), volume.Spec.Capacity[corev1.ResourceStorage]) ||
			volumehelper.CheckVolumeModeMismatches(spec, &volume.Spec) || !volumehelper.CheckAccessModes(claim, volume)
	})
}

// isReservedIn says whether a volume waits for a claim of the namespace that does not exist yet.
func isReservedIn(namespace string, volume *corev1.PersistentVolume) bool {
	claim := volume.Spec.ClaimRef
	return claim != nil && claim.Namespace == namespace && claim.UID == "" && volume.Status.Phase != corev1.VolumeBound && volume.Status.Phase != corev1.VolumeReleased
}
