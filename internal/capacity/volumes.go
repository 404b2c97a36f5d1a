package capacity

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/headroom-k8s/headroom/internal/capacity/placement"
	"github.com/headroom-k8s/headroom/internal/cluster"
)

const anyNumber = math.MaxInt64

// podGroupsOf splits count pods of a set by the volumes that tie them to nodes. The staying pods are among count.
func (p *plan) podGroupsOf(set *podSet, count int64, staying []*cluster.Pod) []*placement.Pods {
	staying = staying[:min(int64(len(staying)), count)]
	common := *p.podsOf(set)
	common.Count, common.Staying = 0, nil
	for _, m := range p.mountsOf(set) {
		common.Volumes = append(common.Volumes, p.mountedVolume(set.Source.Namespace, m)...)
	}
	unit := func(count int64, volumes []placement.Volume) *placement.Pods {
		pods := common
		pods.Count, pods.Volumes = count, slices.Concat(common.Volumes, volumes)
		return &pods
	}
	settled, left := unit(0, nil), count-int64(len(staying))
	settled.Staying = staying
	podGroups := []*placement.Pods{settled}
	for _, volumes := range p.retainedVolumes(set, staying) {
		if left == 0 {
			break
		}
		if left--; len(volumes) == 0 {
			settled.Count++
		} else {
			podGroups = append(podGroups, unit(1, volumes))
		}
	}
	var fresh []placement.Volume
	for _, claims := range set.claims {
		if claims.inherited == 0 && left > 0 {
			fresh = append(fresh, p.freshVolume(claims.namespace, claims.name, &claims.spec, false)...)
		}
	}
	if len(fresh) == 0 {
		settled.Count += left
	} else {
		podGroups = append(podGroups, unit(left, fresh))
	}
	return slices.DeleteFunc(podGroups, func(pods *placement.Pods) bool { return pods.Count == 0 && len(pods.Staying) == 0 })
}

// retainedVolumes has an entry for each pod that needs a node and has a bound claim already.
func (p *plan) retainedVolumes(set *podSet, staying []*cluster.Pod) [][]placement.Volume {
	byOrdinal := map[int64][]placement.Volume{}
	for _, claims := range set.claims {
		for _, stored := range claims.stored {
			if isBound(stored.PersistentVolumeClaim) {
				byOrdinal[stored.ordinal] = append(byOrdinal[stored.ordinal], p.boundVolume(stored.PersistentVolumeClaim)...)
			}
		}
	}
	for _, pod := range staying {
		ordinal, err := strconv.ParseInt(pod.Name[strings.LastIndexByte(pod.Name, '-')+1:], 10, 64)
		if err != nil {
			// Without ordinals the volumes in use are not known, so no pod is tied to a volume.
			return make([][]placement.Volume, max(len(byOrdinal)-len(staying), 0))
		}
		delete(byOrdinal, ordinal)
	}
	var retained [][]placement.Volume
	for _, ordinal := range slices.Sorted(maps.Keys(byOrdinal)) {
		retained = append(retained, byOrdinal[ordinal])
	}
	return retained
}

func (p *plan) mountedVolume(namespace string, m mount) []placement.Volume {
	switch {
	case m.stored != nil && isBound(m.stored):
		return p.boundVolume(m.stored)
	case m.stored != nil:
		return p.freshVolume(namespace, m.name, new(specOf(m.stored)), true)
	case m.ordered != nil:
		return p.freshVolume(namespace, m.name, &m.ordered.spec, true)
	}
	return nil
}

func (p *plan) boundVolume(claim *corev1.PersistentVolumeClaim) []placement.Volume {
	if volume := p.view.Volume(claim.Spec.VolumeName); volume != nil {
		return amongVolumes(claim.Name, []*corev1.PersistentVolume{volume}, true)
	}
	return nil
}

// freshVolume limits the nodes for a claim that has no volume yet. A claim that can get none at all
// is checkStorage's to report. A shared claim is mounted by all of the pods.
func (p *plan) freshVolume(namespace, name string, spec *corev1.PersistentVolumeClaimSpec, shared bool) []placement.Volume {
	class, free := p.view.StorageClass(classOf(spec)), matchingVolumes(p.view, namespace, spec)
	switch {
	case !provisions(class) || spec.VolumeName != "":
		return amongVolumes(name, free, shared)
	case len(free) > 0 || !waitsForPod(class):
		return nil
	}
	return slices.Concat(allowedTopologies(name, class), p.withCapacity(class, spec))
}

// amongVolumes lets a node take a pod for each of the volumes that it reaches.
func amongVolumes(claim string, volumes []*corev1.PersistentVolume, shared bool) []placement.Volume {
	limit := placement.Volume{Cause: placement.Cause{Kind: placement.VolumeUnreachable, What: claim}}
	var selectors []*nodeaffinity.LazyErrorNodeSelector
	for _, volume := range volumes {
		reach := reachOf(volume)
		if reach == nil {
			return nil
		}
		selectors = append(selectors, nodeaffinity.NewLazyErrorNodeSelector(reach))
		limit.Reads = append(limit.Reads, placement.LabelsRead(reach)...)
	}
	if len(selectors) == 0 {
		return nil
	}
	limit.Pods = cachedByNode(func(node *cluster.Node) (pods int64) {
		for _, selector := range selectors {
			if reaches, _ := selector.Match(node.API); reaches && shared {
				return anyNumber
			} else if reaches {
				pods++
			}
		}
		return pods
	})
	return []placement.Volume{limit}
}

// reachOf selects the nodes that reach a volume, or is nil for all. An older volume has only a zone
// label, which the VolumeZone plugin holds against the nodes that have a zone.
func reachOf(volume *corev1.PersistentVolume) *corev1.NodeSelector {
	if affinity := volume.Spec.NodeAffinity; affinity != nil && affinity.Required != nil {
		return affinity.Required
	}
	zones := cmp.Or(volume.Labels[corev1.LabelTopologyZone], volume.Labels[corev1.LabelFailureDomainBetaZone])
	if zones == "" {
		return nil
	}
	return &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{
		{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpIn, Values: strings.Split(zones, "__")}}},
		{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelTopologyZone, Operator: corev1.NodeSelectorOpDoesNotExist}}},
	}}
}

func cachedByNode(pods func(*cluster.Node) int64) func(*cluster.Node) int64 {
	known := map[string]int64{}
	return func(node *cluster.Node) int64 {
		if _, seen := known[node.Name]; !seen {
			known[node.Name] = pods(node)
		}
		return known[node.Name]
	}
}

func allowedTopologies(claim string, class *storagev1.StorageClass) []placement.Volume {
	if len(class.AllowedTopologies) == 0 {
		return nil
	}
	reach := &corev1.NodeSelector{}
	for _, allowed := range class.AllowedTopologies {
		var term corev1.NodeSelectorTerm
		for _, label := range allowed.MatchLabelExpressions {
			term.MatchExpressions = append(term.MatchExpressions, corev1.NodeSelectorRequirement{Key: label.Key, Operator: corev1.NodeSelectorOpIn, Values: label.Values})
		}
		reach.NodeSelectorTerms = append(reach.NodeSelectorTerms, term)
	}
	made := &corev1.PersistentVolume{Spec: corev1.PersistentVolumeSpec{NodeAffinity: &corev1.VolumeNodeAffinity{Required: reach}}}
	return amongVolumes(claim, []*corev1.PersistentVolume{made}, true)
}

// withCapacity keeps the nodes that reach published capacity for one more volume: now, and once
// other volumes are gone. Like the scheduler, it does not add up the claims.
func (p *plan) withCapacity(class *storagev1.StorageClass, spec *corev1.PersistentVolumeClaimSpec) []placement.Volume {
	if !schedulerChecksCapacity(p.view, class) {
		return nil
	}
	now := p.amongSegments(class, func(capacity *storagev1.CSIStorageCapacity) bool {
		return !exceeds(sizeOf(spec), largestVolume(capacity))
	})
	if len(now) == 0 {
		return nil
	}
	now[0].Passing = true
	taken := sync.OnceValue(func() resource.Quantity { return takenOf(p.view, class) })
	return append(now, p.amongSegments(class, func(capacity *storagev1.CSIStorageCapacity) bool {
		return !exceeds(sizeOf(spec), largestVolume(capacity)) || !exceeds(sizeOf(spec), largestEver(capacity, taken()))
	})...)
}

// amongSegments keeps the nodes that reach a segment which is large enough.
func (p *plan) amongSegments(class *storagev1.StorageClass, largeEnough func(*storagev1.CSIStorageCapacity) bool) []placement.Volume {
	// Drivers publish a segment for each node, so the segments are indexed by one of their labels.
	type label struct{ key, value string }
	segments, reads := map[label][]*metav1.LabelSelector{}, map[string]bool{}
	for capacity := range p.view.StorageCapacities(class.Name) {
		if capacity.NodeTopology == nil || !largeEnough(capacity) {
			continue
		}
		var index label
		for key, value := range capacity.NodeTopology.MatchLabels {
			index, reads[key] = label{key, value}, true
		}
		for _, expression := range capacity.NodeTopology.MatchExpressions {
			reads[expression.Key] = true
		}
		segments[index] = append(segments[index], capacity.NodeTopology)
	}
	if len(segments) == 0 {
		return nil
	}
	pods := cachedByNode(func(node *cluster.Node) int64 {
		candidates := slices.Clone(segments[label{}])
		for key := range reads {
			candidates = append(candidates, segments[label{key, node.Labels[key]}]...)
		}
		for _, segment := range candidates {
			if selector, err := metav1.LabelSelectorAsSelector(segment); err == nil && selector.Matches(labels.Set(node.Labels)) {
				return anyNumber
			}
		}
		if placement.IsOfPool(node) {
			// Nothing is published for a node that is not there yet.
			return anyNumber
		}
		return 0
	})
	return []placement.Volume{{Cause: placement.Cause{Kind: placement.InsufficientStorage, What: class.Name}, Reads: slices.Collect(maps.Keys(reads)), Pods: pods}}
}
