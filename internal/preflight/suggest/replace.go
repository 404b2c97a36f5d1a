package suggest

import (
	"context"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/values"
)

const maxFieldsHolding, maxCandidates = 4, 4

// replace tries the problem's own candidates in the fields that may hold the offending value.
func (s *Search) replace(ctx context.Context, problem *finding.Finding) *finding.Advice {
	fields, exact := s.fieldsHolding(problem)
	for _, leaf := range fields[:min(len(fields), maxFieldsHolding)] {
		for _, candidate := range problem.Candidates[:min(len(problem.Candidates), maxCandidates)] {
			value := s.typed(leaf, candidate)
			if trial, made := s.try(ctx, leaf.Path, value); made && s.clears(trial, problem) {
				return &finding.Advice{Field: leaf, Value: value}
			}
		}
	}
	if exact && !isShortage(problem) {
		return &finding.Advice{Field: fields[0]}
	}
	return nil
}

func (s *Search) typed(leaf values.Leaf, text string) values.Scalar {
	if s.Schema.At(leaf.Path).Integer {
		return values.Scalar{Type: values.Number}.Like(text)
	}
	return leaf.Like(text)
}

// fieldsHolding lists the fields to try. exact is set when they hold the very value.
func (s *Search) fieldsHolding(problem *finding.Finding) (leaves []values.Leaf, exact bool) {
	if leaves = s.where(func(leaf values.Leaf) bool { return leaf.Path.Equal(problem.Path) }); len(leaves) > 0 {
		return leaves, true
	}
	if problem.Got != "" {
		leaves = s.where(func(leaf values.Leaf) bool { return sameValue(leaf.Text, problem.Got) })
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

// sameValue says whether two texts are equal, or spell the same quantity.
func sameValue(a, b string) bool {
	if a == b {
		return true
	}
	left, leftOK := quantity.Parse(a)
	right, rightOK := quantity.Parse(b)
	return leftOK && rightOK && left.Cmp(right) == 0
}

// clears says whether the problem is gone, with no new one of its reason in its place.
func (s *Search) clears(trial Trial, problem *finding.Finding) bool {
	of := problem.Code.Reason()
	if !trial.Measured && of != reason.ValidationFailed {
		return false
	}
	return trial.find(problem.Key) == nil && !slices.ContainsFunc(trial.Problems, func(other finding.Finding) bool {
		return other.Code.Reason() == of && other.Outlook == finding.Never && !s.Original.has(&other)
	})
}
