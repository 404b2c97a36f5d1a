package validate

import (
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/utils/ptr"
)

func (r *rules) autoscaler(autoscaler *autoscalingv2.HorizontalPodAutoscaler) {
	spec, target := &autoscaler.Spec, specPath.Child("scaleTargetRef")
	r.pathSegment(target.Child("kind"), spec.ScaleTargetRef.Kind)
	r.pathSegment(target.Child("name"), spec.ScaleTargetRef.Name)
	// A minimum of 0 depends on the feature gate HPAScaleToZero.
	atLeast(r, specPath.Child("minReplicas"), spec.MinReplicas, 0)
	r.refuseIf(isZero(spec.MinReplicas) && !slices.ContainsFunc(spec.Metrics, func(m autoscalingv2.MetricSpec) bool { return m.Object != nil || m.External != nil }),
		specPath.Child("minReplicas"), "may be 0 only with an Object or External metric")
	atLeast(r, specPath.Child("maxReplicas"), &spec.MaxReplicas, max(1, ptr.Deref(spec.MinReplicas, 1)))
	for i, metric := range spec.Metrics {
		at := specPath.Child("metrics").Index(i)
		r.requireIf(metric.Type == "", at.Child("type"))
		oneOf(r, at.Child("type"), metric.Type, "Resource", "ContainerResource", "Pods", "Object", "External")
		r.requireIf(metric.Type == autoscalingv2.ResourceMetricSourceType && metric.Resource == nil, at.Child("resource"))
		if metric.Resource != nil {
			goal, goalPath := metric.Resource.Target, at.Child("resource", "target")
			r.requireIf(goal.Type == "", goalPath.Child("type"))
			oneOf(r, goalPath.Child("type"), goal.Type, "Utilization", "Value", "AverageValue")
			r.refuseIf((goal.AverageUtilization == nil) == (goal.AverageValue == nil), goalPath, "must have one of averageUtilization and averageValue")
			atLeast(r, goalPath.Child("averageUtilization"), goal.AverageUtilization, 1)
		}
	}
}

func (r *rules) disruptionBudget(budget *policyv1.PodDisruptionBudget) {
	spec := &budget.Spec
	r.refuseIf(spec.MinAvailable != nil && spec.MaxUnavailable != nil, specPath.Child("maxUnavailable"), "may not be set together with minAvailable")
	r.countOrPercent(specPath.Child("minAvailable"), spec.MinAvailable, 0, true)
	r.countOrPercent(specPath.Child("maxUnavailable"), spec.MaxUnavailable, 0, true)
	r.selector(specPath.Child("selector"), spec.Selector)
}
