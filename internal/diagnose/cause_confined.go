package diagnose

import (
	"regexp"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/component-helpers/storage/volume"

	"github.com/headroom-k8s/headroom/internal/capacity/placement"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
)

// When a pod's selector or volumes allow only nodes that are down, the cause is those nodes.

var schedulerClause = regexp.MustCompile(`\d+ (node\(s\) .*?|Insufficient \S+?|Too many pods)(?:, |\.$|\. |$)`)

func confinedToDownNodes(x *explainer, it *item) *fault {
	report := readScheduler(x, it)
	if !report.blamesNodes() {
		return nil
	}
	return downNodesFault(x, it, report.message).with(report.evidence)
}

func downNodesFault(x *explainer, it *item, message string) *fault {
	if containsAny(message, "no nodes available to schedule pods") {
		return &fault{code: reason.NodeNotJoined, rank: rankNode, headline: it.title() + " waits for a first node to join the cluster" + because(message),
			fix: "Wait for a node, or ask an administrator to add one."}
	}
	// Ignore the nodes that are up if the pod's own constraints, such as anti-affinity, keep it off them.
	keptOff := containsAny(message, "anti-affinity", "topology spread", "free ports") && !containsAny(message, "insufficient", "too many pods", "max volume count")
	if down, up := x.candidateNodes(it); len(down) > 0 && (up == 0 || keptOff) {
		prefix := it.title() + " can run only on " + x.nodeTitle(down[0].Name) + ", which"
		if x.forTenant {
			prefix = it.title() + " can run only on a node that"
		}
		if len(down) > 1 {
			prefix = it.title() + " can run only on " + text.Count(len(down), "node") + " that are down; the first"
		}
		if at := slices.IndexFunc(down[0].Taints, isPressureTaint); at >= 0 && !down[0].NotReady {
			return &fault{code: reason.NodeUnderPressure, rank: rankNode, fix: "Ask an administrator to relieve the node.",
				headline: prefix + " takes no pods: it has taint " + down[0].Taints[at].Key + "."}
		}
		return nodeFault(x, prefix, x.nodes[down[0].Name])
	}
	if x.knows(cluster.NodeKind) && x.view.NodeCount() > 0 && !containsAny(message, "volume node affinity", "persistentvolume's node affinity") {
		return nil
	}
	// The nodes or volumes could not be read, so the counts in the scheduler's message are used.
	var offline, joiningNodes bool
	for _, clause := range schedulerClause.FindAllStringSubmatch(message, -1) {
		switch {
		case containsAny(clause[1], corev1.TaintNodeUnreachable, corev1.TaintNodeNotReady):
			offline = true
		case containsAny(clause[1], uninitializedTaint, "agent-not-ready"):
			joiningNodes = true
		case !containsAny(clause[1], "node affinity"):
			return nil
		}
	}
	if !offline && !joiningNodes {
		return nil
	}
	f := nodeFault(x, it.title()+" can run only on a node that", nil)
	if !offline {
		f.code, f.headline = reason.NodeNotJoined, it.title()+" can run only on a node that has not finished joining the cluster."
	}
	f.inferred, f.headline = true, strings.TrimSuffix(f.headline, ".")+because(message)
	return f
}

// candidateNodes returns the nodes that could take a pod if they were empty: those that are down, and the number of the others.
func (e *Evidence) candidateNodes(it *item) (down []*cluster.Node, up int) {
	if !e.knows(cluster.NodeKind) {
		return nil, 0
	}
	pod := it.pod()
	var volumes []*corev1.PersistentVolume
	for _, name := range claimsOf(it) {
		if claim := e.view.Claim(pod.Namespace, name); claim != nil && e.view.Volume(claim.Spec.VolumeName) != nil {
			volumes = append(volumes, e.view.Volume(claim.Spec.VolumeName))
		}
	}
	affinity := nodeaffinity.GetRequiredNodeAffinity(pod)
	requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
	scenario := placement.Scenario{PassingTaints: e.capacity.PassingTaints}
	for node := range e.view.Nodes() {
		if matches, _ := affinity.Match(node.API); !matches || slices.ContainsFunc(volumes, func(v *corev1.PersistentVolume) bool {
			return volume.CheckNodeAffinity(v, node.Labels) != nil
		}) {
			continue
		}
		isDown := node.NotReady || slices.ContainsFunc(node.Taints, func(taint corev1.Taint) bool {
			return isNodeDownTaint(taint) || isPressureTaint(taint) && repels(pod, taint)
		})
		// A node that is down loses its passing taints when it returns.
		barred := slices.ContainsFunc(node.Taints, func(taint corev1.Taint) bool {
			return repels(pod, taint) && (!isDown || !scenario.IsPassing(taint.Key, node.Shape))
		})
		switch {
		case barred || tooSmall(node, requests):
		case isDown:
			down = append(down, node)
		case !node.Unschedulable:
			up++
		}
	}
	return down, up
}

// tooSmall reports whether requests exceed a node's allocatable CPU or memory. It ignores amounts that
// the node does not report, since a node that is still joining may report none.
func tooSmall(node *cluster.Node, requests corev1.ResourceList) bool {
	exceeds := func(need, have int64) bool { return have > 0 && need > have }
	return exceeds(requests.Cpu().MilliValue(), node.Allocatable.CPU) || exceeds(requests.Memory().Value(), node.Allocatable.Memory)
}

// repels reports whether a taint keeps a pod off a node.
func repels(pod *corev1.Pod, taint corev1.Taint) bool {
	return taint.Effect != corev1.TaintEffectPreferNoSchedule &&
		!slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(logr.Discard(), &taint, true) })
}

func isNodeDownTaint(taint corev1.Taint) bool {
	return slices.Contains([]string{corev1.TaintNodeUnreachable, corev1.TaintNodeNotReady, corev1.TaintNodeNetworkUnavailable, corev1.TaintNodeOutOfService,
		uninitializedTaint, "node.cloudprovider.kubernetes.io/shutdown", "node.cilium.io/agent-not-ready"}, taint.Key)
}

func isPressureTaint(taint corev1.Taint) bool {
	return slices.Contains([]string{corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure}, taint.Key)
}
