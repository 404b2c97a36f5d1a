package suggest

import (
	"context"
	"slices"

	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/reason"
)

const (
	maxFields = 16
	// A rule such as "replicas must be odd" is met by stepping down this far at most.
	maxStepsDown = 3
)

// isShortage says whether a smaller order could clear the problem.
func isShortage(problem *finding.Finding) bool {
	switch problem.Code.Reason() {
	case reason.QuotaExceeded, reason.SchedulingFailed:
		return true
	case reason.LimitRangeViolated, reason.StorageNotAvailable:
		return problem.Resource != ""
	}
	return isUnmetByCluster(problem)
}

// isUnmetByCluster says whether a problem is a requirement that only goes when it no longer applies.
func isUnmetByCluster(problem *finding.Finding) bool {
	return problem.Code == reason.RequiredNodesMissing || problem.Code == reason.RequiredClassMissing || problem.Code == reason.RequiredAPIMissing
}

// reduce tries each likely field at its least value. For the first that clears the problem, it then
// finds the largest value that does.
func (s *Search) reduce(ctx context.Context, problem *finding.Finding) *finding.Advice {
	var best *finding.Advice
	leastExcess := problem.Excess
	fields := s.tunableFields(problem)
	for _, field := range fields[:min(len(fields), maxFields)] {
		lowest, ok := s.lowest(ctx, &field)
		if !ok || (s.Original.Runs && !lowest.Runs) {
			continue
		}
		if lowest.has(problem) {
			if left := lowest.find(problem.Key).Excess; left < leastExcess {
				best, leastExcess = &finding.Advice{Field: field.Leaf, Hopeless: true}, left
			}
			continue
		}
		if advice := s.advise(ctx, field, lowest, problem.Surge); advice != nil {
			return advice
		}
		if leastExcess > 0 {
			best, leastExcess = &finding.Advice{Field: field.Leaf, Hopeless: true}, 0
		}
	}
	if best != nil && s.exhausted(ctx) {
		best.Hopeless = false
	}
	return best
}

// lowest tries the field's least value. A chart may refuse that, so it moves up until one is taken.
func (s *Search) lowest(ctx context.Context, field *tunableField) (Trial, bool) {
	for _, share := range []float64{0, 1.0 / 8, 1.0 / 2} {
		position := max(field.least, int64(field.present*share))
		if trial, _ := s.try(ctx, field.Path, field.at(position)); trial.Measured {
			field.least = position
			return trial, true
		}
	}
	return Trial{}, false
}

// advise looks for the highest value that has no shortage beyond those of the lowest one. One value
// then answers all the findings that the field causes. With surge, a rollout's extra pod must fit too.
func (s *Search) advise(ctx context.Context, field tunableField, lowest Trial, surge bool) *finding.Advice {
	v := &valueSearch{field: field, top: s.Original, blocks: func(problem *finding.Finding) bool {
		return isShortage(problem) && (surge || !problem.Surge) && !lowest.has(problem)
	}}
	v.try = func(position int64) (Trial, bool) { return s.try(ctx, field.Path, v.field.at(position)) }
	highest, settled := v.highest()
	if field.wholeCores != nil && highest%1000 == 999 {
		// Passing right up to a whole number shows a chart that cannot read fractions and takes them for 0.
		v.field = *field.wholeCores
		highest, settled = v.highest()
	}
	for position := highest; position >= max(v.field.least, highest-maxStepsDown); position-- {
		trial, _ := v.try(position)
		refusedAnew := slices.ContainsFunc(trial.Problems, func(p finding.Finding) bool {
			return p.Outlook == finding.Never && !s.Original.has(&p)
		})
		// A search that was cut short may have found only the least value, which is no useful advice.
		if v.passes(trial) && !refusedAnew && (settled || position > v.field.least) {
			return &finding.Advice{Field: field.Leaf, Value: v.field.at(position), OrLess: v.field.numeric && position == highest && position > 1}
		}
	}
	return nil
}
