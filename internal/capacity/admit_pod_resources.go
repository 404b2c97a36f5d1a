package capacity

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/version"
	resourcehelper "k8s.io/component-helpers/resource"
)

// The versions that changed pod-level resources, with their feature gates at the defaults.
var (
	// Earlier API servers drop the field.
	podResourcesSince = version.MajorMinor(1, 34)
	// PodLevelResourcesFixDefaulting moved the defaults behind admission, and added default limits.
	lateDefaultsSince = version.MajorMinor(1, 37)
)

// defaultPodResourcesEarly does what the API server does to pod-level resources before admission,
// and says whether it leaves them for after. An unknown version is taken to be 1.34.
func defaultPodResourcesEarly(pod *corev1.Pod, kubeVersion string) (late bool) {
	if !resourcehelper.IsPodLevelResourcesSet(pod) {
		return false
	}
	server, err := version.ParseGeneric(kubeVersion)
	if err != nil {
		server = podResourcesSince
	}
	if server.LessThan(podResourcesSince) {
		pod.Spec.Resources = nil
		return false
	}
	pod.Spec.Resources = &corev1.ResourceRequirements{Requests: rounded(pod.Spec.Resources.Requests), Limits: rounded(pod.Spec.Resources.Limits)}
	if server.AtLeast(lateDefaultsSince) {
		return true
	}
	if defaultHugePageLimits(pod); len(pod.Spec.Resources.Limits) > 0 {
		defaultPodRequests(pod)
	}
	return false
}

func defaultPodResourcesLate(pod *corev1.Pod) {
	defaultHugePageLimits(pod)
	defaultPodRequests(pod)
	own := pod.Spec.Resources
	for name, amount := range resourcehelper.AggregateContainerLimits(pod, resourcehelper.PodResourcesOptions{}) {
		unlimited := func(c *corev1.Container) bool { _, set := c.Resources.Limits[name]; return !set }
		if request, requested := own.Requests[name]; requested && !slices.ContainsFunc(containersOf(&pod.Spec), unlimited) {
			fill(own.Limits, corev1.ResourceList{name: greater(amount, request)})
		}
	}
}

func defaultHugePageLimits(pod *corev1.Pod) {
	pages := resourcehelper.AggregateContainerLimits(pod, resourcehelper.PodResourcesOptions{})
	maps.DeleteFunc(pages, func(name corev1.ResourceName, _ resource.Quantity) bool {
		_, requested := pod.Spec.Resources.Requests[name]
		return requested || !isHugePages(name)
	})
	fill(pod.Spec.Resources.Limits, pages)
}

func defaultPodRequests(pod *corev1.Pod) {
	asked := resourcehelper.AggregateContainerRequests(pod, resourcehelper.PodResourcesOptions{})
	maps.DeleteFunc(asked, func(name corev1.ResourceName, _ resource.Quantity) bool {
		return name != corev1.ResourceCPU && name != corev1.ResourceMemory
	})
	fill(fill(pod.Spec.Resources.Requests, asked), pod.Spec.Resources.Limits)
}
