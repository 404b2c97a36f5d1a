package capacity

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/capacity/placement"
	"github.com/headroom-k8s/headroom/internal/text"
)

// tallyOf is causesOf as a line of its own.
func tallyOf(short *placement.Shortage) string {
	causes := causesOf(short)
	if short.Placed > 0 {
		return "After that, " + causes
	}
	return strings.ToUpper(causes[:1]) + causes[1:]
}

// causesOf reads "of 3 nodes, 2 have too little memory and 1 has taint x".
func causesOf(short *placement.Shortage) string {
	var entries []string
	for _, cause := range short.Causes() {
		nodes := short.Refusals[cause]
		entry := causeText(cause, short.Pods.Pod, nodes)
		if short.Nodes > 1 {
			entry = fmt.Sprintf("%d %s", nodes, entry)
		}
		entries = append(entries, entry)
	}
	switch {
	case len(entries) == 0:
		return "the search for a node was cut short"
	case short.Nodes == 1:
		return "the only node " + text.List(entries, mostListed)
	}
	return fmt.Sprintf("of %d nodes, %s", short.Nodes, text.List(entries, mostListed))
}

// causeTexts read on from one node. plurals turn their verbs for several.
var (
	causeTexts = map[placement.CauseKind]string{
		placement.Short:      "has too little %s",
		placement.Selector:   "does not match the node selector or affinity%s",
		placement.Tainted:    "has taint %s",
		placement.Cordoned:   "is cordoned%s",
		placement.NotReady:   "is not ready%s",
		placement.PortTaken:  "has host port %s taken",
		placement.Unlabelled: "lacks the topology label %s",
		placement.Repelled:   "is ruled out by pod anti-affinity on %s",
		placement.Apart:      "is ruled out by pod affinity on %s",
		placement.Skewed:     "is ruled out by the topology spread over %s",
		placement.NoVolume:   "reaches no volume for claim %s",
		placement.NoSpace:    "has too little capacity in StorageClass %s",
		placement.Served:     "has a pod of the DaemonSet already%s",
	}
	plurals = map[string]string{"has": "have", "does": "do", "is": "are", "lacks": "lack", "reaches": "reach"}
)

func causeText(cause placement.Cause, pod *corev1.Pod, nodes int64) string {
	words, what := causeTexts[cause.Kind], cause.What
	switch {
	case cause.Kind == placement.Short && what == string(corev1.ResourcePods):
		words, what = "has no free pod slot%s", ""
	case cause.Kind == placement.Short:
		what = nounOf(corev1.ResourceName(what))
	case cause.Kind == placement.Selector:
		what = selectorText(pod)
	}
	if verb, rest, _ := strings.Cut(words, " "); nodes != 1 {
		words = plurals[verb] + " " + rest
	}
	return fmt.Sprintf(words, what)
}

// selectorText shows what a pod selects by.
func selectorText(pod *corev1.Pod) string {
	var terms []string
	add := func(key, relation string, values ...string) {
		// A host name may come from a SchedulingClass, and is not for tenants to learn.
		if !strings.HasSuffix(key, "name") {
			key = strings.TrimSpace(key + relation + strings.Join(values, "|"))
		}
		if !slices.Contains(terms, key) {
			terms = append(terms, key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(pod.Spec.NodeSelector)) {
		add(key, "=", pod.Spec.NodeSelector[key])
	}
	if required := completeAffinity(pod.Spec.Affinity).NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		for _, term := range required.NodeSelectorTerms {
			for _, expression := range slices.Concat(term.MatchExpressions, term.MatchFields) {
				add(expression.Key, " "+string(expression.Operator)+" ", expression.Values...)
			}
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
