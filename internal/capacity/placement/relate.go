package placement

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-k8s/headroom/internal/cluster"
)

// relate counts the stored pods that matter to m, and has members report theirs to it.
func (b *board) relate(m *member, members []*member) {
	b.relateAntiAffinity(m, members)
	if m.Count == 0 {
		return
	}
	if !b.Cleared {
		b.countRepellers(m)
	}
	if len(m.affinity) > 0 {
		b.relateAffinity(m, members)
	}
	for _, s := range m.spreads {
		b.relateSpread(m, s, members)
	}
}

func (m *member) repel(key string) func(*cluster.Node, int64) {
	if m.repelled == nil {
		m.repelled = map[domain]int64{}
	}
	if !slices.Contains(m.repelKeys, key) {
		m.repelKeys = append(m.repelKeys, key)
	}
	return func(node *cluster.Node, n int64) {
		if value, found := node.Labels[key]; found {
			m.repelled[domain{key, value}] += n
		}
	}
}

func (b *board) relateAntiAffinity(m *member, members []*member) {
	for _, t := range m.antiAffinity {
		for _, other := range members {
			if t.picks(b.View, other.Pod) {
				other.effects = append(other.effects, m.repel(t.key))
				if other != m {
					m.effects = append(m.effects, other.repel(t.key))
				}
			}
		}
		if b.Cleared || m.Count == 0 {
			continue
		}
		count := m.repel(t.key)
		for pod := range t.stored(b.View) {
			b.countStored(pod, count)
		}
	}
}

// countRepellers counts the stored pods whose own anti-affinity picks m.
func (b *board) countRepellers(m *member) {
	if m.Pod.Spec.NodeName != "" {
		return
	}
	type replicas struct {
		namespace string
		demand    *cluster.Demand
	}
	// Most terms name another application's label, which shows without parsing them.
	mayPick := func(t corev1.PodAffinityTerm) bool {
		return t.LabelSelector != nil && labels.ValidatedSetSelector(t.LabelSelector.MatchLabels).Matches(labels.Set(m.Pod.Labels))
	}
	picking := map[replicas][]term{}
	for pod := range b.View.AntiAffinePods(m.Pod.Namespace) {
		if !slices.ContainsFunc(pod.AntiAffinity, mayPick) {
			continue
		}
		terms, seen := picking[replicas{pod.Namespace, pod.Demand}]
		if !seen {
			terms = slices.DeleteFunc(parseTerms(pod.AntiAffinity, pod.Namespace, nil), func(t term) bool { return !t.picks(b.View, m.Pod) })
			picking[replicas{pod.Namespace, pod.Demand}] = terms
		}
		for _, t := range terms {
			b.countStored(pod, m.repel(t.key))
		}
	}
}

func (b *board) countStored(pod *cluster.Pod, count func(*cluster.Node, int64)) {
	if node := b.View.Node(pod.Node); node != nil && !b.gone[pod] {
		count(node, 1)
	}
}

func (b *board) relateAffinity(m *member, members []*member) {
	m.near, m.joinsItself = map[domain]int64{}, allPick(m.affinity, b.View, m.Pod)
	count := func(node *cluster.Node, n int64) {
		for _, t := range m.affinity {
			if value, found := node.Labels[t.key]; found {
				m.near[domain{t.key, value}] += n
				m.nearAll += n
			}
		}
	}
	anchored := false
	for _, other := range members {
		if allPick(m.affinity, b.View, other.Pod) {
			other.effects = append(other.effects, count)
			anchored = true
		}
	}
	helped := slices.ContainsFunc(b.Others, func(other *Pods) bool { return allPick(m.affinity, b.View, other.Pod) })
	for pod := range m.affinity[0].stored(b.View) {
		misses := func(t term) bool { return !t.covers(b.View, pod.Namespace) || !t.selector.Matches(pod.Labels) }
		switch {
		case b.gone[pod] || slices.ContainsFunc(m.affinity[1:], misses):
		case b.Cleared:
			helped = true
		default:
			b.countStored(pod, count)
		}
	}
	m.freeToJoin = (b.Cleared && !anchored) || helped
}

func (b *board) relateSpread(m *member, s spread, members []*member) {
	if slices.ContainsFunc(b.Others, func(other *Pods) bool { return s.picks(b.View, other.Pod) }) {
		return
	}
	k := &skew{spread: s, alone: len(m.Staying) == 0, pods: map[string]int64{}}
	shared := map[string]bool{}
	for g := range b.groups() {
		switch {
		case !b.inSpread(m, s, g.sample):
		case g.ownDomains(s.key):
			k.domains += g.size
		default:
			shared[g.sample.Labels[s.key]] = true
		}
	}
	k.domains += int64(len(shared))
	k.domainsWith = map[int64]int64{0: k.domains}
	count := func(node *cluster.Node, n int64) {
		if b.inSpread(m, s, node) {
			k.add(node.Labels[s.key], n)
		}
	}
	for pod := range s.stored(b.View) {
		if pod.Terminating || b.gone[pod] {
			continue
		}
		if b.Cleared {
			// Pods that are there may even out the spread by staying, so it proves nothing.
			return
		}
		k.alone = false
		b.countStored(pod, count)
	}
	for _, other := range members {
		if !s.picks(b.View, other.Pod) {
			continue
		}
		other.effects = append(other.effects, count)
		if other == m {
			k.self = 1
		} else {
			k.alone = false
		}
	}
	m.skews = append(m.skews, k)
}

// inSpread says whether a node makes a domain of a constraint, and its pods count towards it.
func (b *board) inSpread(m *member, s spread, node *cluster.Node) bool {
	return m.missingSpreadKey(node) == "" && (!s.honorAffinity || m.selects(node)) && (!s.honorTaints || b.untolerated(m.Pods, node.Shape) == nil)
}
