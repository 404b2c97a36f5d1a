package suggest

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/values"
)

const (
	mebibyte = 1 << 20
	// Nothing runs in less than these, so they are the least that is offered.
	leastMebibytes  = 16
	leastMillicores = 10
	// Positions stay where float64 and int64 agree.
	highestPosition = 1 << 52
)

// A dial is a field whose values lie in a row, smallest first.
type dial struct {
	values.Leaf
	// least is the lowest position, and present the field's own, which may lie between two.
	least   int64
	present float64
	at      func(position int64) values.Scalar
	// numeric is set when positions are amounts, not entries of a list.
	numeric bool
	// whole is the same field in whole cores, for a dial in millicores.
	whole *dial
	rank  int
}

func (d dial) amount() float64 {
	if d.numeric {
		return d.present
	}
	return 0
}

// How well a field's name suits a problem; lower is tried sooner.
const (
	namesResource = iota
	namesPreset
	namesCount
	namesNothing
)

func nameRank(path values.Path, problem *capacity.Problem) int {
	name, short := strings.ToLower(path.Last()), string(problem.Resource)
	hasAny := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name, word) })
	}
	storage := strings.HasSuffix(short, "storage") && problem.Resource != corev1.ResourceEphemeralStorage
	switch {
	case name == short, storage && hasAny("size", "storage"), strings.Contains(short, "gpu") && hasAny("gpu"):
		return namesResource
	case hasAny("preset", "instancetype") && !storage:
		return namesPreset
	case hasAny("replica", "count", "instances", "shards"):
		return namesCount
	}
	return namesNothing
}

// dials lists the fields that can be turned down, likeliest first: what an update changed, then
// well-named fields, and among those what the author wrote before what is a default.
func (s *Search) dials(problem *capacity.Problem) []dial {
	var dials []dial
	for _, leaf := range s.leaves {
		if isUnmetByCluster(problem) && !slices.ContainsFunc(s.Switches, leaf.Path.Equal) {
			continue
		}
		for _, dial := range s.dialsOf(leaf, problem) {
			if dial.present <= float64(dial.least) {
				continue
			}
			dial.Leaf, dial.rank = leaf, nameRank(leaf.Path, problem)
			if dial.rank == namesNothing {
				dial.rank += 100
			}
			if s.Written.Get(leaf.Path).Type == "" {
				dial.rank += 10
			}
			if s.Previous != nil && s.Previous.Get(leaf.Path) != leaf.Scalar {
				dial.rank -= 50
			}
			dials = append(dials, dial)
		}
	}
	slices.SortStableFunc(dials, func(a, b dial) int { return cmp.Or(a.rank-b.rank, cmp.Compare(b.amount(), a.amount())) })
	return dials
}

func (s *Search) dialsOf(leaf values.Leaf, problem *capacity.Problem) []dial {
	schema := s.Schema.At(leaf.Path)
	if len(schema.Enum) > 0 {
		return listDials(schema.Enum, leaf.Scalar)
	}
	if leaf.Type == values.Boolean {
		return listDials([]values.Scalar{leaf.Like("false"), leaf.Like("true")}, leaf.Scalar)
	}
	if amount, ok := footprint.ParseQuantity(leaf.Text); ok {
		return []dial{amountDial(leaf, amount, schema, problem)}
	}
	if s.Choices == nil {
		return nil
	}
	var options []values.Scalar
	for _, name := range s.Choices(leaf.Text) {
		options = append(options, leaf.Like(name))
	}
	return listDials(options, leaf.Scalar)
}

func amountDial(leaf values.Leaf, amount resource.Quantity, schema *values.Schema, problem *capacity.Problem) dial {
	size := amount.AsApproximateFloat64()
	_, plain := strconv.ParseFloat(leaf.Text, 64)
	cores := size != math.Trunc(size) || strings.HasSuffix(leaf.Text, "m") ||
		(problem.Resource == corev1.ResourceCPU && nameRank(leaf.Path, problem) == namesResource)
	whole := countDial(leaf, size, schema)
	switch {
	case cores && !schema.Integer:
		return dial{least: leastMillicores, present: min(size*1000, highestPosition), numeric: true, whole: &whole, at: func(millis int64) values.Scalar {
			return leaf.Like(resource.NewMilliQuantity(millis, resource.DecimalSI).String())
		}}
	case plain != nil:
		return dial{least: leastMebibytes, present: min(size, math.MaxInt64/2) / mebibyte, numeric: true, at: func(mebibytes int64) values.Scalar {
			return leaf.Like(resource.NewQuantity(mebibytes*mebibyte, resource.BinarySI).String())
		}}
	}
	return whole
}

func countDial(leaf values.Leaf, size float64, schema *values.Schema) dial {
	least := int64(1)
	if schema.Minimum != nil {
		least = max(least, int64(math.Ceil(min(*schema.Minimum, highestPosition))))
	}
	return dial{Leaf: leaf, least: least, present: min(size, highestPosition), numeric: true, at: func(count int64) values.Scalar {
		return leaf.Like(strconv.FormatInt(count, 10))
	}}
}

// listDials keeps to the present value's own family (m1.large stays m1) and then falls back on the
// list's first family.
func listDials(options []values.Scalar, present values.Scalar) []dial {
	if !slices.Contains(options, present) {
		return nil
	}
	family := func(option values.Scalar) string { return option.Text[:strings.LastIndex(option.Text, ".")+1] }
	var dials []dial
	for _, name := range slices.Compact([]string{family(present), family(options[0])}) {
		members := slices.DeleteFunc(slices.Clone(options), func(option values.Scalar) bool { return family(option) != name })
		end := slices.Index(members, present)
		if end < 0 {
			end = len(members)
		}
		dials = append(dials, dial{present: float64(end), at: func(i int64) values.Scalar { return members[i] }})
	}
	return dials
}
