package suggest

import (
	"math"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/values"
)

// A cost says what lowering a field gives up. A fix takes the cheapest that will do.
type cost int

const (
	costsSize cost = iota
	// costsFamily is a preset of another family than the ordered one.
	costsFamily
	costsReplicas
	// costsFeature takes back an option that the order turns on.
	costsFeature
)

// usualPresets are the names that charts give to sizes, smallest first.
var usualPresets = []string{"nano", "micro", "small", "medium", "large", "xlarge", "2xlarge", "4xlarge", "8xlarge"}

// A lever is a field that a fix may lower, and where it stands.
type lever struct {
	tunableField
	cost     cost
	position int64
	// written is set when the spec has another value, so that even the present one is a change.
	written bool
}

// top is the position that stands for the field's present value.
func (l lever) top() int64 { return int64(math.Ceil(l.present)) }

func (l lever) value() values.Scalar {
	if l.position >= l.top() {
		return l.Scalar
	}
	return l.at(l.position)
}

// atShare is the position that keeps about a share of the present value. It is a whole number of
// cores or gibibytes where it can be, and each entry of a list is taken for half of the next.
func (l lever) atShare(share float64) int64 {
	position := int64(l.present * share)
	if !l.numeric {
		position = int64(max(l.present+math.Log2(share), 0))
	}
	if l.whole > 0 && position > l.whole {
		position -= position % l.whole
	}
	return min(max(position, l.least), l.top())
}

// positionOf converts an amount of the field, rounding up.
func (l lever) positionOf(text string) (int64, bool) {
	amount, ok := quantity.Parse(text)
	present, _ := quantity.Parse(l.Text)
	if !ok || !l.numeric || present.IsZero() {
		return 0, false
	}
	const roundingError = 1e-6
	return int64(math.Ceil(min(l.present*amount.AsApproximateFloat64()/present.AsApproximateFloat64(), highestPosition) - roundingError)), true
}

func changesOf(levers []lever) (changes []values.Leaf) {
	for _, l := range levers {
		if l.position < l.top() || l.written {
			changes = append(changes, values.Leaf{Path: l.Path, Scalar: l.value()})
		}
	}
	return changes
}

// leversFor lists the fields that may bear on a problem, likeliest first.
func (f *fixer) leversFor(problem *finding.Finding) (levers []lever) {
	for _, leaf := range f.leaves {
		switch {
		case isUnmetByCluster(problem) && !slices.ContainsFunc(f.Switches, leaf.Path.Equal):
		case !isShortage(problem) && !leaf.Path.Equal(problem.Path):
		case namesOtherResource(leaf.Path, problem) || f.followsLimit(leaf):
		default:
			for _, l := range f.leversOf(leaf, problem) {
				if l.Leaf, l.rank, l.position = leaf, f.rankOf(leaf, problem), l.top(); f.floor(&l) < l.top() {
					levers = append(levers, l)
				}
			}
		}
	}
	slices.SortStableFunc(levers, func(a, b lever) int { return likelier(a.tunableField, b.tunableField) })
	return levers
}

func (f *fixer) leversOf(leaf values.Leaf, problem *finding.Finding) (levers []lever) {
	fields := f.tunablesOf(leaf, problem)
	family, size := "", leaf.Text
	if dot := strings.LastIndex(leaf.Text, "."); dot >= 0 {
		family, size = leaf.Text[:dot+1], leaf.Text[dot+1:]
	}
	isPreset := slices.Contains(usualPresets, size)
	if len(fields) == 0 && isPreset {
		names := slices.Clone(usualPresets)
		for i := range names {
			names[i] = family + names[i]
		}
		fields = namedFields(names, leaf)
	}
	switch {
	case len(fields) == 0:
	case fields[0].whole > 0 || (fields[0].numeric && hasWord(leaf.Path, "cpu", "core", "mem", "size", "storage", "disk", "gpu")):
		levers = append(levers, lever{tunableField: fields[0], cost: costsSize})
	case fields[0].numeric:
		levers = append(levers, lever{tunableField: fields[0], cost: costsReplicas})
	case leaf.Type == values.String && (isPreset || len(f.Schema.At(leaf.Path).Enum) == 0 || hasWord(leaf.Path, "preset", "size", "flavor", "instancetype")):
		for i, field := range fields {
			levers = append(levers, lever{tunableField: field, cost: costsSize + cost(i)})
		}
	default:
		return f.optionOf(leaf)
	}
	return levers
}

// optionOf takes a switch back to what it was before an update, or else to its default. What is on by
// default is taken to be the application itself.
func (f *fixer) optionOf(leaf values.Leaf) []lever {
	before := f.Defaults.Get(leaf.Path)
	if f.Previous != nil {
		before = f.Previous.Get(leaf.Path)
	}
	if before.Type == "" && leaf.Type == values.Boolean {
		before = leaf.Like("false")
	}
	if before.Type == "" || before == leaf.Scalar {
		return nil
	}
	return []lever{{tunableField: tunableField{present: 1, at: func(int64) values.Scalar { return before }}, cost: costsFeature}}
}

// floor keeps a disk at the size that it was stored with, whether or not its claim can be seen. It
// returns the lever's least position.
func (f *fixer) floor(l *lever) int64 {
	if hasWord(l.Path, "size", "storage", "disk", "capacity") && l.Path.Last() != string(corev1.ResourceEphemeralStorage) && l.cost == costsSize {
		if stored, ok := l.positionOf(f.Previous.Get(l.Path).Text); ok {
			l.least = max(l.least, stored)
		}
	}
	return l.least
}

func hasWord(path values.Path, words ...string) bool {
	name := strings.ToLower(path.Last())
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
}

// namesOtherResource saves the trials of a field such as cpu against a quota on memory.
func namesOtherResource(path values.Path, problem *finding.Finding) bool {
	name := corev1.ResourceName(path.Last())
	return problem.Shortage != nil && problem.Shortage.Limit == finding.Quota && name != problem.Resource &&
		(name == corev1.ResourceCPU || name == corev1.ResourceMemory)
}
