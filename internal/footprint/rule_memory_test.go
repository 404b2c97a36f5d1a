package footprint

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/internal/expression"
)

func TestRulesStopBeforeTheyAllocate(t *testing.T) {
	doubling := func(first, step string, times int) string {
		variables := "variables: [{name: v0, expression: '" + first + "'}"
		for i := range times {
			variables += fmt.Sprintf(", {name: v%d, expression: '%s'}", i+1, strings.ReplaceAll(step, "X", fmt.Sprint("v", i)))
		}
		return variables + "], "
	}
	widget := parse(t, workload("example.com/v1", "Widget", "note: "+strings.Repeat("y", 200_000)+", list: ["+strings.Repeat("0,", 1500)+"]"))
	for name, body := range map[string]string{
		"variables":           doubling("spec.note", "X + X", 40) + "services: [{name: '${v40}'}]",
		"a function's input":  doubling("[1]", "[X, X]", 40) + "services: [{name: a, spec: 'merge(v40, {})'}]",
		"maps in a result":    doubling("{}", `{"a": X, "b": X}`, 40) + "services: [{name: a, spec: v40}]",
		"placeholders":        "services: [{name: '" + strings.Repeat("${spec.note}", 900) + "'}]",
		"entries":             "services: [{forEach: spec.list, name: '${spec.note}'}]",
		"typed lists":         doubling("spec.list.map(x, {})", "X", 0) + `pods: [{forEach: spec.list, component: a, spec: '{"containers": v0}'}]`,
		"an encoded object":   `objects: [{object: '{"apiVersion": "v1", "kind": "ConfigMap", "x": spec.list.map(x, spec.note)}'}]`,
		"text that is shared": `services: [{name: a, spec: '{"externalIPs": spec.list.map(x, spec.note)}'}]`,
	} {
		rules := withRules(t, widgetRule(body))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		got := rules.Of(t.Context(), widget, nil)
		runtime.ReadMemStats(&after)
		// This counts garbage too.
		allocated := after.TotalAlloc - before.TotalAlloc
		if len(got.Failed) != 1 || got.Failed[0].Cause != "rule widget: it exceeds the CEL memory limit of 32Mi" || allocated > 4*expression.MaxBytes {
			t.Errorf("%s: allocated %dMi and got %.200v", name, allocated>>20, got.Failed)
		}
	}
}

func TestResultsAddUpOverObjects(t *testing.T) {
	rules := withRules(t, widgetRule("services: [{forEach: spec.list, name: '${spec.note}'}]"))
	widget := workload("example.com/v1", "Widget", "note: "+strings.Repeat("y", 5000)+", list: ["+strings.Repeat("0,", 1000)+"]")
	equal(t, len(rules.Of(t.Context(), parse(t, widget), nil).Failed), 0)
	equal(t, len(rules.Of(t.Context(), parse(t, widget+widget), nil).Failed), 1)
}

func TestMergeCopiesAnItemOnceHoweverOftenItIsNamed(t *testing.T) {
	base := []any{map[string]any{"name": "a", "kept": true}}
	var over []any
	for i := range 1000 {
		over = append(over, map[string]any{"name": "a", "n": i})
	}
	equal(t, fmt.Sprint(merge(base, over)), "[map[kept:true n:999 name:a]]")
	if allocations := testing.AllocsPerRun(1, func() { merge(base, over) }); allocations > 100 {
		t.Errorf("%v allocations", allocations)
	}
}
