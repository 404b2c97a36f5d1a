package suggest

import (
	"context"
	"math"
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
		search := valueSearch{Search: s, field: field, lowest: lowest, surge: problem.Surge}
		if advice := search.advise(ctx); advice != nil {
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

// valueSearch looks for the highest position that has no shortage beyond those of the lowest one.
// One value then answers all the findings that the field causes.
type valueSearch struct {
	*Search
	field  tunableField
	lowest Trial
	// surge is set when a rollout's extra pod must fit too.
	surge bool
}

type point struct {
	position float64
	trial    Trial
}

func (v *valueSearch) blocks(problem *finding.Finding) bool {
	return isShortage(problem) && (v.surge || !problem.Surge) && !v.lowest.has(problem)
}

func (v *valueSearch) passes(trial Trial) bool {
	return trial.Measured && !slices.ContainsFunc(trial.Problems, func(p finding.Finding) bool { return v.blocks(&p) })
}

func (v *valueSearch) advise(ctx context.Context) *finding.Advice {
	highest, settled := v.highest(ctx)
	if wholeCores := v.field.wholeCores; wholeCores != nil && highest%1000 == 999 {
		// Passing right up to a whole number shows a chart that cannot read fractions and takes them for 0.
		v.field = *wholeCores
		highest, settled = v.highest(ctx)
	}
	for position := highest; position >= max(v.field.least, highest-maxStepsDown); position-- {
		value := v.field.at(position)
		trial, _ := v.try(ctx, v.field.Path, value)
		refusedAnew := slices.ContainsFunc(trial.Problems, func(p finding.Finding) bool {
			return p.Outlook == finding.Never && !v.Original.has(&p)
		})
		// A search that was cut short may have found only the least value, which is no useful advice.
		if v.passes(trial) && !refusedAnew && (settled || position > v.field.least) {
			return &finding.Advice{Field: v.field.Leaf, Value: value, OrLess: v.field.numeric && position == highest && position > 1}
		}
	}
	return nil
}

// highest keeps a passing and a failing position and closes the gap. Demand is linear in most
// fields, so two failures predict the answer; where the prediction misses, it bisects.
func (v *valueSearch) highest(ctx context.Context) (position int64, settled bool) {
	low, high := v.field.least, int64(math.Ceil(v.field.present))
	last := point{v.field.present, v.Original}
	next, predictions := high-max(1, high/16), 0
	if !v.field.numeric {
		next = low
	}
	for high-low > 1 {
		predicted := next > low && next < high
		if !predicted {
			next = low + (high-low)/2
		}
		trial, made := v.try(ctx, v.field.Path, v.field.at(next))
		if !made {
			return low, false
		}
		tried := next
		if v.passes(trial) {
			low = tried
		} else {
			high = tried
		}
		switch predictions++; {
		case !v.field.numeric || predictions > 6:
			next = low
		case tried == high:
			next = v.predict(last, point{float64(tried), trial}, low)
			last = point{float64(tried), trial}
		case predicted && predictions > 1:
			next = tried + 1
		}
	}
	return low, true
}

// predict extends each blocking problem's excess in a straight line to where it is zero.
func (v *valueSearch) predict(upper, lower point, low int64) int64 {
	root := math.Inf(1)
	for i := range lower.trial.Problems {
		problem := &lower.trial.Problems[i]
		before := upper.trial.find(problem.Key)
		if !v.blocks(problem) || before == nil || before.Excess <= problem.Excess {
			continue
		}
		slope := (before.Excess - problem.Excess) / (upper.position - lower.position)
		root = min(root, lower.position-problem.Excess/slope)
	}
	if math.IsInf(root, 0) {
		return low
	}
	const roundingError = 1e-6
	return int64(min(max(root+roundingError, float64(low+1)), lower.position-1))
}
