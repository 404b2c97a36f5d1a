package diagnose

import (
	"iter"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
)

// item is one object in an application's tree.
type item struct {
	*manifest.Object
	kind     schema.GroupKind
	parent   *item
	children []*item
	events   []event
	health

	// absent objects are named by something and do not exist.
	absent bool
	// external marks what the application needs but did not make, such as a chart source or a dependency.
	external bool
	// superseded objects belong to an older revision, or to a run that a later one replaced.
	superseded bool
	// removed are placeholders for deleted objects that this one created. They have only a name and events.
	removed []*item
	// parts are what an operator makes for its object. They are set only when it is not ready.
	parts *footprint.Footprint

	// The rest is set for releases only.

	// ready is the Ready condition as Flux wrote it.
	ready *v1alpha1.FluxCondition
	// dependencies are the releases in dependsOn that are not ready.
	dependencies []*item
	source       *item
	// unblocked is when the dependency that its Ready condition names became ready, if it has.
	unblocked time.Time
	// placeholder is set when the release itself could not be read.
	placeholder bool
}

// health is what an object reports about itself.
type health struct {
	// state is empty for an object that reports none.
	state   v1alpha1.State
	summary string
	// counts is set when the application's state depends on this one.
	counts bool
	// since is when the object stopped being ready, or zero.
	since time.Time
}

func (h health) notReady() bool { return h.state != "" && h.state != v1alpha1.StateReady }

func absentObject(at ownership.Ref) *manifest.Object {
	object := &manifest.Object{APIVersion: at.Kind.WithVersion("v1").GroupVersion().String(), Kind: at.Kind.Kind, JSON: []byte("{}")}
	object.Meta.Namespace, object.Meta.Name = at.Namespace, at.Name
	return object
}

// decode returns an object as a type, or the type's zero value when it cannot be decoded.
func decode[T any](object *manifest.Object) *T {
	if typed, err := manifest.Shared[T](object); err == nil {
		return typed
	}
	return new(T)
}

func (it *item) pod() *corev1.Pod { return decode[corev1.Pod](it.Object) }

func (it *item) release() *helmv2.HelmRelease { return decode[helmv2.HelmRelease](it.Object) }

func (it *item) isRelease() bool { return it.kind == cluster.HelmReleaseKind }

func (it *item) terminating() bool { return it.Meta.DeletionTimestamp != nil }

// title is how sentences name the object: "Deployment app".
func (it *item) title() string { return it.Kind + " " + it.Meta.Name }

// all yields the item and everything below it, parents first.
func (it *item) all() iter.Seq[*item] {
	return func(yield func(*item) bool) { it.walk(yield) }
}

func (it *item) walk(yield func(*item) bool) bool {
	if !yield(it) {
		return false
	}
	for _, child := range it.children {
		if !child.walk(yield) {
			return false
		}
	}
	return true
}

// ancestors yields the items above, nearest first.
func (it *item) ancestors() iter.Seq[*item] {
	return func(yield func(*item) bool) {
		for above := it.parent; above != nil && yield(above); above = above.parent {
		}
	}
}

func (it *item) below(other *item) bool {
	for above := range it.ancestors() {
		if above == other {
			return true
		}
	}
	return false
}

func (it *item) depth() int {
	depth := 0
	for range it.ancestors() {
		depth++
	}
	return depth
}

// nearestRelease is the release that made the item, or the item itself.
func (it *item) nearestRelease() *item {
	for !it.isRelease() && it.parent != nil {
		it = it.parent
	}
	return it
}

// workload returns the workload or operator's object that manages a pod, or else the item itself.
func (it *item) workload() *item {
	top := it
	for above := range it.ancestors() {
		if above.isRelease() {
			break
		}
		if top = above; above.kind != replicaSetKind && above.kind != cluster.PodKind {
			break
		}
	}
	return top
}

// pods lists the pods below an item that belong to its newest revision.
func (it *item) pods() []*item {
	var pods []*item
	for below := range it.all() {
		if below.kind == cluster.PodKind && !below.superseded {
			pods = append(pods, below)
		}
	}
	return pods
}

// earliest ignores zero times.
func earliest(times ...time.Time) time.Time {
	var first time.Time
	for _, t := range times {
		if !t.IsZero() && (first.IsZero() || t.Before(first)) {
			first = t
		}
	}
	return first
}

func latest(times ...time.Time) time.Time {
	var last time.Time
	for _, t := range times {
		if t.After(last) {
			last = t
		}
	}
	return last
}
