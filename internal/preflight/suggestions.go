package preflight

import (
	"context"
	"slices"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/preflight/suggest"
	"github.com/headroom-k8s/headroom/internal/values"
)

// withValues evaluates the release with other values, against the same view, prior and pending orders.
func (e *evaluation) withValues(ctx context.Context, spec *values.Tree) *evaluation {
	return evaluate(ctx, e.env, e.withRelease(ctx, e.env, e.release.WithValues(spec)), e.order.Pending)
}

// search prepares a search for values that fit. It returns nil where trials would take too long.
func (e *evaluation) search(ctx context.Context) *suggest.Search {
	if e.env.skipRendering || e.built.stopped() {
		return nil
	}
	reader := releaseReader{env: e.env, release: e.release.Stored, trusted: e.built.trusted}
	space := suggest.Space{
		Written: e.release.Values, Defaulted: defaulted(e.release, e.built.facts), Original: e.trialOf(e),
		Choices: func(name string) []string { return choices(ctx, reader, e.built.lookups, name) },
		Try:     func(ctx context.Context, spec *values.Tree) suggest.Trial { return e.trialOf(e.withValues(ctx, spec)) },
	}
	for _, requirement := range e.requirements.now {
		space.Switches = append(space.Switches, application.FieldsOf(requirement.When)...)
	}
	if e.prior.release != nil {
		space.Previous = defaulted(e.prior.release, e.built.facts)
	}
	if e.built.facts != nil {
		space.Schema = e.built.facts.schema
	}
	if space.Schema == nil && e.release.Definition != nil {
		space.Schema = e.release.Definition.Schema()
	}
	return suggest.New(space)
}

func (e *evaluation) trialOf(variant *evaluation) suggest.Trial {
	built := variant.built
	return suggest.Trial{
		Problems: variant.findings,
		// A variant that fails to render has no shortage either, and must not be taken for one that fits.
		Measured: !built.refused() && len(built.failures) <= len(e.built.failures) && !built.stopped(),
		Runs:     built.skipped() || slices.ContainsFunc(built.footprint.PodSets, func(set footprint.PodSet) bool { return set.Count > 0 || set.PerNode }),
	}
}
