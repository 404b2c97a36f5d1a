package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/units"
)

// The scheduler says that a pod has no node; the capacity check says by how much.

// placed says whether a pod has a node, even in a snapshot that leaves the node's name out.
func placed(pod *corev1.Pod) bool {
	if scheduled := podCondition(pod, corev1.PodScheduled); scheduled != nil && pod.Spec.NodeName == "" {
		return scheduled.Status == corev1.ConditionTrue
	}
	return pod.Spec.NodeName != "" || pod.Status.Phase == corev1.PodRunning || len(containersOf(pod)) > 0
}

func (x *explainer) unscheduled(it *item) *finding {
	pod := it.pod()
	if placed(pod) || finished(pod) {
		return nil
	}
	scheduled := podCondition(pod, corev1.PodScheduled)
	if len(pod.Spec.SchedulingGates) > 0 || scheduled != nil && scheduled.Reason == corev1.PodReasonSchedulingGated {
		return x.gated(it)
	}
	var said string
	if scheduled != nil {
		said = scheduled.Message
	}
	if e := x.current(it, withReason("FailedScheduling")); e != nil {
		said = cmp.Or(said, e.message)
	}
	if said == "" && scheduled == nil {
		return x.notConsidered(it)
	}
	// Other pods are being preempted for this one.
	if pod.Status.NominatedNodeName != "" && x.young(it.Created()) {
		return nil
	}
	evidence := it.String() + ", from the scheduler: " + whole(said)
	// What the scheduler adds about preemption repeats the counts under other names.
	said, _, _ = strings.Cut(said, " preemption: ")
	said = strings.TrimSuffix(said, " no new claims to deallocate,")
	if f, storage := x.waitsForStorage(it, said); storage {
		if f != nil {
			f.evidence = append(f.evidence, evidence)
		}
		return f
	}
	if f := x.tiedToUnreadyNodes(it, said); f != nil {
		return f.with(evidence)
	}
	return x.noRoom(it, said).with(evidence)
}

func (x *explainer) noRoom(it *item, said string) *finding {
	pod := it.pod()
	f := &finding{code: reason.PodUnschedulable, rank: rankScheduling, edit: true,
		headline: it.title() + " cannot be scheduled" + because(said),
		fix:      "Lower its requests or loosen its placement rules, or ask an administrator for a node that fits."}
	if requests := requestsOf(pod); requests != "" {
		f.evidence = []string{it.String() + " requests " + requests}
		f.details = []string{"It requests " + requests + "."}
	}
	if problem := x.explainPod(pod); problem != nil {
		f.code, f.headline, f.details = problem.Code, it.title()+" "+problem.Statement()+".", problem.Lines()
		f.fix = wayOut(problem, f.fix)
	}
	if ports := hostPorts(pod); containsAny(said, "free ports") {
		f.code, f.fix = reason.PodHostPortTaken, "Choose another host port, run fewer replicas, or stop the pod that holds it."
		f.details = append(slices.Clip(f.details), "Host port "+cmp.Or(text.List(ports, 5), "(unknown)")+" is taken.")
	}
	if e := x.current(it, withReason("TriggeredScaleUp"), "NotTriggerScaleUp", "FailedScaleUp"); e != nil {
		f.details = append(slices.Clip(f.details), "The autoscaler is adding a node for it.")
	}
	return f
}

func (x *explainer) explainPod(pod *corev1.Pod) *capacity.Problem {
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
		return capitalised(problem.WayOut()) + "."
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

func (x *explainer) gated(it *item) *finding {
	if x.stillStarting(it, it.Created()) {
		return nil
	}
	var gates []string
	for _, gate := range it.pod().Spec.SchedulingGates {
		gates = append(gates, gate.Name)
	}
	return &finding{code: reason.PodGated, rank: rankScheduling, command: describe(it), evidence: []string{it.String() + ": SchedulingGated"},
		headline: it.title() + " is held back by a scheduling gate" + because(text.List(gates, 5)),
		fix:      "Check the controller that should lift the gate."}
}

func (x *explainer) notConsidered(it *item) *finding {
	if x.young(it.Created()) {
		return nil
	}
	if x.explainPod(it.pod()) != nil {
		f := x.noRoom(it, "")
		f.guessed = true
		return f
	}
	scheduler := cmp.Or(it.pod().Spec.SchedulerName, corev1.DefaultSchedulerName)
	f := &finding{code: reason.PodNotConsidered, rank: rankSilent, guessed: true, evidence: []string{it.String() + " has no PodScheduled condition"},
		headline: fmt.Sprintf("%s has no node, and scheduler %s has not looked at it.", it.title(), scheduler),
		fix:      "Check the scheduler's name, or ask an administrator whether it runs."}
	if scheduler != corev1.DefaultSchedulerName {
		f.rank = rankScheduling
	}
	return f
}
