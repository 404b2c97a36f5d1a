package expression

import (
	"math"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

const (
	// bytesPerValue is the size of an interface value.
	bytesPerValue = 16
	// maxDepth is the nesting that JSON decoders allow. It also ends a list that contains itself.
	maxDepth = 10_000
)

// Size measures a value as if it were written out, so a part that occurs twice counts twice.
type Size struct {
	// Values counts scalars, keys, lists and maps. ListItems and Maps count some of those again.
	Values, ListItems, Maps int64
	// Text is the bytes of strings, and the digits of very large and very small numbers.
	Text int64
}

// SizeOf measures CEL values or decoded JSON. It stops once Bytes is above MaxBytes.
func SizeOf[T any](values ...T) Size {
	var size Size
	for _, value := range values {
		size.add(value, 0)
	}
	return size
}

// Bytes is about the least memory that a copy would take.
func (s Size) Bytes() int64 { return s.Values*bytesPerValue + s.Text }

// add returns false when the measuring is to stop.
func (s *Size) add(value any, depth int) bool {
	if s.Values++; depth > maxDepth {
		s.Values += MaxBytes
	}
	if s.Bytes() > MaxBytes {
		return false
	}
	switch typed := value.(type) {
	case string:
		s.Text += int64(len(typed))
	case types.String:
		s.Text += int64(len(typed))
	case types.Bytes:
		s.Text += int64(len(typed))
	case float64:
		s.Text += digits(typed)
	case types.Double:
		s.Text += digits(float64(typed))
	case *types.Optional:
		return !typed.HasValue() || s.add(typed.GetValue(), depth+1)
	case []any:
		s.ListItems += int64(len(typed))
		for _, item := range typed {
			if !s.add(item, depth+1) {
				return false
			}
		}
	case map[string]any:
		s.Maps++
		for key, field := range typed {
			s.Values, s.Text = s.Values+1, s.Text+int64(len(key))
			if !s.add(field, depth+1) {
				return false
			}
		}
	case traits.Lister:
		s.ListItems += length(typed)
		types.ToFoldableList(typed).Fold(entries(func(_, item any) bool { return s.add(item, depth+1) }))
	case traits.Mapper:
		s.Maps++
		types.ToFoldableMap(typed).Fold(entries(func(key, field any) bool { return s.add(key, depth+1) && s.add(field, depth+1) }))
	}
	return s.Bytes() <= MaxBytes
}

// entries adapts a function to traits.Folder.
type entries func(key, value any) bool

func (visit entries) FoldEntry(key, value any) bool { return visit(key, value) }

// digits is how many decimal digits a number's exponent stands for.
func digits(number float64) int64 {
	_, exponent := math.Frexp(number)
	return int64(max(exponent, -exponent) / 3)
}

// length is the bytes of a string, the entries of a list or a map, and 0 for anything else.
func length(value ref.Val) int64 {
	switch typed := value.(type) {
	case types.String:
		return int64(len(typed))
	case traits.Sizer:
		size, _ := typed.Size().(types.Int)
		return int64(size)
	}
	return 0
}
