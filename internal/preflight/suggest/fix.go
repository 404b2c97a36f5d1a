package suggest

import (
	"context"
	"slices"
	"strconv"

	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/values"
)

// maxSteps bounds the denials that one fix takes in turn. One step often clears several.
const maxSteps = 16

// A Fix is a spec that was tried and is not denied.
type Fix struct {
	// Patch is the JSON merge patch that makes it of the written spec.
	Patch   *values.Tree
	Changes []Change
}

// Change is a field with its value before the fix, and the value that the fix gives it.
type Change struct {
	values.Leaf
	To values.Scalar
}

// Fix looks for one change that clears every problem that denies. It returns nil if it finds none.
// When time runs out it returns the best that it has seen admitted.
func (s *Search) Fix(ctx context.Context, denies func(*finding.Finding) bool) *Fix {
	// A denial that has only become a warning is admitted but may well not run, so it is the second choice.
	lingers := func(problem *finding.Finding) bool {
		before := s.Original.find(problem.Key)
		return denies(problem) || (problem.Outlook == finding.Unproved && before != nil && denies(before))
	}
	trialsLeft := maxFixTrials
	for _, blocks := range []func(*finding.Finding) bool{lingers, denies} {
		start := &fixer{Search: *s, blocks: blocks}
		start.trialsLeft, start.paired = &trialsLeft, true
		if end := start.clearAll(ctx); end != nil {
			return s.fixTo(end)
		}
	}
	return nil
}

// A fixer is a Search from a spec on the way to a fix.
type fixer struct {
	Search
	blocks func(*finding.Finding) bool
}

// after returns the fixer for the spec with changes, which must have been tried.
func (f *fixer) after(ctx context.Context, changes []values.Leaf) *fixer {
	next := *f
	next.Original, _ = f.tryChanges(ctx, changes)
	next.Written, next.Defaulted = f.apply(f.Written, changes), f.apply(f.Defaulted, changes)
	next.leaves = next.openLeaves()
	return &next
}

func (f *fixer) blocking(trial Trial) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(trial.Problems), func(problem finding.Finding) bool { return !f.blocks(&problem) })
}

// clearAll takes the denials in turn. Wrong values come first, since they may hide a shortage or call for more.
func (f *fixer) clearAll(ctx context.Context) *fixer {
	var lowered [][]lever
	for range maxSteps {
		problems := f.blocking(f.Original)
		if len(problems) == 0 {
			if !f.Original.Measured {
				return nil
			}
			return f.giveBack(ctx, lowered)
		}
		if changes := f.correctOne(ctx, problems); changes != nil {
			f = f.after(ctx, changes)
			continue
		}
		var levers []lever
		for i := 0; i < len(problems) && levers == nil; i++ {
			levers = f.lower(ctx, &problems[i])
		}
		if levers == nil {
			return nil
		}
		f, lowered = f.after(ctx, changesOf(levers)), append(lowered, levers)
	}
	return nil
}

func (f *fixer) correctOne(ctx context.Context, problems []finding.Finding) []values.Leaf {
	for _, problem := range problems {
		if !isShortage(&problem) {
			problem.Candidates = slices.Concat(problem.Candidates, f.fallbacks(&problem))
		}
		if len(problem.Candidates) == 0 {
			continue
		}
		if advice := f.replace(ctx, &problem); advice != nil && advice.Value.Text != "" {
			return []values.Leaf{{Path: advice.Field.Path, Scalar: advice.Value}}
		}
	}
	return nil
}

// fallbacks are values for a field that is refused outright: its schema's minimum, and what it had before an update.
func (f *fixer) fallbacks(problem *finding.Finding) (candidates []string) {
	fields, exact := f.fieldsHolding(problem)
	if !exact {
		return nil
	}
	if minimum := f.Schema.At(fields[0].Path).Minimum; minimum != nil {
		if least := strconv.FormatFloat(*minimum, 'f', -1, 64); isAbove(least, fields[0].Text) {
			candidates = append(candidates, least)
		}
	}
	if before := f.Previous.Get(fields[0].Path); before.Text != "" && before != fields[0].Scalar {
		candidates = append(candidates, before.Text)
	}
	return candidates
}

// giveBack raises again what earlier steps lowered, since a later step may have freed room: fewer
// replicas leave more memory for each.
func (f *fixer) giveBack(ctx context.Context, lowered [][]lever) *fixer {
	for _, earlier := range slices.Concat(lowered[:max(len(lowered)-1, 0)]...) {
		if f.Defaulted.Get(earlier.Path) != earlier.value() {
			continue
		}
		c := &cut{fixer: f, ctx: ctx, short: f.blocks, levers: []lever{earlier}}
		c.levers[0].written = true
		if !c.restore(0) {
			c.raise(0)
		}
		f = f.after(ctx, changesOf(c.levers))
	}
	return f
}

func (s *Search) fixTo(end *fixer) *Fix {
	fix := &Fix{}
	for _, now := range end.Defaulted.Leaves() {
		before, _ := s.Defaulted.Find(now.Path)
		// A value that is back at its default may still override one from elsewhere, so it stays in the patch.
		if before.Scalar != now.Scalar || (end.Written.Get(now.Path) != s.Written.Get(now.Path) && !inList(now.Path)) {
			fix.Patch = fix.Patch.With(now.Path, now.Scalar, end.Written)
			fix.Changes = append(fix.Changes, Change{Leaf: before, To: now.Scalar})
		}
	}
	if len(fix.Changes) == 0 {
		return nil
	}
	return fix
}

func inList(path values.Path) bool {
	return slices.ContainsFunc(path, func(step values.Step) bool { return step.IsIndex })
}
