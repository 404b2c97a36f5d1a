package application

import (
	"context"
	"fmt"
	"regexp"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/ext"

	"github.com/headroom-k8s/headroom/internal/expression"
	"github.com/headroom-k8s/headroom/internal/values"
)

var (
	conditionLanguage = &expression.Language{MaxLength: 4096, MaxCost: 100_000, Libraries: []cel.EnvOption{ext.Strings()}}

	specField = regexp.MustCompile(`\bspec\.(\w+(?:\.\w+)*)(\()?`)
)

// Holds evaluates a CEL condition over a spec. The empty condition holds.
func Holds(ctx context.Context, condition string, spec *values.Tree) (bool, error) {
	if condition == "" {
		return true, nil
	}
	program, err := compile(condition)
	if err != nil {
		return false, err
	}
	budget, native := expression.NewBudget(ctx), spec.Native()
	defer budget.Close()
	result, _, err := program.Eval(budget, func(name string) (any, bool) { return native, name == "spec" })
	if err != nil {
		return false, err
	}
	holds, ok := result.Value().(bool)
	if !ok {
		return false, fmt.Errorf("must give true or false, not %s", result.Type().TypeName())
	}
	return holds, nil
}

// FieldsOf lists the paths below spec that a condition names.
func FieldsOf(condition string) []values.Path {
	var fields []values.Path
	for _, match := range specField.FindAllStringSubmatch(condition, -1) {
		path := values.ParsePath(match[1])
		if match[2] != "" {
			// In a call such as spec.name.size(), the last segment is a method and not a field.
			path = path[:len(path)-1]
		}
		fields = append(fields, path)
	}
	return fields
}

func validateCondition(condition string) error {
	if condition == "" {
		return nil
	}
	_, err := compile(condition)
	return err
}

func compile(condition string) (expression.Program, error) {
	program, result, err := conditionLanguage.Compile(condition, "spec")
	if err == nil && result != cel.BoolType && result != cel.DynType {
		err = fmt.Errorf("must give true or false, not %s", result)
	}
	return program, err
}
