package lint

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/text"
)

// podSet is like pods, with the template that causes them.
type podSet struct {
	footprint.PodSet
	file string
}

// podsOf includes delete and test hooks, which a footprint leaves out: a quota refuses their pods too.
func podsOf(ctx context.Context, output *render.Output, namespace string) []podSet {
	objects, files := make([]*manifest.Object, len(output.Objects)), map[string]string{}
	for i, rendered := range output.Objects {
		object := &manifest.Object{APIVersion: rendered.APIVersion, Kind: rendered.Kind, Meta: rendered.Meta, JSON: rendered.JSON}
		object.Meta.Annotations = maps.Clone(object.Meta.Annotations)
		delete(object.Meta.Annotations, "helm.sh/hook")
		objects[i], files[object.String()] = object.InNamespace(namespace), output.Templates[i]
	}
	rules, _ := footprint.NewRules(nil)
	var sets []podSet
	for _, set := range rules.Of(ctx, objects, nil).PodSets {
		sets = append(sets, podSet{set, files[set.Source.String()]})
	}
	return sets
}

// checkResources wants CPU and memory, as a request or a limit, on every container that is not a guess.
func checkResources(report *Report, pods []podSet) {
	for _, set := range pods {
		if set.Estimate != "" {
			continue
		}
		spec, lacking := &set.Template.Spec, map[string][]string{}
		for _, container := range slices.Concat(spec.InitContainers, spec.Containers) {
			if unset := unsetResources(&container.Resources, spec.Resources); unset != "" && !slices.Contains(set.EstimatedContainers, container.Name) {
				lacking[unset] = append(lacking[unset], container.Name)
			}
		}
		for _, unset := range slices.Sorted(maps.Keys(lacking)) {
			noun := "container"
			if len(lacking[unset]) > 1 {
				noun = "containers"
			}
			report.add(Resources, Warning, set.file, fmt.Sprintf("%s %s sets no %s for %s %s.\n  Set resources: a quota refuses the pod unless a LimitRange fills them in.",
				set.Source.Kind, set.Source.Name, unset, noun, text.List(lacking[unset], 5)))
		}
	}
}

func unsetResources(container, pod *corev1.ResourceRequirements) string {
	isSet := func(name corev1.ResourceName) bool {
		return slices.ContainsFunc([]*corev1.ResourceRequirements{container, pod}, func(r *corev1.ResourceRequirements) bool {
			return r != nil && (r.Requests.Name(name, "").Sign() > 0 || r.Limits.Name(name, "").Sign() > 0)
		})
	}
	var unset []string
	if !isSet(corev1.ResourceCPU) {
		unset = append(unset, "CPU")
	}
	if !isSet(corev1.ResourceMemory) {
		unset = append(unset, "memory")
	}
	return strings.Join(unset, " or ")
}

// checkPreflight wants a preflight init container in a chart that runs servers of its own, and a
// termination message from each one. An operator's pods are not the author's to change.
func checkPreflight(report *Report, pods []podSet) {
	found := false
	for _, set := range pods {
		for _, container := range set.Template.Spec.InitContainers {
			if !strings.Contains(container.Name, "preflight") {
				continue
			}
			if found = true; !leavesMessage(&container) {
				report.add(Preflight, Warning, set.file, fmt.Sprintf("Init container %s of %s %s leaves no termination message.\n  Set terminationMessagePolicy: FallbackToLogsOnError.",
					container.Name, set.Source.Kind, set.Source.Name))
			}
		}
	}
	if server := slices.IndexFunc(pods, func(set podSet) bool { return set.Source.Group == "apps" }); server >= 0 && !found {
		report.add(Preflight, Warning, pods[server].file, "No pod checks its prerequisites in a preflight init container.\n  Include headroom.preflight from the library chart.")
	}
}

func leavesMessage(container *corev1.Container) bool {
	path := container.TerminationMessagePath
	if path == "" {
		path = corev1.TerminationMessagePathDefault
	}
	return container.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError ||
		strings.Contains(strings.Join(slices.Concat(container.Command, container.Args), " "), path)
}
