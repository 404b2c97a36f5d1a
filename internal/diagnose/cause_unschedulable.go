package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/units"
)

// The scheduler reports that no node fits a pod, and the capacity check adds the numbers.

func podUnschedulable(x *explainer, it *item) *fault {
	report := readScheduler(x, it)
	if !report.blamesNodes() {
		return nil
	}
	return schedulingFault(x, it, report.message).with(report.evidence)
}

func schedulingFault(x *explainer, it *item, message string) *fault {
	pod := it.pod()
	f := &fault{code: reason.PodUnschedulable, rank: rankScheduling, edit: true,
		headline: it.title() + " cannot be scheduled" + because(message),
		fix:      "Lower its requests or loosen its placement rules, or ask an administrator for a node that fits."}
	if requests := requestsOf(pod); requests != "" {
		f.evidence = []string{it.String() + " requests " + requests}
		f.details = []string{"It requests " + requests + "."}
	}
	if problem := explainPod(x, pod); problem != nil {
		f.code, f.headline, f.details = problem.Code, it.title()+" "+problem.Statement()+".", problem.Lines()
		f.fix = wayOut(problem, f.fix)
	}
	if ports := hostPorts(pod); containsAny(message, "free ports") {
		f.code, f.fix = reason.PodHostPortTaken, "Choose another host port, run fewer replicas, or stop the pod that holds it."
		f.details = append(slices.Clip(f.details), "Host port "+cmp.Or(text.List(ports, 5), "(unknown)")+" is taken.")
	}
	if e := x.activeEvent(it, withReason("TriggeredScaleUp"), "NotTriggerScaleUp", "FailedScaleUp"); e != nil {
		f.details = append(slices.Clip(f.details), "The autoscaler is adding a node for it.")
	}
	return f
}

func explainPod(x *explainer, pod *corev1.Pod) *capacity.Problem {
	if !x.knows(cluster.NodeKind) || !x.knows(cluster.PodKind) || x.view.NodeCount() == 0 {
		return nil
	}
	problem := capacity.ExplainPod(x.view, pod, x.capacity)
	if problem == nil || problem.Code.Reason() != reason.SchedulingFailed {
		return nil
	}
	return problem
}

func wayOut(problem *capacity.Problem, otherwise string) string {
	switch {
	case problem.Resource != "" && problem.WayOut() != "":
		return fmt.Sprintf("Ask for less %s, or %s.", problem.Resource, problem.WayOut())
	case problem.WayOut() != "":
		return text.Capitalize(problem.WayOut()) + "."
	}
	return otherwise
}

func requestsOf(pod *corev1.Pod) string {
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(requests)) {
		parts = append(parts, string(name)+" "+units.FormatUp(name, requests[name]))
	}
	return text.List(parts, 6)
}

func hostPorts(pod *corev1.Pod) []string {
	var ports []string
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, port := range c.Ports {
			if port.HostPort != 0 || pod.Spec.HostNetwork {
				ports = append(ports, fmt.Sprint(cmp.Or(port.HostPort, port.ContainerPort)))
			}
		}
	}
	return ports
}
