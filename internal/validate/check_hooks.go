package validate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/values"
)

// Helm waits for each hook before it continues, so a hook's pod can use only objects that exist or that
// an earlier step creates. The order is pre hooks, ordinary objects, then post hooks; hooks are sorted by
// weight and then name. The capacity checks report a hook that mounts a claim created later.
var hookCheck = check{run: checkHook, judgesChange: true}

// A need is an object without which a pod does not start.
type need struct {
	kind, name string
	path       values.Path
}

func checkHook(_ context.Context, order *Order, hook *Object) (faults []fault) {
	if !hook.isHook() || hook.pods == nil || hook.pods.idle || (hook.Kind != "Job" && hook.Kind != "Pod") {
		return nil
	}
	asked := seen{}
	for _, n := range needsOf(hook.pods) {
		ref := manifest.Ref{Kind: n.kind, Namespace: hook.Meta.Namespace, Name: n.name}
		maker := order.laterMaker(ref, hook)
		if maker == nil || asked.again(ref.String()) || order.Cluster.Changes(ref) {
			continue
		}
		stored, known := order.Cluster.Stored(maker.Object)
		if before := find(order.Previous, ref); stored != nil || (!known && order.Upgrade && (before != nil || len(order.Previous) == 0)) {
			continue
		}
		f := fault{
			code: reason.MadeTooLate, path: n.path, problem: ref.String(),
			statement: fmt.Sprintf("is a hook that needs %s, which Helm makes only after the hook has finished", maker.subject()),
			remedy:    "make " + maker.subject() + " a hook of the same event with a lower weight",
		}
		if !known {
			f.doubts = []finding.Doubt{finding.Assumed(maker.subject(), maker.subject()+" was not read, and may exist already")}
		} else if !order.Upgrade && order.Release != nil && order.Release.RetriesAsUpgrade && !hook.appliedOn(true) {
			f.outlook, f.details = finding.NotNow, []string{"Flux will retry the failed install as an upgrade, without the hook"}
		}
		faults = append(faults, f)
	}
	return faults
}

// laterMaker returns the order's object for ref if Helm creates it only after the hook, and otherwise nil.
func (o *Order) laterMaker(ref manifest.Ref, hook *Object) (maker *Object) {
	for _, other := range o.Objects {
		if other.ref() != ref || !other.appliedOn(o.Upgrade) {
			continue
		}
		// If weight and name are equal, Helm sorts by kind, and creates the kinds that pods need first.
		if cmp.Or(o.phaseOf(other)-o.phaseOf(hook), cmp.Compare(weightOf(other), weightOf(hook)), cmp.Compare(other.Meta.Name, hook.Meta.Name)) <= 0 {
			return nil
		}
		maker = other
	}
	return maker
}

func (o *Order) phaseOf(object *Object) int {
	switch {
	case !object.isHook():
		return 0
	case object.runsAt("pre", o.Upgrade):
		return -1
	}
	return 1
}

// weightOf returns a hook's weight. Like Helm, it treats a weight that is not a number as 0.
func weightOf(hook *Object) int {
	weight, _ := strconv.Atoi(hook.Meta.Annotations["helm.sh/hook-weight"])
	return weight
}

// serviceAccountOf is empty for the default account, which every namespace has.
func serviceAccountOf(spec *corev1.PodSpec) string {
	if name := cmp.Or(spec.ServiceAccountName, spec.DeprecatedServiceAccount); name != "default" {
		return name
	}
	return ""
}

type needs []need

func (n *needs) add(kind, name string, optional *bool, path values.Path) {
	if name != "" && !ptr.Deref(optional, false) {
		*n = append(*n, need{kind, name, path})
	}
}

func needsOf(p *pods) (all needs) {
	spec := &p.template.Spec
	all.add("ServiceAccount", serviceAccountOf(spec), nil, p.path.Child("serviceAccountName"))
	containers := slices.Concat(spec.InitContainers, spec.Containers)
	for i, volume := range spec.Volumes {
		// The kubelet sets up only the volumes that a container mounts.
		if slices.ContainsFunc(containers, func(c corev1.Container) bool {
			return slices.ContainsFunc(c.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.Name == volume.Name })
		}) {
			all.addVolume(volume, p.path.Child("volumes").Index(i))
		}
	}
	for i := range spec.InitContainers {
		all.addEnvironment(&spec.InitContainers[i], p.path.Child("initContainers").Index(i))
	}
	for i := range spec.Containers {
		all.addEnvironment(&spec.Containers[i], p.path.Child("containers").Index(i))
	}
	return all
}

func (n *needs) addVolume(volume corev1.Volume, path values.Path) {
	if source := volume.ConfigMap; source != nil {
		n.add("ConfigMap", source.Name, source.Optional, path)
	}
	if source := volume.Secret; source != nil {
		n.add("Secret", source.SecretName, source.Optional, path)
	}
	for _, projection := range ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{}).Sources {
		if source := projection.ConfigMap; source != nil {
			n.add("ConfigMap", source.Name, source.Optional, path)
		}
		if source := projection.Secret; source != nil {
			n.add("Secret", source.Name, source.Optional, path)
		}
	}
}

func (n *needs) addEnvironment(c *corev1.Container, path values.Path) {
	for i, from := range c.EnvFrom {
		if source := from.ConfigMapRef; source != nil {
			n.add("ConfigMap", source.Name, source.Optional, path.Child("envFrom").Index(i))
		}
		if source := from.SecretRef; source != nil {
			n.add("Secret", source.Name, source.Optional, path.Child("envFrom").Index(i))
		}
	}
	for i, variable := range c.Env {
		from := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
		if source := from.ConfigMapKeyRef; source != nil {
			n.add("ConfigMap", source.Name, source.Optional, path.Child("env").Index(i))
		}
		if source := from.SecretKeyRef; source != nil {
			n.add("Secret", source.Name, source.Optional, path.Child("env").Index(i))
		}
	}
}
