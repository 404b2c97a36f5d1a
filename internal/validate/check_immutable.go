package validate

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

// Immutable fields of an existing object may change only if the object is deleted first. Helm does that
// for hooks, Flux may do it with force, and a hook may delete other objects. The capacity checks handle a
// claim's size and StorageClass.
var immutableCheck = check{run: checkImmutable, judgesChange: true}

var (
	// mayDelete matches text that suggests that a hook deletes objects.
	mayDelete = regexp.MustCompile(`(?i)\bdelete\s|"delete"|kubectl`)
	// holdsRevision matches a name that may have .Release.Revision in it, which is rendered as 2.
	holdsRevision = regexp.MustCompile(`(^|\D)0*2(\D|$)`)
)

// ComparedWithLive says whether Check will ask for the object's live counterpart even if it has no other fault.
// On an install that is only for the workloads and Services that the release would adopt.
func (o *Object) ComparedWithLive(upgrade bool) bool {
	if o.isHook() || o.Meta.Name == "" || o.isForced() {
		return false
	}
	switch o.typed.(type) {
	case *appsv1.Deployment, *appsv1.StatefulSet, *appsv1.DaemonSet, *batchv1.Job, *corev1.Service:
		return true
	case *appsv1.ReplicaSet, *corev1.Pod, *corev1.ConfigMap, *corev1.Secret, *corev1.PersistentVolumeClaim,
		*rbacv1.RoleBinding, *rbacv1.ClusterRoleBinding, *storagev1.StorageClass, *schedulingv1.PriorityClass:
		return upgrade
	}
	return false
}

// isForced says whether Flux's kustomize-controller makes the object anew when it cannot be changed.
func (o *Object) isForced() bool {
	const force = "kustomize.toolkit.fluxcd.io/force"
	return o.template == "" && (o.Meta.Annotations[force] == "enabled" || o.Meta.Labels[force] == "enabled")
}

func checkImmutable(_ context.Context, order *Order, object *Object) []fault {
	if !object.ComparedWithLive(order.Upgrade) {
		return nil
	}
	old, guess := order.before(object)
	if old == nil || old.typed == nil || old.api() != object.api() {
		return nil
	}
	faults := slices.DeleteFunc(order.changesOf(object, old), func(f fault) bool { return f.path == nil })
	for i := range faults {
		faults[i].doubts = slices.Concat(faults[i].doubts, guess, order.replacers(object))
	}
	return faults
}

func (o *Order) changesOf(object, old *Object) []fault {
	anew, selector := "delete "+object.subject()+" so that it is made anew", specPath.Child("selector")
	switch next := object.typed.(type) {
	case *appsv1.Deployment:
		return []fault{forbidden(changeIn(selector, next.Spec.Selector, old.typed.(*appsv1.Deployment).Spec.Selector), anew)}
	case *appsv1.DaemonSet:
		return []fault{forbidden(changeIn(selector, next.Spec.Selector, old.typed.(*appsv1.DaemonSet).Spec.Selector), anew)}
	case *appsv1.ReplicaSet:
		return []fault{forbidden(changeIn(selector, next.Spec.Selector, old.typed.(*appsv1.ReplicaSet).Spec.Selector), anew)}
	case *appsv1.StatefulSet:
		return statefulSetChanges(&next.Spec, &old.typed.(*appsv1.StatefulSet).Spec, object.subject())
	case *batchv1.Job:
		return o.jobChanges(next, old.typed.(*batchv1.Job), anew)
	case *corev1.Pod:
		return []fault{o.unlessMutated(forbidden(podChange(next, old.typed.(*corev1.Pod)).unquoted(), anew), corev1.Resource("pods"))}
	case *corev1.Service:
		return serviceChanges(&next.Spec, &old.typed.(*corev1.Service).Spec, anew)
	case *corev1.ConfigMap:
		return []fault{configMapChange(object, old, anew)}
	case *corev1.Secret:
		kind := func(s *corev1.Secret) corev1.SecretType { return cmp.Or(s.Type, corev1.SecretTypeOpaque) }
		return []fault{forbidden(changeIn(values.Keys("type"), kind(next), kind(old.typed.(*corev1.Secret))), anew)}
	case *corev1.PersistentVolumeClaim:
		f := forbidden(claimChange(&next.Spec, &old.typed.(*corev1.PersistentVolumeClaim).Spec), "copy the data to a new claim")
		f.code = reason.ClaimCannotChange
		return []fault{f}
	case *rbacv1.RoleBinding:
		return []fault{roleChange(next.RoleRef, old.typed.(*rbacv1.RoleBinding).RoleRef, anew)}
	case *rbacv1.ClusterRoleBinding:
		return []fault{roleChange(next.RoleRef, old.typed.(*rbacv1.ClusterRoleBinding).RoleRef, anew)}
	case *storagev1.StorageClass:
		live := old.typed.(*storagev1.StorageClass)
		return []fault{forbidden(cmp.Or(changeIn(values.Keys("provisioner"), next.Provisioner, live.Provisioner),
			changeIn(values.Keys("reclaimPolicy"), next.ReclaimPolicy, cmp.Or(live.ReclaimPolicy, new(corev1.PersistentVolumeReclaimDelete))),
			changeIn(values.Keys("volumeBindingMode"), next.VolumeBindingMode, cmp.Or(live.VolumeBindingMode, new(storagev1.VolumeBindingImmediate))),
			changeIn(values.Keys("parameters"), next.Parameters, live.Parameters)).unquoted(), anew)}
	case *schedulingv1.PriorityClass:
		return []fault{forbidden(changeIn(values.Keys("value"), next.Value, old.typed.(*schedulingv1.PriorityClass).Value).unquoted(), anew)}
	}
	return nil
}

// forbidden returns a fault without a path if there is no change.
func forbidden(c *change, wayOut string) fault {
	if c == nil {
		return fault{}
	}
	f := fault{code: reason.ChangeForbidden, path: c.path, got: c.to, problem: "may not change", remedy: "undo the change, or " + wayOut}
	if c.from != "" {
		f.problem += " from " + c.from
		if c.to != "" {
			f.candidates = []string{c.from}
		}
	}
	return f
}

// unquoted returns the change without its live value, which may be a secret.
func (c *change) unquoted() *change {
	if c == nil {
		return nil
	}
	return &change{path: c.path, to: c.to}
}

func roleChange(next, live rbacv1.RoleRef, wayOut string) fault {
	next.APIGroup = ""
	return forbidden(changeIn(values.Keys("roleRef"), next, live), wayOut)
}

// claimChange lets a claim that is not yet bound name its volume.
func claimChange(next, live *corev1.PersistentVolumeClaimSpec) *change {
	if len(live.AccessModes) == 0 {
		return nil
	}
	return cmp.Or(
		changeIn(specPath.Child("accessModes"), next.AccessModes, live.AccessModes),
		changeIn(specPath.Child("volumeMode"), next.VolumeMode, cmp.Or(live.VolumeMode, new(corev1.PersistentVolumeFilesystem))),
		changeIn(specPath.Child("volumeName"), next.VolumeName, cmp.Or(live.VolumeName, next.VolumeName)),
	)
}

func statefulSetChanges(next, live *appsv1.StatefulSetSpec, subject string) []fault {
	orphan := "delete " + subject + " with --cascade=orphan, which keeps its pods and claims, so that it is made anew"
	policy := func(spec *appsv1.StatefulSetSpec) appsv1.PodManagementPolicyType {
		return cmp.Or(spec.PodManagementPolicy, appsv1.OrderedReadyPodManagement)
	}
	claims := forbidden(claimTemplateChange(next.VolumeClaimTemplates, live.VolumeClaimTemplates), orphan)
	if claims.code = reason.ClaimCannotChange; claims.path.Last() == string(corev1.ResourceStorage) {
		claims.remedy = "expand the claims themselves, then " + orphan
	}
	return []fault{
		forbidden(changeIn(specPath.Child("selector"), next.Selector, live.Selector), "delete "+subject+" so that it is made anew; its claims stay"),
		forbidden(changeIn(specPath.Child("serviceName"), next.ServiceName, live.ServiceName), orphan),
		forbidden(changeIn(specPath.Child("podManagementPolicy"), policy(next), policy(live)), orphan),
		claims,
	}
}

func claimTemplateChange(next, live []corev1.PersistentVolumeClaim) *change {
	path := specPath.Child("volumeClaimTemplates")
	if len(next) != len(live) {
		return &change{path: path}
	}
	for i := range next {
		at, spec, liveSpec := path.Index(i), next[i].Spec, live[i].Spec
		for _, s := range []*corev1.PersistentVolumeClaimSpec{&spec, &liveSpec} {
			s.VolumeMode = new(ptr.Deref(s.VolumeMode, corev1.PersistentVolumeFilesystem))
		}
		found := cmp.Or(
			changeIn(at.Child("metadata", "name"), next[i].Name, live[i].Name),
			changeIn(at.Child("spec"), spec, liveSpec),
			changeIn(at.Child("metadata", "labels"), next[i].Labels, live[i].Labels),
			changeIn(at.Child("metadata", "annotations"), next[i].Annotations, live[i].Annotations).unquoted(),
		)
		if found != nil {
			return found
		}
	}
	return nil
}

func (o *Order) jobChanges(next, live *batchv1.Job, wayOut string) []fault {
	// Many fields of a suspended Job are mutable, and a name that holds the revision means a new Job.
	if ptr.Deref(live.Spec.Suspend, false) || (o.Release != nil && holdsRevision.MatchString(next.Name)) {
		return nil
	}
	template, stored := next.Spec.Template, live.Spec.Template
	template.Labels, stored.Labels = withoutJobLabels(template.Labels), withoutJobLabels(stored.Labels)
	found := changeIn(templatePath, template, stored)
	if found != nil && found.path.Last() != "image" {
		found = found.unquoted()
	}
	if found == nil && !isIndexed(&live.Spec) && live.Spec.Completions != nil {
		found = changeIn(specPath.Child("completions"), next.Spec.Completions, live.Spec.Completions)
	}
	found = cmp.Or(found, changeIn(specPath.Child("completionMode"), next.Spec.CompletionMode, cmp.Or(live.Spec.CompletionMode, new(batchv1.NonIndexedCompletion))))
	f := forbidden(found, wayOut+", or make it a hook")
	if live.Spec.TTLSecondsAfterFinished != nil {
		f.outlook, f.remedy = finding.NotNow, "wait until the finished Job is deleted; Flux retries"
	}
	return []fault{o.unlessMutated(f, batchv1.Resource("jobs"))}
}

// podChange compares only what a container runs, since the API server's own admission adds to much of the rest.
func podChange(next, live *corev1.Pod) (found *change) {
	for i, c := range next.Spec.Containers {
		if j := slices.IndexFunc(live.Spec.Containers, func(old corev1.Container) bool { return old.Name == c.Name }); j >= 0 {
			at, old := specPath.Child("containers").Index(i), &live.Spec.Containers[j]
			found = cmp.Or(found, changeIn(at.Child("command"), c.Command, old.Command), changeIn(at.Child("args"), c.Args, old.Args), changeIn(at.Child("env"), c.Env, old.Env))
		}
	}
	return found
}

// unlessMutated doubts a change that may be a webhook's, not the order's.
func (o *Order) unlessMutated(f fault, resource schema.GroupResource) fault {
	if f.path != nil && o.Cluster.Mutates(resource) {
		f.doubts = []finding.Doubt{finding.Assumed(resource.String(), "a webhook may have changed the live object, and may do so again")}
	}
	return f
}

// serviceChanges checks a Service's immutable fields. An empty clusterIP is allowed, since the API server
// keeps the allocated one.
func serviceChanges(next, live *corev1.ServiceSpec, wayOut string) []fault {
	if next.Type == corev1.ServiceTypeExternalName || live.Type == corev1.ServiceTypeExternalName || live.ClusterIP == "" {
		return nil
	}
	faults := []fault{forbidden(changeIn(specPath.Child("clusterIP"), next.ClusterIP, live.ClusterIP), wayOut)}
	if isHeadless(live) && next.ClusterIP == "" && cmp.Or(next.Type, corev1.ServiceTypeClusterIP) != corev1.ServiceTypeClusterIP {
		f := forbidden(&change{path: specPath.Child("type"), to: string(next.Type)}, wayOut)
		f.problem = "may not be set on a Service that was made headless"
		faults = append(faults, f)
	}
	if len(next.IPFamilies) > 0 && len(live.IPFamilies) > 0 && !isHeadless(live) {
		faults = append(faults, forbidden(changeIn(specPath.Child("ipFamilies").Index(0), next.IPFamilies[0], live.IPFamilies[0]), wayOut))
	}
	if next.Type == corev1.ServiceTypeLoadBalancer && live.Type == next.Type && next.LoadBalancerClass != nil {
		faults = append(faults, forbidden(changeIn(specPath.Child("loadBalancerClass"), next.LoadBalancerClass, live.LoadBalancerClass), wayOut))
	}
	return faults
}

func configMapChange(object, old *Object, wayOut string) fault {
	live, immutable := digestsOf(old)
	if !immutable {
		return fault{}
	}
	next, staysImmutable := digestsOf(object)
	if len(next) == 0 && !staysImmutable {
		// A Review stores ConfigMaps without their data, so there is nothing to compare.
		return fault{}
	}
	f := forbidden(&change{path: values.Keys("immutable")}, "give the ConfigMap a new name, or "+wayOut)
	if !staysImmutable {
		f.problem, f.outlook = "may not be unset", finding.Unproved
	}
	// Compare the data only if it is real: a snapshot redacts values, and Flux substitutes ${variables}.
	if !text.HasStandIn(string(old.JSON)) && !bytes.Contains(object.JSON, []byte("${")) {
		for _, key := range slices.Concat(slices.Sorted(maps.Keys(next)), slices.Sorted(maps.Keys(live))) {
			if next[key] != live[key] {
				f.path, f.problem, f.outlook = values.Keys("data", key), "may not change, since the ConfigMap is immutable", finding.Never
				return f
			}
		}
	}
	if staysImmutable {
		return fault{}
	}
	return f
}

func digestsOf(configMap *Object) (digests map[string][sha256.Size]byte, immutable bool) {
	digests = map[string][sha256.Size]byte{}
	if contents := configMap.contents; contents != nil {
		for _, entry := range slices.DeleteFunc(slices.Clone(contents.Entries), func(e render.Entry) bool { return e.Field != "data" }) {
			digests[entry.Key] = entry.Digest
		}
		return digests, contents.Immutable
	}
	typed := configMap.typed.(*corev1.ConfigMap)
	for key, value := range typed.Data {
		digests[key] = sha256.Sum256([]byte(value))
	}
	return digests, ptr.Deref(typed.Immutable, false)
}

// replacers lists what may delete an object before the order changes it.
func (o *Order) replacers(object *Object) (doubts []finding.Doubt) {
	if o.Release != nil && o.Release.Replaces != "" {
		doubts = append(doubts, finding.Changing(object.subject(), "Flux may replace it, under "+o.Release.Replaces))
	}
	for _, hook := range o.Objects {
		// Assume that a hook can delete objects if it has its own ServiceAccount or its text suggests so.
		// The default ServiceAccount rarely has that permission.
		if hook.pods != nil && hook.runsAt("pre", o.Upgrade) && (serviceAccountOf(&hook.pods.template.Spec) != "" || mayDelete.Match(hook.JSON)) {
			return append(doubts, finding.Changing(object.subject(), fmt.Sprintf("hook %s runs first, and may replace it", hook.subject())))
		}
	}
	return doubts
}
