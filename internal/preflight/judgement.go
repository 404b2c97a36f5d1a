package preflight

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/policy"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/suggest"
	"github.com/headroom-k8s/headroom/internal/values"
)

// A judgement is one release on its way through the checks.
type judgement struct {
	*run
	release *application.Release
	// previous is the release that this one replaces, or nil.
	previous *application.Release
	// asToday judges a stored release as a new order.
	asToday  bool
	settings policy.Settings

	built, before *build
	pending       []capacity.Pending
}

func (r *run) judgementOf(release, previous *application.Release) *judgement {
	return &judgement{run: r, release: release, previous: previous, settings: r.settings(release.Namespace, release.AsApplication().Kind)}
}

// unchanged says whether an update leaves the chart and its values as they were.
func (j *judgement) unchanged() bool {
	return j.previous != nil && j.release.InstallsAs(j.previous)
}

func (j *judgement) render(ctx context.Context) {
	step, cancel := share(ctx, 0.5)
	defer cancel()
	j.built = j.build(step, j.release, j.previous != nil)
	if j.previous != nil {
		step, cancel := share(ctx, 0.4)
		defer cancel()
		j.before = j.build(step, j.previous, true)
	}
}

func (j *judgement) view(built *build) *cluster.View {
	if len(built.surroundings) > 0 {
		if brought, err := cluster.Overlay(j.source, built.surroundings); err == nil {
			return brought.View()
		}
	}
	return j.source.View()
}

func (j *judgement) order(built *build) capacity.Order {
	order := capacity.Order{
		Namespace: j.release.Namespace, New: built.footprint, Owns: j.release.Owns(),
		Pending: j.pending, Options: j.settings.Capacity, Memo: j.worked,
	}
	if j.asToday {
		order.Prior = capacity.PriorLive
	}
	if apis := j.source.APIs(); apis != nil {
		order.APIs = apis.Versions
	}
	if j.before != nil && j.before.refused() {
		// The stored spec never ran, but an earlier one may still.
		order.Prior = capacity.PriorStored
	} else if j.before != nil {
		order.Old = j.before.footprint
	}
	return order
}

// problems returns everything that stands in the way of a variant of the release, worst first.
func (j *judgement) problems(ctx context.Context, release *application.Release, built *build) []capacity.Problem {
	demands := j.demandsOf(release, built)
	problems := slices.Concat(j.newSince(slices.Concat(built.problems, flaws(built.footprint))), demands.problems, built.caveats)
	view, order := j.view(built), j.order(built)
	// Against a previous spec that is only partly known, an update would look larger than it is.
	comparable := j.before == nil || !j.before.skipped() || j.before.doubt != ""
	whole := comparable && !built.skipped()
	if whole {
		order.Requirements, order.OldRequirements = demands.now, demands.before
	}
	if comparable {
		problems = append(problems, checked(ctx, view, order)...)
	} else if !built.skipped() {
		problems = append(problems, unchecked(reason.RenderStopped, subjectOf(release), "its present spec could not be rendered to compare with"))
	}
	if !whole {
		problems = append(problems, j.statedProblems(ctx, release, built, demands)...)
	}
	if built.doubt != "" {
		problems = doubted(problems, built.doubt)
	}
	return worstFirst(problems)
}

// statedProblems judges the requirements and what the spec says outright, so that a chart that is
// missing or made slow does not let through what the spec alone rules out.
func (j *judgement) statedProblems(ctx context.Context, release *application.Release, built *build, demands demands) []capacity.Problem {
	now := stated(release, built.platform)
	order := j.order(&build{footprint: &now.footprint})
	order.Requirements, order.OldRequirements = demands.now, demands.before
	problems := flaws(&now.footprint)
	if j.previous != nil {
		before := stated(j.previous, built.platform)
		// What the previous spec left to a preset is in use, though it was never stated.
		order.Old = &before.footprint
		problems = without(problems, flaws(order.Old))
		now.resources = slices.DeleteFunc(now.resources, func(name corev1.ResourceName) bool { return !slices.Contains(before.resources, name) })
	}
	for _, problem := range capacity.Check(ctx, j.source.View(), order) {
		if now.proves(problem) {
			problems = append(problems, problem)
		}
	}
	return problems
}

// newSince drops the flaws that the previous spec had too.
func (j *judgement) newSince(problems []capacity.Problem) []capacity.Problem {
	if j.before == nil {
		return problems
	}
	return without(problems, slices.Concat(j.before.problems, flaws(j.before.footprint)))
}

func without(problems, earlier []capacity.Problem) []capacity.Problem {
	return slices.DeleteFunc(problems, func(problem capacity.Problem) bool {
		return problem.Outlook != capacity.Unknown &&
			slices.ContainsFunc(earlier, func(old capacity.Problem) bool { return old.Key == problem.Key })
	})
}

func doubted(problems []capacity.Problem, doubt string) []capacity.Problem {
	for i := range problems {
		if problem := &problems[i]; problem.Outlook < capacity.Unproved {
			problem.Outlook, problem.Details = capacity.Unproved, append(slices.Clip(problem.Details), doubt)
		}
	}
	return problems
}

func worstFirst(problems []capacity.Problem) []capacity.Problem {
	slices.SortStableFunc(problems, func(a, b capacity.Problem) int { return int(a.Outlook - b.Outlook) })
	return problems
}

// search returns nil where trials would prove nothing or take too long.
func (j *judgement) search(ctx context.Context, problems []capacity.Problem) *suggest.Search {
	if j.shed || j.built.stopped() {
		return nil
	}
	trial := func(built *build, problems []capacity.Problem) suggest.Trial {
		// A trial that fails to render has no shortage, and must not pass for that.
		measured := !built.refused() && len(built.problems) <= len(j.built.problems) && !built.stopped()
		runs := built.skipped() || slices.ContainsFunc(built.footprint.PodSets, func(set footprint.PodSet) bool { return set.Count > 0 || set.PerNode })
		return suggest.Trial{Problems: problems, Measured: measured, Runs: runs}
	}
	space := suggest.Space{
		Written: j.release.Values, Defaulted: defaulted(j.release, j.built.facts), Original: trial(j.built, problems),
		Choices: func(name string) []string { return choices(ctx, j.readerFor(j.release), j.built.reads, name) },
		Try: func(ctx context.Context, spec *values.Tree) suggest.Trial {
			variant := j.release.WithValues(spec)
			built := j.build(ctx, variant, j.previous != nil)
			return trial(built, j.problems(ctx, variant, built))
		},
	}
	for _, requirement := range j.demandsOf(j.release, j.built).now {
		space.Switches = append(space.Switches, application.FieldsOf(requirement.When)...)
	}
	if j.previous != nil {
		space.Previous = defaulted(j.previous, j.built.facts)
	}
	if j.built.facts != nil {
		space.Schema = j.built.facts.schema
	}
	if space.Schema == nil && j.release.Definition != nil {
		space.Schema = j.release.Definition.Schema()
	}
	return suggest.New(space)
}

// result words the problems. With advise, it also searches for values that fit.
func (j *judgement) result(ctx context.Context, problems []capacity.Problem, ceiling v1alpha1.Action, advise bool) v1alpha1.Result {
	result := newResult(j.release.Kind, j.release.Namespace, j.release.Name)
	if len(problems) == 0 {
		return result
	}
	var search *suggest.Search
	if advise {
		search = j.search(ctx, problems)
	}
	step, cancel := share(ctx, 0.85)
	defer cancel()
	j.record(&result, j.settings, ceiling, problems, func(problem *capacity.Problem, worthTrials bool) v1alpha1.Finding {
		var advice *suggest.Advice
		if search != nil && worthTrials {
			advice = search.For(step, problem)
		}
		return releaseFinding(j.release, problem, advice)
	})
	return result
}
