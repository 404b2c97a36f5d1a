package capacity

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
)

// afterEdit returns what controllers make of an edit, which is not always what it states.
func afterEdit(view *cluster.View, newer, older *footprint.Footprint) *footprint.Footprint {
	edited := *newer
	edited.PodSets = make([]footprint.PodSet, 0, len(newer.PodSets))
	for _, set := range newer.PodSets {
		switch old := counterpartOf(&set, older); {
		case old == nil:
			edited.PodSets = append(edited.PodSets, set)
		case set.Operator != nil:
			edited.PodSets = append(edited.PodSets, asOperated(view, &set, old)...)
		case set.KeepsOldPods && !sameTemplate(&set.Template, &old.Template) && HasPods(view, old):
			set.Estimate = "its update strategy leaves running pods as they are"
			fallthrough
		default:
			edited.PodSets = append(edited.PodSets, withStoredCount(set, old))
		}
	}
	return &edited
}

// counterpartOf finds the steady set that one replaces.
func counterpartOf(set *footprint.PodSet, older *footprint.Footprint) *footprint.PodSet {
	at := slices.IndexFunc(older.PodSets, func(old footprint.PodSet) bool { return old.Source == set.Source && old.Component == set.Component })
	if at < 0 || set.Lifetime != footprint.Steady {
		return nil
	}
	return &older.PodSets[at]
}

// withStoredCount leaves replicas that the manifest omits as they are stored. Whoever set them may
// lower them, and an apply that drops the field resets them to one.
func withStoredCount(set footprint.PodSet, old *footprint.PodSet) footprint.PodSet {
	switch {
	case !set.CountOmitted || set.Count == old.Count:
		return set
	case set.Scaling != nil:
		return set.WithCount(set.Scaling.Clamp(old.Count))
	}
	set.Scaling = &footprint.Scaling{Min: min(old.Count, 1), Max: max(old.Count, 1)}
	return set.WithCount(old.Count)
}

func asOperated(view *cluster.View, set, old *footprint.PodSet) []footprint.PodSet {
	switch present := refusedScaleDown(view, set, old); {
	case present > 0:
		return []footprint.PodSet{old.WithCount(present)}
	case leavesPodsBehind(set, old):
		kept, added := old.WithCount(min(set.Count, old.Count)), set.WithCount(max(set.Count-old.Count, 0))
		added.Component = "new " + set.Component
		return []footprint.PodSet{kept, added}
	case set.Operator.Update == v1alpha1.UpdateReplace && !sameClaims(set, old):
		replaced := *old
		replaced.Component, replaced.Lifetime = "old "+old.Component, footprint.Finite
		replaced.Estimate = "the operator keeps the old pods and claims until their replacements run"
		return []footprint.PodSet{*set, replaced}
	}
	return []footprint.PodSet{*set}
}

// refusedScaleDown is the number of pods that an operator keeps although the edit asks for fewer, or 0.
// The stored spec may itself be one that the operator refused, so the pods are counted too.
func refusedScaleDown(view *cluster.View, set, old *footprint.PodSet) int64 {
	if !set.Operator.RefusesScaleDown {
		return 0
	}
	if present := max(old.Count, int64(len(storedPodsOf(view, old)))); present > set.Count {
		return present
	}
	return 0
}

// leavesPodsBehind says whether an edit changes a size that the operator gives only to new pods.
func leavesPodsBehind(set, old *footprint.PodSet) bool {
	return set.Operator.Update == v1alpha1.UpdateNewPodsOnly && old.Count > 0 &&
		(!sameClaims(set, old) || !equality.Semantic.DeepEqual(set.Template.Spec.Containers, old.Template.Spec.Containers))
}

func sameClaims(set, old *footprint.PodSet) bool {
	return slices.EqualFunc(set.Claims, old.Claims, func(a, b footprint.ClaimTemplate) bool { return equality.Semantic.DeepEqual(a.Spec, b.Spec) })
}

// storedPodsOf lists the pods of a set that have not ended and are not ending.
func storedPodsOf(view *cluster.View, set *footprint.PodSet) []*cluster.Pod {
	workload := WorkloadOf(set)
	var pods []*cluster.Pod
	for pod := range view.Pods(set.Source.Namespace) {
		if !pod.Finished && !pod.Terminating && workload.OwnsPod(pod.Name, pod.Owner, &pod.Labels) {
			pods = append(pods, pod)
		}
	}
	return pods
}

// withoutHooks leaves out the hooks of the old order. An upgrade runs its hooks anew, so that they
// had no room the last time excuses nothing.
func withoutHooks(older *footprint.Footprint) *footprint.Footprint {
	rest := *older
	rest.PodSets = slices.DeleteFunc(slices.Clone(older.PodSets), func(set footprint.PodSet) bool { return set.IsHook() })
	return &rest
}
