package preflight

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

// requirements are those that apply to one spec, with the findings of their rules.
type requirements struct {
	// before are those of now that applied to the prior spec too: an update that switches a
	// requirement on must meet it in full.
	now, before []v1alpha1.Requirement
	findings    []finding.Finding
}

// defaulted is the spec as the chart will see it, without the platform's values.
func defaulted(release *application.Release, facts *chartFacts) *values.Tree {
	if facts == nil {
		return release.Defaulted()
	}
	return release.Defaulted().Over(facts.defaults)
}

// addTo hands the capacity checks the requirements on nodes, classes, APIs and sizes.
func (r requirements) addTo(order capacity.Order) capacity.Order {
	order.Requirements, order.OldRequirements = r.now, r.before
	return order
}

// requirementsOf selects a release's requirements by their conditions, and evaluates their rules.
func (e *evaluation) requirementsOf(ctx context.Context) (found requirements) {
	release, built, declared := e.release, e.built, e.settings.Requirements
	if release == nil {
		return found
	}
	if declared == nil && release.Definition != nil {
		var err error
		if declared, err = release.Definition.Requirements(); err != nil {
			why := "the requirements of its definition do not parse: " + text.Truncate(text.OneLine(err.Error()), longestChartError)
			found.findings = append(found.findings, unchecked(reason.BadRequirements, subjectOf(release), why))
		}
	}
	if declared = slices.Concat(declared, e.settings.AdditionalRequirements); len(declared) == 0 {
		return found
	}
	spec := defaulted(release, built.facts)
	var before *values.Tree
	if e.prior.release != nil {
		before = defaulted(e.prior.release, built.facts)
	}
	// An expression that fails is reported, unless refused values explain it already.
	holds := func(condition string, otherwise bool) bool {
		result, err := application.Holds(ctx, condition, spec)
		if err != nil && !built.refused() {
			found.findings = append(found.findings, unchecked(reason.BadRequirements, subjectOf(release),
				fmt.Sprintf("its requirement %s failed: %s", quoteCondition(condition), text.Truncate(text.OneLine(err.Error()), longestValue*2))))
		}
		return (err == nil && result) || (err != nil && otherwise)
	}
	for _, requirement := range declared {
		// Under the other answer to an unknown value, a condition that names it may not hold.
		if (e.env.variant != answers{} && len(e.doubtsAbout(requirement.When)) > 0) || !holds(requirement.When, false) {
			continue
		}
		appliedBefore := before != nil && heldFor(ctx, requirement.When, before)
		if !holds(requirement.Rule, true) && (!appliedBefore || heldFor(ctx, requirement.Rule, before)) {
			broken := brokenRule(release, requirement, spec)
			broken.RestsOn(e.doubtsAbout(requirement.When + " " + requirement.Rule)...)
			found.findings = append(found.findings, broken)
		}
		if found.now = append(found.now, requirement); appliedBefore {
			found.before = append(found.before, requirement)
		}
	}
	return found
}

// quoteCondition leaves room in a message for what went wrong with a long condition.
func quoteCondition(condition string) string {
	const longest = 300
	return text.Truncate(text.OneLine(condition), longest)
}

// doubtsAbout lists the unknown values that a condition names.
func (e *evaluation) doubtsAbout(condition string) (doubts []finding.Doubt) {
	unknown := e.built.unknown
	if e.built.facts == nil {
		unknown = e.release.OwnInputs().Unknowns(e.env.placeholders(), nil)
	}
	for _, path := range application.FieldsOf(condition) {
		field := path.Under(e.release.ValuesField)
		if i := slices.IndexFunc(unknown, func(u application.Unknown) bool { return overlap(u.Path, path) }); i >= 0 {
			field = unknown[i].Path.Under(e.release.ValuesField)
			doubts = append(doubts, finding.Assumed(field, field+" "+unknown[i].Why))
		} else if _, written := e.release.Values.Find(path); e.built.partial && !written {
			doubts = append(doubts, finding.Assumed(field, field+" may be among the values that were not read"))
		}
	}
	return slices.Compact(doubts)
}

func heldFor(ctx context.Context, condition string, spec *values.Tree) bool {
	held, err := application.Holds(ctx, condition, spec)
	return err == nil && held
}

func brokenRule(release *application.Release, requirement v1alpha1.Requirement, spec *values.Tree) finding.Finding {
	problem := finding.Finding{
		Code: reason.RuleNotMet, Outlook: finding.Never, Key: "rule/" + requirement.Rule, Excess: 1,
		Subject: subjectOf(release), Predicate: "breaks the rule " + quoteCondition(requirement.Rule),
	}
	if requirement.Message != "" {
		problem.Details = []string{text.OneLine(requirement.Message)}
	}
	blame(&problem, requirement.Rule, spec)
	return problem
}

// blame points a finding at the first field that a condition names, and offers nearby values to try.
func blame(problem *finding.Finding, condition string, spec *values.Tree) {
	for _, path := range application.FieldsOf(condition) {
		leaf, ok := spec.Find(path)
		if !ok {
			continue
		}
		problem.Path, problem.Got = path, leaf.Text
		if number, whole := leaf.Int(); whole {
			for _, near := range []int64{number + 1, number - 1, number + 2, number - 2} {
				if near > 0 {
					problem.Candidates = append(problem.Candidates, strconv.FormatInt(near, 10))
				}
			}
		} else if leaf.Type == values.Boolean {
			problem.Candidates = []string{strconv.FormatBool(leaf.Text != "true")}
		}
		return
	}
}
