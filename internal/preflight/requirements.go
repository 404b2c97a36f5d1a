package preflight

import (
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
func requirementsOf(p proposal) (found requirements) {
	release, built, declared := p.release, p.built, p.settings.Requirements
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
	if declared = slices.Concat(declared, p.settings.AdditionalRequirements); len(declared) == 0 {
		return found
	}
	spec := defaulted(release, built.facts)
	var before *values.Tree
	if p.prior.release != nil {
		before = defaulted(p.prior.release, built.facts)
	}
	// An expression that fails is reported, unless refused values explain it already.
	holds := func(condition string, otherwise bool) bool {
		result, err := application.Holds(condition, spec)
		if err != nil && !built.refused() {
			found.findings = append(found.findings, unchecked(reason.BadRequirements, subjectOf(release),
				fmt.Sprintf("its requirement %s failed: %s", text.OneLine(condition), text.Truncate(text.OneLine(err.Error()), longestValue*2))))
		}
		return (err == nil && result) || (err != nil && otherwise)
	}
	for _, requirement := range declared {
		if !holds(requirement.When, false) {
			continue
		}
		appliedBefore := before != nil && heldFor(requirement.When, before)
		if !holds(requirement.Rule, true) && (!appliedBefore || heldFor(requirement.Rule, before)) {
			found.findings = append(found.findings, brokenRule(release, requirement, spec))
		}
		if found.now = append(found.now, requirement); appliedBefore {
			found.before = append(found.before, requirement)
		}
	}
	return found
}

func heldFor(condition string, spec *values.Tree) bool {
	held, err := application.Holds(condition, spec)
	return err == nil && held
}

func brokenRule(release *application.Release, requirement v1alpha1.Requirement, spec *values.Tree) finding.Finding {
	problem := finding.Finding{
		Code: reason.RuleNotMet, Outlook: finding.Never, Key: "rule/" + requirement.Rule, Excess: 1,
		Subject: subjectOf(release), Predicate: "breaks the rule " + text.OneLine(requirement.Rule),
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
