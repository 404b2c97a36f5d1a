package capacity

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// counts says whether a quota counts a charge: it is in the quota's namespace and in every scope.
func counts(quota *corev1.ResourceQuota, c *charge) bool {
	if c.source.Namespace != quota.Namespace {
		return false
	}
	for _, scope := range quota.Spec.Scopes {
		if !inScope(corev1.ScopedResourceSelectorRequirement{ScopeName: scope, Operator: corev1.ScopeSelectorOpExists}, c) {
			return false
		}
	}
	return quota.Spec.ScopeSelector == nil ||
		!slices.ContainsFunc(quota.Spec.ScopeSelector.MatchExpressions, func(scope corev1.ScopedResourceSelectorRequirement) bool { return !inScope(scope, c) })
}

func inScope(scope corev1.ScopedResourceSelectorRequirement, c *charge) bool {
	if _, isClaim := c.each[corev1.ResourcePersistentVolumeClaims]; isClaim && scope.ScopeName == corev1.ResourceQuotaScopeVolumeAttributesClass {
		if c.attributesClass == nil {
			return selectsClass(scope, "")
		}
		return selectsClass(scope, *c.attributesClass)
	}
	if c.pod == nil {
		return false
	}
	switch scope.ScopeName {
	case corev1.ResourceQuotaScopeTerminating:
		return c.pod.HasDeadline
	case corev1.ResourceQuotaScopeNotTerminating:
		return !c.pod.HasDeadline
	case corev1.ResourceQuotaScopeBestEffort:
		return c.pod.BestEffort
	case corev1.ResourceQuotaScopeNotBestEffort:
		return !c.pod.BestEffort
	case corev1.ResourceQuotaScopePriorityClass:
		return selectsClass(scope, c.pod.PriorityClass)
	case corev1.ResourceQuotaScopeCrossNamespacePodAffinity:
		return c.pod.CrossNamespaceAffinity
	}
	return false
}

func selectsClass(scope corev1.ScopedResourceSelectorRequirement, class string) bool {
	listed := class != "" && slices.Contains(scope.Values, class)
	switch scope.Operator {
	case corev1.ScopeSelectorOpIn:
		return listed
	case corev1.ScopeSelectorOpNotIn:
		return !listed
	case corev1.ScopeSelectorOpExists:
		return class != ""
	case corev1.ScopeSelectorOpDoesNotExist:
		return class == ""
	}
	return false
}

// hardOf prefers the status, which admission enforces, and falls back on the spec until there is one.
func hardOf(quota *corev1.ResourceQuota) corev1.ResourceList {
	if len(quota.Status.Hard) > 0 {
		return quota.Status.Hard
	}
	return quota.Spec.Hard
}
