package application

import (
	"errors"
	"fmt"
	"regexp"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/ext"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/headroom-k8s/headroom/internal/values"
)

const (
	maxConditionCost   = 100_000
	maxConditionLength = 4096
	cachedConditions   = 512
)

var (
	conditionEnv = sync.OnceValues(func() (*cel.Env, error) {
		return cel.NewEnv(cel.Variable("spec", cel.DynType), cel.OptionalTypes(), ext.Strings(),
			cel.CrossTypeNumericComparisons(true), cel.ParserExpressionSizeLimit(maxConditionLength))
	})
	conditions, _ = lru.New[string, cel.Program](cachedConditions)

	specField = regexp.MustCompile(`\bspec\.(\w+(?:\.\w+)*)`)
)

// Holds evaluates a CEL condition over a spec. The empty condition holds.
func Holds(condition string, spec *values.Tree) (bool, error) {
	if condition == "" {
		return true, nil
	}
	program, err := compile(condition)
	if err != nil {
		return false, err
	}
	result, _, err := program.Eval(map[string]any{"spec": spec.Native()})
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
		fields = append(fields, values.ParsePath(match[1]))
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

func compile(condition string) (cel.Program, error) {
	if program, ok := conditions.Get(condition); ok {
		return program, nil
	}
	env, err := conditionEnv()
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(condition)
	if issues.Err() != nil {
		return nil, errors.New(issues.Errors()[0].Message)
	}
	if output := ast.OutputType(); output != cel.BoolType && output != cel.DynType {
		return nil, fmt.Errorf("must give true or false, not %s", output)
	}
	program, err := env.Program(ast, cel.CostLimit(maxConditionCost))
	if err != nil {
		return nil, err
	}
	conditions.Add(condition, program)
	return program, nil
}
