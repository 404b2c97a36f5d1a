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
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
)

// The scheduler reports that no node fits a pod, and the capacity check adds the numbers.

func podUnschedulable(x *explainer, it *item) *fault {
	report := readScheduler(x, it)
	if !report.blamesNodes() || roomIsComing(x, it) {
		return nil
	}
	return schedulingFault(x, it, report.message).with(report.evidence)
}

// roomIsComing says whether a new pod only waits for a node that is being added, or for the pod that it replaces to stop.
func roomIsComing(x *explainer, it *item) bool {
	if scalingUp(x, it) {
		return x.notYetStuck(it.Created())
	}
	return x.stillStarting(it, it.Created()) && slices.ContainsFunc(slices.Collect(it.workload().all()), func(other *item) bool {
		return other.kind == cluster.PodKind && other.terminating() && hasNode(other.pod()) && x.withinGrace(other.Meta.DeletionTimestamp.Time)
	})
}

// scalingUp reads the events of the cluster autoscaler and of Karpenter.
func scalingUp(x *explainer, pod *item) bool {
	return x.activeEvent(pod, withReason("TriggeredScaleUp", "Nominated"), "NotTriggerScaleUp", "FailedScaleUp") != nil
}

func schedulingFault(x *explainer, it *item, message string) *fault {
	pod := it.pod()
	f := &fault{code: reason.PodUnschedulable, rank: rankScheduling, edit: true,
		headline: it.title() + " cannot be scheduled" + because(message),
		fix:      schedulerFix(message)}
	if requests := requestsOf(pod); requests != "" {
		f.evidence = []string{it.String() + " requests " + requests}
		f.details = []string{"It requests " + requests + "."}
	}
	if found := explainPod(x, pod); found != nil {
		f.code, f.headline, f.details = found.Code, it.title()+" "+found.Statement()+".", found.Lines()
		f.fix = wayOut(found, f.fix)
	}
	if ports := hostPorts(pod); containsAny(message, "free ports") {
		f.code, f.fix = reason.PodHostPortTaken, "Choose another host port, run fewer replicas, or stop the pod that holds it."
		f.details = append(slices.Clip(f.details), "Host port "+cmp.Or(text.List(ports, 5), "(unknown)")+" is taken.")
	}
	if down, _ := x.candidateNodes(it); len(down) > 0 {
		f.details = append(slices.Clip(f.details), "It could also run on "+text.Count(len(down), "node")+" that an administrator must first bring back.")
	}
	if scalingUp(x, it) {
		f.details = append(slices.Clip(f.details), "The autoscaler is adding a node for it.")
	}
	return f
}

// schedulerAdvice lists the scheduler's filters in reverse order, since the nodes that passed the most
// filters best explain the failure.
var schedulerAdvice = []advice{
	{[]string{"cannot allocate all claims", "resourceclaim"}, "Check its ResourceClaims, or ask an administrator for a node with a free device."},
	{[]string{"anti-affinity"}, "Run fewer replicas or loosen the anti-affinity rules, or ask an administrator for another node."},
	{[]string{"pod affinity"}, "Start the pods that its affinity rules ask for, or loosen those rules."},
	{[]string{"missing required label"}, "Spread its pods by a label that the nodes have, or ask an administrator to label them."},
	{[]string{"topology spread"}, "Loosen its topology spread constraints, or ask an administrator for a node in each domain."},
	{[]string{"readwriteoncepod"}, "Stop the pod that uses its ReadWriteOncePod claim; a Deployment needs the Recreate strategy for that."},
	{[]string{"max volume count"}, "Use fewer volumes, or ask an administrator for another node: these can attach no more."},
	{[]string{"too many pods"}, "Ask an administrator for another node, or to raise the nodes' limit on pods."},
	{[]string{"insufficient"}, "Lower its requests, or ask an administrator for a node that fits."},
	{[]string{"volume node affinity", "persistentvolume's node affinity", "volume zone"}, "Ask an administrator whether the node or zone that has its volume can take pods."},
	{[]string{"node affinity"}, "Correct its node selector or affinity, or ask an administrator for a node that matches."},
	{[]string{"taint"}, "Ask an administrator whether the tainted nodes are down, or are reserved and need a toleration."},
	{[]string{"were unschedulable"}, "Ask an administrator to uncordon a node."},
}

func schedulerFix(message string) string {
	return adviceFor(message, schedulerAdvice, "Loosen its placement rules, or ask an administrator for a node that fits.")
}

func explainPod(x *explainer, pod *corev1.Pod) *finding.Finding {
	if !x.knows(cluster.NodeKind) || !x.knows(cluster.PodKind) || x.view.NodeCount() == 0 {
		return nil
	}
	found := capacity.ExplainPod(x.view, pod, x.capacity)
	if found == nil || found.Code.Reason() != reason.SchedulingFailed {
		return nil
	}
	return found
}

func wayOut(found *finding.Finding, otherwise string) string {
	switch {
	case found.Resource != "" && found.WayOut() != "":
		return fmt.Sprintf("Ask for less %s, or %s.", found.Resource, found.WayOut())
	case found.WayOut() != "":
		return text.Capitalize(found.WayOut()) + "."
	}
	return otherwise
}

func requestsOf(pod *corev1.Pod) string {
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(requests)) {
		parts = append(parts, string(name)+" "+quantity.FormatUp(name, requests[name]))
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
