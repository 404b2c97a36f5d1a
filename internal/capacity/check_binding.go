package capacity

import (
	"slices"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// Helm waits until a release's claims are bound, and a WaitForFirstConsumer claim binds only when a
// pod uses it. If no pod that starts with the release does, the release times out. A pod from
// elsewhere may still come, so this is a warning.
var bindingCheck = check{run: checkBindings}

func checkBindings(e *evaluation) []violation {
	// An operator's pods may mount claims that their rule does not list.
	if !e.order.Waits || len(e.next.footprint.NotCounted) > 0 || slices.ContainsFunc(e.next.sets, func(set *podSet) bool { return set.Operator != nil }) {
		return nil
	}
	var found []violation
	for _, claims := range e.next.claims {
		class := e.view.StorageClass(classOf(&claims.spec))
		awaited := claims.source.Kind == cluster.ClaimKind.Kind && claims.stage == stage{} && !claims.early
		bound := claims.spec.VolumeName != "" || (len(claims.stored) > 0 && isBound(claims.stored[0].PersistentVolumeClaim))
		if !awaited || bound || !waitsForPod(class) {
			continue
		}
		users := usersOf(e, claims)
		if slices.ContainsFunc(users, startsWithRelease) || len(holdersOf(e.view, claims.namespace, claims.name)) > 0 {
			continue
		}
		problem := finding.Finding{
			Code: reason.ClaimNeverBinds, Outlook: finding.NotNow, Key: "binding/" + claims.key(), Excess: 1,
			Predicate: "would keep Helm waiting until it times out: StorageClass " + class.Name + " binds claim " + claims.name + " only when a pod uses it",
			Details:   []string{"No pod of the release mounts it"},
			Remedy:    "use a class that binds at once, or set disableWait in the HelmRelease",
		}
		if len(users) > 0 {
			problem.Details = []string{"Only " + users[0].subject() + " mounts it, and has no pod while Helm waits"}
		}
		found = append(found, claims.violation(classField, problem))
	}
	return found
}

func usersOf(e *evaluation, claims *claimSet) []*podSet {
	return slices.DeleteFunc(slices.Clone(e.next.sets), func(set *podSet) bool {
		return !slices.ContainsFunc(e.next.mountsOf(set), func(m mount) bool { return m.ordered == claims })
	})
}

func startsWithRelease(set *podSet) bool {
	return (set.count > 0 || set.PerNode) && set.Lifetime != footprint.Periodic && set.Lifetime != footprint.PostHook
}

// holdersOf lists the stored pods that mount a claim and have not finished.
func holdersOf(view *cluster.View, namespace, claim string) []*cluster.Pod {
	var holders []*cluster.Pod
	for pod := range view.Pods(namespace) {
		if !pod.Finished && slices.Contains(pod.Claims(), claim) {
			holders = append(holders, pod)
		}
	}
	return holders
}
