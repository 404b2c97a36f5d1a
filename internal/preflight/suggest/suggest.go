// Package suggest finds the field of a spec that is behind a problem, and a value that clears it.
// A field's name only decides how soon it is tried. Every answer comes from judging a changed spec.
package suggest

import (
	"context"
	"slices"

	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/values"
)

// maxTrials bounds the renderings that one order can cause.
const maxTrials = 96

// Space is a spec and a way to try variants of it.
type Space struct {
	// Written is the spec as submitted, and Defaulted the same with its defaults.
	Written, Defaulted *values.Tree
	// Previous is the defaulted spec that this one replaces, or nil.
	Previous *values.Tree
	Schema   *values.Schema
	// Choices lists, smallest first, the objects that a field may name in place of this one. It may be nil.
	Choices func(name string) []string
	// Switches are the paths that decide which requirements apply.
	Switches []values.Path
	// Only, when set, limits the fields that are tried.
	Only func(path values.Path) bool
	// Original is the trial of Written.
	Original Trial
	Try      func(ctx context.Context, spec *values.Tree) Trial
}

// Trial is what came of one spec.
type Trial struct {
	Problems []finding.Finding
	// Measured is false when the spec was refused or not rendered, so that a problem's absence proves nothing.
	Measured bool
	// Runs is false when the spec makes no pods.
	Runs bool
}

func (t Trial) find(key string) *finding.Finding {
	for i := range t.Problems {
		if t.Problems[i].Key == key {
			return &t.Problems[i]
		}
	}
	return nil
}

// has says whether the trial has the same problem, at least as surely.
func (t Trial) has(problem *finding.Finding) bool {
	same := t.find(problem.Key)
	return same != nil && same.Outlook <= problem.Outlook
}

// Search shares trials between the problems of one order. It is not safe for concurrent use.
type Search struct {
	Space
	leaves []values.Leaf
	trials map[assignment]Trial
}

type assignment struct {
	path  string
	value values.Scalar
}

// New returns a Search.
func New(space Space) *Search {
	leaves := space.Defaulted.Leaves()
	if space.Only != nil {
		leaves = slices.DeleteFunc(leaves, func(leaf values.Leaf) bool { return !space.Only(leaf.Path) })
	}
	return &Search{Space: space, leaves: leaves, trials: map[assignment]Trial{}}
}

// For returns nil when no field was seen to affect the problem.
func (s *Search) For(ctx context.Context, problem *finding.Finding) *finding.Advice {
	switch {
	case len(problem.Candidates) > 0 || problem.Got != "":
		if advice := s.replace(ctx, problem); advice != nil || !isShortage(problem) {
			return advice
		}
		fallthrough
	case isShortage(problem):
		return s.reduce(ctx, problem)
	}
	return nil
}

func (s *Search) exhausted(ctx context.Context) bool {
	return ctx.Err() != nil || len(s.trials) >= maxTrials
}

func (s *Search) try(ctx context.Context, path values.Path, value values.Scalar) (trial Trial, made bool) {
	key := assignment{path.String(), value}
	if trial, ok := s.trials[key]; ok {
		return trial, true
	}
	if s.exhausted(ctx) {
		return Trial{}, false
	}
	trial = s.Try(ctx, s.Written.With(path, value, s.Defaulted))
	if ctx.Err() != nil {
		return Trial{}, false
	}
	s.trials[key] = trial
	return trial, true
}
