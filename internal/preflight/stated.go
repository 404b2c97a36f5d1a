package preflight

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/values"
)

// Requests are limits divided by the platform's <resource>-allocation-ratio, or else by these.
var defaultRatios = map[corev1.ResourceName]float64{
	corev1.ResourceCPU: 10, corev1.ResourceMemory: 1, corev1.ResourceEphemeralStorage: 40,
}

// allocationRatios returns the part of the platform's values that sets the ratios.
func allocationRatios(platform *values.Tree) (ratios *values.Tree) {
	for name := range defaultRatios {
		if ratio := platform.Get(ratioPath(name)); ratio.Text != "" {
			if _, err := strconv.ParseFloat(ratio.Text, 64); err == nil {
				ratios = ratios.With(ratioPath(name), ratio, nil)
			}
		}
	}
	return ratios
}

func ratioPath(name corev1.ResourceName) values.Path {
	return values.Keys("_cluster", string(name)+"-allocation-ratio")
}

// statedUse is the least that a spec says it will use, read without its chart: each section's
// resources and size, times its replicas.
type statedUse struct {
	release        *application.Release
	spec, platform *values.Tree
	footprint      footprint.Footprint
	// resources are those that the spec names; of any other, nothing is known.
	resources []corev1.ResourceName
}

type section struct {
	path             values.Path
	limits, requests corev1.ResourceList
	size             *resource.Quantity
}

func stated(release *application.Release, platform *values.Tree) *statedUse {
	return statedIn(release, platform, nil)
}

// chosenSections tells the spec's root, and the sections that its author changed or switched on.
func chosenSections(release *application.Release) func(values.Path) bool {
	defaults, chosen := release.WithValues(nil).Defaulted(), map[string]bool{"": true}
	for _, leaf := range release.Values.Leaves() {
		if leaf.Scalar == defaults.Get(leaf.Path) {
			continue
		}
		for end := range len(leaf.Path) {
			chosen[leaf.Path[:end].String()] = true
		}
	}
	return func(section values.Path) bool { return chosen[section.String()] }
}

// statedIn reads some sections of a spec, or all of them if only is nil.
func statedIn(release *application.Release, platform *values.Tree, only func(values.Path) bool) *statedUse {
	s := &statedUse{release: release, spec: release.Defaulted(), platform: platform}
	if !release.IsApplication() {
		// Only in Cozystack's charts are resources, size and replicas known to have these meanings.
		return s
	}
	var sections []*section
	byPath := map[string]*section{}
	for _, leaf := range s.spec.Leaves() {
		owner, ok := sectionOf(leaf.Path)
		if !ok || s.switchedOff(owner) || (only != nil && !only(owner)) {
			continue
		}
		if byPath[owner.String()] == nil {
			byPath[owner.String()] = &section{path: owner, limits: corev1.ResourceList{}, requests: corev1.ResourceList{}}
			sections = append(sections, byPath[owner.String()])
		}
		s.read(byPath[owner.String()], leaf)
	}
	for _, section := range sections {
		s.add(section)
	}
	return s
}

// sectionOf returns the object whose resources, size or replicas a leaf belongs to.
func sectionOf(path values.Path) (values.Path, bool) {
	switch n := len(path); {
	case n >= 3 && path[n-3].Key == "resources" && (path[n-2].Key == "limits" || path[n-2].Key == "requests"):
		return path[:n-3], true
	case n >= 2 && path[n-2].Key == "resources":
		return path[:n-2], true
	case path.Last() == "size" || path.Last() == "replicas":
		return path[:n-1], true
	}
	return nil, false
}

func (s *statedUse) switchedOff(path values.Path) bool {
	for end := range len(path) + 1 {
		get := func(key string) string { return s.spec.Get(path[:end].Child(key)).Text }
		if get("enabled") == "false" || get("running") == "false" || get("runStrategy") == "Halted" {
			return true
		}
	}
	return false
}

func (s *statedUse) read(section *section, leaf values.Leaf) {
	below := leaf.Path[len(section.path):]
	name := corev1.ResourceName(leaf.Path.Last())
	switch {
	case leaf.Text == "":
	case name == "replicas" && len(below) == 1:
		if _, whole := leaf.Int(); !whole && leaf.Type != values.Number && s.schema().At(leaf.Path).Integer {
			s.refuse(leaf, footprint.Invalid{Fault: footprint.BadField, Problem: "must be a whole number"})
		}
	case name == "size" && len(below) == 1:
		// Without a unit, size is as likely a count as a volume.
		if _, err := strconv.ParseFloat(leaf.Text, 64); err != nil {
			if amount, ok := s.amount(leaf, false); ok {
				section.size = &amount
			}
		}
	case defaultRatios[name] != 0 || strings.Contains(string(name), "/"):
		requested := below[len(below)-2].Key == "requests"
		amount, ok := s.amount(leaf, name == corev1.ResourceMemory && !requested)
		if !ok {
			return
		}
		s.resources = append(s.resources, name)
		if requested {
			section.requests[name] = amount
			return
		}
		section.limits[name] = amount
		if len(below) == 2 {
			section.requests[name] = s.request(name, amount)
		}
	}
}

func (s *statedUse) schema() *values.Schema {
	if s.release.Definition == nil {
		return nil
	}
	return s.release.Definition.Schema()
}

func (s *statedUse) amount(leaf values.Leaf, memoryLimit bool) (resource.Quantity, bool) {
	// A number with a wrong unit is always invalid. A word such as "large" may mean something to the
	// chart, so it is invalid only if the schema says so.
	if invalid := footprint.Misspelling(leaf.Text, memoryLimit); invalid != nil && (invalid.Meant != "" || s.breaksPattern(leaf)) {
		s.refuse(leaf, *invalid)
		return resource.Quantity{}, false
	}
	amount, ok := quantity.Parse(leaf.Text)
	return amount, ok && amount.Sign() > 0
}

func (s *statedUse) breaksPattern(leaf values.Leaf) bool {
	matches, err := regexp.MatchString(s.schema().At(leaf.Path).Pattern, leaf.Text)
	return err == nil && !matches
}

func (s *statedUse) refuse(leaf values.Leaf, invalid footprint.Invalid) {
	invalid.Source, invalid.Path, invalid.Value = s.source(), leaf.Path, leaf.Text
	s.footprint.Invalid = append(s.footprint.Invalid, invalid)
}

func (s *statedUse) request(name corev1.ResourceName, limit resource.Quantity) resource.Quantity {
	ratio, err := strconv.ParseFloat(s.platform.Get(ratioPath(name)).Text, 64)
	if err != nil || !(ratio >= 1) {
		ratio = cmp.Or(defaultRatios[name], 1)
	}
	share := min(limit.AsApproximateFloat64()/ratio, math.MaxInt64/2000)
	switch {
	case ratio == 1:
		return limit
	case name == corev1.ResourceCPU:
		return *resource.NewMilliQuantity(int64(math.Round(share*1e6)/1e3), resource.DecimalSI)
	}
	return *resource.NewQuantity(int64(share), resource.BinarySI)
}

func (s *statedUse) source() footprint.Ref {
	return footprint.Ref{Group: application.Group, Kind: s.release.Kind, Namespace: s.release.Namespace, Name: s.release.Name}
}

func (s *statedUse) add(section *section) {
	count, counted := s.spec.Get(section.path.Child("replicas")).Int()
	if !counted {
		count, counted = s.spec.Get(section.path.Child("minReplicas")).Int()
	}
	hasPods := counted || len(section.limits)+len(section.requests) > 0
	if !counted {
		count = 1
	}
	if count <= 0 {
		return
	}
	name := cmp.Or(section.path.String(), strings.ToLower(s.release.Kind))
	var claim *corev1.PersistentVolumeClaimSpec
	if section.size != nil {
		claim = s.claim(section)
	}
	if !hasPods {
		if claim != nil {
			s.footprint.Claims = append(s.footprint.Claims, footprint.Claim{Source: s.source(), Name: s.release.Stored.Name + "/" + name, Spec: *claim})
		}
		return
	}
	// An explicit zero stops a LimitRange from supplying a default for what the spec does not state.
	for unstated := range defaultRatios {
		if _, limited := section.limits[unstated]; !limited {
			section.limits[unstated] = section.requests[unstated]
		}
	}
	set := footprint.PodSet{Source: s.source(), Component: name, Count: count}
	set.Template.Spec.Containers = []corev1.Container{{Name: name, Resources: corev1.ResourceRequirements{Limits: section.limits, Requests: section.requests}}}
	// The chart may tolerate any taint.
	set.Template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	if claim != nil {
		set.Claims = []footprint.ClaimTemplate{{Name: "data", Spec: *claim}}
	}
	s.footprint.PodSets = append(s.footprint.PodSets, set)
}

func (s *statedUse) claim(section *section) *corev1.PersistentVolumeClaimSpec {
	claim := &corev1.PersistentVolumeClaimSpec{AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}}
	claim.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: *section.size}
	for _, owner := range []values.Path{section.path, nil} {
		if class := s.spec.Get(owner.Child("storageClass")).Text; class != "" {
			claim.StorageClassName = &class
			break
		}
	}
	return claim
}

// proves says whether a finding rests only on what the spec states.
func (s *statedUse) proves(f finding.Finding) bool {
	_, compute := defaultRatios[f.Resource]
	if f.Code == reason.BelowRequiredMinimum && slices.ContainsFunc(s.footprint.PodSets, func(set footprint.PodSet) bool {
		limit := set.Template.Spec.Containers[0].Resources.Limits[f.Resource]
		return limit.IsZero()
	}) {
		// A section that leaves this resource to a preset may be the one that meets the minimum.
		return false
	}
	switch f.Code.Reason() {
	case reason.LimitRangeViolated:
		return false
	case reason.StorageNotAvailable:
		// Where the spec names no class, the chart may.
		return f.Code == reason.UnknownStorageClass
	}
	return !f.Surge && (!compute || slices.Contains(s.resources, f.Resource))
}
