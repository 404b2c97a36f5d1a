package footprint

import (
	"cmp"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

// Scaling is the range in which an autoscaler keeps a number of pods.
type Scaling struct{ Min, Max int64 }

// Clamp limits count to the range, as the autoscaler does even without metrics.
func (s *Scaling) Clamp(count int64) int64 { return min(max(count, s.Min), s.Max) }

// An autoscaler holds the target and replica range of a HorizontalPodAutoscaler or ScaledObject.
type autoscaler struct {
	target autoscalingv1.CrossVersionObjectReference
	Scaling
	// wakes is set if it also scales a workload that is at zero.
	wakes bool
}

var autoscalerKinds = map[schema.GroupKind]func(*reading) *autoscaler{
	{Group: autoscalingv1.GroupName, Kind: "HorizontalPodAutoscaler"}: readHorizontalPodAutoscaler,
	{Group: "keda.sh", Kind: "ScaledObject"}:                          readScaledObject,
}

func readHorizontalPodAutoscaler(in *reading) *autoscaler {
	// Every API version has the same target and replica fields, so v1 can decode them all.
	spec := decodeSpec[autoscalingv1.HorizontalPodAutoscalerSpec](in)
	if spec == nil {
		return nil
	}
	least := in.countAt(specPath.Child("minReplicas"), spec.MinReplicas)
	return &autoscaler{target: spec.ScaleTargetRef, Scaling: Scaling{least, max(least, int64(spec.MaxReplicas))}}
}

func readScaledObject(in *reading) *autoscaler {
	const defaultMax int32 = 100
	spec := decodeSpec[struct {
		Target autoscalingv1.CrossVersionObjectReference `json:"scaleTargetRef"`
		Idle   *int32                                    `json:"idleReplicaCount"`
		Min    int32                                     `json:"minReplicaCount"`
		Max    *int32                                    `json:"maxReplicaCount"`
	}](in)
	if spec == nil {
		return nil
	}
	spec.Target.Kind = cmp.Or(spec.Target.Kind, "Deployment")
	least, most := int64(max(*cmp.Or(spec.Idle, &spec.Min), 0)), int64(*cmp.Or(spec.Max, new(defaultMax)))
	return &autoscaler{target: spec.Target, Scaling: Scaling{least, max(least, most)}, wakes: true}
}

// applyAutoscalers brings each count into its autoscaler's range.
func applyAutoscalers(whole *Footprint, objects []*manifest.Object) {
	for _, object := range objects {
		read := autoscalerKinds[object.GroupKind()]
		if read == nil {
			continue
		}
		scaler := read(&reading{object: object, source: refOf(object), into: whole})
		for i := range whole.PodSets {
			set := &whole.PodSets[i]
			if scaler == nil || !scaler.scales(set, object.Meta.Namespace) {
				continue
			}
			if set.Scaling = &scaler.Scaling; scaler.Clamp(set.Count) != set.Count {
				*set = set.WithCount(scaler.Clamp(set.Count))
				set.CountPath = nil
			}
		}
	}
}

func (a *autoscaler) scales(set *PodSet, namespace string) bool {
	targeted := a.target.Kind == set.Source.Kind && a.target.Name == set.Source.Name && namespace == set.Source.Namespace
	return targeted && (set.Count > 0 || a.wakes) && set.CountPath.Equal(replicasPath)
}
