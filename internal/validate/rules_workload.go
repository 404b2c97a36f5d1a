package validate

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // The image has no time zones of its own.

	"github.com/robfig/cron/v3"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/utils/ptr"

	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

// longestPrefix leaves room in a label for a dash and the ten characters that a controller adds.
const longestPrefix = validation.DNS1123LabelMaxLength - 11

var templatePath = specPath.Child("template")

func (r *rules) pod(pod *corev1.Pod) {
	r.object.pods = &pods{template: &corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}, path: specPath}
	r.podSpec(specPath, &pod.Spec, nil)
	oneOf(r, specPath.Child("restartPolicy"), pod.Spec.RestartPolicy, "Always", "OnFailure", "Never")
}

func (r *rules) podTemplate(path values.Path, template *corev1.PodTemplateSpec, idle bool, claims []corev1.PersistentVolumeClaim) {
	r.object.pods = &pods{template: template, path: path.Child("spec"), idle: idle}
	r.labelsAndAnnotations(path.Child("metadata"), &template.ObjectMeta)
	r.podSpec(path.Child("spec"), &template.Spec, claims)
}

// controller covers what the kinds of apps/v1 share.
func (r *rules) controller(selector *metav1.LabelSelector, template *corev1.PodTemplateSpec, replicas *int32, minReady int32) {
	path := specPath.Child("selector")
	r.requireIf(selector == nil || len(selector.MatchLabels)+len(selector.MatchExpressions) == 0, path)
	r.selects(selector, template.Labels)
	atLeast(r, specPath.Child("replicas"), replicas, 0)
	atLeast(r, specPath.Child("minReadySeconds"), &minReady, 0)
	oneOf(r, templatePath.Child("spec", "restartPolicy"), template.Spec.RestartPolicy, "Always")
	r.refuseIf(template.Spec.ActiveDeadlineSeconds != nil, templatePath.Child("spec", "activeDeadlineSeconds"), "may not be set in a "+r.object.Kind)
}

func (r *rules) selects(selector *metav1.LabelSelector, podLabels map[string]string) {
	path := specPath.Child("selector")
	r.selector(path, selector)
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if selector == nil || err != nil || parsed.Matches(labels.Set(podLabels)) {
		return
	}
	problem := "does not match the labels of spec.template"
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		if value, has := podLabels[key]; !has || value != selector.MatchLabels[key] {
			if problem += fmt.Sprintf(", which lack %s=%s", key, selector.MatchLabels[key]); has {
				problem += " and have " + value
			}
			break
		}
	}
	r.invalid(path, "", problem)
}

func isZero(replicas *int32) bool { return replicas != nil && *replicas == 0 }

func (r *rules) replicaSet(set *appsv1.ReplicaSet) {
	r.controller(set.Spec.Selector, &set.Spec.Template, set.Spec.Replicas, set.Spec.MinReadySeconds)
	r.podTemplate(templatePath, &set.Spec.Template, isZero(set.Spec.Replicas), nil)
}

func (r *rules) deployment(deployment *appsv1.Deployment) {
	const defaultDeadline, defaultPercent = 600, 25
	spec, strategy := &deployment.Spec, specPath.Child("strategy")
	r.controller(spec.Selector, &spec.Template, spec.Replicas, spec.MinReadySeconds)
	r.podTemplate(templatePath, &spec.Template, isZero(spec.Replicas), nil)
	atLeast(r, specPath.Child("revisionHistoryLimit"), spec.RevisionHistoryLimit, 0)
	r.refuseIf(ptr.Deref(spec.ProgressDeadlineSeconds, defaultDeadline) <= spec.MinReadySeconds,
		specPath.Child("progressDeadlineSeconds"), "must be greater than minReadySeconds")
	oneOf(r, strategy.Child("type"), spec.Strategy.Type, "RollingUpdate", "Recreate")
	if rolling, path := spec.Strategy.RollingUpdate, strategy.Child("rollingUpdate"); rolling != nil {
		r.refuseIf(spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType, path, "may not be set with the type Recreate")
		unavailable := r.countOrPercent(path.Child("maxUnavailable"), rolling.MaxUnavailable, defaultPercent, true)
		surge := r.countOrPercent(path.Child("maxSurge"), rolling.MaxSurge, defaultPercent, false)
		r.refuseIf(unavailable == 0 && surge == 0, path.Child("maxUnavailable"), "may not be 0 when maxSurge is 0")
	}
}

func (r *rules) daemonSet(set *appsv1.DaemonSet) {
	spec, strategy := &set.Spec, specPath.Child("updateStrategy")
	r.controller(spec.Selector, &spec.Template, nil, spec.MinReadySeconds)
	r.podTemplate(templatePath, &spec.Template, false, nil)
	atLeast(r, specPath.Child("revisionHistoryLimit"), spec.RevisionHistoryLimit, 0)
	oneOf(r, strategy.Child("type"), spec.UpdateStrategy.Type, "RollingUpdate", "OnDelete")
	if rolling, path := spec.UpdateStrategy.RollingUpdate, strategy.Child("rollingUpdate"); rolling != nil && spec.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType {
		unavailable := r.countOrPercent(path.Child("maxUnavailable"), rolling.MaxUnavailable, 1, true)
		surge := r.countOrPercent(path.Child("maxSurge"), rolling.MaxSurge, 0, true)
		r.refuseIf((unavailable == 0) == (surge == 0), path, "must have exactly one of maxUnavailable and maxSurge above 0")
	}
}

// statefulSetName leaves room for the hash in each pod's controller-revision-hash label. That is a 32-bit
// number in decimal, so a name that is one or two characters over passes with some templates.
func (r *rules) statefulSetName(path values.Path, name string) {
	r.dnsLabel(path, name)
	if len(name) > longestPrefix && len(name) <= validation.DNS1123LabelMaxLength && !r.object.pods.idle {
		f := r.tooLong(path, name, longestPrefix, ", since each pod gets a label of the name and a hash")
		if f.ofPods = true; len(name) <= longestPrefix+2 {
			f.outlook, f.details = finding.Unproved, []string{"A few hashes are short enough"}
		}
	}
}

func (r *rules) statefulSet(set *appsv1.StatefulSet) {
	spec, strategy := &set.Spec, specPath.Child("updateStrategy")
	r.controller(spec.Selector, &spec.Template, spec.Replicas, spec.MinReadySeconds)
	first := len(r.faults)
	// The controller sets each pod's host name and subdomain.
	template := spec.Template
	template.Spec.Hostname, template.Spec.Subdomain = "", ""
	r.podTemplate(templatePath, &template, isZero(spec.Replicas), spec.VolumeClaimTemplates)
	r.optional((*rules).dnsLabel, specPath.Child("serviceName"), spec.ServiceName)
	for i := range spec.VolumeClaimTemplates {
		claim, path := &spec.VolumeClaimTemplates[i], specPath.Child("volumeClaimTemplates").Index(i)
		r.dnsLabel(path.Child("metadata", "name"), claim.Name)
		r.claimSpec(path.Child("spec"), &claim.Spec)
	}
	// Older API servers check these fields only when a pod is created, so with zero replicas the faults only warn.
	for i := range r.faults[first:] {
		if f := &r.faults[first+i]; isZero(spec.Replicas) {
			f.outlook = finding.Unproved
		}
	}
	oneOf(r, specPath.Child("podManagementPolicy"), spec.PodManagementPolicy, "OrderedReady", "Parallel")
	first = len(r.faults)
	if oneOf(r, strategy.Child("type"), spec.UpdateStrategy.Type, "RollingUpdate", "OnDelete"); spec.UpdateStrategy.Type == "Recreate" {
		r.faults[first].allowedFrom = 37
	}
	if rolling, path := spec.UpdateStrategy.RollingUpdate, strategy.Child("rollingUpdate"); rolling != nil {
		r.refuseIf(spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType, path, "may not be set with the type OnDelete")
		atLeast(r, path.Child("partition"), rolling.Partition, 0)
	}
	if policy, path := spec.PersistentVolumeClaimRetentionPolicy, specPath.Child("persistentVolumeClaimRetentionPolicy"); policy != nil {
		oneOf(r, path.Child("whenDeleted"), policy.WhenDeleted, "Retain", "Delete")
		oneOf(r, path.Child("whenScaled"), policy.WhenScaled, "Retain", "Delete")
	}
}

func (r *rules) job(job *batchv1.Job) {
	r.jobSpec(specPath, &job.Spec, false)
	if ptr.Deref(job.Spec.ManualSelector, false) {
		r.requireIf(job.Spec.Selector == nil, specPath.Child("selector"))
		r.selects(job.Spec.Selector, job.Spec.Template.Labels)
		return
	}
	longest, why := validation.DNS1123LabelMaxLength, ", since each pod gets it as a label"
	if count := ptr.Deref(job.Spec.Completions, 1); isIndexed(&job.Spec) && count > 0 {
		longest, why = longest-len(fmt.Sprint("-", count-1)), ", since each pod's host name adds an index"
	}
	if len(job.Name) > longest {
		r.tooLong(namePath, job.Name, longest, why)
	}
	// A Job that was read back from a cluster has the generated selector.
	selector := job.Spec.Selector
	r.refuseIf(selector != nil && len(withoutJobLabels(selector.MatchLabels)) > 0, specPath.Child("selector"), "may be set only with manualSelector: true")
}

func isIndexed(spec *batchv1.JobSpec) bool {
	return ptr.Deref(spec.CompletionMode, "") == batchv1.IndexedCompletion
}

// withoutJobLabels leaves out the labels that the API server gives a Job's pods.
func withoutJobLabels(all map[string]string) map[string]string {
	own := maps.Clone(all)
	for _, key := range []string{batchv1.ControllerUidLabel, batchv1.JobNameLabel, "controller-uid", "job-name"} {
		delete(own, key)
	}
	return own
}

func (r *rules) jobSpec(path values.Path, spec *batchv1.JobSpec, suspended bool) {
	r.podTemplate(path.Child("template"), &spec.Template, suspended || ptr.Deref(spec.Suspend, false) || isZero(spec.Parallelism), nil)
	atLeast(r, path.Child("parallelism"), spec.Parallelism, 0)
	atLeast(r, path.Child("completions"), spec.Completions, 0)
	atLeast(r, path.Child("activeDeadlineSeconds"), spec.ActiveDeadlineSeconds, 0)
	atLeast(r, path.Child("backoffLimit"), spec.BackoffLimit, 0)
	atLeast(r, path.Child("ttlSecondsAfterFinished"), spec.TTLSecondsAfterFinished, 0)
	oneOf(r, path.Child("completionMode"), ptr.Deref(spec.CompletionMode, ""), "NonIndexed", "Indexed")
	r.requireIf(isIndexed(spec) && spec.Completions == nil && spec.Parallelism != nil, path.Child("completions"))
	policy, policyPath := spec.Template.Spec.RestartPolicy, path.Child("template", "spec", "restartPolicy")
	r.refuseIf(policy == "", policyPath, "must be set to OnFailure or Never")
	oneOf(r, policyPath, policy, "OnFailure", "Never")
	r.refuseIf(policy == corev1.RestartPolicyOnFailure && spec.PodFailurePolicy != nil, policyPath, "must be Never with a podFailurePolicy")
}

func (r *rules) cronJobName(path values.Path, name string) {
	if len(name) > longestPrefix {
		r.tooLong(path, name, longestPrefix, ", since each Job gets the name and a time")
	} else {
		r.subdomain(path, name)
	}
}

func (r *rules) cronJob(job *batchv1.CronJob) {
	spec, schedule, jobPath := &job.Spec, specPath.Child("schedule"), specPath.Child("jobTemplate", "spec")
	r.jobSpec(jobPath, &spec.JobTemplate.Spec, ptr.Deref(spec.Suspend, false))
	r.refuseIf(spec.JobTemplate.Spec.Selector != nil, jobPath.Child("selector"), "may not be set, since it is generated")
	if strings.Contains(spec.Schedule, "TZ") {
		r.invalid(schedule, spec.Schedule, "may not name a time zone").remedy = "use spec.timeZone"
	} else if _, err := cron.ParseStandard(spec.Schedule); err != nil {
		r.invalid(schedule, spec.Schedule, "is not a cron schedule: "+text.OneLine(err.Error()))
	}
	if zone := spec.TimeZone; zone != nil {
		if _, err := time.LoadLocation(*zone); err != nil || *zone == "" || *zone == "Local" {
			r.invalid(specPath.Child("timeZone"), *zone, "is not a time zone, such as Europe/Paris")
		}
	}
	oneOf(r, specPath.Child("concurrencyPolicy"), spec.ConcurrencyPolicy, "Allow", "Forbid", "Replace")
	atLeast(r, specPath.Child("startingDeadlineSeconds"), spec.StartingDeadlineSeconds, 0)
	atLeast(r, specPath.Child("successfulJobsHistoryLimit"), spec.SuccessfulJobsHistoryLimit, 0)
	atLeast(r, specPath.Child("failedJobsHistoryLimit"), spec.FailedJobsHistoryLimit, 0)
}
