//go:build e2e

package differential

import (
	"fmt"
	"math/rand/v2"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/test/sandbox"
)

const (
	// caseLabel keeps cases apart: each has nodes of its own, and its pods select them.
	caseLabel     = "case"
	appLabel      = "app"
	revisionLabel = "revision"
	// leavesLabel marks the other pods and Jobs that go when the cluster is cleared.
	leavesLabel    = "leaves"
	hookAnnotation = "helm.sh/hook"
)

// scenario is one cluster and one order. Its name is also its namespace.
type scenario struct {
	*rand.Rand
	name, family string
	nodes        []*corev1.Node
	// setting is there from the start, and running is the version that the order updates.
	setting, running, order []client.Object
	// arriving come when the cluster is cleared: pods that an affinity waits for.
	arriving []client.Object
	// hasHooks has Helm apply the order.
	hasHooks bool
	// needsLuck says that a placement may exist that the scheduler, which takes pods one by one, misses.
	needsLuck bool
}

// families make a scenario each, and take turns.
var families = []struct {
	name string
	make func(*scenario)
}{
	{"quota", quotaCase}, {"placement", placementCase}, {"limits", limitsCase}, {"together", togetherCase},
	{"storage", storageCase}, {"update", updateCase}, {"scopes", scopesCase}, {"volumes", volumesCase},
	{"hooks", hooksCase}, {"neighbours", neighboursCase}, {"resize", resizeCase}, {"preemption", preemptionCase},
}

func newScenario(seed uint64, index int) *scenario {
	family := families[index%len(families)]
	s := &scenario{Rand: rand.New(rand.NewPCG(seed, uint64(index))), name: fmt.Sprintf("%s-%d", family.name, index), family: family.name}
	family.make(s)
	return s
}

func pick[T any](s *scenario, choices ...T) T { return choices[s.IntN(len(choices))] }

func (s *scenario) chance(percent int) bool { return s.IntN(100) < percent }

func (s *scenario) between(least, most int) int { return least + s.IntN(most-least+1) }

func (s *scenario) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.name, Name: name, Labels: map[string]string{caseLabel: s.name}}
}

// globalMeta is for an object without a namespace.
func (s *scenario) globalMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: s.name + "-" + name, Labels: map[string]string{caseLabel: s.name}}
}

// zoneKey is the case's own, so that a spread that ignores node affinity sees no other case's nodes.
func (s *scenario) zoneKey() string { return "zone.example/" + s.name }

func (s *scenario) addNode(allocatable string) *corev1.Node {
	node := sandbox.Node(fmt.Sprintf("%s-n%d", s.name, len(s.nodes)), allocatable)
	node.Labels[caseLabel], node.Labels[s.zoneKey()] = s.name, pick(s, "a", "b", "c")
	s.nodes = append(s.nodes, node)
	return node
}

func (s *scenario) addRoomyNodes(count int) {
	for range count {
		s.addNode("cpu=512,memory=2Ti,ephemeral-storage=2Ti,example.org/gpu=64,hugepages-2Mi=64Gi")
	}
}

func container(name, requests, limits string) corev1.Container {
	return corev1.Container{Name: name, Image: "example.org/app:1", Resources: corev1.ResourceRequirements{
		Requests: sandbox.Resources(requests), Limits: sandbox.Resources(limits),
	}}
}

func (s *scenario) template(app string, containers ...corev1.Container) corev1.PodTemplateSpec {
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{appLabel: app, revisionLabel: "1"}},
		Spec:       corev1.PodSpec{Containers: containers, NodeSelector: map[string]string{caseLabel: s.name}, AutomountServiceAccountToken: new(false)},
	}
}

func selecting(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{appLabel: app}}
}

func (s *scenario) deployment(replicas int, template corev1.PodTemplateSpec) *appsv1.Deployment {
	app := template.Labels[appLabel]
	return &appsv1.Deployment{ObjectMeta: s.meta(app), Spec: appsv1.DeploymentSpec{Replicas: new(int32(replicas)), Selector: selecting(app), Template: template}}
}

func (s *scenario) statefulSet(replicas int, template corev1.PodTemplateSpec, claims ...corev1.PersistentVolumeClaimSpec) *appsv1.StatefulSet {
	app := template.Labels[appLabel]
	set := &appsv1.StatefulSet{ObjectMeta: s.meta(app), Spec: appsv1.StatefulSetSpec{
		Replicas: new(int32(replicas)), Selector: selecting(app), Template: template, ServiceName: app, PodManagementPolicy: appsv1.ParallelPodManagement,
	}}
	for i, spec := range claims {
		set.Spec.VolumeClaimTemplates = append(set.Spec.VolumeClaimTemplates, corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("data", i)}, Spec: spec})
	}
	return set
}

func (s *scenario) job(parallelism int, template corev1.PodTemplateSpec) *batchv1.Job {
	template.Spec.RestartPolicy = corev1.RestartPolicyNever
	pods := new(int32(parallelism))
	return &batchv1.Job{ObjectMeta: s.meta(template.Labels[appLabel]), Spec: batchv1.JobSpec{Parallelism: pods, Completions: pods, Template: template}}
}

func (s *scenario) daemonSet(template corev1.PodTemplateSpec) *appsv1.DaemonSet {
	app := template.Labels[appLabel]
	return &appsv1.DaemonSet{ObjectMeta: s.meta(app), Spec: appsv1.DaemonSetSpec{Selector: selecting(app), Template: template}}
}

func (s *scenario) pod(name string, template corev1.PodTemplateSpec) *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: s.name, Name: name, Labels: template.Labels}, Spec: template.Spec}
}

// boundPod is another's pod on a node.
func (s *scenario) boundPod(app string, node *corev1.Node, requests string) *corev1.Pod {
	pod := s.pod(fmt.Sprintf("%s-%d", app, len(s.setting)+len(s.arriving)), s.template(app, container("c", requests, "")))
	pod.Spec.NodeName, pod.Spec.Tolerations = node.Name, []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	return pod
}

func (s *scenario) addLeavingPod(app string, node *corev1.Node, requests string) *corev1.Pod {
	pod := s.boundPod(app, node, requests)
	pod.Labels[leavesLabel] = "true"
	s.setting = append(s.setting, pod)
	return pod
}

func claimSpec(class *string, size string) corev1.PersistentVolumeClaimSpec {
	return corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}, StorageClassName: class,
		Resources: corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(size)}},
	}
}

// addQuota starts each key far above any use. The test tightens it around the order later.
func (s *scenario) addQuota(name string, keys ...string) *corev1.ResourceQuota {
	quota := &corev1.ResourceQuota{ObjectMeta: s.meta(name), Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{}}}
	for _, key := range keys {
		quota.Spec.Hard[corev1.ResourceName(key)] = resource.MustParse("1Pi")
	}
	s.setting = append(s.setting, quota)
	return quota
}

func (s *scenario) addLimitRange(items ...corev1.LimitRangeItem) {
	s.setting = append(s.setting, &corev1.LimitRange{ObjectMeta: s.meta("range"), Spec: corev1.LimitRangeSpec{Limits: items}})
}

// some keeps each choice by chance, and at least one.
func (s *scenario) some(percent int, choices ...string) []string {
	kept := []string{pick(s, choices...)}
	for _, choice := range choices {
		if s.chance(percent) {
			kept = append(kept, choice)
		}
	}
	return kept
}
