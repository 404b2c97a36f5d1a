package diagnose

import (
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/component-helpers/storage/volume"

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
	if down := x.onlyUnreadyNodes(it); len(down) > 0 {
		prefix := it.title() + " can run only on " + x.nodeTitle(down[0].Name) + ", which"
		if x.forTenant {
			prefix = it.title() + " can run only on a node that"
		}
		if len(down) > 1 {
			prefix = it.title() + " can run only on " + text.Count(len(down), "node") + " that are down; the first"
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

// onlyUnreadyNodes returns the nodes that a pod is confined to, if none of them is ready.
func (e *Evidence) onlyUnreadyNodes(it *item) []*cluster.Node {
	if !e.knows(cluster.NodeKind) {
		return nil
	}
	pod := it.pod()
	var volumes []*corev1.PersistentVolume
	for _, name := range claimsOf(it) {
		if claim := e.view.Claim(pod.Namespace, name); claim != nil && e.view.Volume(claim.Spec.VolumeName) != nil {
			volumes = append(volumes, e.view.Volume(claim.Spec.VolumeName))
		}
	}
	affinity := nodeaffinity.GetRequiredNodeAffinity(pod)
	var down []*cluster.Node
	for node := range e.view.Nodes() {
		if matches, _ := affinity.Match(node.API); !matches || slices.ContainsFunc(volumes, func(v *corev1.PersistentVolume) bool {
			return volume.CheckNodeAffinity(v, node.Labels) != nil
		}) {
			continue
		}
		if !node.NotReady && !slices.ContainsFunc(node.Taints, isNodeDownTaint) {
			return nil
		}
		down = append(down, node)
	}
	return down
}

func isNodeDownTaint(taint corev1.Taint) bool {
	return slices.Contains([]string{corev1.TaintNodeUnreachable, corev1.TaintNodeNotReady, uninitializedTaint, "node.cilium.io/agent-not-ready"}, taint.Key)
}
