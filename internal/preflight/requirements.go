package preflight

import (
	"fmt"
	"strconv"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

// demands are the requirements that apply to one spec.
type demands struct {
	// before are those of now that applied to the previous spec too: an update that switches a
	// requirement on must meet it in full.
	now, before []v1alpha1.Requirement
	problems    []capacity.Problem
}

// defaulted is the spec as the chart will see it, less the platform's values.
func defaulted(release *application.Release, facts *chartFacts) *values.Tree {
	if facts == nil {
		return release.Defaulted()
	}
	return release.Defaulted().Over(facts.defaults)
}

func (j *judgement) demandsOf(release *application.Release, built *build) demands {
	var found demands
	requirements := j.settings.Requirements
	if requirements == nil && release.Definition != nil {
		var err error
		if requirements, err = release.Definition.Requirements(); err != nil {
			why := "the requirements of its definition do not parse: " + text.Truncate(text.OneLine(err.Error()), longestChartError)
			found.problems = append(found.problems, unchecked(reason.BadRequirements, subjectOf(release), why))
		}
	}
	if len(requirements) == 0 {
		return found
	}
	spec := defaulted(release, built.facts)
	var before *values.Tree
	if j.previous != nil {
		before = defaulted(j.previous, built.facts)
	}
	// An expression that fails is reported, unless refused values explain it already.
	holds := func(condition string, otherwise bool) bool {
		result, err := application.Holds(condition, spec)
		if err != nil && !built.refused() {
			found.problems = append(found.problems, unchecked(reason.BadRequirements, subjectOf(release),
				fmt.Sprintf("its requirement %s failed: %s", text.OneLine(condition), text.Truncate(text.OneLine(err.Error()), longestValue*2))))
		}
		return (err == nil && result) || (err != nil && otherwise)
	}
	for _, requirement := range requirements {
		if !holds(requirement.When, false) {
			continue
		}
		appliedBefore := before != nil && heldFor(requirement.When, before)
		if !holds(requirement.Rule, true) && (!appliedBefore || heldFor(requirement.Rule, before)) {
			found.problems = append(found.problems, brokenRule(release, requirement, spec))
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

func brokenRule(release *application.Release, requirement v1alpha1.Requirement, spec *values.Tree) capacity.Problem {
	problem := capacity.Problem{
		Code: reason.RuleNotMet, Outlook: capacity.Never, Key: "rule/" + requirement.Rule, Excess: 1,
		Subject: subjectOf(release), Predicate: "breaks the rule " + text.OneLine(requirement.Rule),
	}
	if requirement.Message != "" {
		problem.Details = []string{text.OneLine(requirement.Message)}
	}
	blame(&problem, requirement.Rule, spec)
	return problem
}

// blame points a problem at the first field that a condition names, with its neighbouring values to try.
func blame(problem *capacity.Problem, condition string, spec *values.Tree) {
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
