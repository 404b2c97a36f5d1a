package capacity

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/values"
)

// A claim that a pod mounts by name must exist or come with the order, and a ReadWriteOncePod
// claim serves one pod. A missing claim only warns, since something else may be about to make it.
// A hook that runs before the release cannot use the release's claims.
// This models the scheduler's VolumeBinding and VolumeRestrictions plugins.
var mountCheck = check{run: checkMounts}

// mount is a claim that a pod names. It has neither stored nor ordered when it is missing.
type mount struct {
	name    string
	path    values.Path
	stored  *corev1.PersistentVolumeClaim
	ordered *claimSet
}

func (p *plan) mountsOf(set *podSet) []mount {
	var mounts []mount
	for i, volume := range set.Template.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil {
			continue
		}
		namespace, name := set.Source.Namespace, volume.PersistentVolumeClaim.ClaimName
		m := mount{name: name, stored: p.view.Claim(namespace, name), ordered: p.claimByID[claimID{namespace: namespace, name: name}]}
		if set.SpecPath != nil {
			m.path = set.SpecPath.Child("volumes").Index(i).Child("persistentVolumeClaim", "claimName")
		}
		mounts = append(mounts, m)
	}
	return mounts
}

// spec is nil for a claim that is missing.
func (m mount) spec() *corev1.PersistentVolumeClaimSpec {
	switch {
	case m.stored != nil:
		return new(specOf(m.stored))
	case m.ordered != nil:
		return &m.ordered.spec
	}
	return nil
}

func checkMounts(e *evaluation) []violation {
	var found []violation
	for _, set := range e.next.running() {
		for _, m := range e.next.mountsOf(set) {
			problem := finding.Finding{Key: "mount/" + set.key() + "/" + m.name, Excess: 1, Source: set.Source, Path: m.path, Subject: set.subject()}
			switch {
			case m.stored == nil && m.ordered == nil:
				if mayMakeClaim(e, set.Source.Namespace, m.name) {
					continue
				}
				problem.Code, problem.Outlook, problem.Got = reason.ClaimNotOrdered, finding.NotNow, m.name
				problem.Predicate, problem.Remedy = "mounts claim "+m.name+", which does not exist, so its pods will wait", "create the claim"
			case m.stored == nil && set.Lifetime == footprint.PreHook && !m.ordered.early && slices.Contains(e.order.EarlyHooks, set.Source) && e.view.Known(cluster.ClaimKind):
				problem.Code, problem.Predicate = reason.ClaimNotOrdered, "is a hook that mounts claim "+m.name+", which Helm makes only after the hook has finished"
				problem.Remedy = "make the claim a hook of a lower weight"
			case !slices.Contains(m.spec().AccessModes, corev1.ReadWriteOncePod) || set.Lifetime != footprint.Steady:
				continue
			case set.count > 1:
				problem.Code, problem.Excess, problem.Path = reason.ClaimForOnePod, float64(set.count-1), set.CountPath
				problem.Predicate = fmt.Sprintf("has %d pods that mount claim %s, which is ReadWriteOncePod", set.count, m.name)
				problem.Remedy = "give each pod a claim of its own"
			case isHeldByOthers(e, set.Source.Namespace, m.name):
				problem.Code, problem.Outlook = reason.ClaimForOnePod, finding.NotNow
				problem.Predicate, problem.Remedy = "mounts claim "+m.name+", which is ReadWriteOncePod and in use by another pod", "stop that pod"
			default:
				continue
			}
			found = append(found, violation{Finding: problem, size: problem.Excess})
		}
	}
	return found
}

func isHeldByOthers(e *evaluation, namespace, claim string) bool {
	own := e.live.all()
	return slices.ContainsFunc(holdersOf(e.view, namespace, claim), func(pod *cluster.Pod) bool { return !pod.Terminating && !slices.Contains(own, pod) })
}

// mayMakeClaim says whether a claim that Headroom cannot find may well be there or on its way.
func mayMakeClaim(e *evaluation, namespace, name string) bool {
	makes := func(f *footprint.Footprint) bool {
		return f != nil && (len(f.NotCounted) > 0 ||
			slices.ContainsFunc(f.PodSets, func(set footprint.PodSet) bool { return len(set.Claims) > 0 && set.Source.Namespace == namespace }) ||
			slices.ContainsFunc(f.Claims, func(claim footprint.Claim) bool { return claim.Name == name && claim.Source.Namespace == namespace }))
	}
	return !e.view.Known(cluster.ClaimKind) || makes(e.next.footprint) || slices.ContainsFunc(e.order.Pending, func(p Pending) bool { return makes(p.Footprint) })
}
