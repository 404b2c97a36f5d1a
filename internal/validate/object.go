package validate

import (
	"cmp"
	"slices"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/values"
)

// Object is an object with all that can be known of it without a cluster. It is safe for concurrent use.
type Object struct {
	*manifest.Object
	// template is empty for a plain manifest.
	template string
	// events are the Helm hook events, or nil if the object is not a hook.
	events []string
	// typed points to the Go type of a built-in kind. It is nil for other kinds, and where a field has the wrong type.
	typed any
	// contents is set for a Secret or a ConfigMap.
	contents *render.Contents
	pods     *pods
	faults   []fault
	// asCustom caches the result of validating the object against the most recently used CRD schema.
	asCustom atomic.Pointer[verdict]
}

// pods is what a workload makes its pods from.
type pods struct {
	template *corev1.PodTemplateSpec
	// path leads to the pod's spec.
	path values.Path
	// idle is set when the workload makes no pod for now.
	idle bool
}

// Inspect applies the rules that need no cluster. omitted is zero for a plain manifest, and
// names at least the template of an object that a chart made.
func Inspect(object *manifest.Object, omitted render.Omitted) *Object {
	o := &Object{Object: object, template: omitted.Template, contents: omitted.Contents}
	if events, isHook := object.Meta.Annotations[ownership.HookAnnotation]; isHook {
		o.events = strings.Split(strings.ToLower(strings.ReplaceAll(events, " ", "")), ",")
	}
	r := &rules{object: o}
	r.repeatedKeys(omitted.Repeated)
	r.metadata()
	if kind, isBuiltIn := builtInKinds[o.api()]; isBuiltIn {
		r.builtIn(kind)
	}
	o.faults = r.faults
	return o
}

// decoded reads a live object, which needs no validation.
func decoded(stored *manifest.Object) *Object {
	o := &Object{Object: stored}
	if kind, isBuiltIn := builtInKinds[o.api()]; isBuiltIn {
		o.typed = kind.shared(stored)
	}
	return o
}

// api is the object's entry in Helm's list of APIs.
func (o *Object) api() string { return o.APIVersion + "/" + o.Kind }

// name returns the object's name, or an example of the name that generateName would produce.
func (o *Object) name() string {
	const longestPrefix = 58
	if prefix := o.Meta.GenerateName; o.Meta.Name == "" && prefix != "" {
		return prefix[:min(len(prefix), longestPrefix)] + "xxxxx"
	}
	return o.Meta.Name
}

func (o *Object) ref() manifest.Ref {
	return manifest.Ref{Group: o.GroupKind().Group, Kind: o.Kind, Namespace: o.Meta.Namespace, Name: cmp.Or(o.Meta.Name, o.Meta.GenerateName)}
}

func (o *Object) subject() string { return strings.TrimSpace(o.Kind + " " + o.ref().Name) }

func (o *Object) isHook() bool { return o.events != nil }

// runsAt says whether the object is a hook of a phase, which is pre or post.
func (o *Object) runsAt(phase string, upgrade bool) bool {
	if upgrade {
		return slices.Contains(o.events, phase+"-upgrade")
	}
	return slices.Contains(o.events, phase+"-install")
}

// appliedOn is false for the hooks of other events, such as tests, and for kustomize's own files.
func (o *Object) appliedOn(upgrade bool) bool {
	if o.isHook() {
		return o.runsAt("pre", upgrade) || o.runsAt("post", upgrade)
	}
	return !strings.HasPrefix(o.APIVersion, "kustomize.config.k8s.io/") && o.Meta.Annotations["config.kubernetes.io/local-config"] != "true"
}

func find(objects []*Object, ref manifest.Ref) *Object {
	for _, o := range objects {
		if o.Meta.Name == ref.Name && o.Kind == ref.Kind && o.ref() == ref {
			return o
		}
	}
	return nil
}
