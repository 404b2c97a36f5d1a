package preflight

import (
	"context"
	"slices"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/finding"
)

// A denial needs every input known and settled, and a doubt excuses only what it could change. So
// whatever reads a doubtful input records a doubt, and settle applies them all to the findings.

const maxAssumptions = 32

// A doubt is a doubtful input, with one way to tell what it could change.
type doubt struct {
	finding.Doubt
	// reaches says whether the input could change a finding.
	reaches func(*finding.Finding) bool
	// otherwise gives the input its other answer in a copy of the evaluation, which is then judged
	// again. It returns false if there is no other answer to try.
	otherwise func(ctx context.Context, other *evaluation) bool
}

// withDoubts adds doubts that hold for every order of the request.
func (env environment) withDoubts(doubts ...doubt) *environment {
	env.doubts = slices.Concat(env.doubts, doubts)
	return &env
}

// settle turns the findings that rest on a doubt into warnings.
func (e *evaluation) settle(ctx context.Context, found []finding.Finding) {
	for _, d := range slices.Concat(e.built.doubts, e.env.doubts) {
		for i := range found {
			if d.reaches != nil && d.reaches(&found[i]) {
				found[i].RestsOn(d.Doubt)
			}
		}
		if other := *e; d.otherwise != nil && slices.ContainsFunc(found, finding.Finding.Proved) && d.otherwise(ctx, &other) {
			finding.KeepProved(found, other.judge(ctx), d.Doubt)
		}
	}
}

// assumptions lists the order's own doubtful inputs, and any other that a finding rests on.
func (e *evaluation) assumptions() []v1alpha1.Assumption {
	var all []v1alpha1.Assumption
	add := func(d finding.Doubt) {
		if len(all) < maxAssumptions && !slices.Contains(all, v1alpha1.Assumption(d)) {
			all = append(all, v1alpha1.Assumption(d))
		}
	}
	for _, f := range e.findings {
		for _, d := range f.Doubts {
			add(d)
		}
	}
	for _, d := range e.built.doubts {
		add(d.Doubt)
	}
	return all
}
