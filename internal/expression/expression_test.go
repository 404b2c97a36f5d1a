package expression

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
)

var language = &Language{MaxLength: 8192, MaxCost: 1_000_000, Libraries: []cel.EnvOption{ext.Strings(), ext.Math(), ext.TwoVarComprehensions()}}

var spec = func() map[string]any {
	wide := map[string]any{}
	for i := range 100_000 {
		wide[fmt.Sprint(i)] = true
	}
	return map[string]any{
		"note": strings.Repeat("y", 22_000), "big": strings.Repeat("y", 1<<20), "list": make([]any, 2000), "wide": wide,
		"names": []any{"a-1", "b-2"}, "sizes": map[string]any{"a": int64(1), "b": 2.5},
	}
}()

func evaluate(ctx context.Context, source string) (ref.Val, uint64, error) {
	program, _, err := language.Compile(source, "spec")
	if err != nil {
		return nil, 0, err
	}
	budget := NewBudget(ctx)
	defer budget.Close()
	return program.Eval(budget, func(string) (any, bool) { return spec, true })
}

// doubled applies a step, which uses x twice, 40 times over.
func doubled(start, step string) string {
	return "[" + start + "]" + strings.Repeat(".map(x, "+step+")", 40)
}

func TestEveryWayToGrowStopsBeforeItAllocates(t *testing.T) {
	shared := doubled("1", "[x, x]")
	for name, source := range map[string]string{
		"join's separator":      "spec.note.split('').join(spec.note).replace('y', spec.note)",
		"join's items":          "spec.list.map(x, spec.big).join()",
		"replace":               "spec.note.replace('y', spec.note)",
		"replace of nothing":    "spec.note.replace('', spec.note, -1)",
		"a discarded error":     "spec.note.replace('y', spec.note) == '' || true",
		"split":                 "(spec.big + spec.big + spec.big).split('')",
		"format":                "'%s'.format([" + shared + "])",
		"format of numbers":     "'%s'.format([[1e308]" + strings.Repeat(".map(x, [x, x])", 16) + "])",
		"adding strings":        doubled("spec.note", "x + x"),
		"adding bytes":          doubled("bytes(spec.note)", "x + x"),
		"adding lists":          doubled("spec.list", "x + x"),
		"appending in place":    "optional.of([]).optMap(x, [x + [1]" + strings.Repeat(", x + x", 40) + "])",
		"a list in itself":      "optional.of([]).optMap(x, x + [x] == x)",
		"converting":            "spec.list.map(x, bytes(spec.big))",
		"errors that quote":     "spec.list.exists_one(x, timestamp(spec.big) > timestamp(0))",
		"long literals":         "spec.list.map(x, [" + strings.Repeat("1,", 3000) + "])",
		"loops that are free":   "[spec.list]" + ".map(x, x.map(y, x.filter(z, false)))",
		"copies of keys":        strings.Repeat("spec.wide.exists(x, ", 40) + "true" + strings.Repeat(")", 40),
		"copies of maps":        "spec.list.map(x, [1].transformMapEntry(i, v, spec.wide))",
		"comparing":             shared + " == " + shared,
		"in":                    shared + " in [" + shared + "]",
		"a repeated key":        shared + ".map(k, [1, 2].transformMapEntry(i, v, {k: 1}))",
		"an optional item":      "[?dyn(" + shared + ")]",
		"an optional entry":     "{?" + shared + ": dyn(1)}",
		"a message":             "google.protobuf.ListValue{values: " + shared + "}",
		"a long pattern":        "''.matches(spec.big)",
		"a pattern's repeats":   "''.matches('" + strings.Repeat("a{1000}", 1000) + "')",
		"a pattern's classes":   `''.matches(spec.note.replace('y', '\\pL'))`,
		"a constant expression": doubled("'constant'", "x + x"),
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, _, err := evaluate(t.Context(), source)
		runtime.ReadMemStats(&after)
		// This counts garbage too, including that of parsing and of measuring.
		if allocated := after.TotalAlloc - before.TotalAlloc; !errors.Is(err, ErrMemory) || allocated > 4*MaxBytes {
			t.Errorf("%s: allocated %dMi and got %.200v", name, allocated>>20, err)
		}
	}
}

func TestLongSearchesAreRefusedBeforeTheyStart(t *testing.T) {
	for _, source := range []string{"spec.big.indexOf(spec.note + 'z')", "spec.big.matches('(y?){1000}z')"} {
		if _, _, err := evaluate(t.Context(), source); fmt.Sprint(err) != "it exceeds the CEL cost limit of 1000000" {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestTypesDoNotGrowWhileCompiling(t *testing.T) {
	nested := "true"
	for i := range 40 {
		nested = fmt.Sprintf("[].all(v%d, v%d == {v%d: v%d} && %s)", 40-i, 39-i, 40-i, 40-i, nested)
	}
	for _, source := range []string{doubled("1", "{x: x}"), "optional.of(1)" + strings.Repeat(".optMap(x, {x: x})", 40), "[].all(v0, " + nested + ")"} {
		if _, result, err := language.Compile(source); err != nil || len(result.String()) > 100 {
			t.Errorf("%.60s: %v", source, err)
		}
	}
}

func TestOrdinaryExpressionsKeepTheirValueAndCost(t *testing.T) {
	base, err := language.environment()
	if err != nil {
		t.Fatal(err)
	}
	env, err := base.Extend(cel.Variable("spec", cel.DynType))
	if err != nil {
		t.Fatal(err)
	}
	for _, source := range []string{
		"spec.names.all(n, n.matches('^[a-z]-[0-9]{1,63}$')) && matches('a', 'a')",
		"spec.names.map(n, n.split('-')[1]).join(',').replace(',', '+').upperAscii() + strings.quote('a')",
		"'%s %d'.format([spec.sizes, size(spec.big)])",
		"spec.?missing.optMap(x, x + 1).orValue(spec.?sizes.a.optFlatMap(x, optional.of(x * 2)).value())",
		"[?spec.?missing, ?spec.?sizes.a] + [{?'k': spec.?names, 'v': 'a' in spec.sizes}]",
		"spec.sizes.transformMap(k, v, v > 1) == spec.sizes.transformMapEntry(k, v, {k: v > 1})",
		"spec.names[spec.names.filter(n, n in ['b-2']).size() + 0].indexOf('2')",
		"spec.missing + 1 > 0 || math.greatest([1, 2]) == 2 ? [b'a' + b'b'] : []",
		"spec.list.map(x, spec.big).size() + spec.big.split('y', 2).size() > 0 || true",
		"google.protobuf.Int64Value{value: 3} + int('4')",
		"timestamp('2026-01-01T00:00:00Z') + duration('1h')",
	} {
		tree, issues := env.Compile(source)
		if issues.Err() != nil {
			t.Fatal(issues.Err())
		}
		unguarded, err := env.Program(tree, cel.CostTracking(nil))
		if err != nil {
			t.Fatal(err)
		}
		want, details, err := unguarded.Eval(map[string]any{"spec": spec})
		if err != nil {
			t.Fatal(err)
		}
		if *details.ActualCost() > language.MaxCost {
			t.Fatalf("%s costs %d", source, *details.ActualCost())
		}
		if got, cost, err := evaluate(t.Context(), source); err != nil || got.Equal(want) != types.True || cost > *details.ActualCost() {
			t.Errorf("%s: got %v at %d, %v; want %v at %d", source, got, cost, err, want, *details.ActualCost())
		}
	}
}

func TestLargeBudgetsTakeTurns(t *testing.T) {
	var holders []*Budget
	for range maxLargeBudgets {
		holder := NewBudget(t.Context())
		defer holder.Close()
		if err := holder.Spend(MaxBytes); err != nil {
			t.Fatal(err)
		}
		holders = append(holders, holder)
	}
	const large = "spec.big + spec.big"
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := evaluate(cancelled, large); !errors.Is(err, context.Canceled) {
		t.Errorf("a large expression did not wait: %v", err)
	}
	if _, _, err := evaluate(t.Context(), "spec.note + spec.note"); err != nil {
		t.Errorf("a small expression waited: %v", err)
	}
	done := make(chan error)
	go func() {
		_, _, err := evaluate(t.Context(), large)
		done <- err
	}()
	holders[0].Close()
	if err := <-done; err != nil {
		t.Error(err)
	}
}

func TestProgramsOutliveTheCache(t *testing.T) {
	defer func(shared *planCache) { plans = shared }(plans)
	plans = newPlanCache(4 * bytesPerPlan)
	first, _, err := language.Compile("1 + 1")
	for i := 0; err == nil && i < 12; i++ {
		_, _, err = language.Compile(fmt.Sprint(i))
	}
	if _, cached := plans.find(first); err != nil || cached || plans.bytes > plans.maxBytes {
		t.Fatalf("%d bytes are cached: %v", plans.bytes, err)
	}
	budget := NewBudget(t.Context())
	defer budget.Close()
	if got, _, err := first.Eval(budget, nil); got != types.Int(2) {
		t.Errorf("got %v, %v", got, err)
	}
}
