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
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
)

// A requirement states what an application needs and its manifests do not show: nodes of a size
// and with labels, storage classes, APIs, and the least that its largest container may be given.
var requirementsCheck = check{run: checkRequirements}

const requirementsSubject = "The application"

func checkRequirements(e *evaluation) []violation {
	var found []violation
	for i := range e.order.Requirements {
		r := &e.order.Requirements[i]
		for _, f := range slices.Concat(requiredNodes(e, r), requiredClasses(e, r), requiredAPIs(e, r), requiredMinimum(e, r)) {
			if f.size = f.Excess; r.Message != "" && f.Outlook != finding.Unknown {
				f.Details = append([]string{text.OneLine(r.Message)}, f.Details...)
			}
			found = append(found, f)
		}
	}
	return mergeByKey(found)
}

func requiredNodes(e *evaluation, r *v1alpha1.Requirement) []violation {
	if r.Nodes == 0 && len(r.Allocatable) == 0 && len(r.NodeSelector) == 0 {
		return nil
	}
	if !e.view.SeesNodes() {
		return []violation{unknown(cluster.NodeKind, "its required nodes")}
	}
	need, wanted := cluster.NewResources(r.Allocatable), max(int64(r.Nodes), 1)
	selector, keys := labels.SelectorFromValidatedSet(r.NodeSelector), slices.Sorted(maps.Keys(r.NodeSelector))
	most, recovered := map[corev1.ResourceName]int64{}, false
	meets := func(node *cluster.Node) bool {
		if !selector.Matches(labels.Set(node.Labels)) {
			return false
		}
		enough := true
		for name, amount := range need.All() {
			has := node.Allocatable.Get(name)
			if recovered {
				has += node.Unhealthy.Get(name)
			}
			most[name], enough = max(most[name], has), enough && has >= amount
		}
		return enough
	}
	have := placement.Scenario{View: e.view}.CountNodes(keys, meets)
	if have >= wanted {
		return nil
	}
	var (
		traits, details []string
		shortage        *finding.Shortage
	)
	for name, amount := range need.All() {
		traits = append(traits, finding.Needed(name, quantityOf(name, amount)))
		if has, seen := most[name]; seen && has < amount {
			details = append(details, fmt.Sprintf("The most %s on a node is %s", finding.Noun(name), quantity.Format(name, quantityOf(name, has))))
		}
		if most[name] < amount && (shortage == nil || isExtended(name)) {
			shortage = nodeShortage(finding.EmptyNode, name, amount, most[name])
		}
	}
	for _, key := range keys {
		traits = append(traits, "label "+key+"="+r.NodeSelector[key])
	}
	what := strings.TrimSuffix(text.Count(wanted, "node")+" with "+text.List(traits, 2*mostListed), " with ")
	problem := finding.Finding{
		Code: reason.RequiredNodesMissing, Key: "requirement/" + what, Excess: float64(wanted - have), Subject: requirementsSubject,
		Predicate: fmt.Sprintf("requires %s, and the cluster has %d", what, have), Details: details, Shortage: shortage,
		Ask: "to add " + text.Count(wanted-have, "such node"),
	}
	if pools := e.order.Options.NodePools; len(pools) > 0 && (placement.Scenario{View: e.view, Pools: pools}).CountNodes(keys, meets) >= wanted {
		problem.Outlook, problem.Remedy, problem.Ask = finding.NotNow, waitForPool, ""
	} else if recovered = true; (placement.Scenario{View: e.view}).CountNodes(keys, meets) >= wanted {
		problem.Outlook, problem.Remedy, problem.Ask = finding.NotNow, "wait for the device plugin", ""
	}
	if problem.Proved() {
		problem.RestsOn(e.nodeDoubts()...)
	}
	return []violation{{Finding: problem}}
}

func requiredClasses(e *evaluation, r *v1alpha1.Requirement) []violation {
	if len(r.StorageClasses) > 0 && !e.view.Known(cluster.StorageClassKind) {
		return []violation{unknown(cluster.StorageClassKind, "its required storage classes")}
	}
	var found []violation
	for _, name := range r.StorageClasses {
		if e.view.StorageClass(name) == nil {
			found = append(found, violation{Finding: finding.Finding{
				Code: reason.RequiredClassMissing, Key: "requirement/class/" + name, Excess: 1, Subject: requirementsSubject,
				Predicate: "requires StorageClass " + name + ", which does not exist", Ask: "to create it",
			}})
		}
	}
	return found
}

func requiredAPIs(e *evaluation, r *v1alpha1.Requirement) []violation {
	var found []violation
	for _, api := range r.APIs {
		problem := finding.Finding{
			Code: reason.RequiredAPIMissing, Key: "requirement/api/" + api, Excess: 1, Subject: requirementsSubject,
			Predicate: "requires API " + api + ", which the cluster does not serve", Ask: "to install what serves it",
		}
		if e.order.APIs == nil {
			problem.Code, problem.Outlook, problem.Ask = reason.ClusterPartUnknown, finding.Unknown, ""
			problem.Predicate = "requires API " + api + ", and Headroom does not know what the cluster serves"
		}
		if !slices.ContainsFunc(e.order.APIs, func(served string) bool { return served == api || strings.HasPrefix(served, api+"/") }) {
			found = append(found, violation{Finding: problem})
		}
	}
	return found
}

func requiredMinimum(e *evaluation, r *v1alpha1.Requirement) []violation {
	var found []violation
	for _, name := range slices.Sorted(maps.Keys(r.Minimum)) {
		set, at, most := e.next.largestContainer(name)
		least := r.Minimum[name]
		if set == nil || !exceeds(least, most) {
			continue
		}
		found = append(found, violation{Finding: finding.Finding{
			Code: reason.BelowRequiredMinimum, Key: "requirement/minimum/" + string(name) + "/" + least.String(), Excess: gap(least, most), Resource: name,
			Source: set.Source, Path: set.pathOf(at), Subject: set.subject(),
			Predicate: fmt.Sprintf("is below the required minimum: its largest container gets %s and needs %s",
				finding.WithNoun(name, quantity.Format(name, most)), quantity.FormatUp(name, least)),
			Got: quantity.Exact(name, most), Candidates: []string{quantity.Exact(name, least)},
		}})
	}
	return found
}

// largestContainer finds the steady container that is given the most of a resource: its limit, or
// else its request. The set is nil when nothing bounds any container.
func (p *plan) largestContainer(name corev1.ResourceName) (largest *podSet, at resourceField, most resource.Quantity) {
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
				largest, at, most = set, resourceField{container, which, name}, amount
			}
		}
	}
	return largest, at, most
}
