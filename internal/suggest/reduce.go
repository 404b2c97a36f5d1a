package suggest

import (
	"context"
	"math"
	"slices"

	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/reason"
)

const (
	maxDials = 16
	// A rule such as "replicas must be odd" is met by stepping down this far at most.
	maxStepsDown = 3
)

// isShortage says whether a smaller order could clear the problem.
func isShortage(problem *capacity.Problem) bool {
	switch problem.Code.Reason() {
	case reason.QuotaExceeded, reason.SchedulingFailed:
		return true
	case reason.LimitRangeViolated, reason.StorageNotAvailable:
		return problem.Resource != ""
	}
	return isUnmetByCluster(problem)
}

// isUnmetByCluster says whether a problem is a requirement that only goes when it no longer applies.
func isUnmetByCluster(problem *capacity.Problem) bool {
	return problem.Code == reason.RequiredNodesMissing || problem.Code == reason.RequiredClassMissing || problem.Code == reason.RequiredAPIMissing
}

// reduce turns each likely field to its least value. The first that clears the problem is then
// turned up as far as it goes.
func (s *Search) reduce(ctx context.Context, problem *capacity.Problem) *Advice {
	var driver *Advice
	leastExcess := problem.Excess
	dials := s.dials(problem)
	for _, dial := range dials[:min(len(dials), maxDials)] {
		floor, ok := s.floor(ctx, &dial)
		if !ok || (s.Original.Runs && !floor.Runs) {
			continue
		}
		if floor.has(problem) {
			if left := floor.find(problem.Key).Excess; left < leastExcess {
				driver, leastExcess = &Advice{Field: dial.Leaf, Hopeless: true}, left
			}
			continue
		}
		climb := climb{Search: s, dial: dial, floor: floor, surge: problem.Surge}
		if advice := climb.advise(ctx); advice != nil {
			return advice
		}
		if leastExcess > 0 {
			driver, leastExcess = &Advice{Field: dial.Leaf, Hopeless: true}, 0
		}
	}
	if driver != nil && s.spent(ctx) {
		driver.Hopeless = false
	}
	return driver
}

// floor tries the dial's least value. A chart may refuse that, so it moves up until one is taken.
func (s *Search) floor(ctx context.Context, dial *dial) (Trial, bool) {
	for _, share := range []float64{0, 1.0 / 8, 1.0 / 2} {
		position := max(dial.least, int64(dial.present*share))
		if trial, _ := s.try(ctx, dial.Path, dial.at(position)); trial.Measured {
			dial.least = position
			return trial, true
		}
	}
	return Trial{}, false
}

// A climb looks for the highest position that has no shortage which the floor does not have too. So
// one value answers all the findings that its field drives.
type climb struct {
	*Search
	dial  dial
	floor Trial
	// surge is set when a rollout's extra pod must fit too.
	surge bool
}

type point struct {
	position float64
	trial    Trial
}

func (c *climb) blocks(problem *capacity.Problem) bool {
	return isShortage(problem) && (c.surge || !problem.Surge) && !c.floor.has(problem)
}

func (c *climb) passes(trial Trial) bool {
	return trial.Measured && !slices.ContainsFunc(trial.Problems, func(p capacity.Problem) bool { return c.blocks(&p) })
}

func (c *climb) advise(ctx context.Context) *Advice {
	highest, settled := c.highest(ctx)
	if whole := c.dial.whole; whole != nil && highest%1000 == 999 {
		// Passing right up to a whole number shows a chart that cannot read fractions and takes them for 0.
		c.dial = *whole
		highest, settled = c.highest(ctx)
	}
	for position := highest; position >= max(c.dial.least, highest-maxStepsDown); position-- {
		value := c.dial.at(position)
		trial, _ := c.try(ctx, c.dial.Path, value)
		refusedAnew := slices.ContainsFunc(trial.Problems, func(p capacity.Problem) bool {
			return p.Outlook == capacity.Never && !c.Original.has(&p)
		})
		// A search that was cut short may have only the floor to show, which helps nobody.
		if c.passes(trial) && !refusedAnew && (settled || position > c.dial.least) {
			return &Advice{Field: c.dial.Leaf, Value: value, OrLess: c.dial.numeric && position == highest && position > 1}
		}
	}
	return nil
}

// highest keeps a passing and a failing position and closes the gap. Demand is linear in most
// fields, so two failures predict the answer; where the prediction misses, it bisects.
func (c *climb) highest(ctx context.Context) (position int64, settled bool) {
	low, high := c.dial.least, int64(math.Ceil(c.dial.present))
	last := point{c.dial.present, c.Original}
	next, predictions := high-max(1, high/16), 0
	if !c.dial.numeric {
		next = low
	}
	for high-low > 1 {
		predicted := next > low && next < high
		if !predicted {
			next = low + (high-low)/2
		}
		trial, made := c.try(ctx, c.dial.Path, c.dial.at(next))
		if !made {
			return low, false
		}
		tried := next
		if c.passes(trial) {
			low = tried
		} else {
			high = tried
		}
		switch predictions++; {
		case !c.dial.numeric || predictions > 6:
			next = low
		case tried == high:
			next = c.predict(last, point{float64(tried), trial}, low)
			last = point{float64(tried), trial}
		case predicted && predictions > 1:
			next = tried + 1
		}
	}
	return low, true
}

// predict extends each blocking problem's excess in a straight line to where it is zero.
func (c *climb) predict(upper, lower point, low int64) int64 {
	root := math.Inf(1)
	for i := range lower.trial.Problems {
		problem := &lower.trial.Problems[i]
		before := upper.trial.find(problem.Key)
		if !c.blocks(problem) || before == nil || before.Excess <= problem.Excess {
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
