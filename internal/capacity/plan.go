package capacity

import (
	"cmp"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/headroom-k8s/headroom/internal/capacity/placement"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
)

// assumptions decide what a footprint and the cluster leave open.
type assumptions struct {
	// certain leaves out what is estimated, and takes the kinder answer to whatever else is open.
	certain bool
	// lastRangeFirst reverses the LimitRanges, which the API server applies in no fixed order.
	lastRangeFirst bool
}

// plan is a footprint as the API server would store it.
type plan struct {
	view      *cluster.View
	footprint *footprint.Footprint
	how       assumptions
	owns      map[string]string
	sets      []*podSet
	setsByID  map[setID]*podSet
	claims    []*claimSet
	claimByID map[claimID]*claimSet
	charged   []charge
}

// setID is the same for a set before and after an update.
type setID struct {
	source    footprint.Ref
	component string
}

// podSet is a footprint's set after admission.
type podSet struct {
	*footprint.PodSet
	*admitted
	count  int64
	claims []*claimSet
	// scheduled is the pod as the scheduler sees it. It is made when first needed.
	scheduled *placement.Pods
	// kept caches the result of keepsPods.
	kept *bool
}

func (s *podSet) id() setID { return setID{s.Source, s.Component} }

func (s *podSet) key() string {
	return s.Source.Namespace + "/" + s.Source.String() + "/" + s.Component
}

// subject names the set in a message.
func (s *podSet) subject() string {
	if s.Component == "" || s.Component == s.Source.Name {
		return subjectOf(s.Source)
	}
	return subjectOf(s.Source) + " (" + s.Component + ")"
}

func plansOf(view *cluster.View, order Order, how assumptions) (next, prev *plan) {
	upgrade := order.Old != nil && !order.Installs
	newer, older := order.New.For(upgrade), order.Old.For(upgrade)
	if upgrade && newer != nil {
		newer, older = withoutUnchangedJobs(newer, older)
	}
	if newer != nil && older != nil {
		newer, older = afterEdit(view, newer, older), withoutHooks(older)
	}
	next = newPlan(view, newer, order.Owns, how)
	if order.mayRunAlready() {
		older = newer
	}
	if older != nil {
		// The old order keeps its estimated parts, since crediting them can only prevent a denial.
		prev = newPlan(view, older, order.Owns, assumptions{lastRangeFirst: how.lastRangeFirst})
		next.inheritNamelessClaims(prev)
		next.inheritFirstSizes(prev)
		prev.inheritNamelessClaims(prev)
	}
	return next, prev
}

// withoutUnchangedJobs drops the pods of Jobs that an update leaves as they are, since they do not run again.
func withoutUnchangedJobs(newer, older *footprint.Footprint) (_, _ *footprint.Footprint) {
	next, prev := *newer, *older
	next.PodSets = slices.DeleteFunc(slices.Clone(next.PodSets), func(set footprint.PodSet) bool {
		if set.Lifetime != footprint.Finite {
			return false
		}
		at := slices.IndexFunc(prev.PodSets, func(old footprint.PodSet) bool {
			return old.Source == set.Source && old.Component == set.Component && set.Count <= old.Count && sameTemplate(&set.Template, &old.Template)
		})
		if at >= 0 {
			prev.PodSets = slices.Concat(prev.PodSets[:at], prev.PodSets[at+1:])
		}
		return at >= 0
	})
	return &next, &prev
}

func newPlan(view *cluster.View, f *footprint.Footprint, owns map[string]string, how assumptions) *plan {
	p := &plan{
		view: view, footprint: cmp.Or(f, &footprint.Footprint{}), how: how, owns: owns,
		setsByID: map[setID]*podSet{}, claimByID: map[claimID]*claimSet{},
	}
	for i := range p.footprint.PodSets {
		written := &p.footprint.PodSets[i]
		if !p.includes(written.Estimate) {
			continue
		}
		set := &podSet{PodSet: written, admitted: admit(written, defaultersOf(view, written, how)), count: p.countOf(written)}
		if set.PerNode {
			set.count = placement.Scenario{View: view}.NodesFor(placement.NewPods(set.pod, 0))
		}
		for j := range set.Claims {
			if p.includes(set.Claims[j].Estimate) {
				set.claims = append(set.claims, p.addClaims(claimsOfTemplate(p, set, &set.Claims[j])))
			}
		}
		p.sets, p.setsByID[set.id()] = append(p.sets, set), set
	}
	for i := range p.footprint.Claims {
		if claim := &p.footprint.Claims[i]; p.includes(claim.Estimate) {
			p.addClaims(claimsOfClaim(view, claim))
		}
	}
	return p
}

// countOf is, for a certain plan, the fewest pods that must run at one time.
func (p *plan) countOf(set *footprint.PodSet) int64 {
	count := max(set.Count, 0)
	switch {
	case p.how.certain && set.Scaling != nil:
		return min(count, set.Scaling.Min)
	case p.how.certain && p.takesTurns(set):
		return min(count, 1)
	}
	return count
}

// takesTurns holds for a Job's pods: those that find no room start when others have finished. A plain
// Job that starts beside steady pods counts in full, as it may take their room and then wait for them.
func (p *plan) takesTurns(set *footprint.PodSet) bool {
	isSteady := func(other footprint.PodSet) bool { return other.Lifetime == footprint.Steady }
	return set.Source.Group == batchv1.GroupName && (set.Lifetime != footprint.Finite || !slices.ContainsFunc(p.footprint.PodSets, isSteady))
}

func (p *plan) includes(estimate string) bool { return estimate == "" || !p.how.certain }

// set returns nil when the plan is nil or has no such set.
func (p *plan) set(id setID) *podSet {
	if p == nil {
		return nil
	}
	return p.setsByID[id]
}

// running lists the sets that have pods.
func (p *plan) running() []*podSet {
	return slices.DeleteFunc(slices.Clone(p.sets), func(set *podSet) bool { return set.count == 0 })
}

// sameTemplate says whether applying a template leaves a stored one as it is. The stored one may
// have the API server's defaults and others' annotations besides.
func sameTemplate(applied, stored *corev1.PodTemplateSpec) bool {
	// The API server gives a template no resources, so one that the applied template lacks is being removed.
	sameResources := func(a, b corev1.Container) bool { return equality.Semantic.DeepEqual(a.Resources, b.Resources) }
	if !slices.EqualFunc(applied.Spec.Containers, stored.Spec.Containers, sameResources) ||
		!slices.EqualFunc(applied.Spec.InitContainers, stored.Spec.InitContainers, sameResources) ||
		!equality.Semantic.DeepEqual(applied.Spec.Resources, stored.Spec.Resources) {
		return false
	}
	return equality.Semantic.DeepDerivative(withProbeDefaults(applied), withProbeDefaults(stored))
}

// withProbeDefaults fills in the only defaults that are plain numbers, which a comparison cannot skip as unset.
func withProbeDefaults(template *corev1.PodTemplateSpec) *corev1.PodTemplateSpec {
	template = template.DeepCopy()
	for _, c := range containersOf(&template.Spec) {
		for _, probe := range []*corev1.Probe{c.LivenessProbe, c.ReadinessProbe, c.StartupProbe} {
			if probe != nil {
				probe.TimeoutSeconds, probe.PeriodSeconds = cmp.Or(probe.TimeoutSeconds, 1), cmp.Or(probe.PeriodSeconds, 10)
				probe.SuccessThreshold, probe.FailureThreshold = cmp.Or(probe.SuccessThreshold, 1), cmp.Or(probe.FailureThreshold, 3)
			}
		}
	}
	return template
}
