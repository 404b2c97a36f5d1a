package capacity

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/capacity/placement"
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
		Remedy:  "ask an administrator to add nodes", Shortfall: "with " + needed(name, quantityOf(name, total.Need-total.Have)),
	}}
}

// describe words the shortage of one of sets.
func (s *seating) describe(short *placement.Shortage, sets []*podSet, today bool) finding {
	set := sets[slices.IndexFunc(sets, func(set *podSet) bool { return s.next.podsOf(set).Pod == short.Pods.Pod })]
	f := shortageFinding(short, set.count, today)
	f.Key, f.Source, f.Subject, f.Path = "placement/"+set.key(), set.Source, set.subject(), set.SpecPath
	switch {
	case f.Resource != "" && f.Resource != corev1.ResourcePods:
		f.Path = set.blame(requests, f.Resource)
		f.Details = append(f.Details, set.suppliedLines(requests, f.Resource)...)
	case short.Placed > 0:
		f.Path = cmp.Or(set.CountPath, f.Path)
	}
	if len(sets) > 1 {
		var names []string
		for _, other := range sets {
			if other != set {
				names = append(names, other.Component)
			}
		}
		f.Details = append(f.Details, "It must share the nodes with "+text.List(names, mostListed))
	}
	f.Details = append(f.Details, s.notes(set)...)
	return f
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
	pods, missing := short.Pods, short.Pods.Count-short.Placed
	f := finding{count: missing, Problem: Problem{Code: reason.NoNodeFits, Excess: float64(missing)}}
	var need, most string
	for _, cause := range short.Causes() {
		name := corev1.ResourceName(cause.What)
		if cause.Kind != placement.Short || name == corev1.ResourcePods {
			continue
		}
		asked := pods.Requests.Get(name)
		if over := inLargeUnits(name, asked-short.Largest[name]) * float64(pods.Count); over > 0 && f.Resource == "" {
			f.Excess = over
		}
		f.Resource, f.size = cmp.Or(f.Resource, name), f.size+inLargeUnits(name, asked)
		if asked > short.Most[name] && need == "" {
			f.Resource, need, most = name, needed(name, quantityOf(name, asked)), units.Format(name, quantityOf(name, short.Most[name]))
		}
	}
	tally := tallyOf(short)
	f.Details, f.Remedy = []string{tally}, remedyFor(short, need)
	switch nowhere := short.Placed == 0 && missing >= min(count, pods.Count); {
	case today && nowhere && need != "":
		f.Predicate = fmt.Sprintf("must wait for a node: a pod needs %s, and the most that is free on one is %s", need, most)
	case today && nowhere:
		f.Predicate, f.Details = "must wait for a node: "+lowerFirst(tally), nil
	case today:
		f.Predicate = fmt.Sprintf("must wait for nodes: they can take %d of its %d pods now", count-missing, count)
	case nowhere && need != "":
		f.Predicate = fmt.Sprintf("fits no node: a pod needs %s, and the most that one could give is %s", need, most)
	case nowhere && count == missing:
		f.Predicate, f.Details = "fits no node: "+lowerFirst(tally), nil
	default:
		f.Code, f.Predicate = reason.TooFewNodes, fmt.Sprintf("does not fit the nodes: they could take %d of its %d pods", count-missing, count)
	}
	if f.Resource != "" && (short.Placed > 0 || need == "") {
		f.Details = append(f.Details, "A pod needs "+needed(f.Resource, quantityOf(f.Resource, pods.Requests.Get(f.Resource))))
	}
	if today {
		f.Code, f.Outlook, f.Remedy = reason.NoRoomNow, NotNow, waitForRoom
	}
	return f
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

// tallyOf reads "Of 3 nodes, 2 have too little memory and 1 has taint x".
func tallyOf(short *placement.Shortage) string {
	var entries []string
	for _, cause := range short.Causes() {
		nodes := short.Refusals[cause]
		entries = append(entries, fmt.Sprintf("%d %s", nodes, causeText(cause, short.Pods.Pod, nodes)))
	}
	if len(entries) == 0 {
		entries = []string{"none was found for the next pod"}
	}
	if short.Placed > 0 {
		return fmt.Sprintf("After that, of %s, %s", text.Count(short.Nodes, "node"), text.List(entries, mostListed))
	}
	return fmt.Sprintf("Of %s, %s", text.Count(short.Nodes, "node"), text.List(entries, mostListed))
}

// causeTexts have the verb for one node, the verb for several, and the rest.
var causeTexts = map[placement.CauseKind][3]string{
	placement.Short:      {"has", "have", "too little %s"},
	placement.Selector:   {"does", "do", "not match the node selector or affinity%s"},
	placement.Tainted:    {"has", "have", "taint %s"},
	placement.Cordoned:   {"is", "are", "cordoned%s"},
	placement.NotReady:   {"is", "are", "not ready%s"},
	placement.PortTaken:  {"has", "have", "host port %s taken"},
	placement.Unlabelled: {"lacks", "lack", "the topology label %s"},
	placement.Repelled:   {"is", "are", "ruled out by pod anti-affinity on %s"},
	placement.Apart:      {"is", "are", "ruled out by pod affinity on %s"},
	placement.Skewed:     {"is", "are", "ruled out by the topology spread over %s"},
	placement.NoVolume:   {"reaches", "reach", "no volume for claim %s"},
	placement.NoSpace:    {"has", "have", "too little capacity in StorageClass %s"},
	placement.Served:     {"has", "have", "a pod of the DaemonSet already%s"},
}

func causeText(cause placement.Cause, pod *corev1.Pod, nodes int64) string {
	words, what := causeTexts[cause.Kind], cause.What
	switch {
	case cause.Kind == placement.Short && what == string(corev1.ResourcePods):
		words[2], what = "no free pod slot%s", ""
	case cause.Kind == placement.Short:
		what = nounOf(corev1.ResourceName(what))
	case cause.Kind == placement.Selector:
		what = selectorText(pod)
	}
	if nodes != 1 {
		words[0] = words[1]
	}
	return words[0] + " " + fmt.Sprintf(words[2], what)
}

// selectorText shows what a pod selects by. A host name may come from a class, so it is left out.
func selectorText(pod *corev1.Pod) string {
	var terms []string
	for _, key := range slices.Sorted(maps.Keys(pod.Spec.NodeSelector)) {
		if value := pod.Spec.NodeSelector[key]; !strings.HasSuffix(key, "name") {
			key += "=" + value
		}
		terms = append(terms, key)
	}
	for _, key := range placement.LabelsRead(completeAffinity(pod.Spec.Affinity).NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution) {
		if !slices.Contains(terms, key) {
			terms = append(terms, key)
		}
	}
	if pod.Spec.NodeName != "" {
		terms = append(terms, "nodeName")
	}
	if len(terms) == 0 {
		return ""
	}
	return " (" + strings.Join(terms[:min(len(terms), mostListed)], ", ") + ")"
}

func lowerFirst(line string) string { return strings.ToLower(line[:1]) + line[1:] }
