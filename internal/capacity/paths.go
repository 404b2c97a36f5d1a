package capacity

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// largest returns the container that has the most of a request or limit, or nil if none has any.
func (a *admitted) largest(s side, name corev1.ResourceName) (*corev1.Container, resource.Quantity) {
	var (
		found *corev1.Container
		most  resource.Quantity
	)
	for _, c := range containersOf(&a.pod.Spec) {
		if amount := s.of(&c.Resources)[name]; amount.Cmp(most) > 0 {
			found, most = c, amount
		}
	}
	return found, most
}

// pathOf locates a slot in the set's source, or else the resources that lack it. An empty
// container is the pod itself.
func (s *podSet) pathOf(at slot) string {
	path, resources := s.SpecPath.String(), s.Template.Spec.Resources
	for field, containers := range map[string][]corev1.Container{"containers": s.Template.Spec.Containers, "initContainers": s.Template.Spec.InitContainers} {
		if i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == at.container }); i >= 0 {
			path, resources = fmt.Sprintf("%s.%s[%d]", path, field, i), &containers[i].Resources
		}
	}
	if s.SpecPath.String() == "" || resources == nil {
		return s.SpecPath.String()
	}
	// A request that is not written comes from the limit.
	for _, written := range [...]side{at.side, limits} {
		if _, set := written.of(resources)[at.name]; set {
			return fmt.Sprintf("%s.resources.%s.%s", path, written, at.name)
		}
	}
	return path + ".resources"
}

// blame locates the value that makes most of a pod's request or limit.
func (s *podSet) blame(which side, name corev1.ResourceName) string {
	if own := s.Template.Spec.Resources; own != nil {
		if _, set := which.of(own)[name]; set {
			return s.pathOf(slot{"", which, name})
		}
	}
	if c, _ := s.largest(which, name); c != nil {
		return s.pathOf(slot{c.Name, which, name})
	}
	return s.pathOf(slot{"", which, name})
}
