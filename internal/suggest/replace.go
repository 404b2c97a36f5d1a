package suggest

import (
	"context"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/values"
)

const maxHolders, maxCandidates = 4, 4

// replace tries the problem's own candidates in the fields that may hold the offending value.
func (s *Search) replace(ctx context.Context, problem *capacity.Problem) *Advice {
	holders, exact := s.holders(problem)
	for _, leaf := range holders[:min(len(holders), maxHolders)] {
		for _, candidate := range problem.Candidates[:min(len(problem.Candidates), maxCandidates)] {
			value := s.typed(leaf, candidate)
			if trial, made := s.try(ctx, leaf.Path, value); made && s.clears(trial, problem) {
				return &Advice{Field: leaf, Value: value}
			}
		}
	}
	if exact && !isShortage(problem) {
		return &Advice{Field: holders[0]}
	}
	return nil
}

func (s *Search) typed(leaf values.Leaf, text string) values.Scalar {
	if s.Schema.At(leaf.Path).Integer {
		return values.Scalar{Type: values.Number}.Like(text)
	}
	return leaf.Like(text)
}

// holders lists the fields to try. exact is set when they hold the very value.
func (s *Search) holders(problem *capacity.Problem) (leaves []values.Leaf, exact bool) {
	if leaves = s.where(func(leaf values.Leaf) bool { return leaf.Path.String() == problem.Path }); len(leaves) > 0 {
		return leaves, true
	}
	if problem.Got != "" {
		leaves = s.where(func(leaf values.Leaf) bool { return SameValue(leaf.Text, problem.Got) })
		slices.SortStableFunc(leaves, func(a, b values.Leaf) int { return nameRank(a.Path, problem) - nameRank(b.Path, problem) })
		if len(leaves) > 0 {
			return leaves, true
		}
	}
	return s.where(func(leaf values.Leaf) bool {
		if problem.Code.Reason() == reason.StorageNotAvailable && strings.Contains(strings.ToLower(leaf.Path.Last()), "class") {
			return true
		}
		return problem.Resource != "" && nameRank(leaf.Path, problem) == namesResource
	}), false
}

func (s *Search) where(keep func(values.Leaf) bool) []values.Leaf {
	return slices.DeleteFunc(slices.Clone(s.leaves), func(leaf values.Leaf) bool { return !keep(leaf) })
}

// SameValue says whether two texts are equal, or spell the same quantity.
func SameValue(a, b string) bool {
	if a == b {
		return true
	}
	left, leftOK := footprint.ParseQuantity(a)
	right, rightOK := footprint.ParseQuantity(b)
	return leftOK && rightOK && left.Cmp(right) == 0
}

// clears says whether the problem is gone, with no new one of its reason in its place.
func (s *Search) clears(trial Trial, problem *capacity.Problem) bool {
	of := problem.Code.Reason()
	if !trial.Measured && of != reason.ValidationFailed {
		return false
	}
	return trial.find(problem.Key) == nil && !slices.ContainsFunc(trial.Problems, func(other capacity.Problem) bool {
		return other.Code.Reason() == of && other.Outlook == capacity.Never && !s.Original.has(&other)
	})
}
