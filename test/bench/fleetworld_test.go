//go:build bench

package bench

import (
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
)

const (
	fleetApplications, fleetNamespaces, fleetBroken = 5000, 2000, 500
	fleetNodes                                      = fleetNamespaces / namespacesPerNode
	// The first nodes are the pool that is lost.
	poolNodes = fleetNodes * fleetBroken / fleetApplications
)

// fleet is a cluster of applications. Each is a HelmRelease with a Service, three pods under a
// Deployment or a StatefulSet, and a past event for each pod.
type fleet struct {
	nodes, releases, deployments, replicaSets, statefulSets, pods, services, events, diagnoses *store
	// unused are kinds that the controller reads or writes, and that no application has.
	unused []*store
}

// fleetApp numbers an application. The first fleetBroken, each in a namespace of its own, run in the pool.
type fleetApp int

func (a fleetApp) namespace() string { return tenant(int(a) % fleetNamespaces) }
func (a fleetApp) name() string      { return fmt.Sprint("app-", int(a)/fleetNamespaces) }
func (a fleetApp) release() string   { return "database-" + a.name() }
func (a fleetApp) pod(i int) string  { return fmt.Sprint(a.release(), "-", i) }
func (a fleetApp) stateful() bool    { return a%3 == 0 }

func (a fleetApp) node(replica int) string {
	at := int(a)*replicasPerOwner + replica
	if a < fleetBroken {
		return fmt.Sprintf("node-%04d", at%poolNodes)
	}
	return fmt.Sprintf("node-%04d", poolNodes+at%(fleetNodes-poolNodes))
}

func (a fleetApp) labels() map[string]string {
	return map[string]string{"app.kubernetes.io/instance": a.release(), ownership.ApplicationKindLabel: "Database", ownership.ApplicationNameLabel: a.name()}
}

// applied is the metadata of an object of the application's chart.
func (a fleetApp) applied() metav1.ObjectMeta {
	meta := objectMeta(a.namespace(), a.release())
	meta.Labels = map[string]string{"helm.toolkit.fluxcd.io/name": a.release(), "helm.toolkit.fluxcd.io/namespace": a.namespace()}
	meta.Annotations = map[string]string{"meta.helm.sh/release-name": a.release(), "meta.helm.sh/release-namespace": a.namespace()}
	return meta
}

func newFleet() *fleet {
	core, apps, batch := corev1.SchemeGroupVersion, appsv1.SchemeGroupVersion, schema.GroupVersion{Group: "batch", Version: "v1"}
	f := &fleet{
		nodes: newStore(core.WithKind("Node"), "nodes"), pods: newStore(core.WithKind("Pod"), "pods"),
		services: newStore(core.WithKind("Service"), "services"), events: newStore(core.WithKind("Event"), "events"),
		deployments: newStore(apps.WithKind("Deployment"), "deployments"), replicaSets: newStore(apps.WithKind("ReplicaSet"), "replicasets"),
		statefulSets: newStore(apps.WithKind("StatefulSet"), "statefulsets"),
		releases:     newStore(helmv2.GroupVersion.WithKind(helmv2.HelmReleaseKind), "helmreleases"),
		diagnoses:    newStore(v1alpha1.GroupVersion.WithKind("Diagnosis"), "diagnoses"),
		unused: []*store{
			newStore(apps.WithKind("DaemonSet"), "daemonsets"), newStore(batch.WithKind("Job"), "jobs"), newStore(batch.WithKind("CronJob"), "cronjobs"),
			newStore(networkingv1.SchemeGroupVersion.WithKind("Ingress"), "ingresses"), newStore(coordinationv1.SchemeGroupVersion.WithKind("Lease"), "leases"),
		},
	}
	for i := range fleetNodes {
		node := benchNode(i).(*corev1.Node)
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		f.nodes.add(node)
	}
	release := must(manifest.Decode[helmv2.HelmRelease](must(manifest.From(readyRelease.Object))))
	pod := must(manifest.Decode[corev1.Pod](must(manifest.Read([]string{"testdata/pod.yaml"}, nil))[0]))
	for a := range fleetApp(fleetApplications) {
		f.addApplication(a, release.DeepCopy(), *pod)
	}
	return f
}

func (f *fleet) stores() []*store {
	return append([]*store{f.nodes, f.releases, f.deployments, f.replicaSets, f.statefulSets, f.pods, f.services, f.events, f.diagnoses}, f.unused...)
}

func (f *fleet) addApplication(a fleetApp, release *helmv2.HelmRelease, pod corev1.Pod) {
	release.Namespace, release.Name, release.UID = a.namespace(), a.release(), a.applied().UID
	release.Labels[ownership.ApplicationNameLabel] = a.name()
	f.releases.add(release)
	f.services.add(&corev1.Service{ObjectMeta: a.applied(), Spec: corev1.ServiceSpec{Selector: a.labels(), Ports: []corev1.ServicePort{{Port: 80}}}})

	selector, replicas := metav1.SetAsLabelSelector(a.labels()), new(int32(replicasPerOwner))
	template := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: a.labels()}, Spec: pod.Spec}
	var owner client.Object
	if a.stateful() {
		owner = &appsv1.StatefulSet{ObjectMeta: a.applied(), Spec: appsv1.StatefulSetSpec{Replicas: replicas, Selector: selector, Template: template},
			Status: appsv1.StatefulSetStatus{ObservedGeneration: 1, Replicas: *replicas, ReadyReplicas: *replicas}}
		f.statefulSets.add(owner)
	} else {
		deployment := &appsv1.Deployment{ObjectMeta: a.applied(), Spec: appsv1.DeploymentSpec{Replicas: replicas, Selector: selector, Template: template},
			Status: appsv1.DeploymentStatus{ObservedGeneration: 1, Replicas: *replicas, ReadyReplicas: *replicas}}
		f.deployments.add(deployment)
		owner = &appsv1.ReplicaSet{ObjectMeta: objectMeta(a.namespace(), a.release()), Spec: appsv1.ReplicaSetSpec{Replicas: replicas, Selector: selector, Template: template},
			Status: appsv1.ReplicaSetStatus{ObservedGeneration: 1, Replicas: *replicas, ReadyReplicas: *replicas}}
		owner.SetOwnerReferences(controlledBy(deployment))
		f.replicaSets.add(owner)
	}
	for i := range replicasPerOwner {
		pod := pod
		pod.Namespace, pod.Name, pod.UID, pod.ResourceVersion = a.namespace(), a.pod(i), objectMeta(a.namespace(), a.pod(i)).UID, "1"
		pod.Labels, pod.OwnerReferences, pod.Spec.NodeName = a.labels(), controlledBy(owner), a.node(i)
		f.pods.add(&pod)
		f.events.add(podEvent(&pod, corev1.EventTypeNormal, "Started", "Started container server", pod.CreationTimestamp))
	}
}

func controlledBy(owner client.Object) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GetObjectKind().GroupVersionKind())}
}

func podEvent(pod *corev1.Pod, kind, reason, message string, at metav1.Time) *corev1.Event {
	return &corev1.Event{
		ObjectMeta:     objectMeta(pod.Namespace, pod.Name+"."+reason),
		InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID},
		Type:           kind, Reason: reason, Message: message, FirstTimestamp: at, LastTimestamp: at, Count: 1,
	}
}

// edit stores a changed copy of an object.
func edit[T client.Object](s *store, namespace, name string, change func(T)) {
	object := s.get(namespace, name).DeepCopyObject().(T)
	change(object)
	s.put(object)
}

// losePool writes what Kubernetes does when the pool's nodes stop reporting.
func (f *fleet) losePool() {
	now := metav1.Now()
	for i := range poolNodes {
		edit(f.nodes, "", fmt.Sprintf("node-%04d", i), func(node *corev1.Node) {
			node.Spec.Taints = []corev1.Taint{{Key: corev1.TaintNodeUnreachable, Effect: corev1.TaintEffectNoExecute}}
			node.Status.Conditions[0] = corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionUnknown,
				Reason: "NodeStatusUnknown", Message: "Kubelet stopped posting node status.", LastTransitionTime: now}
		})
	}
	for a := range fleetApp(fleetBroken) {
		f.breakApplication(a, now)
	}
}

// upgrading applications also get their cause in the Ready condition, which costs another write.
func (a fleetApp) upgrading() bool { return a%5 == 0 }

func (f *fleet) breakApplication(a fleetApp, now metav1.Time) {
	for i := range replicasPerOwner {
		edit(f.pods, a.namespace(), a.pod(i), func(pod *corev1.Pod) {
			for j, condition := range pod.Status.Conditions {
				if condition.Type == corev1.PodReady {
					pod.Status.Conditions[j] = corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: now}
				}
			}
			f.events.put(podEvent(pod, corev1.EventTypeWarning, "NodeNotReady", "Node is not ready", now))
		})
	}
	if a.stateful() {
		edit(f.statefulSets, a.namespace(), a.release(), func(set *appsv1.StatefulSet) { set.Status.ReadyReplicas = 0 })
	} else {
		edit(f.replicaSets, a.namespace(), a.release(), func(set *appsv1.ReplicaSet) { set.Status.ReadyReplicas = 0 })
		edit(f.deployments, a.namespace(), a.release(), func(set *appsv1.Deployment) { set.Status.ReadyReplicas = 0 })
	}
	if a.upgrading() {
		edit(f.releases, a.namespace(), a.release(), func(release *helmv2.HelmRelease) {
			ready := &release.Status.Conditions[0]
			ready.Status, ready.Reason, ready.LastTransitionTime = metav1.ConditionUnknown, "Progressing", now
			ready.Message = "Running 'upgrade' action with timeout of 10m0s"
		})
	}
}

// churn changes healthy pods in a way that matters to no diagnosis, 20 times a second.
func (f *fleet) churn(duration time.Duration) {
	const every = 50 * time.Millisecond
	for i := range int(duration / every) {
		a := fleetApp(fleetBroken + i*7919%(fleetApplications-fleetBroken))
		edit(f.pods, a.namespace(), a.pod(0), func(pod *corev1.Pod) { pod.Annotations["example.org/seen"] = fmt.Sprint(i) })
		time.Sleep(every)
	}
}

// awaiting returns the first of the applications whose Diagnosis does not have a reason yet, or -1.
// The empty reason stands for a healthy application.
func (f *fleet) awaiting(from, end fleetApp, reason string) fleetApp {
	for a := from; a < end; a++ {
		diagnosis, _ := f.diagnoses.get(a.namespace(), a.release()).(*v1alpha1.Diagnosis)
		switch {
		case diagnosis == nil,
			reason == "" && diagnosis.Status.State != v1alpha1.StateReady,
			reason != "" && (len(diagnosis.Status.Causes) == 0 || diagnosis.Status.Causes[0].Reason != reason),
			reason != "" && a.upgrading() && f.releases.get(a.namespace(), a.release()).(*helmv2.HelmRelease).Status.Conditions[0].Reason != reason:
			return a
		}
	}
	return -1
}
