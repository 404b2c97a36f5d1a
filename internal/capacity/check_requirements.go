package capacity

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/capacity/placement"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/units"
)

// A requirement states what an application needs and its manifests do not show: nodes of a size
// and with labels, storage classes, APIs, and the least that its largest container may be given.

const requirementsSubject = "The application"

func (t *trial) checkRequirements() []finding {
	var found []finding
	for i := range t.order.Requirements {
		r := &t.order.Requirements[i]
		for _, f := range slices.Concat(t.requiredNodes(r), t.requiredClasses(r), t.requiredAPIs(r), t.requiredMinimum(r)) {
			if f.size = f.Excess; r.Message != "" && f.Outlook != Unknown {
				f.Details = append([]string{text.OneLine(r.Message)}, f.Details...)
			}
			found = append(found, f)
		}
	}
	return folded(found)
}

func (t *trial) requiredNodes(r *v1alpha1.Requirement) []finding {
	if r.Nodes == 0 && len(r.Allocatable) == 0 && len(r.NodeSelector) == 0 {
		return nil
	}
	if !t.seesNodes() {
		return []finding{unknown(cluster.NodeKind, "its required nodes")}
	}
	need, wanted := cluster.NewResources(r.Allocatable), max(int64(r.Nodes), 1)
	selector, keys := labels.SelectorFromValidatedSet(r.NodeSelector), slices.Sorted(maps.Keys(r.NodeSelector))
	most := map[corev1.ResourceName]int64{}
	meets := func(node *cluster.Node) bool {
		if !selector.Matches(labels.Set(node.Labels)) {
			return false
		}
		enough := true
		for name, amount := range need.All() {
			has := node.Allocatable.Get(name)
			most[name], enough = max(most[name], has), enough && has >= amount
		}
		return enough
	}
	have := placement.Scene{View: t.view}.CountNodes(keys, meets)
	if have >= wanted {
		return nil
	}
	var traits, details []string
	for name, amount := range need.All() {
		traits = append(traits, needed(name, quantityOf(name, amount)))
		if has, seen := most[name]; seen && has < amount {
			details = append(details, fmt.Sprintf("The most %s on a node is %s", nounOf(name), units.Format(name, quantityOf(name, has))))
		}
	}
	for _, key := range keys {
		traits = append(traits, "label "+key+"="+r.NodeSelector[key])
	}
	what := strings.TrimSuffix(text.Count(wanted, "node")+" with "+text.List(traits, 2*mostListed), " with ")
	problem := Problem{
		Code: reason.RequiredNodesMissing, Key: "requirement/" + what, Excess: float64(wanted - have), Subject: requirementsSubject,
		Predicate: fmt.Sprintf("requires %s, and the cluster has %d", what, have), Details: details,
		Remedy: "ask an administrator to add " + text.Count(wanted-have, "such node"),
	}
	if pools := t.order.Options.NodePools; len(pools) > 0 && (placement.Scene{View: t.view, Pools: pools}).CountNodes(keys, meets) >= wanted {
		problem.Outlook, problem.Remedy = NotNow, waitForPool
	}
	return []finding{{Problem: problem}}
}

func (t *trial) requiredClasses(r *v1alpha1.Requirement) []finding {
	if len(r.StorageClasses) > 0 && !t.view.Known(cluster.StorageClassKind) {
		return []finding{unknown(cluster.StorageClassKind, "its required storage classes")}
	}
	var found []finding
	for _, name := range r.StorageClasses {
		if t.view.StorageClass(name) == nil {
			found = append(found, finding{Problem: Problem{
				Code: reason.RequiredClassMissing, Key: "requirement/class/" + name, Excess: 1, Subject: requirementsSubject,
				Predicate: "requires StorageClass " + name + ", which does not exist", Remedy: "ask an administrator to create it",
			}})
		}
	}
	return found
}

func (t *trial) requiredAPIs(r *v1alpha1.Requirement) []finding {
	var found []finding
	for _, api := range r.APIs {
		problem := Problem{
			Code: reason.RequiredAPIMissing, Key: "requirement/api/" + api, Excess: 1, Subject: requirementsSubject,
			Predicate: "requires API " + api + ", which the cluster does not serve", Remedy: "ask an administrator to install what serves it",
		}
		if t.order.APIs == nil {
			problem.Code, problem.Outlook, problem.Remedy = reason.ClusterPartUnknown, Unknown, ""
			problem.Predicate = "requires API " + api + ", and Headroom does not know what the cluster serves"
		}
		if !slices.ContainsFunc(t.order.APIs, func(served string) bool { return served == api || strings.HasPrefix(served, api+"/") }) {
			found = append(found, finding{Problem: problem})
		}
	}
	return found
}

func (t *trial) requiredMinimum(r *v1alpha1.Requirement) []finding {
	var found []finding
	for _, name := range slices.Sorted(maps.Keys(r.Minimum)) {
		set, at, most := t.next.largestContainer(name)
		least := r.Minimum[name]
		if set == nil || !exceeds(least, most) {
			continue
		}
		found = append(found, finding{Problem: Problem{
			Code: reason.BelowRequiredMinimum, Key: "requirement/minimum/" + string(name) + "/" + least.String(), Excess: gap(least, most), Resource: name,
			Source: set.Source, Path: set.pathOf(at), Subject: set.subject(),
			Predicate: fmt.Sprintf("is below the required minimum: its largest container gets %s and needs %s",
				withNoun(name, units.Format(name, most)), units.FormatUp(name, least)),
			Got: units.Exact(name, most), Candidates: []string{units.Exact(name, least)},
		}})
	}
	return found
}

// largestContainer finds the steady container that is given the most of a resource: its limit, or
// else its request. The set is nil when nothing bounds any container.
func (p *plan) largestContainer(name corev1.ResourceName) (largest *podSet, at slot, most resource.Quantity) {
	// A container that asks for none of these may still use them.
	unbounded := name == corev1.ResourceCPU || name == corev1.ResourceMemory || name == corev1.ResourceEphemeralStorage
	for _, set := range p.running() {
		if set.Lifetime != footprint.Steady {
			continue
		}
		offers := map[string]*corev1.ResourceRequirements{"": set.pod.Spec.Resources}
		for i := range set.pod.Spec.Containers {
			offers[set.pod.Spec.Containers[i].Name] = &set.pod.Spec.Containers[i].Resources
		}
		for _, container := range slices.Sorted(maps.Keys(offers)) {
			if offers[container] == nil {
				continue
			}
			which := requests
			if _, limited := offers[container].Limits[name]; limited {
				which = limits
			}
			if amount := which.of(offers[container])[name]; exceeds(amount, most) || (largest == nil && !unbounded) {
				largest, at, most = set, slot{container, which, name}, amount
			}
		}
	}
	return largest, at, most
}
