package capacity

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/capacity/placement"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
)

// This file words what placement finds. Messages give counts, sizes and keys, never node names.

const waitForPool = "wait for the autoscaler to add a node"

// never reports sets that are proved not to fit.
func (s *scheduling) never(proof attempt, sets []*podSet) violation {
	short := proof.scenario.Explain(s.ctx, proof.podGroups)
	if short == nil {
		short = &placement.Shortage{Pods: proof.podGroups[0], Nodes: int64(s.view.NodeCount())}
	}
	var f violation
	if short.Sum != nil {
		f = s.shortInSum(short.Sum, sets)
	} else {
		f = s.describe(short, sets, false)
	}
	if len(sets) > 1 {
		f.Code, f.Key = reason.TooFewNodes, "placement/together/"+sets[len(sets)-1].stageKey()
	}
	for _, set := range sets {
		if why := uncertainty(&set.pod.Spec); why != "" {
			f.RestsOn(finding.Assumed("the placement of "+set.Component, why))
		}
	}
	if !slices.ContainsFunc(sets, func(set *podSet) bool { return set.PerNode || set.pod.Spec.NodeName != "" }) {
		f.RestsOn(s.nodeDoubts()...)
	}
	return f
}

// stageKey is the same for all sets that run from the start.
func (s *podSet) stageKey() string {
	at := stageOf(s.Lifetime, s.Source, s.Component)
	return at.source.Name + "/" + at.component
}

func (s *scheduling) notNow(short *placement.Shortage, later attempt, sets []*podSet) violation {
	f := s.describe(short, sets, true)
	switch {
	case later.answer == placement.Undecided:
		f.Code, f.Outlook = reason.NoPackingFound, finding.Unproved
		f.Details = append(f.Details, "Headroom found no way to place all pods on empty nodes either, and no proof that there is none")
	case later.answer == placement.Fits && len(later.scenario.Pools) > 0:
		f.Remedy, f.Ask = waitForPool, ""
	case len(sets) == 1 && short.Placed == 0 && slices.ContainsFunc(short.Causes(), func(cause placement.Cause) bool { return cause.Kind == placement.PodAffinity }):
		f.Remedy, f.Ask = "start the pods that its affinity asks for, or wait for room beside them", ""
	}
	return f
}

func (s *scheduling) shortInSum(total *placement.Sum, sets []*podSet) violation {
	name := total.Resource
	asks := func(set *podSet) float64 { return float64(s.next.podsOf(set).Requests.Get(name)) * float64(set.count) }
	largest := slices.MaxFunc(sets, func(a, b *podSet) int { return cmp.Compare(asks(a), asks(b)) })
	var parts []*charge
	for _, set := range sets {
		parts = append(parts, new(set.charge()))
	}
	key := corev1.DefaultResourceRequestsPrefix + name
	if name == corev1.ResourcePods {
		key = name
	}
	excess := inLargeUnits(name, total.Need-total.Have)
	return violation{size: excess, Finding: finding.Finding{
		Excess: excess, Resource: name, Source: largest.Source, Path: largest.blame(requests, name), Subject: "The order",
		Shortage: nodeShortage(finding.AllNodes, name, total.Need, total.Have), Details: append(breakdown(key, parts), schedulingNotes(s.evaluation, largest)...),
	}}
}

// describe words the shortage of one of sets.
func (s *scheduling) describe(short *placement.Shortage, sets []*podSet, today bool) violation {
	set := sets[slices.IndexFunc(sets, func(set *podSet) bool { return s.next.podsOf(set).Pod == short.Pods.Pod })]
	count := set.count
	if !today && set.Lifetime != footprint.Steady {
		count = 1
	}
	f := shortageFinding(short, count, today)
	f.Key, f.Source, f.Subject, f.Path = "placement/"+set.key(), set.Source, set.subject(), set.SpecPath
	switch {
	case f.Resource != "" && f.Resource != corev1.ResourcePods:
		f.Path = set.blame(requests, f.Resource)
		f.Details = append(f.Details, set.suppliedLines(requests, f.Resource)...)
	case short.Placed > 0 && set.CountPath != nil:
		f.Path = set.CountPath
	}
	if f.Shortage == nil {
		f.Shortage = missingDevice(s.view, short.Pods)
	}
	if len(sets) > 1 {
		var names []string
		for _, other := range sets {
			if other != set {
				names = append(names, other.Component)
			}
		}
		f.sharedWith(short, text.List(names, mostListed), today)
	}
	f.Details = append(f.Details, schedulingNotes(s.evaluation, set)...)
	return f
}

// sharedWith rewords a shortage in which the order's other sets have a part.
func (f *violation) sharedWith(short *placement.Shortage, others string, today bool) {
	if today {
		f.Details = append(f.Details, "It must share the nodes with "+others)
		return
	}
	f.Predicate, f.Ask = "does not fit the nodes together with "+others, "to add nodes"
	f.Details = []string{"For the pod that is left over, " + causesOf(short)}
	if needs := lackOf(short).needs; len(needs) > 0 {
		f.Details = append(f.Details, "A pod needs "+text.List(needs, mostListed))
	}
}

// schedulingNotes name what constrains a set without showing in its manifest.
func schedulingNotes(e *evaluation, set *podSet) []string {
	var notes []string
	if class := schedulingClassOf(e.view, set.Source.Namespace); class != nil {
		notes = append(notes, "SchedulingClass "+class.Name+" applies to every pod in the namespace")
	}
	if set.selectedByNamespace {
		notes = append(notes, "The namespace's node selector applies to every pod in it")
	}
	if share := e.order.Options.NodeReservePercent; share > 0 {
		notes = append(notes, fmt.Sprintf("Policy keeps %d%% of each node's CPU and memory free", share))
	}
	return notes
}

// shortageFinding words a shortage of a set of count pods, today or on cleared nodes.
func shortageFinding(short *placement.Shortage, count int64, today bool) violation {
	missing, lack := short.Pods.Count-short.Placed, lackOf(short)
	f := violation{count: missing, size: lack.size, Finding: finding.Finding{
		Code: reason.NoNodeFits, Excess: cmp.Or(lack.excess, float64(missing)), Resource: lack.resource, Shortage: lack.shortage, Ask: nodesToAdd(short, lack.shortage),
	}}
	f.Details = []string{causesLine(short)}
	if today && f.Shortage != nil {
		f.Shortage.Limit = finding.FreeNode
	}
	switch {
	case short.Placed == 0 && f.Shortage != nil:
		// The shortage itself is the statement.
	case today && missing == count:
		f.Predicate, f.Details = "must wait for a node: "+causesOf(short), nil
	case today:
		f.Predicate = fmt.Sprintf("must wait for nodes: they can take %d of its %d pods now", count-missing, count)
	case missing == count:
		f.Predicate, f.Details = "fits no node: "+causesOf(short), nil
	default:
		f.Code, f.Predicate = reason.TooFewNodes, fmt.Sprintf("does not fit the nodes: they could take %d of its %d pods", count-missing, count)
	}
	if len(lack.needs) > 1 || (len(lack.needs) == 1 && (short.Placed > 0 || lack.shortage == nil)) {
		f.Details = append(f.Details, "A pod needs "+text.List(lack.needs, mostListed))
	}
	if today {
		f.Code, f.Outlook, f.Remedy, f.Ask = reason.NoRoomNow, finding.NotNow, "wait for room", "to free or add a node"
	}
	return f
}

// lack is the resources that nodes are short of.
type lack struct {
	resource corev1.ResourceName
	// needs are a pod's requests of them. shortage is set for one that no node has enough of.
	needs    []string
	shortage *finding.Shortage
	// size is the sum of those requests, and excess is by how much the pods would have to shrink.
	size, excess float64
}

func lackOf(short *placement.Shortage) lack {
	var l lack
	for _, cause := range short.Causes() {
		name := corev1.ResourceName(cause.What)
		if cause.Kind != placement.InsufficientResource || name == corev1.ResourcePods {
			continue
		}
		asked := short.Pods.Requests.Get(name)
		l.needs, l.size = append(l.needs, finding.Needed(name, quantityOf(name, asked))), l.size+inLargeUnits(name, asked)
		nowhere := asked > short.Most[name] && l.shortage == nil
		if l.resource == "" || nowhere {
			l.resource, l.excess = name, max(inLargeUnits(name, asked-short.Largest[name]), 0)*float64(short.Pods.Count)
		}
		if nowhere {
			l.shortage = nodeShortage(finding.EmptyNode, name, asked, short.Most[name])
		}
	}
	return l
}

// inLargeUnits brings amounts of different resources to a like scale: cores, gibibytes, pieces.
func inLargeUnits(name corev1.ResourceName, amount int64) float64 {
	switch {
	case name == corev1.ResourceCPU:
		return float64(amount) / 1000
	case quantity.IsBytes(name):
		return float64(amount) / (1 << 30)
	}
	return float64(amount)
}

func nodeShortage(limit finding.Limit, name corev1.ResourceName, need, available int64) *finding.Shortage {
	return &finding.Shortage{Limit: limit, Resource: name, Need: quantityOf(name, need), Available: quantityOf(name, available)}
}

// missingDevice finds an extended resource that a pod requests and no node has. The scheduler's
// filters do not get to it when the pod's node selector rules out every node first.
func missingDevice(view *cluster.View, pods *placement.Pods) *finding.Shortage {
	for name, amount := range pods.Requests.All() {
		if isExtended(name) && amount > 0 && !isAdvertised(view, name) {
			return nodeShortage(finding.EmptyNode, name, amount, 0)
		}
	}
	return nil
}

func isExtended(name corev1.ResourceName) bool { return strings.Contains(string(name), "/") }

func nodesToAdd(short *placement.Shortage, tooLarge *finding.Shortage) string {
	ask := "to add a node that takes the pod"
	switch {
	case short.Placed > 0:
		ask = "to add nodes"
	case tooLarge != nil:
		ask = "to add a node with " + finding.Needed(tooLarge.Resource, tooLarge.Need)
	}
	if short.BlockingTaint != "" {
		ask += " or to clear taint " + short.BlockingTaint
	}
	return ask
}
