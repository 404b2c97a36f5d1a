package expression

import (
	"errors"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
)

// These estimate, in bytes, what cel-go and the Go runtime allocate.
const (
	bytesPerList      = 128
	bytesPerListItem  = 48
	bytesPerMap       = 384
	bytesPerMapEntry  = 96
	bytesPerIteration = 64 // This also ends a loop whose steps have no CEL cost.

	bytesPerPatternByte  = 256
	bytesPerUnicodeClass = 16 << 10
	bytesPerInstruction  = 256
)

// These are multiples of a value's size.
const (
	// textCopies covers text that is converted to runes and back, or quoted in an error.
	textCopies = 8
	// bufferCopies covers a buffer that grows as it is filled.
	bufferCopies = 4
	// messageCopies covers conversion to and from protocol buffers.
	messageCopies = 64
)

// maxSearchSteps bounds one search in text, which cannot be interrupted. It is a few seconds' work.
const maxSearchSteps = 500_000_000

var errSearchTooLong = errors.New("the search is too long")

// guard charges a budget for a step, given the step's operands, before the step runs.
type guard func(b *Budget, operands []ref.Val) error

// unguarded functions allocate a constant amount, and do not walk into lists or maps.
var unguarded = []string{
	operators.LogicalAnd, operators.LogicalOr, operators.LogicalNot, operators.Conditional, operators.NotStrictlyFalse,
	operators.Less, operators.LessEquals, operators.Greater, operators.GreaterEquals,
	operators.Subtract, operators.Multiply, operators.Divide, operators.Modulo, operators.Negate,
	operators.Index, operators.OptIndex, operators.OptSelect,
	overloads.Size, overloads.Contains, overloads.StartsWith, overloads.EndsWith, overloads.TypeConvertDyn, overloads.TypeConvertType,
	"optional.of", "optional.ofNonZeroValue", "hasValue", "value", "or", "orValue", "first", "last",
}

// guards holds the functions for which guardCopies would charge too little, or far too much.
var guards = map[string]guard{
	operators.Add:       guardAdd,
	operators.Equals:    guardEquals,
	operators.NotEquals: guardEquals,
	operators.In:        guardIn,
	overloads.Matches:   guardMatches,
	"indexOf":           guardIndexOf,
	"lastIndexOf":       guardIndexOf,
	"join":              guardJoin,
	"replace":           guardReplace,
	"split":             guardSplit,
	"cel.@mapInsert":    guardMapInsert,
}

// guardOf returns nil for a function that needs no guard.
func (l *Language) guardOf(function string) guard {
	switch {
	case slices.Contains(unguarded, function):
		return nil
	case slices.Contains(l.SharesText, function):
		return guardStructure
	case guards[function] != nil:
		return guards[function]
	}
	return guardCopies
}

func guardCopies(b *Budget, operands []ref.Val) error {
	return b.Spend(textCopies * SizeOf(operands...).Bytes())
}

func guardStructure(b *Budget, operands []ref.Val) error {
	size := SizeOf(operands...)
	if size.Bytes() > MaxBytes {
		return b.Spend(size.Bytes())
	}
	return b.Spend(2*bytesPerValue*size.Values + bytesPerMap*size.Maps)
}

func guardMessageField(b *Budget, operands []ref.Val) error {
	return b.Spend(messageCopies * SizeOf(operands...).Bytes())
}

func guardAdd(b *Budget, operands []ref.Val) error {
	left, right := length(operands[0]), length(operands[1])
	switch operands[0].(type) {
	case traits.MutableLister: // A comprehension appends to its result in place.
		return b.Spend(right * bytesPerListItem)
	case traits.Lister: // Other lists are linked, not copied, so only the length must be bounded.
		return errors.Join(b.borrow((left+right)*bytesPerValue), b.Spend(bytesPerList))
	}
	return b.Spend(left + right)
}

// guardEquals bounds the time of a comparison, which walks a shared part each time that it occurs.
func guardEquals(b *Budget, operands []ref.Val) error {
	if !isContainer(operands[0]) || !isContainer(operands[1]) {
		return nil
	}
	return b.borrow(SizeOf(operands[0]).Bytes())
}

func isContainer(value ref.Val) bool {
	switch value.(type) {
	case traits.Lister, traits.Mapper, *types.Optional:
		return true
	}
	return false
}

func guardIn(b *Budget, operands []ref.Val) error {
	if _, isList := operands[1].(traits.Lister); !isList {
		return nil
	}
	return b.borrow(max(SizeOf(operands[0]).Bytes(), SizeOf(operands[1]).Bytes()))
}

// guardRange charges for the copy of a map's keys that iterating makes.
func guardRange(b *Budget, operands []ref.Val) error {
	if _, isMap := operands[0].(traits.Mapper); !isMap {
		return nil
	}
	return b.Spend(length(operands[0]) * bytesPerValue)
}

func guardIteration(b *Budget, _ []ref.Val) error { return b.Spend(bytesPerIteration) }

// guardOptionalEntry covers [?value] and {?key: value}. If the value is not an optional, CEL's error
// prints the whole entry, which allocates.
func guardOptionalEntry(b *Budget, operands []ref.Val) error {
	if _, isOptional := operands[len(operands)-1].(*types.Optional); isOptional {
		return nil
	}
	return guardCopies(b, operands)
}

// guardMapInsert covers inserting a key and a value, or a map. The error for a repeated key prints it.
func guardMapInsert(b *Budget, operands []ref.Val) error {
	inserted, isMap := operands[1].(traits.Mapper)
	if len(operands) > 2 || !isMap {
		return b.Spend(bytesPerMapEntry + bufferCopies*SizeOf(operands[1]).Bytes())
	}
	types.ToFoldableMap(inserted).Fold(entries(func(key, _ any) bool {
		return b.Spend(bytesPerMapEntry+bufferCopies*SizeOf(key).Bytes()) == nil
	}))
	return b.err
}

func guardJoin(b *Budget, operands []ref.Val) error {
	bytes := SizeOf(operands[0]).Bytes()
	if len(operands) > 1 {
		bytes += length(operands[0]) * length(operands[1])
	}
	return b.Spend(bufferCopies * bytes)
}

func guardReplace(b *Budget, operands []ref.Val) error {
	return b.Spend(length(operands[0]) + occurrences(operands[0], operands[1], operands[3:])*length(operands[2]))
}

func guardSplit(b *Budget, operands []ref.Val) error {
	return b.Spend(bytesPerList + (occurrences(operands[0], operands[1], operands[2:])+1)*bytesPerValue)
}

// occurrences counts part in text, up to a limit if one is given and is not negative.
func occurrences(text, part ref.Val, limit []ref.Val) int64 {
	count := int64(strings.Count(stringOf(text), stringOf(part)))
	if len(limit) > 0 {
		if most, ok := limit[0].(types.Int); ok && most >= 0 {
			return min(count, int64(most))
		}
	}
	return count
}

func stringOf(value ref.Val) string {
	text, _ := value.(types.String)
	return string(text)
}

func guardIndexOf(b *Budget, operands []ref.Val) error {
	text, part := length(operands[0]), length(operands[1])
	return errors.Join(b.borrow(textCopies*(text+part)), b.search(text*part))
}

// guardMatches charges for parsing the pattern, and then for the program that it compiles to.
func guardMatches(b *Budget, operands []ref.Val) error {
	pattern := stringOf(operands[1])
	classes := strings.Count(pattern, `\p`) + strings.Count(pattern, `\P`)
	parsing := int64(len(pattern))*bytesPerPatternByte + int64(classes)*bytesPerUnicodeClass
	if err := b.borrow(parsing); err != nil {
		return err
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return b.Spend(int64(len(pattern))) // The call fails in the same way, and its error quotes the pattern.
	}
	instructions, runes := programSize(parsed)
	return errors.Join(b.borrow(parsing+instructions*bytesPerInstruction+runes*bytesPerValue), b.search(instructions*length(operands[0])))
}

// programSize counts a pattern's instructions and their runes, with repeats such as x{100} expanded.
func programSize(pattern *syntax.Regexp) (instructions, runes int64) {
	instructions, runes = 2, int64(len(pattern.Rune))
	if pattern.Op == syntax.OpLiteral {
		instructions = runes
	}
	for _, sub := range pattern.Sub {
		subInstructions, subRunes := programSize(sub)
		instructions, runes = instructions+subInstructions, runes+subRunes
	}
	repeats := int64(max(1, pattern.Min, pattern.Max))
	return instructions * repeats, runes * repeats
}

func (b *Budget) search(steps int64) error {
	if steps > maxSearchSteps {
		return errSearchTooLong
	}
	if steps > smallBytes {
		return b.interrupted()
	}
	return nil
}
