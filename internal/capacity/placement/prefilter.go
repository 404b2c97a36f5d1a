package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-k8s/headroom/internal/cluster"
)

// preFilter does the work of the PreFilter step of the InterPodAffinity and PodTopologySpread plugins.
// It counts the stored pods that set's rules match, and keeps those counts current as sets are placed.
func (sim *simulation) preFilter(set *podSet, sets []*podSet) {
	sim.preFilterAntiAffinity(set, sets)
	if set.Count == 0 {
		return
	}
	if !sim.Cleared {
		sim.countExistingAntiAffinity(set)
	}
	if len(set.affinity) > 0 {
		sim.preFilterAffinity(set, sets)
	}
	for _, s := range set.spreads {
		sim.preFilterSpread(set, s, sets)
	}
}

func (set *podSet) antiAffinityCounter(key string) func(*cluster.Node, int64) {
	if set.antiAffinityCounts == nil {
		set.antiAffinityCounts = map[domain]int64{}
	}
	if !slices.Contains(set.antiAffinityKeys, key) {
		set.antiAffinityKeys = append(set.antiAffinityKeys, key)
	}
	return func(node *cluster.Node, n int64) {
		if value, found := node.Labels[key]; found {
			set.antiAffinityCounts[domain{key, value}] += n
		}
	}
}

func (sim *simulation) preFilterAntiAffinity(set *podSet, sets []*podSet) {
	for _, t := range set.antiAffinity {
		for _, other := range sets {
			if t.matches(sim.View, other.Pod) {
				other.onPlace = append(other.onPlace, set.antiAffinityCounter(t.key))
				if other != set {
					set.onPlace = append(set.onPlace, other.antiAffinityCounter(t.key))
				}
			}
		}
		if sim.Cleared || set.Count == 0 {
			continue
		}
		count := set.antiAffinityCounter(t.key)
		for pod := range t.stored(sim.View) {
			sim.countStored(pod, count)
		}
	}
}

// countExistingAntiAffinity counts the stored pods whose own anti-affinity matches set.
func (sim *simulation) countExistingAntiAffinity(set *podSet) {
	if set.Pod.Spec.NodeName != "" {
		return
	}
	type replicas struct {
		namespace string
		demand    *cluster.Demand
	}
	// Most terms select another application, and their matchLabels rule them out without parsing.
	mayMatch := func(t corev1.PodAffinityTerm) bool {
		return t.LabelSelector != nil && labels.ValidatedSetSelector(t.LabelSelector.MatchLabels).Matches(labels.Set(set.Pod.Labels))
	}
	matching := map[replicas][]term{}
	for pod := range sim.View.AntiAffinePods(set.Pod.Namespace) {
		if !slices.ContainsFunc(pod.AntiAffinity, mayMatch) {
			continue
		}
		terms, seen := matching[replicas{pod.Namespace, pod.Demand}]
		if !seen {
			terms = slices.DeleteFunc(parseTerms(pod.AntiAffinity, pod.Namespace, nil), func(t term) bool { return !t.matches(sim.View, set.Pod) })
			matching[replicas{pod.Namespace, pod.Demand}] = terms
		}
		for _, t := range terms {
			sim.countStored(pod, set.antiAffinityCounter(t.key))
		}
	}
}

func (sim *simulation) countStored(pod *cluster.Pod, count func(*cluster.Node, int64)) {
	if node := sim.View.Node(pod.Node); node != nil && !sim.gone[pod] {
		count(node, 1)
	}
}

func (sim *simulation) preFilterAffinity(set *podSet, sets []*podSet) {
	set.affinityCounts, set.matchesOwnAffinity = map[domain]int64{}, allMatch(set.affinity, sim.View, set.Pod)
	count := func(node *cluster.Node, n int64) {
		for _, t := range set.affinity {
			if value, found := node.Labels[t.key]; found {
				set.affinityCounts[domain{t.key, value}] += n
				set.affinityTotal += n
			}
		}
	}
	matchedInOrder := false
	for _, other := range sets {
		if allMatch(set.affinity, sim.View, other.Pod) {
			other.onPlace = append(other.onPlace, count)
			matchedInOrder = true
		}
	}
	matchedByOthers := slices.ContainsFunc(sim.Others, func(other *Pods) bool { return allMatch(set.affinity, sim.View, other.Pod) })
	for pod := range set.affinity[0].stored(sim.View) {
		misses := func(t term) bool { return !t.covers(sim.View, pod.Namespace) || !t.selector.Matches(pod.Labels) }
		switch {
		case sim.gone[pod] || slices.ContainsFunc(set.affinity[1:], misses):
		case sim.Cleared:
			matchedByOthers = true
		default:
			sim.countStored(pod, count)
		}
	}
	set.affinityWaived = (sim.Cleared && !matchedInOrder) || matchedByOthers
}

func (sim *simulation) preFilterSpread(set *podSet, s spread, sets []*podSet) {
	if slices.ContainsFunc(sim.Others, func(other *Pods) bool { return s.matches(sim.View, other.Pod) }) {
		return
	}
	k := &skew{spread: s, alone: len(set.Staying) == 0, pods: map[string]int64{}}
	shared := map[string]bool{}
	for g := range sim.groups() {
		switch {
		case !sim.inSpread(set, s, g.sample):
		case g.ownDomains(s.key):
			k.domains += g.size
		default:
			shared[g.sample.Labels[s.key]] = true
		}
	}
	k.domains += int64(len(shared))
	k.domainsWith = map[int64]int64{0: k.domains}
	count := func(node *cluster.Node, n int64) {
		if sim.inSpread(set, s, node) {
			k.add(node.Labels[s.key], n)
		}
	}
	for pod := range s.stored(sim.View) {
		if pod.Terminating || sim.gone[pod] {
			continue
		}
		if sim.Cleared {
			// Stored pods could stay and even out the spread, so the constraint cannot prove a failure.
			return
		}
		k.alone = false
		sim.countStored(pod, count)
	}
	for _, other := range sets {
		if !s.matches(sim.View, other.Pod) {
			continue
		}
		other.onPlace = append(other.onPlace, count)
		if other == set {
			k.self = 1
		} else {
			k.alone = false
		}
	}
	set.skews = append(set.skews, k)
}

// inSpread reports whether a node is eligible for a spread constraint, so that its domain and its pods count.
func (sim *simulation) inSpread(set *podSet, s spread, node *cluster.Node) bool {
	return set.missingSpreadKey(node) == "" && (!s.honorAffinity || set.selects(node)) && (!s.honorTaints || sim.untolerated(set.Pods, node.Shape) == nil)
}
