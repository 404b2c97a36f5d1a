package capacity

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/capacity/placement"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/text"
)

// causesLine is causesOf as a line of its own.
func causesLine(short *placement.Shortage) string {
	causes := causesOf(short)
	if short.Placed > 0 {
		return "After that, " + causes
	}
	return text.Capitalize(causes)
}

const noNodeLeft = "no node is left"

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
	case short.Nodes == 0:
		return noNodeLeft
	case len(entries) == 0:
		return "the search for a node was cut short"
	case short.Nodes == 1:
		return "the only node " + text.List(entries, mostListed)
	}
	return fmt.Sprintf("of %d nodes, %s", short.Nodes, text.List(entries, mostListed))
}

// causeTexts follow "the node" and "2 nodes". A %s stands for the cause's What.
var causeTexts = map[placement.CauseKind]struct{ one, many, rest string }{
	placement.InsufficientResource: {"has", "have", "too little %s"},
	placement.NodeAffinity:         {"does", "do", "not match the node selector or affinity%s"},
	placement.UntoleratedTaint:     {"has", "have", "taint %s"},
	placement.NodeUnschedulable:    {"is", "are", "cordoned%s"},
	placement.NodeNotReady:         {"is", "are", "not ready%s"},
	placement.HostPortInUse:        {"has", "have", "host port %s taken"},
	placement.MissingTopologyKey:   {"lacks", "lack", "the topology label %s"},
	placement.PodAntiAffinity:      {"is", "are", "ruled out by pod anti-affinity on %s"},
	placement.PodAffinity:          {"is", "are", "ruled out by pod affinity on %s"},
	placement.TopologySpread:       {"is", "are", "ruled out by the topology spread over %s"},
	placement.VolumeUnreachable:    {"reaches", "reach", "no volume for claim %s"},
	placement.InsufficientStorage:  {"has", "have", "too little capacity in StorageClass %s"},
	placement.HasDaemonPod:         {"has", "have", "a pod of the DaemonSet already%s"},
}

func causeText(cause placement.Cause, pod *corev1.Pod, nodes int64) string {
	words, what := causeTexts[cause.Kind], cause.What
	switch {
	case cause.Kind == placement.InsufficientResource && what == string(corev1.ResourcePods):
		words.rest, what = "no free pod slot%s", ""
	case cause.Kind == placement.InsufficientResource:
		what = finding.Noun(corev1.ResourceName(what))
	case cause.Kind == placement.NodeAffinity:
		what = selectorText(pod)
	}
	verb := words.many
	if nodes == 1 {
		verb = words.one
	}
	return verb + " " + fmt.Sprintf(words.rest, what)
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
