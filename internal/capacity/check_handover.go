package capacity

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// A rolling update that may take no pod down stalls if the new pod needs a claim that the old one
// holds: always with ReadWriteOncePod, and with ReadWriteOnce when the new pod gets another node.
// The old pod keeps running, so this is a warning.
var handoverCheck = check{judgesChange: true, run: checkHandovers}

func checkHandovers(e *evaluation) []violation {
	var found []violation
	for _, set := range surging(e) {
		held := e.prev.mountsOf(e.prev.set(set.id()))
		for _, m := range e.next.mountsOf(set) {
			if m.stored == nil || len(e.onNodes(set)) == 0 || !slices.ContainsFunc(held, func(old mount) bool { return old.name == m.name }) {
				continue
			}
			problem := finding.Finding{
				Code: reason.ClaimHeldByOldPod, Outlook: finding.NotNow, Key: "handover/" + set.key(), Excess: 1,
				Source: set.Source, Subject: set.subject(), Remedy: "set its strategy to Recreate",
			}
			switch {
			case slices.Contains(m.stored.Spec.AccessModes, corev1.ReadWriteOncePod):
				problem.Predicate = "cannot roll out: its new pod needs claim " + m.name + ", which is ReadWriteOncePod and held by the old pod"
			case attachesToOneNode(e.view, m.stored) && mayChangeNode(e, set):
				problem.Predicate = "may not roll out: on another node its new pod cannot attach claim " + m.name + ", which is ReadWriteOnce and held by the old pod"
			default:
				continue
			}
			found = append(found, violation{Finding: problem})
		}
	}
	return mergeByKey(found)
}

// attachesToOneNode follows the attach-detach controller, which alone enforces ReadWriteOnce.
func attachesToOneNode(view *cluster.View, claim *corev1.PersistentVolumeClaim) bool {
	modes, volume := claim.Spec.AccessModes, view.Volume(claim.Spec.VolumeName)
	if volume != nil {
		if modes = volume.Spec.AccessModes; volume.Spec.NFS != nil || volume.Spec.HostPath != nil || volume.Spec.Local != nil {
			return false
		}
	}
	if driver := view.CSIDriver(driverOf(view, new(specOf(claim)))); driver != nil && driver.Spec.AttachRequired != nil && !*driver.Spec.AttachRequired {
		return false
	}
	return !slices.Contains(modes, corev1.ReadWriteMany) && !slices.Contains(modes, corev1.ReadOnlyMany)
}

// mayChangeNode says whether a node without an old pod would take a new one.
func mayChangeNode(e *evaluation, set *podSet) bool {
	old := e.onNodes(set)
	obstacles := e.order.Options.scenario(e.view).Obstacles(e.ctx, e.next.podGroupsOf(set, 1, nil)[0])
	for node := range e.view.Nodes() {
		if !slices.ContainsFunc(old, func(pod *cluster.Pod) bool { return pod.Node == node.Name }) && len(obstacles(node)) == 0 {
			return true
		}
	}
	return false
}
