//go:build e2e

package differential

import (
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/test/sandbox"
)

const passingTaint = "node.cilium.io/agent-not-ready"

// addVariedNodes differ in size, labels, taints and what runs on them.
func (s *scenario) addVariedNodes(count int) {
	for range count {
		node := s.addNode(fmt.Sprintf("cpu=%d,memory=%dGi,pods=%d,%s", pick(s, 4, 8), pick(s, 8, 12, 16), pick(s, 110, 110, 110, 2), pick(s, "", "example.org/gpu=2")))
		node.Labels["disk"], node.Labels["generation"] = pick(s, "ssd", "ssd", "hdd"), pick(s, "2", "3", "5")
		switch s.IntN(12) {
		case 0:
			node.Spec.Unschedulable = true
		case 1:
			node.Spec.Taints = []corev1.Taint{{Key: passingTaint, Effect: corev1.TaintEffectNoSchedule}}
		case 2, 3:
			node.Spec.Taints = []corev1.Taint{{Key: "dedicated", Value: "db", Effect: pick(s, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule)}}
		case 4:
			delete(node.Labels, s.zoneKey())
		}
		if s.chance(50) {
			other := s.addLeavingPod("other", node, fmt.Sprintf("cpu=%d,memory=%dGi", s.between(1, 3), s.between(2, 7)))
			if s.chance(30) {
				other.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 8080}}
			}
		}
	}
}

func (s *scenario) asking(app string, mostMemory int) corev1.PodTemplateSpec {
	return s.template(app, container("c", fmt.Sprintf("cpu=%dm,memory=%dGi", pick(s, 100, 500, 2000), s.between(1, mostMemory)), ""))
}

func (s *scenario) topologyKey() string { return pick(s, corev1.LabelHostname, s.zoneKey()) }

func affinityOf(spec *corev1.PodSpec) *corev1.Affinity {
	if spec.Affinity == nil {
		spec.Affinity = &corev1.Affinity{}
	}
	return spec.Affinity
}

func repel(spec *corev1.PodSpec, selector *metav1.LabelSelector, key string) {
	affinityOf(spec).PodAntiAffinity = &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{LabelSelector: selector, TopologyKey: key}}}
}

func attract(spec *corev1.PodSpec, selector *metav1.LabelSelector, key string) {
	affinityOf(spec).PodAffinity = &corev1.PodAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{LabelSelector: selector, TopologyKey: key}}}
}

func (s *scenario) spread(spec *corev1.PodSpec, selector *metav1.LabelSelector) {
	constraint := corev1.TopologySpreadConstraint{MaxSkew: int32(s.between(1, 2)), TopologyKey: s.topologyKey(), WhenUnsatisfiable: corev1.DoNotSchedule, LabelSelector: selector}
	if s.chance(25) {
		constraint.MinDomains = new(int32(3))
	}
	if s.chance(30) {
		constraint.NodeTaintsPolicy = new(corev1.NodeInclusionPolicyHonor)
	}
	if constraint.TopologyKey == s.zoneKey() && s.chance(30) {
		constraint.NodeAffinityPolicy = new(corev1.NodeInclusionPolicyIgnore)
	}
	spec.TopologySpreadConstraints = append(spec.TopologySpreadConstraints, constraint)
}

// placementCase is one workload, for which the order of its pods cannot matter.
func placementCase(s *scenario) {
	s.addVariedNodes(s.between(2, 5))
	template := s.asking("w", 9)
	spec := &template.Spec
	if s.chance(15) {
		maps.Copy(spec.Containers[0].Resources.Limits, sandbox.Resources("example.org/gpu=1"))
	}
	if s.chance(15) {
		spec.Resources = &corev1.ResourceRequirements{Requests: sandbox.Resources("memory=10Gi")}
	}
	if s.chance(15) {
		spec.RuntimeClassName = new(runtimeClass)
	}
	if s.chance(40) {
		spec.Tolerations = []corev1.Toleration{{Key: "dedicated", Value: pick(s, "db", "db", "web"), Effect: pick(s, "", corev1.TaintEffectNoSchedule)}}
	}
	if s.chance(15) {
		spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 80, HostPort: 8080, Protocol: pick(s, corev1.ProtocolTCP, corev1.ProtocolTCP, corev1.ProtocolUDP)}}
	}
	switch s.IntN(6) {
	case 0:
		spec.NodeSelector["disk"] = "ssd"
	case 1:
		affinityOf(spec).NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{pick(s,
				corev1.NodeSelectorRequirement{Key: "generation", Operator: corev1.NodeSelectorOpGt, Values: []string{"2"}},
				corev1.NodeSelectorRequirement{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpNotIn, Values: []string{s.nodes[0].Name}},
			)},
		}}}}
	}
	switch s.IntN(6) {
	case 0:
		repel(spec, selecting("w"), s.topologyKey())
	case 1, 2:
		s.spread(spec, selecting("w"))
	case 3:
		s.order = append(s.order, s.daemonSet(template))
		// Clearing the cluster would give a DaemonSet more nodes, and so make it another order.
		for _, node := range s.nodes {
			node.Spec.Taints = withoutPassing(node.Spec.Taints)
		}
		return
	}
	s.order = append(s.order, s.deployment(s.between(1, 4), template))
}

// togetherCase is several components that share the nodes and mind each other.
func togetherCase(s *scenario) {
	s.needsLuck = true
	s.addVariedNodes(s.between(2, 4))
	all := &metav1.LabelSelector{MatchLabels: map[string]string{"part-of": "order"}}
	rule, key := s.IntN(5), s.topologyKey()
	for i := range s.between(2, 3) {
		template := s.asking(fmt.Sprint("w", i), 7)
		template.Labels["part-of"] = "order"
		switch {
		case rule == 0:
			repel(&template.Spec, all, corev1.LabelHostname)
		case rule == 1:
			attract(&template.Spec, all, key)
		case rule == 2 && i > 0:
			pick(s, attract, repel)(&template.Spec, selecting("w0"), key)
		case rule == 3:
			s.spread(&template.Spec, all)
		}
		s.order = append(s.order, s.deployment(s.between(1, 2), template))
	}
}

// neighboursCase has affinities between the order and pods that are not its own.
func neighboursCase(s *scenario) {
	for range s.between(2, 3) {
		s.addNode("cpu=8,memory=" + pick(s, "8Gi", "12Gi"))
	}
	template, key := s.asking("w", 7), s.topologyKey()
	switch s.IntN(3) {
	case 0:
		attract(&template.Spec, selecting("friend"), key)
		if s.chance(70) {
			s.setting = append(s.setting, s.boundPod("friend", s.nodes[0], ""))
		}
		for _, node := range s.nodes {
			s.arriving = append(s.arriving, s.boundPod("friend", node, ""))
		}
	case 1:
		repel(&template.Spec, selecting("foe"), key)
		s.addLeavingPod("foe", s.nodes[0], "")
	case 2:
		repel(&s.addLeavingPod("foe", s.nodes[0], "").Spec, selecting("w"), key)
	}
	s.order = append(s.order, s.deployment(s.between(1, 4), template))
}

// preemptionCase has a pod of high priority meet nodes that are full of lesser ones.
func preemptionCase(s *scenario) {
	for range s.between(1, 2) {
		s.addLeavingPod("other", s.addNode("cpu=8,memory=8Gi"), fmt.Sprintf("memory=%dGi", s.between(2, 7))).Spec.PriorityClassName = lowPriority
	}
	template := s.asking("w", 9)
	template.Spec.PriorityClassName = highPriority
	s.order = append(s.order, s.deployment(s.between(1, 2), template))
}
