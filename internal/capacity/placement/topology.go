package placement

import (
	"github.com/headroom-k8s/headroom/internal/cluster"
)

// domain is the nodes that have one value of a label.
type domain struct{ key, value string }

// topology is a member's view of the other pods: the state of the scheduler's InterPodAffinity and
// PodTopologySpread filters.
type topology struct {
	// near counts the pods that the affinity terms pick; nearAll is their sum.
	near    map[domain]int64
	nearAll int64
	// joinsItself lets the first pod go anywhere. freeToJoin lifts the affinity altogether,
	// since pods that are not in question may satisfy it.
	joinsItself, freeToJoin bool
	// repelled counts the pods that repel the member or that it repels, under the keys in repelKeys.
	repelled  map[domain]int64
	repelKeys []string
	skews     []*skew
	// effects tell other members, and this one, of n more of its pods on a node.
	effects []func(node *cluster.Node, n int64)
}

// skew is the state of one spread constraint.
type skew struct {
	spread
	// self is 1 if the constraint counts the member's own pods. alone says that it counts no others.
	self  int64
	alone bool

	domains int64
	pods    map[string]int64
	// domainsWith counts domains by their number of pods, so that least follows without a scan.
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

// refusal says which rule between pods keeps one more pod off a node. Its What is the topology key.
func (m *member) refusal(node *cluster.Node) Cause {
	for _, k := range m.skews {
		if !k.allows(node.Labels[k.key]) {
			return Cause{Kind: Skewed, What: k.key}
		}
	}
	if !m.freeToJoin && (m.nearAll > 0 || !m.joinsItself) {
		for _, t := range m.affinity {
			if m.near[domain{t.key, node.Labels[t.key]}] <= 0 {
				return Cause{Kind: Apart, What: t.key}
			}
		}
	}
	for _, key := range m.repelKeys {
		if value, found := node.Labels[key]; found && m.repelled[domain{key, value}] > 0 {
			return Cause{Kind: Repelled, What: key}
		}
	}
	return Cause{}
}

func (m *member) missingTopologyKey(node *cluster.Node) string {
	if key := m.missingSpreadKey(node); key != "" {
		return key
	}
	for _, t := range m.affinity {
		if _, found := node.Labels[t.key]; !found {
			return t.key
		}
	}
	return ""
}

func (m *member) missingSpreadKey(node *cluster.Node) string {
	for _, s := range m.spreads {
		if _, found := node.Labels[s.key]; !found {
			return s.key
		}
	}
	return ""
}
