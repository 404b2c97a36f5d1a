package preflight

import (
	"context"
	"slices"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/manifest"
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
	// variant is an other answer that the order's charts are rendered with. All doubts that share one are tried at once.
	variant answers
	// quiet keeps the doubt out of a report unless a finding rests on it.
	quiet bool
}

// ask records the doubts of a rendering.
func (b *build) ask(open []question) {
	for _, q := range open {
		b.doubts = append(b.doubts, doubt{Doubt: q.Doubt, variant: q.other, quiet: q.quiet})
	}
}

// doubtDependencies lets the releases that one waits for excuse what its own objects lack.
func (b *build) doubtDependencies(j *job, objects []*manifest.Object) {
	reaches := func(f *finding.Finding) bool {
		return lacksInstallable(f) && (j.at.depth == 0 || slices.ContainsFunc(objects, func(o *manifest.Object) bool {
			return o.Kind == f.Source.Kind && o.Meta.Name == f.Source.Name
		}))
	}
	for _, d := range j.dependencies {
		b.doubts = append(b.doubts, doubt{Doubt: d, reaches: reaches})
	}
}

// withDoubts adds doubts that hold for every order of the request.
func (env environment) withDoubts(doubts ...doubt) *environment {
	env.doubts = slices.Concat(env.doubts, doubts)
	return &env
}

// settle turns the findings that rest on a doubt into warnings.
func (e *evaluation) settle(ctx context.Context, found []finding.Finding) {
	for _, d := range slices.Concat(e.built.doubts, e.env.doubts, []doubt{hookRace, jobTurns, constraintsUnderWay}) {
		for i := range found {
			if d.reaches != nil && d.reaches(&found[i]) {
				found[i].RestsOn(d.Doubt)
			}
		}
		if other := *e; d.otherwise != nil && slices.ContainsFunc(found, finding.Finding.Proved) && d.otherwise(ctx, &other) {
			finding.KeepProved(found, other.judge(ctx), d.Doubt)
		}
	}
	for i := range found {
		f := &found[i]
		if what := e.env.placeholders().Explain(f.Got + " " + f.Subject + " " + f.Predicate); what != "" {
			f.RestsOn(finding.Assumed(what, "it quotes "+what))
		}
	}
	e.tryVariants(ctx, found)
	if e.built.madeUp {
		withoutMadeUp(found, subjectOf(e.release))
	}
}

// tryVariants renders the order again under each other answer, for as long as some finding is proved.
func (e *evaluation) tryVariants(ctx context.Context, found []finding.Finding) {
	sharing := map[answers][]finding.Doubt{}
	var variants []answers
	for _, d := range e.built.doubts {
		if d.variant == (answers{}) || slices.Contains(e.env.harmless, d.variant) || slices.Contains(sharing[d.variant], d.Doubt) {
			continue
		}
		if sharing[d.variant] = append(sharing[d.variant], d.Doubt); len(sharing[d.variant]) == 1 {
			variants = append(variants, d.variant)
		}
	}
	step, cancel := withTimeShare(ctx, 0.5)
	defer cancel()
	for _, variant := range variants {
		before := countProved(found)
		if before == 0 {
			return
		}
		env := *e.env
		env.variant = variant
		other := unevaluated(&env, e.withRelease(step, &env, e.release), e.order.Pending)
		if other.built.stopped() && !e.built.stopped() {
			// Doubt that slowness caused excuses nothing.
			continue
		}
		finding.KeepProved(found, other.judge(ctx), sharing[variant]...)
		if countProved(found) == before && variant.present != "" {
			// Nearly every chart looks up a Secret to keep a password, and a search makes dozens of trials.
			settled := *e.env
			settled.harmless = append(slices.Clip(settled.harmless), variant)
			e.env = &settled
		}
	}
}

func countProved(found []finding.Finding) (count int) {
	for i := range found {
		if found[i].Proved() {
			count++
		}
	}
	return count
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
		if !d.quiet {
			add(d.Doubt)
		}
	}
	return all
}
