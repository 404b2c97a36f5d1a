package suggest

import (
	"math"
	"slices"

	"github.com/headroom-k8s/headroom/internal/finding"
)

// valueSearch looks for the highest position of a field at which no problem blocks.
type valueSearch struct {
	// field passes at its least position, and fails at its present one, which gave top.
	field  tunableField
	top    Trial
	try    func(position int64) (trial Trial, made bool)
	blocks func(*finding.Finding) bool
}

type point struct {
	position float64
	trial    Trial
}

func (v *valueSearch) passes(trial Trial) bool {
	return trial.Measured && !slices.ContainsFunc(trial.Problems, func(p finding.Finding) bool { return v.blocks(&p) })
}

// highest keeps a passing and a failing position and closes the gap. Demand is linear in most
// fields, so two failures predict the answer; where the prediction misses, it bisects.
func (v *valueSearch) highest() (position int64, settled bool) {
	low, high := v.field.least, int64(math.Ceil(v.field.present))
	last := point{v.field.present, v.top}
	next, predictions := high-max(1, high/16), 0
	if !v.field.numeric {
		next = low
	}
	for high-low > 1 {
		predicted := next > low && next < high
		if !predicted {
			next = low + (high-low)/2
		}
		trial, made := v.try(next)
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
