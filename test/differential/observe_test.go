//go:build e2e

package differential

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

// refusals sort Kubernetes' messages by the reasons that Headroom may give for them.
var refusals = []struct {
	pattern *regexp.Regexp
	reasons []reason.Reason
}{
	{regexp.MustCompile(`exceeded quota|must specify`), []reason.Reason{reason.QuotaExceeded}},
	{regexp.MustCompile(`usage per|request ratio`), []reason.Reason{reason.LimitRangeViolated}},
	{regexp.MustCompile(`can be resized|can not be less|spec is immutable|unbound immediate`), []reason.Reason{reason.StorageNotAvailable}},
	{regexp.MustCompile(`is invalid`), []reason.Reason{reason.LimitRangeViolated, reason.ValidationFailed}},
	{regexp.MustCompile(`persistent volumes|free storage`), []reason.Reason{reason.StorageNotAvailable, reason.SchedulingFailed}},
	{regexp.MustCompile(`nodes are available`), []reason.Reason{reason.SchedulingFailed}},
}

func reasonsFor(said string) []reason.Reason {
	for _, refusal := range refusals {
		if refusal.pattern.MatchString(said) {
			return refusal.reasons
		}
	}
	return nil
}

// sight is a namespace at one moment.
type sight struct {
	runs bool
	// said is the control plane's latest word on what it refuses.
	said string
	// state changes whenever anything moves on.
	state string
}

// settle waits until objects run, or have been refused and have not moved for a number of beats.
func (r *run) settle(objects []client.Object, beats int64) (sight, error) {
	var last sight
	since := r.beats.Load()
	err := sandbox.Poll(func() error {
		seen, err := r.look(objects)
		if err != nil {
			return err
		}
		if seen.state != last.state {
			since = r.beats.Load()
		}
		if last = seen; seen.runs || (seen.said != "" && r.beats.Load() > since+beats) {
			return nil
		}
		return fmt.Errorf("neither running nor refused: %s", seen.state)
	})
	return last, err
}

func (r *run) look(objects []client.Object) (sight, error) {
	var (
		pods   corev1.PodList
		claims corev1.PersistentVolumeClaimList
		events corev1.EventList
	)
	if err := errors.Join(r.list(&pods), r.list(&claims), r.list(&events)); err != nil {
		return sight{}, err
	}
	seen := sight{runs: r.helmDone.Load()}
	var states []string
	slices.SortFunc(events.Items, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
	for _, pod := range pods.Items {
		states = append(states, fmt.Sprint(pod.Name, "@", pod.Spec.NodeName, ":", pod.Status.Phase))
		for _, condition := range pod.Status.Conditions {
			if condition.Reason == corev1.PodReasonUnschedulable {
				seen.said = condition.Message
			}
		}
	}
	for _, event := range events.Items {
		if slices.Contains([]string{"FailedCreate", "FailedBinding", "ReplicaSetCreateError"}, event.Reason) && reasonsFor(event.Message) != nil {
			seen.said = event.Message
		}
	}
	for _, claim := range claims.Items {
		states = append(states, fmt.Sprint(claim.Name, ":", claim.Status.Phase))
	}
	for _, object := range objects {
		seen.runs = seen.runs && r.isUp(object, pods.Items)
	}
	slices.Sort(states)
	seen.state = fmt.Sprint(states)
	return seen, nil
}

func (r *run) list(into client.ObjectList) error {
	return r.cached.List(r.ctx, into, client.InNamespace(r.name))
}

// isUp says whether an object has all that it causes.
func (r *run) isUp(object client.Object, pods []corev1.Pod) bool {
	stored := object.DeepCopyObject().(client.Object)
	if object.GetAnnotations()[hookAnnotation] != "" {
		return true
	}
	get := func() bool { return r.cached.Get(r.ctx, client.ObjectKeyFromObject(object), stored) == nil }
	switch typed := object.(type) {
	case *appsv1.Deployment:
		return arePlaced(pods, typed.Spec.Template.Labels, *typed.Spec.Replicas)
	case *appsv1.StatefulSet:
		return arePlaced(pods, typed.Spec.Template.Labels, *typed.Spec.Replicas)
	case *batchv1.Job:
		return arePlaced(pods, typed.Spec.Template.Labels, *typed.Spec.Parallelism)
	case *appsv1.DaemonSet:
		status := &stored.(*appsv1.DaemonSet).Status
		return get() && status.ObservedGeneration > 0 && arePlaced(pods, typed.Spec.Template.Labels, status.DesiredNumberScheduled)
	case *corev1.Pod:
		return get() && stored.(*corev1.Pod).Status.Phase == corev1.PodRunning
	case *corev1.PersistentVolumeClaim:
		return get() && stored.(*corev1.PersistentVolumeClaim).Status.Phase == corev1.ClaimBound
	case *corev1.PersistentVolume:
		return get() && stored.(*corev1.PersistentVolume).Status.Phase != corev1.VolumePending
	case *corev1.ResourceQuota:
		return get() && len(stored.(*corev1.ResourceQuota).Status.Hard) > 0
	}
	return true
}

// arePlaced says whether exactly the wanted pods of an app run, all of its newest revision.
func arePlaced(pods []corev1.Pod, labels map[string]string, wanted int32) bool {
	for _, pod := range pods {
		if pod.Labels[appLabel] != labels[appLabel] {
			continue
		}
		if wanted--; pod.Labels[revisionLabel] != labels[revisionLabel] || pod.Status.Phase != corev1.PodRunning || pod.DeletionTimestamp != nil {
			return false
		}
	}
	return wanted == 0
}
