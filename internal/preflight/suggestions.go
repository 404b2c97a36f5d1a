package preflight

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight/suggest"
	"github.com/headroom-k8s/headroom/internal/values"
)

// withValues evaluates the release with other values, against the same view, prior and pending orders.
func (e *evaluation) withValues(ctx context.Context, spec *values.Tree) *evaluation {
	return evaluate(ctx, e.env, e.withRelease(ctx, e.env, e.release.WithValues(spec)), e.order.Pending)
}

// search prepares a search for values that fit. It returns nil where trials would take too long, or
// where nothing was found that a value could change.
func (e *evaluation) search(ctx context.Context, findings []finding.Finding) *suggest.Search {
	if e.env.skipRendering || e.built.stopped() || !slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Outlook != finding.Unknown }) {
		return nil
	}
	reader := releaseReader{env: e.env, release: e.release.Stored, trusted: e.built.trusted}
	space := suggest.Space{
		Written: e.release.Values, Original: e.trialOf(e, findings),
		Choices: func(name string) []string { return choices(ctx, reader, e.built.lookups, name) },
		Try: func(ctx context.Context, spec *values.Tree) suggest.Trial {
			variant := e.withValues(ctx, spec)
			return e.trialOf(variant, variant.withWarnings(ctx))
		},
	}
	var ofChart *values.Tree
	if facts := e.built.facts; facts != nil {
		space.Schema, ofChart = facts.schema, facts.allDefaults()
	}
	if space.Schema == nil && e.release.Definition != nil {
		space.Schema = e.release.Definition.Schema()
	}
	space.Defaulted, space.Defaults = e.release.Defaulted().Over(ofChart), e.release.WithValues(nil).Defaulted().Over(ofChart)
	if e.prior.release != nil {
		space.Previous = e.prior.release.Defaulted().Over(ofChart)
	}
	for _, requirement := range e.requirements.now {
		space.Switches = append(space.Switches, application.FieldsOf(requirement.When)...)
	}
	return suggest.New(space)
}

func (e *evaluation) trialOf(variant *evaluation, findings []finding.Finding) suggest.Trial {
	built := variant.built
	return suggest.Trial{
		Problems: findings,
		// A variant that fails to render has no shortage either, and must not be taken for one that fits.
		Measured: !built.refused() && len(built.failures) <= len(e.built.failures) && !built.stopped(),
		Runs:     built.skipped() || slices.ContainsFunc(built.footprint.PodSets, func(set footprint.PodSet) bool { return set.Count > 0 || set.PerNode }),
		Unset:    unsetAmounts(built.footprint),
	}
}

func unsetAmounts(made *footprint.Footprint) (unset int) {
	for i := range made.PodSets {
		for _, container := range made.PodSets[i].Template.Spec.Containers {
			for _, list := range []corev1.ResourceList{container.Resources.Requests, container.Resources.Limits} {
				for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
					if amount := list[name]; amount.IsZero() {
						unset++
					}
				}
			}
		}
	}
	return unset
}

// search prepares a search in the manifest that a finding blames. It returns nil if that is none of them.
func (c *plainCheck) search(e *evaluation, findings []finding.Finding, blamed *finding.Finding) *suggest.Search {
	at := slices.IndexFunc(c.objects, func(object *manifest.Object) bool { return object.String() == blamed.Source.String() })
	if at < 0 {
		return nil
	}
	tree, err := values.Parse(c.objects[at].JSON)
	if err != nil {
		return nil
	}
	trialOf := func(variant *evaluation, findings []finding.Finding) suggest.Trial {
		return suggest.Trial{Problems: findings, Measured: len(variant.order.New.Invalid)+len(variant.order.New.Failed) == 0}
	}
	return suggest.New(suggest.Space{
		Written: tree, Defaulted: tree, Original: trialOf(e, findings),
		Only: func(path values.Path) bool {
			return strings.Contains(path.String(), ".resources.") ||
				slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Source == blamed.Source && path.Equal(f.Path) }) ||
				(path[0].Key == "spec" && slices.Contains([]string{"replicas", "instances", "size", "storageClassName", "storageClass"}, path.Last()))
		},
		Try: func(ctx context.Context, spec *values.Tree) suggest.Trial {
			changed, err := manifest.FromJSON(spec.JSON())
			if err != nil {
				return suggest.Trial{}
			}
			objects := slices.Clone(c.objects)
			objects[at] = changed.InNamespace(c.base.namespace)
			variant := c.evaluate(ctx, objects)
			return trialOf(variant, variant.withWarnings(ctx))
		},
	})
}

// advise looks for a value that fits. It never reports that none does: a manifest states a size twice,
// as request and as limit, and a suggestion changes one field.
func (c *plainCheck) advise(ctx context.Context, e *evaluation, findings []finding.Finding, f *finding.Finding) *finding.Advice {
	if search := c.search(e, findings, f); search != nil {
		if advice := search.For(ctx, f); advice != nil && advice.Value.Text != "" {
			return advice
		}
	}
	return nil
}
