package placement

import (
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-k8s/headroom/internal/cluster"
)

// term matches pods, and names the node label whose values are its topology domains.
type term struct {
	key        string
	selector   labels.Selector
	namespaces []string
	// namespaceSelector is nil when only namespaces count.
	namespaceSelector labels.Selector
}

// spread is a topology spread constraint with DoNotSchedule.
type spread struct {
	term
	maxSkew, minDomains        int64
	honorAffinity, honorTaints bool
}

func (t *template) parseTopology() {
	pod := t.Pod
	if affinity := pod.Spec.Affinity; affinity != nil {
		if affinity.PodAffinity != nil {
			t.affinity = parseTerms(affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution, pod.Namespace, pod.Labels)
		}
		if affinity.PodAntiAffinity != nil {
			t.antiAffinity = parseTerms(affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, pod.Namespace, pod.Labels)
		}
	}
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		if constraint.WhenUnsatisfiable != corev1.DoNotSchedule {
			continue
		}
		selector := parseSelector(constraint.LabelSelector, pod.Labels, constraint.MatchLabelKeys, nil)
		if selector.Empty() {
			// The scheduler counts no pod for an empty selector.
			selector = labels.Nothing()
		}
		parsed := spread{
			term:          term{key: constraint.TopologyKey, selector: selector, namespaces: []string{pod.Namespace}},
			maxSkew:       max(int64(constraint.MaxSkew), 1),
			honorAffinity: constraint.NodeAffinityPolicy == nil || *constraint.NodeAffinityPolicy == corev1.NodeInclusionPolicyHonor,
			honorTaints:   constraint.NodeTaintsPolicy != nil && *constraint.NodeTaintsPolicy == corev1.NodeInclusionPolicyHonor,
		}
		if constraint.MinDomains != nil {
			parsed.minDomains = int64(*constraint.MinDomains)
		}
		t.spreads = append(t.spreads, parsed)
	}
}

func parseTerms(written []corev1.PodAffinityTerm, namespace string, podLabels map[string]string) []term {
	terms := make([]term, len(written))
	for i, w := range written {
		terms[i] = term{key: w.TopologyKey, namespaces: w.Namespaces, selector: parseSelector(w.LabelSelector, podLabels, w.MatchLabelKeys, w.MismatchLabelKeys)}
		if w.NamespaceSelector != nil {
			terms[i].namespaceSelector = parseSelector(w.NamespaceSelector, nil, nil, nil)
		} else if len(w.Namespaces) == 0 {
			terms[i].namespaces = []string{namespace}
		}
	}
	return terms
}

// parseSelector merges in the pod's own values of the match and mismatch keys, as the API server does.
func parseSelector(written *metav1.LabelSelector, podLabels map[string]string, match, mismatch []string) labels.Selector {
	if written == nil {
		return labels.Nothing()
	}
	merged := metav1.LabelSelector{MatchLabels: written.MatchLabels, MatchExpressions: slices.Clip(written.MatchExpressions)}
	add := func(keys []string, operator metav1.LabelSelectorOperator) {
		for _, key := range keys {
			if value, found := podLabels[key]; found {
				merged.MatchExpressions = append(merged.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: []string{value}})
			}
		}
	}
	add(match, metav1.LabelSelectorOpIn)
	add(mismatch, metav1.LabelSelectorOpNotIn)
	selector, err := metav1.LabelSelectorAsSelector(&merged)
	if err != nil {
		return labels.Nothing()
	}
	return selector
}

func (t term) covers(view *cluster.View, namespace string) bool {
	if slices.Contains(t.namespaces, namespace) {
		return true
	}
	if t.namespaceSelector == nil {
		return false
	}
	if stored := view.Namespace(namespace); stored != nil {
		return t.namespaceSelector.Matches(labels.Set(stored.Labels))
	}
	return t.namespaceSelector.Matches(labels.Set{corev1.LabelMetadataName: namespace})
}

func (t term) matches(view *cluster.View, pod *corev1.Pod) bool {
	return t.covers(view, pod.Namespace) && t.selector.Matches(labels.Set(pod.Labels))
}

// allMatch follows the scheduler: only a pod that every affinity term matches counts for any of them.
func allMatch(terms []term, view *cluster.View, pod *corev1.Pod) bool {
	return len(terms) > 0 && !slices.ContainsFunc(terms, func(t term) bool { return !t.matches(view, pod) })
}

// stored yields the pods on nodes that the term matches.
func (t term) stored(view *cluster.View) iter.Seq[*cluster.Pod] {
	namespaces := slices.Clone(t.namespaces)
	if t.namespaceSelector != nil {
		for namespace := range view.Namespaces() {
			if t.namespaceSelector.Matches(labels.Set(namespace.Labels)) {
				namespaces = append(namespaces, namespace.Name)
			}
		}
	}
	slices.Sort(namespaces)
	namespaces = slices.Compact(namespaces)
	return func(yield func(*cluster.Pod) bool) {
		for _, namespace := range namespaces {
			for pod := range view.Pods(namespace) {
				if pod.Node != "" && !pod.Finished && t.selector.Matches(pod.Labels) && !yield(pod) {
					return
				}
			}
		}
	}
}
