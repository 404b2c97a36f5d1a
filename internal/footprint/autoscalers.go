package footprint

import (
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

var autoscalerKind = schema.GroupKind{Group: autoscalingv1.GroupName, Kind: "HorizontalPodAutoscaler"}

// applyAutoscalers brings each count into its HorizontalPodAutoscaler's range, as that controller
// does even without metrics. It leaves a workload at zero alone.
func applyAutoscalers(whole *Footprint, objects []*manifest.Object) {
	for _, object := range objects {
		if object.Kind != autoscalerKind.Kind || object.GroupKind() != autoscalerKind {
			continue
		}
		in := &reading{object: object, source: refOf(object), into: whole}
		// Every version spells the target and the range alike.
		spec := decodeSpec[autoscalingv1.HorizontalPodAutoscalerSpec](in)
		if spec == nil {
			continue
		}
		least := in.countAt(specPath.Child("minReplicas"), spec.MinReplicas)
		most := max(least, int64(spec.MaxReplicas))
		for i := range whole.PodSets {
			set := &whole.PodSets[i]
			if set.Count == 0 || !set.CountPath.Equal(replicasPath) || !targets(spec.ScaleTargetRef, object.Meta.Namespace, set.Source) {
				continue
			}
			if count := min(max(set.Count, least), most); count != set.Count {
				set.Count, set.CountPath = count, nil
				set.Rollout = rescaledRollout(set, objects)
			}
		}
	}
}

func targets(target autoscalingv1.CrossVersionObjectReference, namespace string, source Ref) bool {
	return target.Kind == source.Kind && target.Name == source.Name && namespace == source.Namespace
}

func rescaledRollout(set *PodSet, objects []*manifest.Object) *Rollout {
	if set.Rollout == nil || set.Source.Kind != "Deployment" {
		return set.Rollout
	}
	for _, object := range objects {
		if refOf(object) != set.Source {
			continue
		}
		if spec := decodeSpec[appsv1.DeploymentSpec](&reading{object: object, into: &Footprint{}}); spec != nil {
			return rolloutOf(spec.Strategy, set.Count)
		}
	}
	return set.Rollout
}
