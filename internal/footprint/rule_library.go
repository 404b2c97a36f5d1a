package footprint

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/ext"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/expression"
	"github.com/headroom-k8s/headroom/internal/quantity"
)

const (
	// maxCost limits the total CEL cost of a rule's expressions for one object.
	maxCost = 1_000_000
	// maxValues limits the values in one result. CEL cost does not, since a result can repeat one part many times.
	maxValues           = 100_000
	maxExpressionLength = 8192
	maxArguments        = 5
)

// libraryFunctions convert their arguments to decoded JSON, which copies no strings.
var libraryFunctions = []string{"firstSet", "merge", "placement", "sum", "amount", "quantity"}

var ruleLanguage = &expression.Language{
	MaxLength: maxExpressionLength, MaxCost: maxCost, SharesText: libraryFunctions, CallCost: libraryCallCost,
	Libraries: []cel.EnvOption{
		ext.Math(), ext.TwoVarComprehensions(),
		function("firstSet", 2, maxArguments, cel.DynType, firstSet),
		function("merge", 2, maxArguments, cel.DynType, mergeAll),
		function("placement", 1, 1, cel.DynType, placement),
		function("sum", 1, 1, cel.IntType, sum),
		function("amount", 1, 1, cel.DoubleType, amount),
		function("quantity", 1, 1, cel.StringType, formatQuantity),
	},
}

// function declares a CEL function that takes decoded JSON. An optional argument that is absent arrives as nil.
func function(name string, least, most int, result *cel.Type, call func(args []any) (any, error)) cel.EnvOption {
	binding := cel.FunctionBinding(func(values ...ref.Val) ref.Val {
		args := make([]any, len(values))
		for i, value := range values {
			var err error
			if args[i], err = toJSON(value, nil); err != nil {
				return types.WrapErr(err)
			}
		}
		value, err := call(args)
		if err != nil {
			return types.WrapErr(err)
		}
		return types.DefaultTypeAdapter.NativeToValue(value)
	})
	var overloads []cel.FunctionOpt
	for n := least; n <= most; n++ {
		overloads = append(overloads, cel.Overload(fmt.Sprint(name, n), slices.Repeat([]*cel.Type{cel.DynType}, n), result, binding))
	}
	return cel.Function(name, overloads...)
}

// libraryCallCost charges a library function one unit for each value that it visits.
func libraryCallCost(function string, args []ref.Val) *uint64 {
	if !slices.Contains(libraryFunctions, function) {
		return nil
	}
	walk := converter{left: maxValues}
	for _, arg := range args {
		if value := walk.convert(arg); function == "merge" {
			walk.count(value)
		}
	}
	return new(uint64(maxValues - walk.left))
}

// firstSet is the first argument that is not absent, zero or empty, or else the last.
func firstSet(args []any) (any, error) {
	for _, arg := range args {
		if arg == nil {
			continue
		}
		if zeroer, ok := types.DefaultTypeAdapter.NativeToValue(arg).(traits.Zeroer); ok && !zeroer.IsZeroValue() {
			return arg, nil
		}
	}
	return args[len(args)-1], nil
}

func mergeAll(args []any) (any, error) {
	var merged any = map[string]any{}
	for _, arg := range args {
		merged = merge(merged, arg)
	}
	return merged, nil
}

// merge applies over to base like a strategic merge patch: maps merge by key, and lists of named objects
// by name. It modifies neither argument.
func merge(base, over any) any {
	switch typed := over.(type) {
	case nil:
		return base
	case map[string]any:
		under, _ := base.(map[string]any)
		if len(under) == 0 {
			return over
		}
		merged := maps.Clone(under)
		for key, value := range typed {
			merged[key] = merge(merged[key], value)
		}
		return merged
	case []any:
		if under, ok := base.([]any); ok && len(under) > 0 && !slices.ContainsFunc(under, unnamed) {
			return mergeByName(under, typed)
		}
	}
	return over
}

// mergeByName merges two lists by item name. If several items of over match one item of base, only the
// last applies, because merging each would copy the base item every time.
func mergeByName(base, over []any) []any {
	merged, positions := slices.Clone(base), map[string]int{}
	for i, item := range base {
		positions[nameOf(item)] = i
	}
	patches := map[int]any{}
	for _, item := range over {
		if i, found := positions[nameOf(item)]; found {
			patches[i] = item
		} else {
			merged = append(merged, item)
		}
	}
	for i, patch := range patches {
		merged[i] = merge(base[i], patch)
	}
	return merged
}

func nameOf(item any) string {
	fields, _ := item.(map[string]any)
	name, _ := fields["name"].(string)
	return name
}

func unnamed(item any) bool { return nameOf(item) == "" }

// placement returns the scheduling fields of a map. Operators give them the names that a pod spec uses.
func placement(args []any) (any, error) {
	fields, _ := args[0].(map[string]any)
	kept := map[string]any{}
	for _, key := range []string{
		"affinity", "nodeSelector", "tolerations", "topologySpreadConstraints", "priorityClassName", "runtimeClassName", "schedulerName",
	} {
		if value, set := fields[key]; set && value != "" {
			kept[key] = value
		}
	}
	return kept, nil
}

// sum adds up a list of whole numbers.
func sum(args []any) (any, error) {
	items, _ := args[0].([]any)
	var total int64
	for _, item := range items {
		number, ok := item.(int64)
		if !ok {
			return nil, errors.New("sum takes a list of whole numbers")
		}
		total += max(min(number, math.MaxInt32), math.MinInt32)
	}
	return total, nil
}

// invalidValueError means that the fault is in one of the object's values rather than in the rule.
type invalidValueError struct{ Invalid }

func (e invalidValueError) Error() string { return e.Value + " " + e.Problem }

// amount is a quantity in cores or bytes. An absent one is 0.
func amount(args []any) (any, error) {
	if args[0] == nil {
		return 0.0, nil
	}
	typed := display(args[0])
	if invalid := Misspelling(typed, false); invalid != nil {
		return nil, invalidValueError{*invalid}
	}
	parsed, _ := quantity.Parse(typed)
	return parsed.AsApproximateFloat64(), nil
}

// formatQuantity formats an amount. It rounds small ones to a thousandth, and large ones to a whole number.
func formatQuantity(args []any) (any, error) {
	number, ok := args[0].(float64)
	if whole, isWhole := args[0].(int64); isWhole {
		number, ok = float64(whole), true
	}
	switch {
	case !ok || math.IsNaN(number):
		return nil, errors.New("quantity takes a number")
	case math.Abs(number) < leastMemoryLimit:
		return resource.NewMilliQuantity(int64(math.Round(number*1000)), resource.DecimalSI).String(), nil
	}
	return resource.NewQuantity(int64(max(min(number, 1<<62), -1<<62)), resource.BinarySI).String(), nil
}
