package diagnose

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
)

const (
	revisionHashLabel  = "controller-revision-hash"
	revisionAnnotation = "deployment.kubernetes.io/revision"
	// maxTemplateClaims bounds the claims that are looked up for one StatefulSet.
	maxTemplateClaims = 1000
)

// workloadObject is what Deployments, ReplicaSets, StatefulSets, DaemonSets and Jobs have in common.
type workloadObject struct {
	Spec struct {
		Replicas             *int32                         `json:"replicas"`
		Selector             *metav1.LabelSelector          `json:"selector"`
		Template             corev1.PodTemplateSpec         `json:"template"`
		VolumeClaimTemplates []corev1.PersistentVolumeClaim `json:"volumeClaimTemplates"`
		Paused               bool                           `json:"paused"`
		Suspend              bool                           `json:"suspend"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration     int64       `json:"observedGeneration"`
		Replicas               int32       `json:"replicas"`
		ReadyReplicas          int32       `json:"readyReplicas"`
		AvailableReplicas      int32       `json:"availableReplicas"`
		UpdateRevision         string      `json:"updateRevision"`
		DesiredNumberScheduled int32       `json:"desiredNumberScheduled"`
		CurrentNumberScheduled int32       `json:"currentNumberScheduled"`
		NumberReady            int32       `json:"numberReady"`
		Active                 int32       `json:"active"`
		Succeeded              int32       `json:"succeeded"`
		Failed                 int32       `json:"failed"`
		Conditions             []condition `json:"conditions"`
	} `json:"status"`
}

// condition is a status condition of any kind.
type condition struct {
	Type               string      `json:"type"`
	Status             string      `json:"status"`
	Reason             string      `json:"reason"`
	Message            string      `json:"message"`
	LastTransitionTime lenientTime `json:"lastTransitionTime"`
}

// lenientTime reads as zero when an operator writes a time in a form of its own.
type lenientTime struct{ time.Time }

func (t *lenientTime) UnmarshalJSON(data []byte) error {
	_ = t.Time.UnmarshalJSON(data)
	return nil
}

func (c *condition) isTrue() bool { return c != nil && c.Status == string(metav1.ConditionTrue) }

func findCondition(conditions []condition, types ...string) *condition {
	for _, wanted := range types {
		if at := slices.IndexFunc(conditions, func(c condition) bool { return c.Type == wanted }); at >= 0 {
			return &conditions[at]
		}
	}
	return nil
}

func (it *item) asWorkload() *workloadObject { return decode[workloadObject](it.Object) }

func (it *item) isWorkload() bool {
	return it.kind == deploymentKind || it.kind == replicaSetKind || it.kind == statefulSetKind || it.kind == daemonSetKind
}

// desired is the number of pods that a workload wants.
func (it *item) desired() int32 {
	w := it.asWorkload()
	if it.kind == daemonSetKind {
		return w.Status.DesiredNumberScheduled
	}
	if w.Spec.Replicas == nil {
		return 1
	}
	return *w.Spec.Replicas
}

func (it *item) jobFailure() *condition {
	if failed := findCondition(it.asWorkload().Status.Conditions, "Failed", "FailureTarget"); failed.isTrue() {
		return failed
	}
	return nil
}

func (it *item) jobComplete() bool {
	status := it.asWorkload().Status
	return findCondition(status.Conditions, "Complete").isTrue() || status.Succeeded > 0 && status.Active == 0 && it.jobFailure() == nil
}

// lacksPods says whether an object should have more pods of its newest revision than it has.
func lacksPods(it *item) bool {
	if it.absent || !it.isWorkload() && it.kind != jobKind {
		return false
	}
	if it.kind == jobKind {
		return len(it.pods()) == 0 && it.jobFailure() == nil && !it.jobComplete() && !it.asWorkload().Spec.Suspend
	}
	var live int32
	for _, pod := range it.pods() {
		if !finished(pod.pod()) {
			live++
		}
	}
	return live < it.desired()
}

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func revision(object *manifest.Object) int {
	number, _ := strconv.Atoi(object.Meta.Annotations[revisionAnnotation])
	return number
}

// claimsOf names the claims that a pod mounts, or that a workload's pods will.
func claimsOf(it *item) []string {
	var spec *corev1.PodSpec
	switch {
	case it.kind == cluster.PodKind && !finished(it.pod()):
		spec = &it.pod().Spec
	case it.isWorkload() && it.desired() > 0:
		spec = &it.asWorkload().Spec.Template.Spec
	default:
		return nil
	}
	var names []string
	for _, volume := range spec.Volumes {
		if claim := volume.PersistentVolumeClaim; claim != nil {
			names = append(names, claim.ClaimName)
		} else if volume.Ephemeral != nil {
			names = append(names, it.Meta.Name+"-"+volume.Name)
		}
	}
	if it.kind == statefulSetKind {
		for _, template := range it.asWorkload().Spec.VolumeClaimTemplates {
			for ordinal := range int(min(it.desired(), maxTemplateClaims)) {
				names = append(names, template.Name+"-"+it.Meta.Name+"-"+strconv.Itoa(ordinal))
			}
		}
	}
	return names
}

// markSuperseded marks the old revisions and finished runs, which the application's health does not depend on.
func markSuperseded(it *item) {
	for _, child := range it.children {
		child.superseded = child.kind != cluster.ClaimKind && (it.superseded || replaced(it, child))
		markSuperseded(child)
	}
}

func replaced(parent, child *item) bool {
	switch {
	case parent.kind == deploymentKind && child.kind == replicaSetKind, parent.kind == cronJobKind && child.kind == jobKind,
		isCustom(parent.kind) && strings.HasSuffix(child.Kind, "Backup"):
		return slices.ContainsFunc(parent.children, func(other *item) bool {
			return other.kind == child.kind && cmp.Or(cmp.Compare(revision(other.Object), revision(child.Object)), other.Created().Compare(child.Created())) > 0
		})
	case parent.kind == certificateKind:
		return readOperator(parent).state == operatorReady ||
			slices.ContainsFunc(parent.children, func(other *item) bool { return other.kind == child.kind && other.Created().After(child.Created()) })
	case parent.kind == jobKind:
		return parent.jobComplete()
	case child.Meta.Annotations[ownership.HookAnnotation] != "":
		// Helm keeps a failed hook until that hook runs again, however many upgrades have passed since.
		return isTrue(parent.nearestRelease().ready)
	case (parent.kind == statefulSetKind || parent.kind == daemonSetKind) && child.kind == cluster.PodKind:
		return outdated(parent, child) && slices.ContainsFunc(parent.children, func(other *item) bool {
			return other.kind == cluster.PodKind && !outdated(parent, other) && !podReady(other.pod())
		})
	}
	return false
}

// outdated says whether a pod of a StatefulSet or DaemonSet has an older template than its owner.
func outdated(owner, pod *item) bool {
	own, wanted := pod.Meta.Labels[revisionHashLabel], owner.asWorkload().Status.UpdateRevision
	if owner.kind == daemonSetKind {
		own, wanted = pod.Meta.Labels["pod-template-generation"], owner.Meta.Annotations["deprecated.daemonset.template.generation"]
	}
	return own != "" && wanted != "" && own != wanted
}

// failureMatters says whether a finished pod explains anything. A failed pod is kept long after it was
// replaced, so it matters only while its owner lacks ready pods.
func failureMatters(x *explainer, it *item) bool {
	owner := it.workload()
	if it.pod().Status.Phase != corev1.PodFailed {
		return false
	}
	if owner == it {
		// A pod whose owner could not be read counts until that owner has made a newer one.
		return !slices.ContainsFunc(it.parent.pods(), func(other *item) bool {
			return other.Created().After(it.Created()) && len(it.Meta.OwnerReferences) > 0 && len(other.Meta.OwnerReferences) > 0 &&
				other.Meta.OwnerReferences[0].Name == it.Meta.OwnerReferences[0].Name
		})
	}
	if owner.state == ready || owner.kind == jobKind && operatorRecovered(owner) {
		return evictedAgain(x, it)
	}
	var failed int
	var retrying, starting bool
	for _, other := range owner.pods() {
		if other.pod().Status.Phase == corev1.PodFailed {
			failed++
			if other.Created().After(it.Created()) {
				return false
			}
		} else if !finished(other.pod()) {
			retrying, starting = true, starting || x.withinGrace(other.Created())
		}
	}
	if retrying && slices.Contains(shutdownReasons, it.pod().Status.Reason) {
		return false
	}
	if owner.kind == jobKind {
		return !retrying || failed > 1
	}
	ended := it.since
	for _, c := range containersOf(it.pod()) {
		if c.State.Terminated != nil {
			ended = latest(ended, c.State.Terminated.FinishedAt.Time)
		}
	}
	return !starting || x.recent(ended) && failed > 1
}
