package capacity

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// The API server validates a pod after admission has changed it, so a template that it accepted
// can still make pods that it refuses: a default may contradict a written value, and the
// RuntimeClass and PriorityClass must exist.
var podCheck = check{run: checkPods}

func checkPods(e *evaluation) []violation {
	var found []violation
	for _, set := range e.next.running() {
		for _, f := range slices.Concat(defaultsBelowRequests(set), podLevelConflicts(set), missingClasses(e, set), runtimeConflicts(e, set), namespaceConflicts(e, set)) {
			if f.Outlook != finding.Unknown {
				f.Key, f.Source, f.Subject = f.Key+"/"+set.key(), set.Source, set.subject()
				f.size, f.count = f.Excess, set.count
			}
			found = append(found, f)
		}
	}
	return mergeByKey(found)
}

func namespaceConflicts(e *evaluation, set *podSet) []violation {
	var found []violation
	demanded := namespaceSelector(e.view.Namespace(set.Source.Namespace))
	for _, key := range slices.Sorted(maps.Keys(demanded)) {
		if value, selected := set.Template.Spec.NodeSelector[key]; selected && value != demanded[key] {
			problem := finding.Finding{
				Code: reason.PodInvalid, Key: "namespace-selector", Excess: 1, Path: set.SpecPath,
				Predicate: fmt.Sprintf("selects nodes by %s=%s, and its namespace demands another value", key, value),
				Remedy:    "remove " + key + " from the node selector",
			}
			problem.RestsOn(pluginDoubt("PodNodeSelector", "refuses such a pod"))
			found = append(found, violation{Finding: problem})
		}
	}
	return found
}

func defaultsBelowRequests(set *podSet) []violation {
	if len(set.supplied) == 0 {
		return nil
	}
	var found []violation
	for _, c := range containersOf(&set.pod.Spec) {
		for _, name := range slices.Sorted(maps.Keys(c.Resources.Requests)) {
			limitRange, request, limit := set.supplied[resourceField{c.Name, limits, name}], c.Resources.Requests[name], c.Resources.Limits[name]
			if limitRange == "" || !exceeds(request, limit) {
				continue
			}
			also := fmt.Sprintf("requests %s in container %s", finding.Needed(name, request), c.Name)
			found = append(found, violation{also: also, Finding: finding.Finding{
				Code: reason.DefaultConflict, Key: "default-limit/" + string(name), Excess: gap(request, limit), Resource: name,
				Path:       set.pathOf(resourceField{c.Name, requests, name}),
				Predicate:  fmt.Sprintf("%s, above the default limit of %s from LimitRange %s", also, quantity.Format(name, limit), limitRange),
				Remedy:     fmt.Sprintf("give container %s a %s limit of its own", c.Name, finding.Noun(name)),
				Candidates: []string{quantity.Exact(name, limit)},
			}})
			if set.Operator == nil {
				continue
			}
			if _, followsQuota := set.Operator.QuotaLimits[c.Name][name]; followsQuota {
				f := &found[len(found)-1]
				f.Remedy, f.Ask = "", "for a quota on limits."+string(name)+", under which the operator sets the limit itself"
			}
		}
	}
	return found
}

// podLevelConflicts compares the containers with the pod's own requests and limits.
func podLevelConflicts(set *podSet) []violation {
	if !resourcehelper.IsPodLevelResourcesSet(set.pod) {
		return nil
	}
	var found []violation
	own := set.pod.Spec.Resources
	conflict := func(which side, name corev1.ResourceName, whom string, amount resource.Quantity, boundSide side) {
		bound, isSet := boundSide.of(own)[name]
		if !isSet || !exceeds(amount, bound) {
			return
		}
		problem := finding.Finding{
			Code: reason.PodInvalid, Key: fmt.Sprintf("pod-level/%s/%s", boundSide, name), Excess: gap(amount, bound), Resource: name,
			Path:      set.pathOf(resourceField{"", boundSide, name}),
			Predicate: fmt.Sprintf("gives %s %s, above the pod's own %s of %s", whom, finding.Needed(name, amount), boundSide.noun(), quantity.Format(name, bound)),
			Details:   set.suppliedLines(which, name),
			Remedy:    fmt.Sprintf("raise the pod's %s %s", finding.Noun(name), boundSide.noun()),
		}
		if len(problem.Details) > 0 {
			problem.Code = reason.DefaultConflict
		}
		found = append(found, violation{Finding: problem})
	}
	together := resourcehelper.AggregateContainerRequests(set.pod, resourcehelper.PodResourcesOptions{})
	for _, name := range slices.Sorted(maps.Keys(together)) {
		conflict(requests, name, "its containers", together[name], requests)
		conflict(requests, name, "its containers", together[name], limits)
	}
	for _, c := range set.pod.Spec.Containers {
		for _, name := range slices.Sorted(maps.Keys(c.Resources.Limits)) {
			conflict(limits, name, "container "+c.Name, c.Resources.Limits[name], limits)
		}
	}
	return found
}

// missingClasses only warns: a class may come with the order, and a snapshot may leave classes out.
func missingClasses(e *evaluation, set *podSet) []violation {
	var found []violation
	missing := func(kind schema.GroupKind, field, name string) {
		if !e.view.Known(kind) {
			found = append(found, unknown(kind, "its "+kind.Kind))
			return
		}
		f := violation{Finding: finding.Finding{
			Code: reason.UnknownPodClass, Outlook: finding.Unproved, Key: "class/" + kind.Kind + "/" + name, Excess: 1, Got: name,
			Predicate: fmt.Sprintf("names %s %s, which was not found, so no pod would be made", kind.Kind, name),
			Ask:       "to create it",
		}}
		if set.SpecPath != nil {
			f.Path = set.SpecPath.Child(field)
		}
		found = append(found, f)
	}
	spec := &set.Template.Spec
	if name := spec.RuntimeClassName; name != nil && *name != "" && e.view.RuntimeClass(*name) == nil {
		missing(cluster.RuntimeClassKind, "runtimeClassName", *name)
	}
	// Every cluster has the system classes.
	if name := spec.PriorityClassName; name != "" && !strings.HasPrefix(name, "system-") && e.view.PriorityClass(name) == nil {
		missing(cluster.PriorityClassKind, "priorityClassName", name)
	}
	return found
}

func runtimeConflicts(e *evaluation, set *podSet) []violation {
	spec := &set.Template.Spec
	if spec.RuntimeClassName == nil {
		return nil
	}
	class := e.view.RuntimeClass(*spec.RuntimeClassName)
	if class == nil || class.Scheduling == nil {
		return nil
	}
	var found []violation
	for _, key := range slices.Sorted(maps.Keys(spec.NodeSelector)) {
		if value, selected := class.Scheduling.NodeSelector[key]; selected && value != spec.NodeSelector[key] {
			found = append(found, violation{Finding: finding.Finding{
				Code: reason.PodInvalid, Key: "runtime-selector", Excess: 1, Path: set.SpecPath,
				Predicate: fmt.Sprintf("selects nodes by %s=%s, and RuntimeClass %s demands another value", key, spec.NodeSelector[key], class.Name),
				Remedy:    "remove " + key + " from the node selector",
			}})
		}
	}
	return found
}
