// Package suggest finds the field of a spec that is behind a problem, and a value that clears it.
// Names only set the order in which fields are tried: every answer comes from a trial.
package suggest

import (
	"context"
	"slices"

	"github.com/headroom-k8s/headroom/internal/capacity"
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
	Problems []capacity.Problem
	// Measured is false when the spec was refused or not rendered, so that a problem's absence proves nothing.
	Measured bool
	// Runs is false when the spec makes no pods.
	Runs bool
}

func (t Trial) find(key string) *capacity.Problem {
	for i := range t.Problems {
		if t.Problems[i].Key == key {
			return &t.Problems[i]
		}
	}
	return nil
}

// has says whether the trial has the same problem, at least as surely.
func (t Trial) has(problem *capacity.Problem) bool {
	same := t.find(problem.Key)
	return same != nil && same.Outlook <= problem.Outlook
}

// Advice names a field and what to do with it.
type Advice struct {
	Field values.Leaf
	// Value passed a trial. Its Text is empty when none did.
	Value values.Scalar
	// OrLess is set when Value is the largest that passes.
	OrLess bool
	// Hopeless is set when even the field's least value fails.
	Hopeless bool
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
func (s *Search) For(ctx context.Context, problem *capacity.Problem) *Advice {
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

func (s *Search) spent(ctx context.Context) bool {
	return ctx.Err() != nil || len(s.trials) >= maxTrials
}

func (s *Search) try(ctx context.Context, path values.Path, value values.Scalar) (trial Trial, made bool) {
	key := assignment{path.String(), value}
	if trial, ok := s.trials[key]; ok {
		return trial, true
	}
	if s.spent(ctx) {
		return Trial{}, false
	}
	trial = s.Try(ctx, s.Written.With(path, value, s.Defaulted))
	if ctx.Err() != nil {
		return Trial{}, false
	}
	s.trials[key] = trial
	return trial, true
}
