package capacity

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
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
	return (p.how.certain && p.mayBeServed(name) != "") || isInUse(p.view, name)
}

// mayBeServed names what Headroom cannot see and might serve a resource that no node advertises.
func (p *plan) mayBeServed(name corev1.ResourceName) string {
	switch {
	case slices.Contains(hamiResources, name):
		return "HAMi's scheduler"
	case slices.ContainsFunc(p.footprint.PodSets, isDevicePlugin):
		return "its own device plugin"
	case !p.view.Known(cluster.DeviceClassKind) && !strings.HasPrefix(string(name), "devices.kubevirt.io/"):
		return "a DeviceClass"
	}
	return ""
}

// isDevicePlugin recognises pods that reach the socket at which the kubelet registers devices.
func isDevicePlugin(set footprint.PodSet) bool {
	return slices.ContainsFunc(set.Template.Spec.Volumes, func(volume corev1.Volume) bool {
		return volume.HostPath != nil && strings.Contains(volume.HostPath.Path, "/device-plugins")
	})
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
