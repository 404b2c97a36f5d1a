package expression

import (
	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/overloads"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
)

// operandFunction marks an operand of a guarded step. It is not a valid CEL identifier, so no expression can call it.
const operandFunction = "@operand"

// rewriter adds nodes to a syntax tree.
type rewriter struct {
	ast.ExprFactory
	lastID int64
}

func newRewriter(tree *ast.AST) rewriter {
	return rewriter{ExprFactory: ast.NewExprFactory(), lastID: ast.MaxID(tree)}
}

func (r *rewriter) wrap(function string, argument ast.Expr) ast.Expr {
	r.lastID++
	return r.NewCall(r.lastID, function, argument)
}

func (r *rewriter) replaceLoopParts(e, iterRange, accuInit, condition ast.Expr) {
	loop := e.AsComprehension()
	e.SetKindCase(r.NewComprehensionTwoVar(e.ID(),
		iterRange, loop.IterVar(), loop.IterVar2(), loop.AccuVar(), accuInit, condition, loop.LoopStep(), loop.Result()))
}

// eraseLocalTypes makes the variables that macros declare dynamically typed, as all others are.
// Otherwise each step of [1].map(x, {x: x}).map(x, {x: x}) doubles the memory of type checking.
func eraseLocalTypes(tree *ast.AST) {
	r := newRewriter(tree)
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		if e.Kind() != ast.ComprehensionKind {
			return
		}
		loop := e.AsComprehension()
		accuInit := loop.AccuInit()
		// optMap and optFlatMap bind their variable as the accumulator of a loop that never runs.
		if loop.LoopCondition().AsLiteral() == types.False {
			accuInit = r.wrap(overloads.TypeConvertDyn, accuInit)
		}
		r.replaceLoopParts(e, r.wrap(overloads.TypeConvertDyn, loop.IterRange()), accuInit, loop.LoopCondition())
	}))
}

// instrumentation puts guards into a checked tree. CEL has no hook before a call, so each operand of a
// guarded step is wrapped in a call that records its value, and the last one runs the guard.
type instrumentation struct {
	rewriter
	language *Language
	// wrappers holds the added calls by their IDs, and operands counts them.
	wrappers map[int64]*operand
	operands int
}

func instrument(tree *ast.AST, language *Language) *instrumentation {
	in := &instrumentation{rewriter: newRewriter(tree), language: language, wrappers: map[int64]*operand{}}
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		switch e.Kind() {
		case ast.CallKind:
			in.call(e)
		case ast.ComprehensionKind:
			loop := e.AsComprehension()
			condition := in.guarded(guardIteration, loop.LoopCondition())[0]
			in.wrappers[condition.ID()].startsIteration = true
			in.replaceLoopParts(e, in.guarded(guardRange, loop.IterRange())[0], loop.AccuInit(), condition)
		case ast.ListKind:
			items := e.AsList().Elements()
			for _, i := range e.AsList().OptionalIndices() {
				items[i] = in.guarded(guardOptionalEntry, items[i])[0]
			}
		case ast.MapKind:
			for i, each := range e.AsMap().Entries() {
				if entry := each.AsMapEntry(); entry.IsOptional() {
					pair := in.guarded(guardOptionalEntry, entry.Key(), entry.Value())
					e.AsMap().Entries()[i] = in.NewMapEntry(each.ID(), pair[0], pair[1], true)
				}
			}
		case ast.StructKind:
			for i, each := range e.AsStruct().Fields() {
				field := each.AsStructField()
				e.AsStruct().Fields()[i] = in.NewStructField(each.ID(), field.Name(), in.guarded(guardMessageField, field.Value())[0], field.IsOptional())
			}
		}
	}))
	return in
}

func (in *instrumentation) call(e ast.Expr) {
	call := e.AsCall()
	switch check := in.language.guardOf(call.FunctionName()); {
	case check == nil:
	case call.IsMemberFunction():
		operands := in.guarded(check, append([]ast.Expr{call.Target()}, call.Args()...)...)
		e.SetKindCase(in.NewMemberCall(e.ID(), call.FunctionName(), operands[0], operands[1:]...))
	default:
		e.SetKindCase(in.NewCall(e.ID(), call.FunctionName(), in.guarded(check, call.Args()...)...))
	}
}

// guarded wraps the operands of one step, which CEL evaluates in order.
func (in *instrumentation) guarded(check guard, operands ...ast.Expr) []ast.Expr {
	first, wrapped := in.operands, make([]ast.Expr, len(operands))
	for i, each := range operands {
		wrapper := &operand{first: first, slot: in.operands}
		if i == len(operands)-1 {
			wrapper.check = check
		}
		wrapped[i] = in.wrap(operandFunction, each)
		in.wrappers[wrapped[i].ID()] = wrapper
		in.operands++
	}
	return wrapped
}

// decorate implements the added calls, and makes list and map literals charge for themselves.
func (in *instrumentation) decorate(step interpreter.InterpretableV2) (interpreter.InterpretableV2, error) {
	switch typed := step.(type) {
	case interpreter.InterpretableCall:
		if wrapper, added := in.wrappers[typed.ID()]; added {
			wrapper.InterpretableCall, wrapper.value = typed, typed.Args()[0]
			return wrapper, nil
		}
	case interpreter.InterpretableConstructor:
		parts := int64(len(typed.InitVals()))
		if typed.Type() == types.ListType {
			return &literal{typed, bytesPerList + parts*bytesPerListItem}, nil
		}
		return &literal{typed, bytesPerMap + parts*bytesPerMapEntry/2}, nil
	}
	return step, nil
}

// operand evaluates one operand of a guarded step.
type operand struct {
	interpreter.InterpretableCall
	value interpreter.InterpretableV2
	// slot is this operand's index in run.operands, and first is that of the step's first operand.
	first, slot int
	// check is set on the last operand only.
	check guard
	// startsIteration is set on a loop's condition.
	startsIteration bool
}

// Args tells CEL's cost tracker which values to drop from its stack. A loop's condition names itself
// too, which drops the previous iteration. Otherwise a loop would take quadratic time.
func (o *operand) Args() []interpreter.InterpretableV2 {
	if o.startsIteration {
		return []interpreter.InterpretableV2{o, o.value}
	}
	return o.InterpretableCall.Args()
}

func (o *operand) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	value, state := o.value.Exec(frame), runOf(frame)
	if state.operands[o.slot] = value; o.check != nil {
		cancelOn(o.check(state.budget, state.operands[o.first:o.slot+1]))
	}
	return value
}

func (o *operand) Eval(variables interpreter.Activation) ref.Val {
	return o.Exec(interpreter.AsFrame(variables))
}

// literal builds a list, a map or a message.
type literal struct {
	interpreter.InterpretableConstructor
	bytes int64
}

func (l *literal) Exec(frame *interpreter.ExecutionFrame) ref.Val {
	cancelOn(runOf(frame).budget.Spend(l.bytes))
	return l.InterpretableConstructor.Exec(frame)
}

func (l *literal) Eval(variables interpreter.Activation) ref.Val {
	return l.Exec(interpreter.AsFrame(variables))
}
