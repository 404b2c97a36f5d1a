package placement

import (
	"github.com/headroom-k8s/headroom/internal/cluster"
)

// domain is the nodes that have one value of a label.
type domain struct{ key, value string }

// topology is a set's view of the other pods: the state of the scheduler's InterPodAffinity and
// PodTopologySpread filters.
type topology struct {
	// affinityCounts counts the pods that the affinity terms match; affinityTotal is their sum.
	affinityCounts map[domain]int64
	affinityTotal  int64
	// matchesOwnAffinity lets the first pod go anywhere. affinityWaived lifts the affinity altogether,
	// since pods outside the simulation may satisfy it.
	matchesOwnAffinity, affinityWaived bool
	// antiAffinityCounts counts the pods that have an anti-affinity with the set, either way, under the keys in
	// antiAffinityKeys.
	antiAffinityCounts map[domain]int64
	antiAffinityKeys   []string
	skews              []*skew
	// onPlace updates the counts of other sets, and of this one, when n of its pods are put on a node.
	onPlace []func(node *cluster.Node, n int64)
}

// skew is the state of one spread constraint.
type skew struct {
	spread
	// self is 1 if the constraint counts the set's own pods. alone says that it counts no others.
	self  int64
	alone bool

	domains int64
	pods    map[string]int64
	// domainsWith counts domains by their number of pods, so that least is kept without a scan.
	domainsWith map[int64]int64
	least       int64
}

func (k *skew) add(value string, n int64) {
	k.domainsWith[k.pods[value]]--
	k.pods[value] += n
	k.domainsWith[k.pods[value]]++
	k.least = min(k.least, k.pods[value])
	for k.domainsWith[k.least] <= 0 && k.least < k.pods[value] {
		k.least++
	}
}

func (k *skew) allows(value string) bool {
	least := k.least
	if k.domains < k.minDomains {
		least = 0
	}
	return k.pods[value]+k.self-least <= k.maxSkew
}

// topologyFilter says which rule between pods keeps one more pod off a node. Its What is the topology key.
func (set *podSet) topologyFilter(node *cluster.Node) Cause {
	for _, k := range set.skews {
		if !k.allows(node.Labels[k.key]) {
			return Cause{Kind: TopologySpread, What: k.key}
		}
	}
	if !set.affinityWaived && (set.affinityTotal > 0 || !set.matchesOwnAffinity) {
		for _, t := range set.affinity {
			if set.affinityCounts[domain{t.key, node.Labels[t.key]}] <= 0 {
				return Cause{Kind: PodAffinity, What: t.key}
			}
		}
	}
	for _, key := range set.antiAffinityKeys {
		if value, found := node.Labels[key]; found && set.antiAffinityCounts[domain{key, value}] > 0 {
			return Cause{Kind: PodAntiAffinity, What: key}
		}
	}
	return Cause{}
}

func (set *podSet) missingTopologyKey(node *cluster.Node) string {
	if key := set.missingSpreadKey(node); key != "" {
		return key
	}
	for _, t := range set.affinity {
		if _, found := node.Labels[t.key]; !found {
			return t.key
		}
	}
	return ""
}

func (set *podSet) missingSpreadKey(node *cluster.Node) string {
	for _, s := range set.spreads {
		if _, found := node.Labels[s.key]; !found {
			return s.key
		}
	}
	return ""
}
