package suggest

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/values"
)

const (
	mebibyte = 1 << 20
	// Nothing runs in less than these, so they are the least that is offered.
	leastMebibytes  = 16
	leastMillicores = 10
	// Up to this position, float64 holds every int64 exactly.
	highestPosition = 1 << 52
)

// tunableField is a field whose possible values can be ordered. A position is an index into them, smallest first.
type tunableField struct {
	values.Leaf
	// least is the lowest position, and present the field's own, which may lie between two.
	least   int64
	present float64
	at      func(position int64) values.Scalar
	// numeric is set when positions are amounts, not entries of a list.
	numeric bool
	// whole is how many positions make a core or a gibibyte. It is 0 for a count and for a list.
	whole int64
	// wholeCores is the same field in whole cores, for a field in millicores.
	wholeCores *tunableField
	rank       int
}

func (f tunableField) amount() float64 {
	if f.numeric {
		return f.present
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

func nameRank(path values.Path, problem *finding.Finding) int {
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

// tunableFields lists the fields that can be lowered, likeliest first: what an update changed, then
// well-named fields, and among those what the author wrote before what is a default.
func (s *Search) tunableFields(problem *finding.Finding) []tunableField {
	var fields []tunableField
	for _, leaf := range s.leaves {
		if isUnmetByCluster(problem) && !slices.ContainsFunc(s.Switches, leaf.Path.Equal) {
			continue
		}
		for _, field := range s.tunablesOf(leaf, problem) {
			if field.present <= float64(field.least) {
				continue
			}
			field.Leaf, field.rank = leaf, s.rankOf(leaf, problem)
			fields = append(fields, field)
		}
	}
	slices.SortStableFunc(fields, likelier)
	return fields
}

func likelier(a, b tunableField) int {
	return cmp.Or(a.rank-b.rank, cmp.Compare(b.amount(), a.amount()))
}

func (s *Search) rankOf(leaf values.Leaf, problem *finding.Finding) int {
	rank := nameRank(leaf.Path, problem)
	if rank == namesNothing {
		rank += 100
	}
	if s.Written.Get(leaf.Path).Type == "" {
		rank += 10
	}
	if s.isUpdated(leaf) {
		rank -= 50
	}
	return rank
}

func (s *Search) isUpdated(leaf values.Leaf) bool {
	return s.Previous != nil && s.Previous.Get(leaf.Path) != leaf.Scalar
}

func (s *Search) tunablesOf(leaf values.Leaf, problem *finding.Finding) []tunableField {
	schema := s.Schema.At(leaf.Path)
	if len(schema.Enum) > 0 {
		return listFields(schema.Enum, leaf.Scalar)
	}
	if leaf.Type == values.Boolean {
		return listFields([]values.Scalar{leaf.Like("false"), leaf.Like("true")}, leaf.Scalar)
	}
	if amount, ok := quantity.Parse(leaf.Text); ok {
		return []tunableField{amountField(leaf, amount, schema, problem)}
	}
	if s.Choices == nil {
		return nil
	}
	return namedFields(s.Choices(leaf.Text), leaf)
}

func namedFields(names []string, leaf values.Leaf) []tunableField {
	var options []values.Scalar
	for _, name := range names {
		options = append(options, leaf.Like(name))
	}
	return listFields(options, leaf.Scalar)
}

func amountField(leaf values.Leaf, amount resource.Quantity, schema *values.Schema, problem *finding.Finding) tunableField {
	size := amount.AsApproximateFloat64()
	_, plain := strconv.ParseFloat(leaf.Text, 64)
	cores := size != math.Trunc(size) || strings.HasSuffix(leaf.Text, "m") ||
		(leaf.Path.Last() == string(corev1.ResourceCPU) && (problem.Resource == corev1.ResourceCPU || problem.Code.Reason() == reason.SchedulingFailed))
	wholeCores := countField(leaf, size, schema)
	switch {
	case cores && !schema.Integer:
		return tunableField{least: leastMillicores, present: min(size*1000, highestPosition), numeric: true, whole: 1000, wholeCores: &wholeCores, at: func(millis int64) values.Scalar {
			return leaf.Like(resource.NewMilliQuantity(millis, resource.DecimalSI).String())
		}}
	case plain != nil:
		return tunableField{least: leastMebibytes, present: min(size, math.MaxInt64/2) / mebibyte, numeric: true, whole: 1024, at: func(mebibytes int64) values.Scalar {
			return leaf.Like(resource.NewQuantity(mebibytes*mebibyte, resource.BinarySI).String())
		}}
	}
	return wholeCores
}

func countField(leaf values.Leaf, size float64, schema *values.Schema) tunableField {
	least := int64(1)
	if schema.Minimum != nil {
		least = max(least, int64(math.Ceil(min(*schema.Minimum, highestPosition))))
	}
	return tunableField{Leaf: leaf, least: least, present: min(size, highestPosition), numeric: true, at: func(count int64) values.Scalar {
		return leaf.Like(strconv.FormatInt(count, 10))
	}}
}

// listFields keeps to the present value's own family (m1.large stays m1) and then falls back on the
// list's first family.
func listFields(options []values.Scalar, present values.Scalar) []tunableField {
	if !slices.Contains(options, present) {
		return nil
	}
	family := func(option values.Scalar) string { return option.Text[:strings.LastIndex(option.Text, ".")+1] }
	var fields []tunableField
	for _, name := range slices.Compact([]string{family(present), family(options[0])}) {
		members := slices.DeleteFunc(slices.Clone(options), func(option values.Scalar) bool { return family(option) != name })
		end := slices.Index(members, present)
		if end < 0 {
			end = len(members)
		}
		fields = append(fields, tunableField{present: float64(end), at: func(i int64) values.Scalar { return members[i] }})
	}
	return fields
}
