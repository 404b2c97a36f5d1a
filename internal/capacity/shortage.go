package capacity

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/capacity/placement"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/units"
)

// This file words what placement finds. Messages give counts, sizes and keys, never node names.

const (
	waitForPool = "wait for the autoscaler to add a node"
	waitForRoom = "wait for room, or ask an administrator to free or add a node"
)

// never words a proof that sets cannot be placed.
func (s *seating) never(proof prospect, sets []*podSet) finding {
	short := proof.scene.Explain(s.ctx, proof.units)
	if short == nil {
		short = &placement.Shortage{Pods: proof.units[0]}
	}
	var f finding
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
			f.Outlook, f.Details = Unproved, append(f.Details, "This is not certain: "+why)
			break
		}
	}
	return f
}

// stageKey is the same for all sets that run from the start.
func (s *podSet) stageKey() string {
	at := stageOf(s.Lifetime, s.Source, s.Component)
	return at.source.Name + "/" + at.component
}

func (s *seating) notNow(short *placement.Shortage, later prospect, sets []*podSet) finding {
	f := s.describe(short, sets, true)
	switch {
	case later.answer == placement.Undecided:
		f.Code, f.Outlook = reason.NoPackingFound, Unproved
		f.Details = append(f.Details, "Headroom found no way to place all pods on empty nodes either, and no proof that there is none")
	case later.answer == placement.Fits && len(later.scene.Pools) > 0:
		f.Remedy = waitForPool
	case len(sets) == 1 && short.Placed == 0 && slices.ContainsFunc(short.Causes(), func(cause placement.Cause) bool { return cause.Kind == placement.Apart }):
		f.Remedy = "start the pods that its affinity asks for, or wait for room beside them"
	}
	return f
}

func (s *seating) shortInSum(total *placement.Sum, sets []*podSet) finding {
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
	return finding{size: excess, Problem: Problem{
		Excess: excess, Resource: name, Source: largest.Source, Path: largest.blame(requests, name), Subject: "The order",
		Predicate: fmt.Sprintf("does not fit the nodes: its pods need %s in all, and the nodes that could take them have %s",
			needed(name, quantityOf(name, total.Need)), units.Format(name, quantityOf(name, total.Have))),
		Details: append(breakdown(key, parts), s.notes(largest)...),
		Remedy:  "ask an administrator to add nodes", Shortfall: "with at least " + needed(name, quantityOf(name, total.Need-total.Have)),
	}}
}

// describe words the shortage of one of sets.
func (s *seating) describe(short *placement.Shortage, sets []*podSet, today bool) finding {
	set := sets[slices.IndexFunc(sets, func(set *podSet) bool { return s.next.podsOf(set).Pod == short.Pods.Pod })]
	count := set.count
	if !today && set.Lifetime != footprint.Steady {
		count = 1
	}
	f := shortageFinding(short, count, today)
	f.Key, f.Source, f.Subject, f.Path = "placement/"+set.key(), set.Source, set.subject(), set.SpecPath.String()
	switch {
	case f.Resource != "" && f.Resource != corev1.ResourcePods:
		f.Path = set.blame(requests, f.Resource)
		f.Details = append(f.Details, set.suppliedLines(requests, f.Resource)...)
	case short.Placed > 0:
		f.Path = cmp.Or(set.CountPath.String(), f.Path)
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
	f.Details = append(f.Details, s.notes(set)...)
	return f
}

// sharedWith rewords a shortage in which the order's other sets have a part.
func (f *finding) sharedWith(short *placement.Shortage, others string, today bool) {
	if today {
		f.Details = append(f.Details, "It must share the nodes with "+others)
		return
	}
	f.Predicate, f.Remedy = "does not fit the nodes together with "+others, "ask an administrator to add nodes"
	f.Details = []string{"For the pod that is left over, " + causesOf(short)}
	if needs := lackOf(short).needs; len(needs) > 0 {
		f.Details = append(f.Details, "A pod needs "+text.List(needs, mostListed))
	}
}

// notes name what constrains a set without showing in its manifest.
func (t *trial) notes(set *podSet) []string {
	var notes []string
	if class := schedulingClassOf(t.view, set.Source.Namespace); class != nil {
		notes = append(notes, "SchedulingClass "+class.Name+" applies to every pod in the namespace")
	}
	if share := t.order.Options.NodeReservePercent; share > 0 {
		notes = append(notes, fmt.Sprintf("Policy keeps %d%% of each node's CPU and memory free", share))
	}
	return notes
}

// shortageFinding words a shortage of a set of count pods, today or on cleared nodes.
func shortageFinding(short *placement.Shortage, count int64, today bool) finding {
	missing, lack := short.Pods.Count-short.Placed, lackOf(short)
	f := finding{count: missing, size: lack.size, Problem: Problem{
		Code: reason.NoNodeFits, Excess: cmp.Or(lack.excess, float64(missing)), Resource: lack.resource, Remedy: remedyFor(short, lack.need),
	}}
	f.Details = []string{tallyOf(short)}
	switch nowhere := short.Placed == 0; {
	case today && nowhere && lack.need != "":
		f.Predicate = fmt.Sprintf("must wait for a node: a pod needs %s, and the most that is free on one is %s", lack.need, lack.most)
	case today && missing == count:
		f.Predicate, f.Details = "must wait for a node: "+causesOf(short), nil
	case today:
		f.Predicate = fmt.Sprintf("must wait for nodes: they can take %d of its %d pods now", count-missing, count)
	case nowhere && lack.need != "":
		f.Predicate = fmt.Sprintf("fits no node: a pod needs %s, and the most that one could give is %s", lack.need, lack.most)
	case missing == count:
		f.Predicate, f.Details = "fits no node: "+causesOf(short), nil
	default:
		f.Code, f.Predicate = reason.TooFewNodes, fmt.Sprintf("does not fit the nodes: they could take %d of its %d pods", count-missing, count)
	}
	if len(lack.needs) > 1 || (len(lack.needs) == 1 && (short.Placed > 0 || lack.need == "")) {
		f.Details = append(f.Details, "A pod needs "+text.List(lack.needs, mostListed))
	}
	if today {
		f.Code, f.Outlook, f.Remedy = reason.NoRoomNow, NotNow, waitForRoom
	}
	return f
}

// lack is the resources that nodes are short of.
type lack struct {
	resource corev1.ResourceName
	// needs are a pod's requests of them. need and most are set for one that no node has enough of.
	needs      []string
	need, most string
	// size is the sum of those requests, and excess is by how much the pods would have to shrink.
	size, excess float64
}

func lackOf(short *placement.Shortage) lack {
	var l lack
	for _, cause := range short.Causes() {
		name := corev1.ResourceName(cause.What)
		if cause.Kind != placement.Short || name == corev1.ResourcePods {
			continue
		}
		asked := short.Pods.Requests.Get(name)
		l.needs, l.size = append(l.needs, needed(name, quantityOf(name, asked))), l.size+inLargeUnits(name, asked)
		nowhere := asked > short.Most[name] && l.need == ""
		if l.resource == "" || nowhere {
			l.resource, l.excess = name, max(inLargeUnits(name, asked-short.Largest[name]), 0)*float64(short.Pods.Count)
		}
		if nowhere {
			l.need, l.most = l.needs[len(l.needs)-1], units.Format(name, quantityOf(name, short.Most[name]))
		}
	}
	return l
}

// inLargeUnits brings amounts of different resources to a like scale: cores, gibibytes, pieces.
func inLargeUnits(name corev1.ResourceName, amount int64) float64 {
	switch {
	case name == corev1.ResourceCPU:
		return float64(amount) / 1000
	case units.IsBytes(name):
		return float64(amount) / (1 << 30)
	}
	return float64(amount)
}

func remedyFor(short *placement.Shortage, need string) string {
	remedy := "ask an administrator to add a node that takes the pod"
	switch {
	case short.Placed > 0:
		remedy = "ask an administrator to add nodes"
	case need != "":
		remedy = "ask an administrator to add a node with " + need
	}
	if short.InTheWay != "" {
		remedy += " or to clear taint " + short.InTheWay
	}
	return remedy
}
