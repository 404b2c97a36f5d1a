// Package suggest finds the field of a spec that is behind a problem and a value that clears it, and
// one change that clears every denial at once.
// A field's name only decides how soon it is tried. Every answer comes from judging a changed spec.
package suggest

import (
	"context"
	"slices"

	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/values"
)

// These bound the renderings that one order can cause.
const (
	maxSuggestionTrials = 96
	maxFixTrials        = 192
)

// Space is a spec and a way to try variants of it.
type Space struct {
	// Written is the spec as submitted, and Defaulted the same with its defaults.
	Written, Defaulted *values.Tree
	// Previous is the defaulted spec that this one replaces, or nil.
	Previous *values.Tree
	// Defaults is what an empty spec would have, or nil.
	Defaults *values.Tree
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
	// Unset counts the requests and limits that are missing or zero. A chart that is given a size which it
	// cannot read often leaves one out, and then only seems to fit.
	Unset int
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
	trials map[values.Digest]Trial
	// trialsLeft is shared by the searches that make up one fix.
	trialsLeft *int
	// paired is set when a request and its limit move together.
	paired bool
}

// New returns a Search.
func New(space Space) *Search {
	trials := map[values.Digest]Trial{space.Written.Digest(): space.Original}
	return &Search{Space: space, leaves: space.openLeaves(), trials: trials, trialsLeft: new(maxSuggestionTrials)}
}

func (s Space) openLeaves() []values.Leaf {
	return slices.DeleteFunc(s.Defaulted.Leaves(), func(leaf values.Leaf) bool { return s.Only != nil && !s.Only(leaf.Path) })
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
	return ctx.Err() != nil || *s.trialsLeft <= 0
}

func (s *Search) try(ctx context.Context, path values.Path, value values.Scalar) (trial Trial, made bool) {
	return s.tryChanges(ctx, []values.Leaf{{Path: path, Scalar: value}})
}

func (s *Search) tryChanges(ctx context.Context, changes []values.Leaf) (trial Trial, made bool) {
	spec := s.apply(s.Written, changes)
	if trial, ok := s.trials[spec.Digest()]; ok {
		return trial, true
	}
	if s.exhausted(ctx) {
		return Trial{}, false
	}
	*s.trialsLeft--
	trial = s.Try(ctx, spec)
	if ctx.Err() != nil {
		return Trial{}, false
	}
	s.trials[spec.Digest()] = trial
	return trial, true
}

func (s *Search) apply(spec *values.Tree, changes []values.Leaf) *values.Tree {
	if s.paired {
		changes = s.withPartners(changes)
	}
	for _, change := range changes {
		spec = spec.With(change.Path, change.Scalar, s.Defaulted)
	}
	return spec
}
