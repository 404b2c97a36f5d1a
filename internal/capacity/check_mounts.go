package capacity

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// A claim that a pod mounts by name must exist or come with the order, and a ReadWriteOncePod
// claim serves one pod. A missing claim only warns, since something else may be about to make it.

// mount is a claim that a pod names. It has neither stored nor ordered when it is missing.
type mount struct {
	name, path string
	stored     *corev1.PersistentVolumeClaim
	ordered    *claimSet
}

func (p *plan) mountsOf(set *podSet) []mount {
	var mounts []mount
	for i, volume := range set.Template.Spec.Volumes {
		if volume.PersistentVolumeClaim == nil {
			continue
		}
		namespace, name := set.Source.Namespace, volume.PersistentVolumeClaim.ClaimName
		m := mount{name: name, stored: p.view.Claim(namespace, name), ordered: p.claimByID[claimID{namespace: namespace, name: name}]}
		if set.SpecPath.String() != "" {
			m.path = fmt.Sprintf("%s.volumes[%d].persistentVolumeClaim.claimName", set.SpecPath.String(), i)
		}
		mounts = append(mounts, m)
	}
	return mounts
}

func (m mount) accessModes() []corev1.PersistentVolumeAccessMode {
	if m.stored != nil {
		return m.stored.Spec.AccessModes
	}
	return m.ordered.spec.AccessModes
}

func (t *trial) checkMounts() []finding {
	var found []finding
	for _, set := range t.next.running() {
		for _, m := range t.next.mountsOf(set) {
			problem := Problem{Key: "mount/" + set.key() + "/" + m.name, Excess: 1, Source: set.Source, Path: m.path, Subject: set.subject()}
			switch {
			case m.stored == nil && m.ordered == nil:
				if t.mayMakeClaim(set.Source.Namespace, m.name) {
					continue
				}
				problem.Code, problem.Outlook, problem.Got = reason.ClaimNotOrdered, NotNow, m.name
				problem.Predicate, problem.Remedy = "mounts claim "+m.name+", which does not exist, so its pods will wait", "create the claim"
			case set.count > 1 && set.Lifetime == footprint.Steady && slices.Contains(m.accessModes(), corev1.ReadWriteOncePod):
				problem.Code, problem.Excess, problem.Path = reason.ClaimForOnePod, float64(set.count-1), set.CountPath.String()
				problem.Predicate = fmt.Sprintf("has %d pods that mount claim %s, which is ReadWriteOncePod", set.count, m.name)
				problem.Remedy = "give each pod a claim of its own"
			default:
				continue
			}
			found = append(found, finding{Problem: problem, size: problem.Excess})
		}
	}
	return found
}

// mayMakeClaim says whether a claim that Headroom cannot find may well be there or on its way.
func (t *trial) mayMakeClaim(namespace, name string) bool {
	makes := func(f *footprint.Footprint) bool {
		return f != nil && (len(f.NotCounted) > 0 ||
			slices.ContainsFunc(f.PodSets, func(set footprint.PodSet) bool { return len(set.Claims) > 0 && set.Source.Namespace == namespace }) ||
			slices.ContainsFunc(f.Claims, func(claim footprint.Claim) bool { return claim.Name == name && claim.Source.Namespace == namespace }))
	}
	return !t.view.Known(cluster.ClaimKind) || makes(t.next.footprint) || slices.ContainsFunc(t.order.Pending, func(p Pending) bool { return makes(p.Footprint) })
}
