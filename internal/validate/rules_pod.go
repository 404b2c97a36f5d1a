package validate

import (
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/headroom-k8s/headroom/internal/values"
)

// podSpec validates a pod spec. claims are a StatefulSet's volumeClaimTemplates, which replace volumes of
// the same name.
func (r *rules) podSpec(path values.Path, spec *corev1.PodSpec, claims []corev1.PersistentVolumeClaim) {
	in := podScope{spec: spec, volumes: r.volumes(path.Child("volumes"), spec.Volumes, claims), claims: seen{}, containers: seen{}, hostPorts: seen{}}
	for _, claim := range spec.ResourceClaims {
		in.claims[claim.Name] = true
	}
	r.requireIf(len(spec.Containers) == 0, path.Child("containers"))
	for i := range spec.Containers {
		r.container(path.Child("containers").Index(i), &spec.Containers[i], in, false)
	}
	for i := range spec.InitContainers {
		// Init containers run in turn, so they may share a host port.
		in.hostPorts = seen{}
		r.container(path.Child("initContainers").Index(i), &spec.InitContainers[i], in, true)
	}
	oneOf(r, path.Child("dnsPolicy"), spec.DNSPolicy, "ClusterFirst", "ClusterFirstWithHostNet", "Default", "None")
	r.requireIf(spec.DNSPolicy == corev1.DNSNone && (spec.DNSConfig == nil || len(spec.DNSConfig.Nameservers) == 0), path.Child("dnsConfig", "nameservers"))
	r.refuseIf(spec.DNSConfig != nil && len(spec.DNSConfig.Nameservers) > 3, path.Child("dnsConfig", "nameservers"), "may not be more than 3")
	for i, alias := range spec.HostAliases {
		r.address(path.Child("hostAliases").Index(i).Child("ip"), alias.IP)
	}
	r.refuseIf(spec.HostPID && ptr.Deref(spec.ShareProcessNamespace, false), path.Child("shareProcessNamespace"), "may not be set together with hostPID")
	r.labels(path.Child("nodeSelector"), spec.NodeSelector)
	r.optional((*rules).subdomain, path.Child("serviceAccountName"), spec.ServiceAccountName)
	r.optional((*rules).subdomain, path.Child("nodeName"), spec.NodeName)
	r.optional((*rules).subdomain, path.Child("priorityClassName"), spec.PriorityClassName)
	r.optional((*rules).subdomain, path.Child("runtimeClassName"), ptr.Deref(spec.RuntimeClassName, ""))
	r.optional((*rules).dnsLabel, path.Child("hostname"), spec.Hostname)
	r.optional((*rules).dnsLabel, path.Child("subdomain"), spec.Subdomain)
	between(r, path.Child("activeDeadlineSeconds"), spec.ActiveDeadlineSeconds, 1, math.MaxInt32)
	if security, at := spec.SecurityContext, path.Child("securityContext"); security != nil {
		r.identity(at, security.RunAsUser, security.RunAsGroup, security.SeccompProfile)
		between(r, at.Child("fsGroup"), security.FSGroup, 0, math.MaxInt32)
		oneOf(r, at.Child("fsGroupChangePolicy"), ptr.Deref(security.FSGroupChangePolicy, ""), "OnRootMismatch", "Always")
	}
	for i, toleration := range spec.Tolerations {
		r.toleration(path.Child("tolerations").Index(i), toleration)
	}
	r.affinity(path.Child("affinity"), spec.Affinity)
	spreads := seen{}
	for i, spread := range spec.TopologySpreadConstraints {
		at := path.Child("topologySpreadConstraints").Index(i)
		atLeast(r, at.Child("maxSkew"), &spread.MaxSkew, 1)
		r.requireIf(spread.TopologyKey == "", at.Child("topologyKey"))
		r.requireIf(spread.WhenUnsatisfiable == "", at.Child("whenUnsatisfiable"))
		oneOf(r, at.Child("whenUnsatisfiable"), spread.WhenUnsatisfiable, "DoNotSchedule", "ScheduleAnyway")
		r.refuseIf(spread.MinDomains != nil && spread.WhenUnsatisfiable == corev1.ScheduleAnyway, at.Child("minDomains"), "may not be set with ScheduleAnyway")
		r.unique(spreads, at, spread.TopologyKey+", "+string(spread.WhenUnsatisfiable))
	}
}

// identity covers what the security contexts of a pod and of a container share.
func (r *rules) identity(path values.Path, user, group *int64, seccomp *corev1.SeccompProfile) {
	between(r, path.Child("runAsUser"), user, 0, math.MaxInt32)
	between(r, path.Child("runAsGroup"), group, 0, math.MaxInt32)
	if at := path.Child("seccompProfile"); seccomp != nil {
		r.requireIf(seccomp.Type == "", at.Child("type"))
		oneOf(r, at.Child("type"), seccomp.Type, "RuntimeDefault", "Localhost", "Unconfined")
		r.requireIf(seccomp.Type == corev1.SeccompProfileTypeLocalhost && seccomp.LocalhostProfile == nil, at.Child("localhostProfile"))
	}
}

func (r *rules) toleration(path values.Path, toleration corev1.Toleration) {
	exists := toleration.Operator == corev1.TolerationOpExists
	r.optional((*rules).labelKey, path.Child("key"), toleration.Key)
	r.refuseIf(toleration.Key == "" && !exists, path.Child("operator"), "must be Exists where there is no key")
	r.refuseIf(exists && toleration.Value != "", path.Child("value"), "may not be set with the operator Exists")
	r.refuseIf(toleration.TolerationSeconds != nil && toleration.Effect != corev1.TaintEffectNoExecute, path.Child("effect"), "must be NoExecute with tolerationSeconds")
	oneOf(r, path.Child("effect"), toleration.Effect, "NoSchedule", "PreferNoSchedule", "NoExecute")
	oneOf(r, path.Child("operator"), toleration.Operator, "Equal", "Exists")
	if slices.Contains([]corev1.TolerationOperator{"Lt", "Gt"}, toleration.Operator) {
		r.faults[len(r.faults)-1].allowedFrom = 35
	} else if !exists {
		r.labelValue(path.Child("value"), toleration.Value)
	}
}

const (
	requiredTerms  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferredTerms = "preferredDuringSchedulingIgnoredDuringExecution"
)

func (r *rules) affinity(path values.Path, affinity *corev1.Affinity) {
	if affinity == nil {
		return
	}
	if affinity.NodeAffinity != nil {
		r.nodeAffinity(path.Child("nodeAffinity"), affinity.NodeAffinity)
	}
	if terms := affinity.PodAffinity; terms != nil {
		r.podAffinity(path.Child("podAffinity"), terms.RequiredDuringSchedulingIgnoredDuringExecution, terms.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if terms := affinity.PodAntiAffinity; terms != nil {
		r.podAffinity(path.Child("podAntiAffinity"), terms.RequiredDuringSchedulingIgnoredDuringExecution, terms.PreferredDuringSchedulingIgnoredDuringExecution)
	}
}

func (r *rules) nodeAffinity(path values.Path, affinity *corev1.NodeAffinity) {
	term := func(at values.Path, term corev1.NodeSelectorTerm) {
		for i, expression := range term.MatchExpressions {
			r.requirement(at.Child("matchExpressions").Index(i), expression.Key, string(expression.Operator), expression.Values, "Gt", "Lt")
		}
	}
	if required, at := affinity.RequiredDuringSchedulingIgnoredDuringExecution, path.Child(requiredTerms, "nodeSelectorTerms"); required != nil {
		r.requireIf(len(required.NodeSelectorTerms) == 0, at)
		for i := range required.NodeSelectorTerms {
			term(at.Index(i), required.NodeSelectorTerms[i])
		}
	}
	for i, preferred := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		at := path.Child(preferredTerms).Index(i)
		between(r, at.Child("weight"), &preferred.Weight, 1, 100)
		term(at.Child("preference"), preferred.Preference)
	}
}

func (r *rules) podAffinity(path values.Path, required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
	term := func(at values.Path, term corev1.PodAffinityTerm) {
		r.labelKey(at.Child("topologyKey"), term.TopologyKey)
		r.selector(at.Child("labelSelector"), term.LabelSelector)
	}
	for i := range required {
		term(path.Child(requiredTerms).Index(i), required[i])
	}
	for i := range preferred {
		at := path.Child(preferredTerms).Index(i)
		between(r, at.Child("weight"), &preferred[i].Weight, 1, 100)
		term(at.Child("podAffinityTerm"), preferred[i].PodAffinityTerm)
	}
}
