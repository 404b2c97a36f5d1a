package capacity

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"

	"github.com/headroom-k8s/headroom/internal/capacity/placement"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
)

// A set's stored pod is kept beside its rendering for as long as all that went into it stays the
// same. A View's objects never change, so their addresses tell. No problem is ever kept.

// defaulters is all that admit reads besides the set.
type defaulters struct {
	ranges        []*corev1.LimitRange
	priorityClass string
	runtimeClass  *nodev1.RuntimeClass
	certain       bool
}

func defaultersOf(view *cluster.View, set *footprint.PodSet, how reading) defaulters {
	d := defaulters{
		ranges: view.LimitRanges(set.Source.Namespace), priorityClass: defaultPriorityClass(view),
		certain: how.certain && len(set.EstimatedContainers) > 0,
	}
	if how.lastRangeFirst {
		slices.Reverse(d.ranges)
	}
	if name := set.Template.Spec.RuntimeClassName; name != nil {
		d.runtimeClass = view.RuntimeClass(*name)
	}
	return d
}

func (d defaulters) equal(other defaulters) bool {
	return slices.Equal(d.ranges, other.ranges) && d.priorityClass == other.priorityClass &&
		d.runtimeClass == other.runtimeClass && d.certain == other.certain
}

func admitOnce(set *footprint.PodSet, by defaulters) *admitted {
	if set.Derived == nil {
		return admit(set, by)
	}
	kept, _ := set.Derived.Load().(*admitted)
	if kept == nil || !kept.by.equal(by) {
		kept = admit(set, by)
		set.Derived.Store(kept)
	}
	return kept
}

// scheduledPod is the scheduler's reading of an admitted pod, with what went into it.
type scheduledPod struct {
	owns  map[string]string
	class *cluster.SchedulingClass
	pods  placement.Pods
}

func (s *podSet) scheduleOnce(owns map[string]string, class *cluster.SchedulingClass) placement.Pods {
	kept := s.lastScheduled.Load()
	if kept == nil || kept.class != class || !maps.Equal(kept.owns, owns) {
		kept = &scheduledPod{owns, class, *placement.NewPods(s.forScheduler(owns, class), 0)}
		s.lastScheduled.Store(kept)
	}
	return kept.pods
}
