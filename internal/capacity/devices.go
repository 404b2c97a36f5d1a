package capacity

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/cluster"
)

// deviceClassPrefix and a class's name make the extended resource that every DeviceClass serves.
const deviceClassPrefix = "deviceclass.resource.kubernetes.io/"

// hamiResources are shares of a GPU. No node advertises them: HAMi's scheduler hands them out.
var hamiResources = []corev1.ResourceName{
	"nvidia.com/gpumem", "nvidia.com/gpumem-percentage", "nvidia.com/gpucores", "nvidia.com/priority",
}

// servedElsewhere says whether the nodes' allocatable does not decide about an extended resource.
func (p *plan) servedElsewhere(name corev1.ResourceName) bool {
	if !isExtended(name) {
		return false
	}
	for class := range p.view.DeviceClasses() {
		if class.Spec.ExtendedResourceName == name || deviceClassPrefix+class.Name == string(name) {
			return true
		}
	}
	if isAdvertised(p.view, name) {
		return false
	}
	return (p.how.certain && mayBeServed(p.view, name) != "") || isInUse(p.view, name)
}

// mayBeServed names what Headroom cannot see and might serve a resource that no node advertises.
func mayBeServed(view *cluster.View, name corev1.ResourceName) string {
	switch {
	case slices.Contains(hamiResources, name):
		return "HAMi's scheduler"
	case !view.Known(cluster.DeviceClassKind) && !strings.HasPrefix(string(name), "devices.kubevirt.io/"):
		return "a DeviceClass"
	}
	return ""
}

func isAdvertised(view *cluster.View, name corev1.ResourceName) bool {
	for shape := range view.Shapes() {
		if shape.Allocatable.Get(name) > 0 || shape.Unhealthy.Get(name) > 0 {
			return true
		}
	}
	return false
}

// isInUse finds a pod that was given a node in spite of the request, as a scheduler's extender does.
func isInUse(view *cluster.View, name corev1.ResourceName) bool {
	for node := range view.Nodes() {
		if node.Requested.Get(name) > 0 {
			return true
		}
	}
	return false
}
