package capacity

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// This file lists what a plan leaves open. Each of these has its other answer under assumptions.certain.

const karpenterPoolLabel = "karpenter.sh/nodepool"

// doubtsAbout returns the open input that is most likely to change a finding, if there is any.
func (p *plan) doubtsAbout(f *finding.Finding) []finding.Doubt {
	var placing, pods, claimed []finding.Doubt
	for _, set := range p.running() {
		if f.Code.Reason() == reason.SchedulingFailed {
			placing = append(placing, p.placementDoubts(set)...)
		}
		pods = append(pods, p.sizeDoubts(set)...)
	}
	for _, claims := range p.claims {
		switch {
		case claims.estimate != "":
			claimed = append(claimed, estimated("claim "+claims.name, claims.estimate))
		case claims.firstSizeUnknown:
			claimed = append(claimed, finding.Assumed("the footprint", "new claims of "+subjectOf(claims.source)+" get the size that it was first ordered with"))
		}
	}
	doubts := slices.Concat(placing, pods, claimed)
	if f.Resource == corev1.ResourceStorage || f.Resource == corev1.ResourcePersistentVolumeClaims {
		doubts = slices.Concat(claimed, pods)
	}
	for _, services := range p.footprint.Services {
		if services.Estimate != "" {
			doubts = append(doubts, estimated("Service "+services.Name, services.Estimate))
		}
	}
	return doubts[:min(len(doubts), 1)]
}

func estimated(what, why string) finding.Doubt {
	return finding.Assumed("the footprint", what+" is an estimate ("+why+")")
}

func (p *plan) sizeDoubts(set *podSet) []finding.Doubt {
	var doubts []finding.Doubt
	assumed := func(why string) { doubts = append(doubts, finding.Assumed("the footprint", why)) }
	changing := func(why string) { doubts = append(doubts, finding.Changing("the pods of "+set.subject(), why)) }
	switch {
	case set.Estimate != "":
		doubts = append(doubts, estimated(set.Component, set.Estimate))
	case len(set.EstimatedContainers) > 0:
		assumed("container " + set.EstimatedContainers[0] + " of " + set.Component + " is an estimate")
	case set.contested:
		assumed("two LimitRanges supply different defaults, and Kubernetes may apply either")
	}
	switch {
	case set.Scaling != nil && set.count > set.Scaling.Min:
		changing("the replicas of " + set.subject() + " are set outside the order, and may fall")
	case p.takesTurns(set.PodSet) && set.count > 1:
		changing("the pods of " + set.subject() + " can take turns")
	case p.takesTurns(set.PodSet) && p.count(footprint.Finite) > 1:
		changing("its Jobs can take turns")
	case set.Operator != nil && set.count > set.Operator.BesideHooks && p.count(footprint.PostHook) > 0:
		changing("its hook may finish before the operator has started every pod of " + set.subject())
	}
	return doubts
}

func (p *plan) count(lifetime footprint.Lifetime) int {
	return len(slices.DeleteFunc(p.running(), func(set *podSet) bool { return set.Lifetime != lifetime }))
}

func (p *plan) placementDoubts(set *podSet) []finding.Doubt {
	var doubts []finding.Doubt
	for _, name := range extendedResources(&set.pod.Spec) {
		if by := p.mayBeServed(name); by != "" && !isAdvertised(p.view, name) {
			doubts = append(doubts, finding.Assumed(by, by+" may serve "+string(name)+", which no node advertises"))
		}
		if isTaintKey(p.view, name) {
			doubts = append(doubts, pluginDoubt("ExtendedResourceToleration", "lets the pod tolerate taint "+string(name)))
		}
	}
	if set.selectedByNamespace {
		doubts = append(doubts, pluginDoubt("PodNodeSelector", "adds the namespace's node selector"))
	}
	return doubts
}

func pluginDoubt(plugin, does string) finding.Doubt {
	return finding.Assumed("admission plugin "+plugin, "Headroom cannot see whether the API server runs "+plugin+", which "+does)
}

func extendedResources(spec *corev1.PodSpec) []corev1.ResourceName {
	var names []corev1.ResourceName
	for _, c := range containersOf(spec) {
		names = slices.AppendSeq(names, maps.Keys(c.Resources.Requests))
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name corev1.ResourceName) bool { return !isExtended(name) })
}

func isTaintKey(view *cluster.View, name corev1.ResourceName) bool {
	for shape := range view.Shapes() {
		if slices.ContainsFunc(shape.Taints, func(taint corev1.Taint) bool { return taint.Key == string(name) }) {
			return true
		}
	}
	return false
}

// nodeDoubts says that the nodes are not all that there can be. Karpenter makes nodes of any shape
// to suit a pod, unless a policy has told Headroom which pools there are.
func (e *evaluation) nodeDoubts() []finding.Doubt {
	managed := e.view.HasKarpenterPools()
	for shape := range e.view.Shapes() {
		managed = managed || shape.SharedLabels[karpenterPoolLabel] != ""
	}
	if !managed || len(e.order.Options.NodePools) > 0 {
		return nil
	}
	return []finding.Doubt{finding.Changing("the nodes", "Karpenter may add a node that suits it")}
}
