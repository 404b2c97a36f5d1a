//go:build e2e

package differential

import (
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/test/sandbox"
)

var computeKeys = []string{"cpu", "memory", "requests.cpu", "requests.memory", "limits.cpu", "limits.memory"}

var tenantDefaults = corev1.LimitRangeItem{
	Type:    corev1.LimitTypeContainer,
	Default: sandbox.Resources("cpu=250m,memory=128Mi,ephemeral-storage=2Gi"), DefaultRequest: sandbox.Resources("cpu=25m,memory=128Mi,ephemeral-storage=50Mi"),
}

// sized gives a container limits, and often requests. With gaps it may leave out any of them.
func (s *scenario) sized(name string, gaps bool) corev1.Container {
	cpu, memory, unit := pick(s, 50, 100, 250, 1500), pick(s, 64, 200, 512, 1024), pick(s, "Mi", "M")
	c := container(name, fmt.Sprintf("cpu=%dm,memory=%d%s", cpu, memory, unit), fmt.Sprintf("cpu=%dm,memory=%dMi", cpu*pick(s, 1, 2, 10), memory*pick(s, 1, 2)))
	if s.chance(25) {
		c.Resources.Requests = corev1.ResourceList{}
	}
	for _, list := range []corev1.ResourceList{c.Resources.Requests, c.Resources.Limits} {
		for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			if gaps && s.chance(12) {
				delete(list, name)
			}
		}
	}
	return c
}

// composite is a pod with several containers, init containers, sidecars, and maybe overhead or resources of its own.
func (s *scenario) composite(app string, gaps bool) corev1.PodTemplateSpec {
	template := s.template(app)
	spec := &template.Spec
	for i := range s.between(1, 2) {
		spec.Containers = append(spec.Containers, s.sized(fmt.Sprint("c", i), gaps))
	}
	for i := range pick(s, 0, 0, 1, 2, 3) {
		init := s.sized(fmt.Sprint("i", i), gaps)
		if s.chance(40) {
			init.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		}
		spec.InitContainers = append(spec.InitContainers, init)
	}
	if s.chance(20) {
		spec.RuntimeClassName = new(runtimeClass)
	}
	if s.chance(20) {
		spec.Resources = &corev1.ResourceRequirements{Limits: sandbox.Resources(pick(s, "cpu=40,memory=8Gi", "memory=8Gi", "cpu=40"))}
		if s.chance(40) {
			spec.Resources.Requests = sandbox.Resources(pick(s, "memory=8Gi", "cpu=40"))
		}
		if s.chance(40) {
			spec.Containers[0].Resources, spec.InitContainers = corev1.ResourceRequirements{}, nil
		}
	}
	return template
}

func (s *scenario) anyWorkload(template corev1.PodTemplateSpec) client.Object {
	replicas := s.between(1, 3)
	switch s.IntN(8) {
	case 0, 1:
		return s.statefulSet(replicas, template, claimSpec(new(pick(s, fastClass, slowClass)), pick(s, "1Gi", "1500M", "10Gi")))
	case 2, 3:
		// Jobs by themselves take turns, which pods that never end cannot show.
		if len(s.order) > 0 {
			return s.job(replicas, template)
		}
	case 4:
		return s.daemonSet(template)
	case 5:
		return s.pod(template.Labels[appLabel], template)
	}
	return s.deployment(replicas, template)
}

func quotaCase(s *scenario) {
	s.addRoomyNodes(2)
	keys := s.some(30, computeKeys...)
	for i := range s.between(1, 3) {
		template := s.composite(fmt.Sprint("w", i), false)
		if limits := template.Spec.Containers[0].Resources.Limits; limits != nil {
			maps.Copy(limits, sandbox.Resources(pick(s, "", "example.org/gpu=2", "hugepages-2Mi=64Mi", "ephemeral-storage=3Gi")))
		}
		if s.chance(15) {
			template.Spec.Volumes = []corev1.Volume{{Name: "scratch", VolumeSource: corev1.VolumeSource{Ephemeral: &corev1.EphemeralVolumeSource{
				VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{Spec: claimSpec(new(fastClass), "2Gi")},
			}}}}
		}
		s.order = append(s.order, s.anyWorkload(template))
	}
	for i := range s.IntN(3) {
		s.order = append(s.order, s.service(fmt.Sprint("s", i)), &corev1.ConfigMap{ObjectMeta: s.meta(fmt.Sprint("m", i))})
	}
	s.addQuota("first", append(keys, s.some(40, "pods", "count/pods", "requests.example.org/gpu", "limits.example.org/gpu", "hugepages-2Mi", "requests.hugepages-2Mi",
		"requests.ephemeral-storage", "limits.ephemeral-storage", "ephemeral-storage")...)...)
	s.addQuota("second", s.some(50, "requests.storage", "persistentvolumeclaims", fastClass+".storageclass.storage.k8s.io/requests.storage",
		slowClass+".storageclass.storage.k8s.io/persistentvolumeclaims", "services", "services.loadbalancers", "services.nodeports",
		"configmaps", "count/deployments.apps", "count/replicasets.apps", "count/statefulsets.apps", "count/jobs.batch")...)
	if s.chance(50) {
		s.addLimitRange(tenantDefaults)
	}
	other := s.template("other", container("c", "", "cpu=1,memory=200M"))
	if s.chance(40) {
		job := s.job(1, other)
		job.Labels[leavesLabel] = "true"
		s.setting = append(s.setting, job)
	} else if s.chance(50) {
		s.setting = append(s.setting, s.pod("other", other))
	}
}

func (s *scenario) service(name string) *corev1.Service {
	service := &corev1.Service{ObjectMeta: s.meta(name), Spec: corev1.ServiceSpec{
		Type: pick(s, corev1.ServiceTypeClusterIP, corev1.ServiceTypeNodePort, corev1.ServiceTypeLoadBalancer),
	}}
	for i := range s.between(1, 3) {
		service.Spec.Ports = append(service.Spec.Ports, corev1.ServicePort{Name: fmt.Sprint("p", i), Port: int32(80 + i)})
	}
	if service.Spec.Type == corev1.ServiceTypeLoadBalancer && s.chance(40) {
		service.Spec.AllocateLoadBalancerNodePorts = new(false)
	}
	return service
}

func scopesCase(s *scenario) {
	s.addRoomyNodes(1)
	for i := range s.between(2, 3) {
		template := s.template(fmt.Sprint("w", i), s.sized("c", false))
		spec := &template.Spec
		if spec.PriorityClassName = pick(s, "", lowPriority, highPriority); s.chance(25) {
			spec.Containers[0].Resources = corev1.ResourceRequirements{}
		}
		if s.chance(30) {
			spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{
				Weight: 1, PodAffinityTerm: corev1.PodAffinityTerm{TopologyKey: s.zoneKey(), LabelSelector: selecting("none"), Namespaces: []string{"default"}},
			}}}}
		}
		if s.chance(40) && i > 0 {
			spec.ActiveDeadlineSeconds = new(int64(3600))
			s.order = append(s.order, s.job(s.between(1, 2), template))
		} else {
			s.order = append(s.order, s.deployment(s.between(1, 2), template))
		}
	}
	scope := pick(s, corev1.ResourceQuotaScopeTerminating, corev1.ResourceQuotaScopeNotTerminating, corev1.ResourceQuotaScopeBestEffort,
		corev1.ResourceQuotaScopeNotBestEffort, corev1.ResourceQuotaScopeCrossNamespacePodAffinity)
	keys := []string{"pods"}
	if scope != corev1.ResourceQuotaScopeBestEffort && s.chance(60) {
		keys = append(keys, pick(s, computeKeys...))
	}
	s.addQuota("scoped", keys...).Spec.Scopes = []corev1.ResourceQuotaScope{scope}
	selector := corev1.ScopedResourceSelectorRequirement{ScopeName: corev1.ResourceQuotaScopePriorityClass, Operator: pick(s,
		corev1.ScopeSelectorOpIn, corev1.ScopeSelectorOpNotIn, corev1.ScopeSelectorOpExists, corev1.ScopeSelectorOpDoesNotExist)}
	if selector.Operator == corev1.ScopeSelectorOpIn || selector.Operator == corev1.ScopeSelectorOpNotIn {
		selector.Values = []string{pick(s, lowPriority, highPriority)}
	}
	s.addQuota("selected", "pods").Spec.ScopeSelector = &corev1.ScopeSelector{MatchExpressions: []corev1.ScopedResourceSelectorRequirement{selector}}
}

func limitsCase(s *scenario) {
	s.addRoomyNodes(1)
	items := []corev1.LimitRangeItem{pick(s,
		tenantDefaults,
		corev1.LimitRangeItem{Type: corev1.LimitTypeContainer, Max: sandbox.Resources(pick(s, "cpu=3", "memory=1Gi"))},
		corev1.LimitRangeItem{Type: corev1.LimitTypeContainer, Min: sandbox.Resources(pick(s, "cpu=100m", "memory=64Mi"))},
		corev1.LimitRangeItem{Type: corev1.LimitTypeContainer, MaxLimitRequestRatio: sandbox.Resources(pick(s, "cpu=10", "cpu=2", "memory=2"))},
		corev1.LimitRangeItem{Type: corev1.LimitTypePod, Max: sandbox.Resources(pick(s, "cpu=5", "memory=2Gi", "memory=8Gi"))},
		corev1.LimitRangeItem{Type: corev1.LimitTypePod, Min: sandbox.Resources("memory=512Mi")},
		corev1.LimitRangeItem{Type: corev1.LimitTypePod, MaxLimitRequestRatio: sandbox.Resources("cpu=4")},
	)}
	if s.chance(30) {
		items = append(items, corev1.LimitRangeItem{Type: corev1.LimitTypePersistentVolumeClaim, Min: sandbox.Resources("storage=1Gi"), Max: sandbox.Resources("storage=8Gi")})
	}
	s.addLimitRange(items...)
	if s.chance(40) {
		s.addQuota("demands", s.some(20, computeKeys...)...)
	}
	s.order = append(s.order, s.statefulSet(1, s.composite("w", true), claimSpec(new(fastClass), pick(s, "1G", "1Gi", "8Gi", "8Gi", "10Gi"))))
}

// hooksCase has Helm install or upgrade a Deployment with hook Jobs, which must fit one at a time.
func hooksCase(s *scenario) {
	s.addRoomyNodes(1)
	s.addQuota("first", "limits.memory")
	s.hasHooks = true
	sized := func(app string) corev1.PodTemplateSpec {
		return s.template(app, container("c", "", fmt.Sprintf("cpu=100m,memory=%dGi", s.between(1, 6))))
	}
	template, occasion := sized("w"), pick(s, "install", "upgrade")
	if occasion == "upgrade" {
		s.running = append(s.running, s.deployment(1, template))
	}
	s.order = append(s.order, s.deployment(2, template))
	for i := range s.between(2, 3) {
		hook := s.job(1, sized(fmt.Sprint("hook", i)))
		event := pick(s, "pre-", "post-") + occasion
		if i == 2 {
			event = pick(s, event, "pre-delete", "test", "post-install", "pre-upgrade")
		}
		metav1.SetMetaDataAnnotation(&hook.ObjectMeta, hookAnnotation, event)
		s.order = append(s.order, hook)
	}
}

// updateCase scales, resizes or merely restarts a running Deployment, under a quota or on tight nodes.
func updateCase(s *scenario) {
	replicas, memory := s.between(1, 3), s.between(2, 4)
	version := func(memory int) corev1.PodTemplateSpec {
		return s.template("w", container("c", "", fmt.Sprintf("cpu=100m,memory=%dGi", memory)))
	}
	s.running = append(s.running, s.deployment(replicas, version(memory)))
	if s.chance(50) {
		s.addRoomyNodes(1)
		s.addQuota("first", "limits.memory")
	} else {
		s.addNode(fmt.Sprintf("cpu=8,memory=%dGi", replicas*memory+s.IntN(6)))
	}
	next := version(memory)
	if s.chance(40) {
		replicas = max(1, replicas+pick(s, -1, 1, 2))
	} else {
		next = version(memory + pick(s, -1, 0, 1))
		next.Labels[revisionLabel] = "2"
	}
	s.order = append(s.order, s.deployment(replicas, next))
}
