package preflight

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/values"
)

// An evaluation is a rendered proposal with its findings, and with everything that they were found from.
type evaluation struct {
	proposal
	env   *environment
	view  *cluster.View
	order capacity.Order
	// requirements are those that apply to the release.
	requirements requirements
	// findings are sorted worst first. Policy has not been applied to them.
	findings []finding.Finding
}

// evaluate finds everything that stands in a rendered proposal's way. The webhook, bundles, stored
// applications and each trial of a suggestion all go through it.
func evaluate(ctx context.Context, env *environment, p proposal, pending []capacity.Pending) *evaluation {
	e := unevaluated(env, p, pending)
	found := e.judge(ctx)
	e.settle(ctx, found)
	e.findings = finding.WorstFirst(found)
	return e
}

// judge runs every check, taking each input as it is given.
func (e *evaluation) judge(ctx context.Context) []finding.Finding {
	e.requirements = e.requirementsOf(ctx)
	return e.validated(ctx, slices.Concat(
		e.newFaults(),
		e.requirements.findings,
		e.built.caveats,
		e.awaitedNamespaces(ctx),
		e.checkCapacity(ctx),
	))
}

// unevaluated is an evaluation without findings, for a proposal that is only to be described.
func unevaluated(env *environment, p proposal, pending []capacity.Pending) *evaluation {
	env = env.withFixedView()
	e := &evaluation{proposal: p, env: env, view: env.source.View(), order: capacity.Order{
		Namespace: p.namespace, New: p.built.footprint, Prior: p.prior.state, Installs: p.installs, Pending: pending, Options: p.settings.Capacity, Memo: env.checkMemo,
	}}
	if withConstraints, err := cluster.Overlay(env.source, p.built.constraints); err == nil {
		e.view = withConstraints.View()
	}
	if p.release != nil {
		e.order.Owns = p.release.Owns()
	}
	if apis := env.source.APIs(); apis != nil {
		e.order.APIs = apis.Versions
		if brought := env.bundleAPIs(false); len(brought) > 0 {
			e.order.APIs = slices.Sorted(slices.Values(slices.Concat(apis.Versions, brought)))
		}
	}
	if p.prior.built != nil && p.prior.state != capacity.PriorStored {
		e.order.Old = p.prior.built.footprint
	}
	e.addHelmSteps()
	return e
}

// newFaults lists what is wrong whatever room the cluster has, except what was wrong before too.
func (p proposal) newFaults() []finding.Finding {
	if p.prior.built == nil {
		return p.built.faults()
	}
	return without(p.built.faults(), p.prior.built.faults())
}

func without(findings, earlier []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(findings, func(f finding.Finding) bool {
		return f.Outlook != finding.Unknown && slices.ContainsFunc(earlier, func(old finding.Finding) bool { return old.Key == f.Key })
	})
}

// checkCapacity checks what was rendered. If a chart was skipped it also checks what the spec
// states, so that a missing or slow chart does not let through what the spec alone rules out.
func (e *evaluation) checkCapacity(ctx context.Context) []finding.Finding {
	before := e.prior.built
	// Against a prior spec that is only partly known, an update would look larger than it is.
	priorKnown := before == nil || !before.skipped()
	switch {
	case priorKnown && !e.built.skipped():
		return checkFootprint(ctx, e.view, e.requirements.addTo(e.order))
	case priorKnown:
		return append(checkFootprint(ctx, e.view, e.order), e.checkStated(ctx)...)
	case e.built.skipped():
		return e.checkStated(ctx)
	}
	noComparison := unchecked(reason.RenderStopped, subjectOf(e.release), "its present spec could not be rendered to compare with")
	return append([]finding.Finding{noComparison}, e.checkStated(ctx)...)
}

// checkStated judges the spec without its chart. A section that only repeats the definition's defaults
// may be one that the chart leaves out, so a denial must hold without those too.
func (e *evaluation) checkStated(ctx context.Context) []finding.Finding {
	found := e.checkSections(ctx, nil)
	if slices.ContainsFunc(found, finding.Finding.Proved) {
		guessed := finding.Assumed("its default sizes", "without its chart, it is not known which of its default sections are used")
		finding.KeepProved(found, e.checkSections(ctx, chosenSections(e.release)), guessed)
	}
	return found
}

func (e *evaluation) checkSections(ctx context.Context, only func(values.Path) bool) []finding.Finding {
	now := statedIn(e.release, e.built.platform, only)
	order := e.requirements.addTo(e.order)
	order.New = &now.footprint
	found := invalidValues(order.New)
	if e.prior.release != nil {
		before := statedIn(e.prior.release, e.built.platform, only)
		order.Old = &before.footprint
		found = without(found, invalidValues(order.Old))
		// A resource that the prior spec left to a preset is in use to an unknown amount, so it cannot be compared.
		now.resources = slices.DeleteFunc(now.resources, func(name corev1.ResourceName) bool { return !slices.Contains(before.resources, name) })
	}
	for _, f := range capacity.Check(ctx, e.env.source.View(), order) {
		if now.proves(f) {
			found = append(found, f)
		}
	}
	return found
}

// asPending is what the proposal takes from later orders until it runs.
func (e *evaluation) asPending() capacity.Pending {
	pending := pendingOf(e.release, e.built)
	// A release that is suspended or was not rendered keeps what it has.
	if len(e.built.releases) > 0 && !e.built.skipped() {
		pending.Old = e.order.Old
	}
	return pending
}
