// Package footprint turns objects into the pods, claims and Services that they will cause.
// It is pure: no client and no clock.
package footprint

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/values"
)

// Footprint is what a set of objects will create. It is cached and shared, so it must not be modified.
type Footprint struct {
	PodSets  []PodSet
	Claims   []Claim
	Services []ServiceSet
	// Objects has every object that a count/ quota sees, besides the pods, claims and Services above.
	Objects []Counted
	// NotCounted are the objects whose kind has no rule and is not known to be inert.
	NotCounted []Ref
	// Invalid are values that Kubernetes would reject or that are clearly mistakes.
	Invalid []Invalid
	// Failed are objects that could not be read or whose rule failed, so their use is unknown.
	Failed []Failure
}

// Ref names the object that a part of the footprint comes from.
type Ref = manifest.Ref

// Lifetime says when a component uses resources.
type Lifetime int

// The lifetimes.
const (
	// Steady components stay for as long as the application does.
	Steady Lifetime = iota
	// Finite pods start with the steady ones and then finish: a plain Job.
	Finite
	// Periodic pods run later, on a schedule: a CronJob.
	Periodic
	// PreHook components run before the steady ones are applied, one hook at a time.
	PreHook
	// PostHook components run beside the steady ones, one hook at a time.
	PostHook
	// Bootstrap pods are an operator's own start-up work. They run beside the steady ones, on install only.
	Bootstrap
)

// Occasion says whether a component comes with an install, an upgrade or both.
type Occasion int

// The occasions.
const (
	Always Occasion = iota
	OnInstall
	OnUpgrade
)

// PodSet is a group of identical pods.
type PodSet struct {
	// Source is the object that creates the pods. They run in its namespace.
	Source Ref
	// Component is a short name for people ("sentinel"), unique within Source.
	Component string
	// Count is ignored when PerNode is set.
	Count   int64
	PerNode bool
	// CountOmitted is set when Source has no replica count, so applying it keeps the live object's count.
	CountOmitted bool
	// Scaling is the range in which an autoscaler keeps Count, or nil.
	Scaling *Scaling
	// Template is the pod template as its controller submits it, before LimitRange and API defaults are applied.
	Template corev1.PodTemplateSpec
	// Selector finds the running pods of this set. Nil when unknown.
	Selector *metav1.LabelSelector
	// SpecPath and CountPath locate the pod spec and the count in Source, when they are there.
	SpecPath, CountPath values.Path
	// ResourcePaths locates containers' resources in Source, by container, where SpecPath is empty.
	ResourcePaths map[string]values.Path
	Lifetime      Lifetime
	Occasion      Occasion
	// Rollout is nil when pods are replaced without a surge.
	Rollout *Rollout
	// Strategy is what Rollout was resolved from.
	Strategy *appsv1.DeploymentStrategy
	// KeepsOldPods is set when a changed template leaves some running pods as they are, as OnDelete and a partition do.
	KeepsOldPods bool
	// Operator is set for pods that a rule describes.
	Operator *Operator
	// Devices are the requests of the ResourceClaims and templates that come with the pods.
	Devices []DeviceRequest
	// Claims are made once for each pod.
	Claims []ClaimTemplate
	// Estimate, when not empty, says why the whole set is a guess. A guess never causes a denial.
	Estimate string
	// EstimatedContainers names the containers that are a guess in a set that is otherwise certain.
	EstimatedContainers []string
}

// WithCount returns a copy of the set with another count, and Rollout recomputed for that count.
func (s PodSet) WithCount(count int64) PodSet {
	if s.Count = count; s.Strategy != nil {
		s.Rollout = rolloutOf(*s.Strategy, count)
	}
	return s
}

// IsHook reports whether the set is a Helm hook that does not outlive the install or upgrade.
func (s *PodSet) IsHook() bool { return s.Lifetime == PreHook || s.Lifetime == PostHook }

// Operator is how an operator treats a set's pods. See v1alpha1.RulePods.
type Operator struct {
	BesideHooks      int64
	Update           v1alpha1.PodUpdate
	RefusesScaleDown bool
	// QuotaLimits are, by container, the limits that the operator sets only if a ResourceQuota covers them.
	QuotaLimits map[string]corev1.ResourceList
}

// Rollout is a rolling update's budget, resolved to numbers of pods.
type Rollout struct {
	MaxSurge, MaxUnavailable int64
}

// ClaimTemplate is the claim that each pod of a set gets.
type ClaimTemplate struct {
	// Name is the volume's name, unique within the set.
	Name string
	// NameFormat names the claim of pod i, with {i} for FirstOrdinal+i: "data-db-{i}". It is
	// empty when the names cannot be known.
	NameFormat   string
	FirstOrdinal int64
	Spec         corev1.PersistentVolumeClaimSpec
	// Path locates Spec in the set's Source, when it is there.
	Path values.Path
	// Ephemeral claims are created and deleted with their pod.
	Ephemeral bool
	// Unretained is set when a StatefulSet deletes its claims as it scales down, or as it is deleted.
	Unretained bool
	// Resizes is set when the owner applies a changed size to claims that exist; a StatefulSet does not.
	Resizes bool
	// KeepsFirstSize is set when later pods get the size that the first ones got.
	KeepsFirstSize bool
	Estimate       string
}

// Claim is one PersistentVolumeClaim with a name of its own, in Source's namespace.
type Claim struct {
	Source Ref
	Name   string
	Spec   corev1.PersistentVolumeClaimSpec
	// Path locates Spec in Source, when it is there.
	Path     values.Path
	Lifetime Lifetime
	Occasion Occasion
	// Early is set when Helm makes the claim before it applies the release.
	Early bool
	// Resizes is set when a changed size is applied to the claim that exists.
	Resizes  bool
	Estimate string
}

// ServiceSet is a group of identical Services in Source's namespace.
type ServiceSet struct {
	Source   Ref
	Name     string
	Count    int64
	Spec     corev1.ServiceSpec
	Occasion Occasion
	Estimate string
}

// Counted is a number of objects of one resource in Source's namespace.
type Counted struct {
	Source   Ref
	Resource schema.GroupResource
	Count    int64
	Lifetime Lifetime
	Occasion Occasion
}

// Invalid is a value that cannot work.
type Invalid struct {
	Source Ref
	// Path locates the value in Source.
	Path  values.Path
	Value string
	// Problem completes a sentence that starts with the field's name: "is not a quantity".
	Problem string
	// Meant is the spelling that was probably meant, or empty.
	Meant string
	// Candidates are other values that may do, best first.
	Candidates []string
	// Estimate, when not empty, says why the value may work after all.
	Estimate string
	// Fault tells the kinds of invalid value apart.
	Fault Fault
	// Occasion is set if the value is in a hook that runs only on install or only on upgrade.
	Occasion Occasion
}

// Fault is a kind of invalid value.
type Fault int

// The kinds of invalid value.
const (
	// BadQuantity does not parse, such as 16GB.
	BadQuantity Fault = iota
	// TinyMemory is a memory limit above 0 and under 1Mi, such as 128m.
	TinyMemory
	// BadField has the wrong type or sign, or is a request above its own limit.
	BadField
	// RefusedByOperator is a value that the API server accepts but the operator does not act on.
	RefusedByOperator
)

// Failure is an object whose use is unknown.
type Failure struct {
	Source Ref
	Cause  string
}

// Join returns the footprint of several parts together.
func Join(parts ...*Footprint) *Footprint {
	whole := &Footprint{}
	for _, part := range parts {
		if part == nil {
			continue
		}
		whole.PodSets = append(whole.PodSets, part.PodSets...)
		whole.Claims = append(whole.Claims, part.Claims...)
		whole.Services = append(whole.Services, part.Services...)
		whole.Objects = append(whole.Objects, part.Objects...)
		whole.NotCounted = append(whole.NotCounted, part.NotCounted...)
		whole.Invalid = append(whole.Invalid, part.Invalid...)
		whole.Failed = append(whole.Failed, part.Failed...)
	}
	return whole
}

// For returns the part of the footprint that applies to an upgrade, or to an install if upgrade is false.
// It leaves out the hooks and bootstrap work of the other occasion. A nil footprint stays nil.
func (f *Footprint) For(upgrade bool) *Footprint {
	if f == nil {
		return nil
	}
	other := OnUpgrade
	if upgrade {
		other = OnInstall
	}
	part := *f
	part.PodSets = without(f.PodSets, func(set PodSet) bool { return set.Occasion == other })
	part.Claims = without(f.Claims, func(claim Claim) bool { return claim.Occasion == other })
	part.Services = without(f.Services, func(set ServiceSet) bool { return set.Occasion == other })
	part.Objects = without(f.Objects, func(counted Counted) bool { return counted.Occasion == other })
	part.Invalid = without(f.Invalid, func(invalid Invalid) bool { return invalid.Occasion == other })
	return &part
}

// without returns the items that drop does not match. It never modifies items, and copies only if one matches.
func without[T any](items []T, drop func(T) bool) []T {
	if !slices.ContainsFunc(items, drop) {
		return slices.Clip(items)
	}
	return slices.DeleteFunc(slices.Clone(items), drop)
}
