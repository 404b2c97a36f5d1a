package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/ownership"
)

const (
	ready       = v1alpha1.StateReady
	degraded    = v1alpha1.StateDegraded
	unavailable = v1alpha1.StateUnavailable
	missing     = v1alpha1.StateMissing
)

const noAddress = "no address"

var statesBestFirst = []v1alpha1.State{"", ready, degraded, unavailable, missing}

func worse(a, b v1alpha1.State) v1alpha1.State {
	return statesBestFirst[max(slices.Index(statesBestFirst, a), slices.Index(statesBestFirst, b))]
}

// assess sets the health of a tree, leaves first.
func (e *Evidence) assess(it *item) {
	for _, child := range it.children {
		e.assess(child)
	}
	switch {
	case it.absent:
		it.health = health{state: missing, summary: "not found", counts: true}
	case it.isRelease():
		it.health = releaseHealth(it)
	case it.isWorkload():
		it.health = workloadHealth(it)
	case it.kind == jobKind:
		it.health = jobHealth(it)
	case it.kind == cronJobKind:
	case it.kind == cluster.PodKind:
		it.health = podHealth(it)
	case it.kind == cluster.ClaimKind:
		it.health = claimHealth(it)
	case it.kind == cluster.ServiceKind:
		it.health = e.serviceHealth(it)
	case it.kind == ingressKind:
		it.health = addressHealth(it, len(decode[networkingv1.Ingress](it.Object).Status.LoadBalancer.Ingress))
	default:
		it.health = operatorHealth(it)
	}
}

// state is the worst of the objects that count.
func (e *Evidence) state() v1alpha1.State {
	var state v1alpha1.State
	for _, it := range e.counted() {
		state = worse(state, it.state)
	}
	return cmp.Or(state, ready)
}

func (e *Evidence) counted() []*item {
	if e.informed != nil {
		return e.informed
	}
	var counted []*item
	for it := range e.root.all() {
		if it.counts && !it.superseded && !it.external {
			counted = append(counted, it)
		}
	}
	return counted
}

func readiness(have, want int32) (v1alpha1.State, string) {
	summary := fmt.Sprintf("%d/%d ready", have, want)
	switch {
	case have >= want:
		return ready, summary
	case have > 0:
		return degraded, summary
	}
	return unavailable, summary
}

func workloadHealth(it *item) health {
	status := it.asWorkload().Status
	h := health{counts: it.kind != replicaSetKind}
	have := max(status.ReadyReplicas, status.AvailableReplicas, status.NumberReady)
	h.state, h.summary = readiness(have, it.desired())
	var notReadyPods int
	for _, pod := range it.pods() {
		if pod.notReady() && !finished(pod.pod()) && !pod.terminating() {
			notReadyPods, h.since = notReadyPods+1, earliest(h.since, pod.since)
		}
	}
	unreported := status.ObservedGeneration == 0 && status.Replicas+have+status.DesiredNumberScheduled == 0 && len(status.Conditions) == 0
	switch {
	case unreported && len(it.pods()) == 0 && (it.desired() > 0 || it.kind == daemonSetKind):
		h.state, h.summary = missing, "nothing reported yet"
	case unreported && len(it.pods()) > 0:
		h.state, h.summary = podReadiness(it.pods())
	case it.desired() == 0 && notReadyPods == 0:
		h.summary = "no pods wanted"
	case h.state == ready && (notReadyPods > 0 || slices.ContainsFunc(it.children, func(c *item) bool { return c.kind == replicaSetKind && c.notReady() && !c.superseded })):
		h.state, h.summary = degraded, h.summary+", but not the newest pods"
	}
	if h.notReady() && h.since.IsZero() {
		h.since = lastChange(it)
	}
	return h
}

// lastChange returns the latest creation time at or below a workload, or its latest condition change.
func lastChange(it *item) time.Time {
	var last time.Time
	for below := range it.all() {
		last = latest(last, below.Created())
	}
	for _, c := range it.asWorkload().Status.Conditions {
		last = latest(last, c.LastTransitionTime.Time)
	}
	return last
}

// podReadiness returns the state of pods whose owner does not say how many it wants.
func podReadiness(pods []*item) (v1alpha1.State, string) {
	var have, want int32
	for _, pod := range pods {
		if !finished(pod.pod()) && !pod.terminating() {
			want++
			if podReady(pod.pod()) {
				have++
			}
		}
	}
	if want == 0 {
		return "", ""
	}
	return readiness(have, want)
}

func jobHealth(it *item) health {
	if failed := it.jobFailure(); failed != nil {
		return health{state: unavailable, summary: "failed: " + failed.Reason, since: failed.LastTransitionTime.Time}
	}
	if it.jobComplete() {
		return health{state: ready, summary: "complete"}
	}
	if lacksPods(it) {
		return health{state: missing, summary: "no pods", since: it.Created()}
	}
	return health{summary: "not finished"}
}

func podCondition(pod *corev1.Pod, kind corev1.PodConditionType) *corev1.PodCondition {
	if at := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); at >= 0 {
		return &pod.Status.Conditions[at]
	}
	return nil
}

func podReady(pod *corev1.Pod) bool {
	if c := podCondition(pod, corev1.PodReady); c != nil {
		return c.Status == corev1.ConditionTrue && !finished(pod)
	}
	return pod.Status.Phase == corev1.PodRunning && !slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return !s.Ready })
}

func podHealth(it *item) health {
	pod := it.pod()
	// A pod counts towards the application's state only when no workload above it does.
	h := health{counts: it.parent.isRelease() && !finished(pod) && it.Meta.Annotations[ownership.HookAnnotation] == "" && !ownedByJob(pod)}
	if pod.Status.Phase == corev1.PodSucceeded {
		return health{state: ready, summary: "Completed"}
	}
	if podReady(pod) {
		h.state, h.summary = ready, "Running"
		return h
	}
	h.state, h.summary, h.since = unavailable, podSummary(pod), it.Created()
	if c := podCondition(pod, corev1.PodReady); c != nil {
		h.since = latest(h.since, c.LastTransitionTime.Time)
	}
	return h
}

func ownedByJob(pod *corev1.Pod) bool {
	return len(pod.OwnerReferences) > 0 && ownership.KindOf(pod.OwnerReferences[0]) == jobKind
}

// podSummary is kubectl's STATUS column, except that it does not change between a container's retries.
func podSummary(pod *corev1.Pod) string {
	switch scheduled := podCondition(pod, corev1.PodScheduled); {
	case pod.DeletionTimestamp != nil:
		return "Terminating"
	case pod.Status.Reason != "":
		return pod.Status.Reason
	case scheduled != nil && scheduled.Status == corev1.ConditionFalse:
		return cmp.Or(scheduled.Reason, "Pending")
	}
	for _, c := range containersOf(pod) {
		if word := c.summary(); word != "" && c.init {
			return "Init:" + word
		} else if word != "" {
			return word
		}
	}
	if pod.Status.Phase == corev1.PodRunning {
		return "Running, not ready"
	}
	return cmp.Or(string(pod.Status.Phase), "Pending")
}

func claimHealth(it *item) health {
	claim := decode[corev1.PersistentVolumeClaim](it.Object)
	h := health{counts: true, state: unavailable, summary: string(claim.Status.Phase), since: it.Created()}
	switch claim.Status.Phase {
	case corev1.ClaimBound:
		h.state, h.since = ready, time.Time{}
	case "":
		h.state, h.summary = missing, "nothing reported yet"
	}
	return h
}

func addressHealth(it *item, addresses int) health {
	if addresses == 0 {
		return health{state: unavailable, summary: noAddress, counts: true, since: it.Created()}
	}
	return health{state: ready, counts: true}
}

func (e *Evidence) serviceHealth(it *item) health {
	service := decode[corev1.Service](it.Object)
	if service.Spec.Type == corev1.ServiceTypeLoadBalancer && len(service.Status.LoadBalancer.Ingress)+len(service.Spec.ExternalIPs) == 0 {
		return addressHealth(it, 0)
	}
	// A Service that selects no pod is ready, since operators keep Services for roles that no pod has.
	var selected []*item
	for at, other := range e.items {
		if at.Kind == cluster.PodKind && at.Namespace == it.Meta.Namespace && len(service.Spec.Selector) > 0 &&
			labels.SelectorFromValidatedSet(service.Spec.Selector).Matches(labels.Set(other.Meta.Labels)) && !ownedByJob(other.pod()) {
			selected = append(selected, other)
		}
	}
	if state, _ := podReadiness(selected); state == unavailable {
		return health{state: unavailable, summary: "no ready pod", counts: true}
	}
	return health{state: ready, counts: true}
}
