package capacity

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/values"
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

// pathOf locates a request or limit in the set's source, or else the resources that lack it. An empty
// container is the pod itself.
func (s *podSet) pathOf(at resourceField) values.Path {
	path, resources := s.SpecPath, s.Template.Spec.Resources
	for field, containers := range map[string][]corev1.Container{"containers": s.Template.Spec.Containers, "initContainers": s.Template.Spec.InitContainers} {
		if i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == at.container }); i >= 0 {
			path, resources = path.Child(field).Index(i), &containers[i].Resources
		}
	}
	if path = path.Child("resources"); s.SpecPath == nil {
		path = s.ResourcePaths[at.container]
	}
	if path == nil || resources == nil {
		return s.SpecPath
	}
	// A request that is not written comes from the limit.
	for _, written := range [...]side{at.side, limits} {
		if _, set := written.of(resources)[at.name]; set {
			return path.Child(string(written), string(at.name))
		}
	}
	return path
}

// blame locates the value that makes most of a pod's request or limit.
func (s *podSet) blame(which side, name corev1.ResourceName) values.Path {
	if own := s.Template.Spec.Resources; own != nil {
		if _, set := which.of(own)[name]; set {
			return s.pathOf(resourceField{"", which, name})
		}
	}
	if c, _ := s.largest(which, name); c != nil {
		return s.pathOf(resourceField{c.Name, which, name})
	}
	return s.pathOf(resourceField{"", which, name})
}
