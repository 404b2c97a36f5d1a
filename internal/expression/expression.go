// Package expression compiles and evaluates all of Headroom's CEL, within limits on cost, memory and time.
//
// CEL counts a call's cost only after the call returns, which is too late for one that allocates
// gigabytes. So every program is instrumented to charge a Budget before each step that allocates.
package expression

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
)

// stackBytesPerLevel is the stack that one level of nesting may take. It adds up when one
// expression evaluates another.
const stackBytesPerLevel = 1 << 10

// Language is one use of CEL: its libraries and its limits. It must not be changed once used.
type Language struct {
	// MaxLength limits an expression's characters, and MaxCost one evaluation, in CEL's units.
	MaxLength int
	MaxCost   uint64
	// Libraries are added to CEL's standard functions and optional types. A function that is missing
	// from guards must allocate no more than a few copies of its arguments.
	Libraries []cel.EnvOption
	// SharesText names functions that may copy their arguments' lists and maps, but no strings.
	SharesText []string
	// CallCost may override the CEL cost of a call, by returning a result that is not nil.
	CallCost func(function string, args []ref.Val) *uint64

	once sync.Once
	env  *cel.Env
	err  error
}

func (l *Language) environment() (*cel.Env, error) {
	l.once.Do(func() {
		l.env, l.err = cel.NewEnv(append([]cel.EnvOption{
			cel.OptionalTypes(), cel.CrossTypeNumericComparisons(true), cel.ParserExpressionSizeLimit(l.MaxLength),
		}, l.Libraries...)...)
	})
	return l.env, l.err
}

// Program is an expression that compiles. Its compiled form is in a cache of limited size, so holding
// many Programs takes little more memory than their text.
type Program struct {
	language *Language
	source   string
	// variables is a list separated by spaces, so that a Program can be a map key.
	variables string
}

// Compile checks an expression that may use the given variables, all dynamically typed, and returns
// the type of its result.
func (l *Language) Compile(source string, variables ...string) (Program, *cel.Type, error) {
	used := slices.DeleteFunc(slices.Clone(variables), func(name string) bool { return !strings.Contains(source, name) })
	program := Program{language: l, source: source, variables: strings.Join(used, " ")}
	plan, err := plans.get(program)
	if err != nil {
		return Program{}, nil, err
	}
	return program, plan.result, nil
}

// plan is the compiled form of a Program.
type plan struct {
	program cel.Program
	result  *cel.Type
	// nodes and depth measure the syntax tree, and operands counts the values that guards inspect.
	nodes, depth, operands int
}

func (p Program) compile() (*plan, error) {
	base, err := p.language.environment()
	if err != nil {
		return nil, err
	}
	var variables []cel.EnvOption
	for name := range strings.FieldsSeq(p.variables) {
		variables = append(variables, cel.Variable(name, cel.DynType))
	}
	scoped, err := base.Extend(variables...)
	if err != nil {
		return nil, err
	}
	tree, issues := scoped.Parse(p.source)
	if issues.Err() == nil {
		eraseLocalTypes(tree.NativeRep())
		tree, issues = scoped.Check(tree)
	}
	if issues.Err() != nil {
		return nil, errors.New(issues.Errors()[0].Message)
	}
	native := tree.NativeRep()
	added := instrument(native, p.language)
	// Constant folding stays off, since it would evaluate without a Budget.
	program, err := base.Program(tree, cel.CustomDecoratorV2(added.decorate),
		cel.CostTracking(callCosts{p.language}), cel.CostLimit(p.language.MaxCost), cel.InterruptCheckFrequency(100))
	if err != nil {
		return nil, err
	}
	return &plan{
		program: program, result: tree.OutputType(),
		nodes: ast.NodeCount(native), depth: ast.Heights(native)[native.Expr().ID()], operands: added.operands,
	}, nil
}

// callCosts makes the calls that this package adds to an expression free.
type callCosts struct{ language *Language }

func (c callCosts) CallCost(function, _ string, args []ref.Val, _ ref.Val) *uint64 {
	if function == operandFunction || function == overloads.TypeConvertDyn {
		return new(uint64)
	}
	if c.language.CallCost != nil {
		return c.language.CallCost(function, args)
	}
	return nil
}

// Variables returns the value of a variable, as a CEL value or as decoded JSON.
type Variables func(name string) (any, bool)

// Eval returns the expression's value and its CEL cost. The value may hold one part many times over:
// charge the budget for its Size before copying or encoding it.
func (p Program) Eval(budget *Budget, variables Variables) (value ref.Val, cost uint64, err error) {
	plan, err := plans.get(p)
	if err != nil {
		return nil, 0, err
	}
	stack := int64(plan.depth) * stackBytesPerLevel
	if err := budget.Spend(stack); err != nil {
		return nil, 0, err
	}
	defer func() { budget.spent -= stack }()

	value, details, err := plan.program.ContextEval(budget.ctx, &run{budget: budget, variables: variables, operands: make([]ref.Val, plan.operands)})
	if actual := details.ActualCost(); actual != nil {
		cost = *actual
	}
	if budget.err != nil {
		return nil, cost, budget.err
	}
	if cancelled, ok := errors.AsType[interpreter.EvalCancelledError](err); ok && cancelled.Cause == interpreter.CostLimitExceeded {
		return nil, p.language.MaxCost + 1, fmt.Errorf("it exceeds the CEL cost limit of %d", p.language.MaxCost)
	}
	return value, cost, err
}

// runVariable is the variable through which instrumented steps find their run. It is not a valid CEL
// identifier, so no expression can use it.
const runVariable = "@run"

// run is the state of one evaluation, and its activation.
type run struct {
	budget    *Budget
	variables Variables
	operands  []ref.Val
}

func (r *run) Parent() interpreter.Activation { return nil }

func (r *run) ResolveName(name string) (any, bool) {
	if name == runVariable {
		return r, true
	}
	return r.variables(name)
}

func runOf(frame *interpreter.ExecutionFrame) *run {
	found, _ := frame.ResolveName(runVariable)
	return found.(*run)
}

// cancelOn ends the evaluation as CEL's own limits do, with a panic that CEL recovers. An error value
// would not end it, since || and && discard errors.
func cancelOn(err error) {
	if err == nil {
		return
	}
	cause := interpreter.ContextCancelled
	if errors.Is(err, errSearchTooLong) {
		cause = interpreter.CostLimitExceeded
	}
	panic(interpreter.EvalCancelledError{Cause: cause, Message: err.Error()})
}
