package snapshot

import (
	"strings"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/ownership"
)

var (
	selectorFields = setOf("selector nodeSelector namespaceSelector labelSelector scopeSelector matchLabels matchExpressions affinity " +
		"nodeAffinity podAffinity podAntiAffinity tolerations taints topologySpreadConstraints allowedTopologies nodeTopology")
	// identityLabels say what an object belongs to, or which revision it is of.
	identityLabels = setOf(strings.Join([]string{
		application.GroupLabel, ownership.ApplicationKindLabel, ownership.ApplicationNameLabel,
		"helm.toolkit.fluxcd.io/name helm.toolkit.fluxcd.io/namespace",
		"app app.kubernetes.io/name app.kubernetes.io/instance app.kubernetes.io/component app.kubernetes.io/managed-by",
		"pod-template-hash pod-template-generation controller-revision-hash sharding.fluxcd.io/key",
	}, " "))
)

// wellKnown scrubs labels, annotations and selectors, which mean the same in typed objects, in operators' objects and in values.
func (s *scrubber) wellKnown(value any, at place) (scrubbed any, ok bool) {
	entries, isMap := value.(fields)
	_, isList := value.(items)
	switch {
	case at.key == "labels" && isMap:
		return s.labels(entries), true
	case at.key == "annotations" && isMap:
		return s.annotations(entries), true
	case selectorFields[at.key] && (isMap || isList):
		return s.selector(value, place{key: at.key}), true
	}
	return nil, false
}

func (s *scrubber) labels(labels fields) fields {
	saved := make(fields, len(labels))
	for key, value := range labels {
		if label, isText := value.(string); isText && (identityLabels[key] || (s.selected[key] && s.selected[label])) && isLabel(key, label) {
			saved[key] = label
		} else {
			saved[s.key(key)] = s.untyped(value, place{}.child(key))
		}
	}
	return saved
}

// keepLabels puts back the labels of a node, a namespace or another cluster-wide object, which any later order may select.
func (s *scrubber) keepLabels(metadata any, labels map[string]string) {
	saved, _ := metadata.(fields)
	if saved == nil || len(labels) == 0 {
		return
	}
	kept := make(fields, len(labels))
	for key, value := range labels {
		if kept[key] = value; isLabel(key, value) {
			s.learnWords(key)
		} else {
			kept[key] = s.standIn(value)
		}
	}
	saved["labels"] = kept
}

func isLabel(key, value string) bool {
	return labelText.MatchString(key) && labelText.MatchString(value) && (!isSensitive(key) || strings.HasSuffix(key, "env") || strings.HasSuffix(key, "environment"))
}

func (s *scrubber) annotations(annotations fields) fields {
	saved := make(fields, len(annotations))
	for key, value := range annotations {
		if settingAnnotations[key] {
			saved[key] = value
		} else if !strings.Contains(key, "last-applied") {
			saved[s.key(key)] = s.untyped(value, place{}.child(key))
		}
	}
	return saved
}

// selector keeps what has the syntax of a label, and notes it so that the labels that it selects are kept too.
func (s *scrubber) selector(value any, at place) any {
	switch value := value.(type) {
	case fields:
		saved := make(fields, len(value))
		for key, child := range value {
			scrubbed := s.selector(child, place{}.child(key))
			if labelText.MatchString(key) {
				s.selected[key] = true
				s.learnWords(key)
			} else {
				key = s.standIn(key)
			}
			saved[key] = scrubbed
		}
		return saved
	case items:
		return mapItems(value, func(item any) any { return s.selector(item, at) })
	case string:
		if isLabel(at.key, value) {
			s.selected[value] = true
			s.learnWords(value)
			return value
		}
	}
	return s.untyped(value, at)
}
