package footprint

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/headroom-k8s/headroom/internal/values"
)

const ordinalMark = "{i}"

var (
	specPath         = values.Keys("spec")
	templateSpecPath = specPath.Child("template", "spec")
	replicasPath     = specPath.Child("replicas")
)

var (
	replicaSets = schema.GroupResource{Group: appsv1.GroupName, Resource: "replicasets"}
	revisions   = schema.GroupResource{Group: appsv1.GroupName, Resource: "controllerrevisions"}
	jobs        = schema.GroupResource{Group: batchv1.GroupName, Resource: "jobs"}
)

// builtInKinds are the kinds of Kubernetes itself that make pods, claims or Services.
var builtInKinds = map[schema.GroupKind]func(*reading){
	{Group: appsv1.GroupName, Kind: "Deployment"}:  counted(readDeployment),
	{Group: appsv1.GroupName, Kind: "ReplicaSet"}:  counted(readReplicaSet),
	{Group: appsv1.GroupName, Kind: "StatefulSet"}: counted(readStatefulSet),
	{Group: appsv1.GroupName, Kind: "DaemonSet"}:   counted(readDaemonSet),
	{Group: batchv1.GroupName, Kind: "Job"}:        counted(readJob),
	{Group: batchv1.GroupName, Kind: "CronJob"}:    counted(readCronJob),
	{Kind: "ReplicationController"}:                counted(readReplicationController),
	{Kind: "Pod"}:                                  decoded(readPod),
	{Kind: "PersistentVolumeClaim"}:                decoded(readClaim),
	{Kind: "Service"}:                              decoded(readService),
}

func decoded[Spec any](read func(*reading, *Spec)) func(*reading) {
	return func(in *reading) {
		if spec := decodeSpec[Spec](in); spec != nil {
			read(in, spec)
		}
	}
}

func counted[Spec any](read func(*reading, *Spec)) func(*reading) {
	return func(in *reading) {
		in.countItself()
		decoded(read)(in)
	}
}

// countAt reads a count that defaults to 1.
func (in *reading) countAt(path values.Path, count *int32) int64 {
	if count == nil {
		return 1
	}
	if *count < 0 {
		in.refuse(Invalid{Path: path, Value: strconv.Itoa(int(*count)), Problem: "is negative", Fault: BadField})
		return 0
	}
	return int64(*count)
}

func (in *reading) replicated(replicas *int32, template corev1.PodTemplateSpec, selector *metav1.LabelSelector) PodSet {
	return PodSet{
		Count: in.countAt(replicasPath, replicas), Template: template, Selector: selector,
		SpecPath: templateSpecPath, CountPath: replicasPath, CountOmitted: replicas == nil,
	}
}

func readDeployment(in *reading, spec *appsv1.DeploymentSpec) {
	set := in.replicated(spec.Replicas, spec.Template, spec.Selector)
	set.Strategy, set.Rollout = &spec.Strategy, rolloutOf(spec.Strategy, set.Count)
	if spec.Paused {
		set.Estimate = "the Deployment is paused"
	} else {
		in.count(replicaSets, 1, Steady)
	}
	in.addPods(set)
}

// rolloutOf rounds as the Deployment controller does: the surge up, the unavailable down.
func rolloutOf(strategy appsv1.DeploymentStrategy, replicas int64) *Rollout {
	if strategy.Type == appsv1.RecreateDeploymentStrategyType {
		return nil
	}
	budget := cmp.Or(strategy.RollingUpdate, &appsv1.RollingUpdateDeployment{})
	scaled := func(share *intstr.IntOrString, roundUp bool) int64 {
		pods, _ := intstr.GetScaledValueFromIntOrPercent(cmp.Or(share, new(intstr.FromString("25%"))), int(replicas), roundUp)
		return int64(max(pods, 0))
	}
	surge := scaled(budget.MaxSurge, true)
	if surge == 0 {
		return nil
	}
	return &Rollout{MaxSurge: surge, MaxUnavailable: scaled(budget.MaxUnavailable, false)}
}

func readReplicaSet(in *reading, spec *appsv1.ReplicaSetSpec) {
	in.addPods(in.replicated(spec.Replicas, spec.Template, spec.Selector))
}

func readReplicationController(in *reading, spec *corev1.ReplicationControllerSpec) {
	if spec.Template == nil {
		return
	}
	selector := spec.Selector
	if len(selector) == 0 {
		selector = spec.Template.Labels
	}
	in.addPods(in.replicated(spec.Replicas, *spec.Template, selectorOf(selector)))
}

func readStatefulSet(in *reading, spec *appsv1.StatefulSetSpec) {
	set := in.replicated(spec.Replicas, spec.Template, spec.Selector)
	var first int64
	if spec.Ordinals != nil {
		first = in.countAt(specPath.Child("ordinals", "start"), &spec.Ordinals.Start)
	}
	// These labels differ per pod, so a set of several pods gets a placeholder that matches no real ordinal.
	ordinal := "n"
	if set.Count == 1 {
		ordinal = strconv.FormatInt(first, 10)
	}
	addLabels(&set.Template, map[string]string{
		appsv1.StatefulSetPodNameLabel: in.source.Name + "-" + ordinal,
		appsv1.PodIndexLabel:           ordinal,
	})
	strategy := cmp.Or(spec.UpdateStrategy.RollingUpdate, &appsv1.RollingUpdateStatefulSetStrategy{})
	set.KeepsOldPods = spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType || ptr.Deref(strategy.Partition, 0) > 0
	const deletes = appsv1.DeletePersistentVolumeClaimRetentionPolicyType
	retention := cmp.Or(spec.PersistentVolumeClaimRetentionPolicy, &appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{})
	for i, claim := range spec.VolumeClaimTemplates {
		set.Claims = append(set.Claims, ClaimTemplate{
			Name: claim.Name, NameFormat: claim.Name + "-" + in.source.Name + "-" + ordinalMark, FirstOrdinal: first,
			Spec: claimSpec(claim.Annotations, claim.Spec), Path: specPath.Child("volumeClaimTemplates").Index(i).Child("spec"),
			Unretained: retention.WhenDeleted == deletes || retention.WhenScaled == deletes,
		})
		// The StatefulSet controller replaces a volume of the same name with the claim.
		set.Template.Spec.Volumes = slices.DeleteFunc(set.Template.Spec.Volumes, func(volume corev1.Volume) bool {
			return volume.Name == claim.Name
		})
	}
	in.count(revisions, 1, Steady)
	in.addPods(set)
}

func readDaemonSet(in *reading, spec *appsv1.DaemonSetSpec) {
	pod := &spec.Template.Spec
	tolerate := func(effect corev1.TaintEffect, keys ...string) {
		for _, key := range keys {
			pod.Tolerations = append(pod.Tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect})
		}
	}
	tolerate(corev1.TaintEffectNoExecute, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable)
	tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure,
		corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable)
	if pod.HostNetwork {
		tolerate(corev1.TaintEffectNoSchedule, corev1.TaintNodeNetworkUnavailable)
	}
	in.count(revisions, 1, Steady)
	onDelete := spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType
	in.addPods(PodSet{PerNode: true, KeepsOldPods: onDelete, Template: spec.Template, Selector: spec.Selector, SpecPath: templateSpecPath})
}

func readJob(in *reading, spec *batchv1.JobSpec) {
	set := in.jobPods(spec, specPath)
	set.Lifetime, set.Selector = Finite, spec.Selector
	if spec.ManualSelector == nil || !*spec.ManualSelector {
		addLabels(&set.Template, map[string]string{batchv1.JobNameLabel: in.source.Name, "job-name": in.source.Name})
		set.Selector = selectorOf(map[string]string{"job-name": in.source.Name})
	}
	in.addPods(set)
}

func readCronJob(in *reading, spec *batchv1.CronJobSpec) {
	set := in.jobPods(&spec.JobTemplate.Spec, specPath.Child("jobTemplate", "spec"))
	set.Lifetime = Periodic
	if spec.Suspend != nil && *spec.Suspend {
		set.Count = 0
	} else {
		in.count(jobs, 1, Periodic)
	}
	in.addPods(set)
}

// jobPods are the pods that a Job runs at once.
func (in *reading) jobPods(spec *batchv1.JobSpec, path values.Path) PodSet {
	set := PodSet{Template: spec.Template, SpecPath: path.Child("template", "spec"), CountPath: path.Child("parallelism")}
	set.Count = in.countAt(set.CountPath, spec.Parallelism)
	if spec.Completions != nil {
		set.Count = min(set.Count, in.countAt(path.Child("completions"), spec.Completions))
	}
	if spec.Suspend != nil && *spec.Suspend {
		set.Count = 0
	}
	if spec.ManagedBy != nil && *spec.ManagedBy != batchv1.JobControllerName {
		set.Estimate = "another controller manages the Job"
	}
	return set
}

func readPod(in *reading, spec *corev1.PodSpec) {
	meta := metav1.ObjectMeta{Name: in.object.Meta.Name, Labels: in.object.Meta.Labels, Annotations: in.object.Meta.Annotations}
	in.addPods(PodSet{Count: 1, Template: corev1.PodTemplateSpec{ObjectMeta: meta, Spec: *spec}, SpecPath: specPath})
}

func readClaim(in *reading, spec *corev1.PersistentVolumeClaimSpec) {
	in.addClaim(Claim{Name: in.source.Name, Spec: claimSpec(in.object.Meta.Annotations, *spec), Path: specPath, Resizes: true})
}

func readService(in *reading, spec *corev1.ServiceSpec) {
	in.addServices(ServiceSet{Name: in.source.Name, Count: 1, Spec: *spec})
}

// claimSpec applies the beta storage-class annotation, which still takes precedence over storageClassName.
func claimSpec(annotations map[string]string, spec corev1.PersistentVolumeClaimSpec) corev1.PersistentVolumeClaimSpec {
	if class, ok := annotations[corev1.BetaStorageClassAnnotation]; ok {
		spec.StorageClassName = &class
	}
	return spec
}

func ephemeralClaims(set *PodSet) []ClaimTemplate {
	var claims []ClaimTemplate
	for i, volume := range set.Template.Spec.Volumes {
		if volume.Ephemeral == nil || volume.Ephemeral.VolumeClaimTemplate == nil {
			continue
		}
		template := volume.Ephemeral.VolumeClaimTemplate
		claim := ClaimTemplate{Name: volume.Name, Spec: claimSpec(template.Annotations, template.Spec), Ephemeral: true}
		if set.SpecPath != nil {
			claim.Path = set.SpecPath.Child("volumes").Index(i).Child("ephemeral", "volumeClaimTemplate", "spec")
		}
		claims = append(claims, claim)
	}
	return claims
}

func addLabels(template *corev1.PodTemplateSpec, labels map[string]string) {
	maps.Copy(labels, template.Labels)
	template.Labels = labels
}

func selectorOf(labels map[string]string) *metav1.LabelSelector {
	if len(labels) == 0 {
		return nil
	}
	return &metav1.LabelSelector{MatchLabels: labels}
}
