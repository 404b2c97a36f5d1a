package capacity

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

const (
	defaultTolerationsAnnotation = "scheduler.alpha.kubernetes.io/defaultTolerations"
	nodeSelectorAnnotation       = "scheduler.alpha.kubernetes.io/node-selector"
)

// applyOptionalPlugins models PodTolerationRestriction, PodNodeSelector and ExtendedResourceToleration,
// which an API server runs only if told to. A namespace's annotation makes its plugin likely. A
// certain plan has every toleration and no selector, which is the most that could be placed.
func (a *admitted) applyOptionalPlugins(by defaulters) {
	spec := &a.pod.Spec
	if by.namespace != nil {
		var tolerations []corev1.Toleration
		if written := by.namespace.Annotations[defaultTolerationsAnnotation]; written != "" && json.Unmarshal([]byte(written), &tolerations) == nil {
			spec.Tolerations = append(spec.Tolerations, tolerations...)
		}
	}
	if by.certain {
		for _, name := range extendedResources(spec) {
			spec.Tolerations = append(spec.Tolerations, corev1.Toleration{Key: string(name), Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule})
		}
	} else if selector := namespaceSelector(by.namespace); len(selector) > 0 {
		spec.NodeSelector, a.selectedByNamespace = merged(selector, spec.NodeSelector), true
	}
}

// namespaceSelector is empty unless the namespace, which may be nil, has one that parses.
func namespaceSelector(namespace *corev1.Namespace) labels.Set {
	if namespace == nil || namespace.Annotations[nodeSelectorAnnotation] == "" {
		return nil
	}
	selector, err := labels.ConvertSelectorToLabelsMap(namespace.Annotations[nodeSelectorAnnotation])
	if err != nil {
		return nil
	}
	return selector
}
