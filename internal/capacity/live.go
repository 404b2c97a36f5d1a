package capacity

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/ownership"
)

// liveObjects are what an order already has in the cluster.
type liveObjects struct {
	// pods are the live pods of each of the old order's sets.
	pods map[setID][]*cluster.Pod
	// related are other live pods that seem to be the order's.
	related []*cluster.Pod

	// found is the use of the objects that the order will replace or reuse, and likely is that of
	// the objects that only seem to be its own. expected is what the old order would use if all of it ran.
	found, likely, expected []charge
}

// liveObjectsOf looks for the objects of prev, and for the claims and Services that next will reuse.
func liveObjectsOf(view *cluster.View, next, prev *plan, owns map[string]string) *liveObjects {
	live := &liveObjects{pods: map[setID][]*cluster.Pod{}}
	known := map[string]bool{}
	for _, claims := range next.claims {
		for _, stored := range claims.stored {
			known["claim/"+stored.Namespace+"/"+stored.Name] = true
			live.found = append(live.found, storedClaimCharge(stored.PersistentVolumeClaim))
		}
	}
	services := next.footprint.Services
	if prev != nil {
		services = slices.Concat(services, prev.footprint.Services)
	}
	for _, set := range services {
		if stored := view.Service(set.Source.Namespace, set.Name); stored != nil && !known["service/"+stored.Namespace+"/"+stored.Name] {
			known["service/"+stored.Namespace+"/"+stored.Name] = true
			live.found = append(live.found, storedServiceCharge(stored))
		}
	}
	if prev == nil {
		return live
	}
	for _, claims := range prev.claims {
		for _, stored := range claims.stored {
			// A claim that the update stops using stays in the quota.
			known["claim/"+stored.Namespace+"/"+stored.Name] = true
		}
	}
	live.expected = slices.DeleteFunc(slices.Clone(prev.charges()), func(c charge) bool { return c.stage != stage{} })
	for _, namespace := range prev.namespaces() {
		live.findPods(view, prev, namespace, owns)
		live.findLabelled(view, namespace, owns, known)
	}
	for _, set := range prev.sets {
		live.found = append(live.found, storedPodCharges(live.pods[set.id()])...)
	}
	live.likely = append(live.likely, storedPodCharges(live.related)...)
	return live
}

func (p *plan) namespaces() []string {
	var namespaces []string
	for _, c := range p.charges() {
		namespaces = append(namespaces, c.source.Namespace)
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

func (live *liveObjects) findPods(view *cluster.View, prev *plan, namespace string, owns map[string]string) {
	var finders []podFinder
	for _, set := range prev.sets {
		if set.Source.Namespace == namespace && (set.Lifetime == footprint.Steady || set.Lifetime == footprint.Finite) {
			finders = append(finders, newPodFinder(set))
		}
	}
	var others []*cluster.Pod
	for pod := range view.Pods(namespace) {
		if pod.Finished || pod.Terminating {
			continue
		}
		if at := slices.IndexFunc(finders, func(f podFinder) bool { return f.workload.OwnsPod(pod.Name, pod.Owner, &pod.Labels) }); at >= 0 {
			live.pods[finders[at].id()] = append(live.pods[finders[at].id()], pod)
		} else if !pod.OfJob() {
			others = append(others, pod)
		}
	}
	// An operator may label its pods otherwise than its rule says, but it names them after their source.
	lost := slices.DeleteFunc(finders, func(f podFinder) bool { return f.workload.BuiltIn() || len(live.pods[f.id()]) > 0 })
	for _, pod := range others {
		namedAfter := func(f podFinder) bool { return len(owns) == 0 && strings.Contains(pod.Name, f.Source.Name) }
		if (len(owns) > 0 && pod.Labels.Contain(owns)) || slices.ContainsFunc(lost, namedAfter) {
			live.related = append(live.related, pod)
		}
	}
}

func (live *liveObjects) findLabelled(view *cluster.View, namespace string, owns map[string]string, known map[string]bool) {
	if len(owns) == 0 {
		return
	}
	selector := labels.SelectorFromValidatedSet(owns)
	for claim := range view.Claims(namespace) {
		if selector.Matches(labels.Set(claim.Labels)) && !known["claim/"+namespace+"/"+claim.Name] {
			live.likely = append(live.likely, storedClaimCharge(claim))
		}
	}
	for service := range view.Services(namespace) {
		if service.Labels.Contain(owns) && !known["service/"+namespace+"/"+service.Name] {
			live.likely = append(live.likely, storedServiceCharge(service))
		}
	}
}

// all lists every pod that is or seems to be the order's.
func (live *liveObjects) all() []*cluster.Pod {
	all := slices.Clone(live.related)
	for _, pods := range live.pods {
		all = append(all, pods...)
	}
	return all
}

// removable is the use in a namespace that ends when the old order is uninstalled. A StatefulSet's claims stay by default.
// applied are labels that mark its Services, which the old order may not all name.
func (e *evaluation) removable(namespace string, applied map[string]string) []charge {
	pods := e.live.all()
	for pod := range e.view.Pods(namespace) {
		if owns := e.order.Owns; len(owns) > 0 && namespace == e.order.Namespace && !pod.Terminating && pod.Labels.Contain(owns) && !slices.Contains(pods, pod) {
			pods = append(pods, pod)
		}
	}
	charges := storedPodCharges(pods)
	for service := range e.view.Services(namespace) {
		if len(applied) > 0 && service.Labels.Contain(applied) && !hasService(e.order.Old, service) {
			charges = append(charges, storedServiceCharge(service))
		}
	}
	for _, c := range e.live.expected {
		retained := c.claims != nil && (c.claims.isRetained() || (len(c.claims.stored) == 0 && !c.untraceable))
		if c.set == nil && !retained {
			charges = append(charges, c)
		}
	}
	return charges
}

func hasService(f *footprint.Footprint, service *cluster.Service) bool {
	return slices.ContainsFunc(f.Services, func(set footprint.ServiceSet) bool {
		return set.Source.Namespace == service.Namespace && set.Name == service.Name
	})
}

// HasPods says whether the cluster runs pods of a set.
func HasPods(view *cluster.View, set *footprint.PodSet) bool {
	workload := WorkloadOf(set)
	for pod := range view.Pods(set.Source.Namespace) {
		if !pod.Finished && !pod.Terminating && workload.OwnsPod(pod.Name, pod.Owner, &pod.Labels) {
			return true
		}
	}
	return false
}

// WorkloadOf recognises the pods of a set.
func WorkloadOf(set *footprint.PodSet) ownership.Workload {
	return ownership.NewWorkload(schema.GroupKind{Group: set.Source.Group, Kind: set.Source.Kind}, set.Source.Name, set.Selector)
}

// podFinder recognises the pods of one set.
type podFinder struct {
	*podSet
	workload ownership.Workload
}

func newPodFinder(set *podSet) podFinder { return podFinder{set, WorkloadOf(set.PodSet)} }
