package capacity

import (
	"fmt"
	"hash/crc32"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/internal/capacity/placement"
	"github.com/headroom-k8s/headroom/internal/cluster"
)

// applicationLabels select an application's pods for a SchedulingClass term that has no selector.
var applicationLabels = []string{
	"apps.cozystack.io/application.group", "apps.cozystack.io/application.kind", "apps.cozystack.io/application.name",
}

var revisionLabels = map[string]string{
	"Deployment":  appsv1.DefaultDeploymentUniqueLabelKey,
	"StatefulSet": appsv1.ControllerRevisionHashLabelKey,
	"DaemonSet":   appsv1.ControllerRevisionHashLabelKey,
}

// podsOf is a set as the scheduler sees it.
func (p *plan) podsOf(set *podSet) *placement.Pods {
	if set.scheduled == nil {
		set.scheduled = placement.NewPods(set.forScheduler(p.owns, schedulingClassOf(p.view, set.pod.Namespace)), set.count)
		set.scheduled.PerNode = set.PerNode
		if len(set.scheduled.Requests.Extended) > 0 {
			set.scheduled.Ignore(p.servedElsewhere)
		}
	}
	return set.scheduled
}

// forScheduler gives the pod the labels that it will get, and the namespace's SchedulingClass.
func (s *podSet) forScheduler(owns map[string]string, class *cluster.SchedulingClass) *corev1.Pod {
	pod := *s.pod
	pod.Labels = merged(owns, pod.Labels)
	// A revision label sets new pods apart from old ones and from other sets', whatever its value.
	if key, revised := revisionLabels[s.Source.Kind]; revised {
		pod.Labels[key] = fmt.Sprintf("next%x", crc32.ChecksumIEEE([]byte(s.key())))
	}
	if class != nil {
		applySchedulingClass(&pod, class.Spec)
	}
	return &pod
}

func schedulingClassName(view *cluster.View, namespace string) string {
	if stored := view.Namespace(namespace); stored != nil {
		return stored.Labels[cluster.SchedulingClassLabel]
	}
	return ""
}

// schedulingClassOf also returns nil for a label that names no class, which Cozystack ignores.
func schedulingClassOf(view *cluster.View, namespace string) *cluster.SchedulingClass {
	return view.SchedulingClass(schedulingClassName(view, namespace))
}

// applySchedulingClass merges as cozystack-scheduler does: the class's node selector wins, and all else adds up.
func applySchedulingClass(pod *corev1.Pod, class cluster.SchedulingClassSpec) {
	own := applicationSelector(pod.Labels)
	withSelectors := func(terms []corev1.PodAffinityTerm) []corev1.PodAffinityTerm {
		terms = slices.Clone(terms)
		for i := range terms {
			if terms[i].LabelSelector == nil {
				terms[i].LabelSelector = own
			}
		}
		return slices.DeleteFunc(terms, func(term corev1.PodAffinityTerm) bool { return term.LabelSelector == nil })
	}
	spec, affinity := &pod.Spec, completeAffinity(pod.Spec.Affinity)
	spec.NodeSelector, spec.Affinity = merged(spec.NodeSelector, class.NodeSelector), affinity
	if class.NodeAffinity != nil {
		required := &affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		*required = bothSelectors(*required, class.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	}
	if class.PodAffinity != nil {
		required := &affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		*required = append(*required, withSelectors(class.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution)...)
	}
	if class.PodAntiAffinity != nil {
		required := &affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		*required = append(*required, withSelectors(class.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution)...)
	}
	spec.TopologySpreadConstraints = slices.Clip(spec.TopologySpreadConstraints)
	for _, constraint := range class.TopologySpreadConstraints {
		if constraint.LabelSelector == nil {
			constraint.LabelSelector = own
		}
		spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, constraint)
	}
}

// applicationSelector is nil for a pod that belongs to no application.
func applicationSelector(podLabels map[string]string) *metav1.LabelSelector {
	own := map[string]string{}
	for _, key := range applicationLabels {
		if value, found := podLabels[key]; found {
			own[key] = value
		}
	}
	if len(own) == 0 {
		return nil
	}
	return &metav1.LabelSelector{MatchLabels: own}
}

// completeAffinity returns a copy in which no part is nil.
func completeAffinity(affinity *corev1.Affinity) *corev1.Affinity {
	complete := &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{}, PodAffinity: &corev1.PodAffinity{}, PodAntiAffinity: &corev1.PodAntiAffinity{}}
	if affinity == nil {
		return complete
	}
	if affinity.NodeAffinity != nil {
		complete.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution = affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	}
	if affinity.PodAffinity != nil {
		complete.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution = slices.Clip(affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	}
	if affinity.PodAntiAffinity != nil {
		complete.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution = slices.Clip(affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution)
	}
	return complete
}

func bothSelectors(a, b *corev1.NodeSelector) *corev1.NodeSelector {
	if a == nil {
		return b
	}
	if b == nil {
		return a
	}
	both := &corev1.NodeSelector{}
	for _, left := range a.NodeSelectorTerms {
		for _, right := range b.NodeSelectorTerms {
			both.NodeSelectorTerms = append(both.NodeSelectorTerms, corev1.NodeSelectorTerm{
				MatchExpressions: slices.Concat(left.MatchExpressions, right.MatchExpressions),
				MatchFields:      slices.Concat(left.MatchFields, right.MatchFields),
			})
		}
	}
	return both
}

// constraintsOf is all of a pod that decides which nodes take it, its size and volumes aside.
func constraintsOf(pod *corev1.Pod) corev1.PodSpec {
	spec := &pod.Spec
	return corev1.PodSpec{
		NodeName: spec.NodeName, NodeSelector: spec.NodeSelector, Affinity: completeAffinity(spec.Affinity),
		Tolerations: spec.Tolerations, TopologySpreadConstraints: spec.TopologySpreadConstraints,
	}
}

// uncertainty says why the scheduler's rules may not be what places a set, or is empty.
func uncertainty(spec *corev1.PodSpec) string {
	switch {
	case len(spec.SchedulingGates) > 0:
		return "its pods wait at a scheduling gate, whose owner may change them"
	case !slices.Contains([]string{"", corev1.DefaultSchedulerName, "cozystack-scheduler"}, spec.SchedulerName):
		return "scheduler " + spec.SchedulerName + " may have rules of its own"
	}
	return ""
}
