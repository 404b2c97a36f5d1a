package footprint

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/values"
)

const (
	// maxEntries bounds what forEach makes of one object.
	maxEntries = 2000
	// maxRefusals bounds the invalid values that are traced back into one object.
	maxRefusals = 50
)

// errReported ends an evaluation at an invalid value, which needs no second finding.
var errReported = errors.New("reported as invalid")

// evaluation is one rule at work on one object. After its first error, every result is empty.
type evaluation struct {
	ctx     context.Context
	rule    *rule
	in      *reading
	origins origins
	cost    uint64
	entries int
	refused int
	err     error
	// doubt is a fault that leaves the numbers usable: the operator's default request is above a stated limit.
	doubt error
}

func (e *evaluation) stop(err error) {
	if e.err == nil {
		e.err = err
	}
}

// refuse reports a value of the object. One that the object does not hold is the rule's own fault,
// and must not deny.
func (e *evaluation) refuse(invalid Invalid) {
	if e.refused++; e.refused > maxRefusals {
		return
	}
	paths := e.origins.ofInvalid(invalid)
	if fault := fmt.Errorf("%s (%s) %s", invalid.Path, invalid.Value, invalid.Problem); len(paths) == 0 && invalid.aboveLimit() {
		e.doubt = fault
	} else if len(paths) == 0 {
		e.stop(fault)
	}
	for _, path := range paths[:min(len(paths), maxRefusals)] {
		invalid.Path = path
		known := func(other Invalid) bool { return other.Source == e.in.source && other.Path.Equal(path) }
		if !slices.ContainsFunc(e.in.into.Invalid, known) {
			e.in.refuse(invalid)
		}
	}
}

// scope is one variable, linked to those before it. It is CEL's activation.
type scope struct {
	*evaluation
	outer    *scope
	variable v1alpha1.RuleVariable
	value    any
}

func (s *scope) with(name string, value any) *scope {
	return &scope{evaluation: s.evaluation, outer: s, variable: v1alpha1.RuleVariable{Name: name}, value: types.DefaultTypeAdapter.NativeToValue(value)}
}

func (s *scope) declare(variables []v1alpha1.RuleVariable) *scope {
	for _, variable := range variables {
		s = &scope{evaluation: s.evaluation, outer: s, variable: variable}
	}
	return s
}

func (s *scope) Parent() interpreter.Activation { return nil }

func (s *scope) ResolveName(name string) (any, bool) {
	for ; s.outer != nil; s = s.outer {
		if s.variable.Name != name {
			continue
		}
		if s.value == nil && s.variable.Lookup != nil {
			s.value = s.outer.lookup(s.variable.Lookup)
		} else if s.value == nil {
			s.value = s.outer.run(s.variable.Expression)
		}
		return s.value, true
	}
	return nil, false
}

func (s *scope) lookup(wanted *v1alpha1.RuleLookup) map[string]any {
	kind := schema.GroupKind{Group: wanted.Group, Kind: wanted.Kind}
	name, namespace := s.text(wanted.Name), s.text(wanted.Namespace)
	if ClusterScoped(kind) {
		namespace = ""
	} else if namespace == "" {
		namespace = s.in.source.Namespace
	}
	found := s.in.find(kind, namespace, name)
	if found == nil {
		if !wanted.Optional {
			s.stop(fmt.Errorf("%s %s was not found", kind.Kind, shorten(name)))
		}
		return map[string]any{}
	}
	tree, err := treeOf(found)
	s.stop(err)
	return tree
}

func (in *reading) find(kind schema.GroupKind, namespace, name string) *manifest.Object {
	for _, object := range in.siblings {
		if object.Meta.Name == name && object.GroupKind() == kind && (namespace == "" || object.Meta.Namespace == namespace) {
			return object
		}
	}
	if in.resolve == nil || name == "" {
		return nil
	}
	return in.resolve(kind, namespace, name)
}

func (s *scope) run(source v1alpha1.Expression) ref.Val {
	if source == "" || s.err != nil {
		return types.NullValue
	}
	value, details, err := s.rule.programs[source].ContextEval(s.ctx, s)
	if cost := details.ActualCost(); cost != nil {
		s.cost += min(*cost, maxCost+1)
	}
	if s.cost > maxCost {
		err = fmt.Errorf("it costs more than %d", maxCost)
	}
	if bad, ok := errors.AsType[misspelt](err); ok {
		s.refuse(bad.Invalid)
		err = errReported
	}
	if err != nil {
		s.stop(err)
		return types.NullValue
	}
	return value
}

// eval is nil for an expression that is unset or gives nothing. Its result must not be changed.
func (s *scope) eval(source v1alpha1.Expression) any {
	value, err := plain(s.run(source))
	s.stop(err)
	return value
}

func (s *scope) text(template v1alpha1.Text) string {
	return placeholderPattern.ReplaceAllStringFunc(string(template), func(placeholder string) string {
		value := s.eval(v1alpha1.Expression(placeholder[len("${") : len(placeholder)-len("}")]))
		if typed, isText := value.(string); isText || value == nil {
			return typed
		}
		return display(value)
	})
}

func (s *scope) holds(source v1alpha1.Expression) bool {
	value := s.eval(source)
	holds, ok := value.(bool)
	if !ok && value != nil {
		s.stop(fmt.Errorf("%s is not true or false", shorten(string(source))))
	}
	return holds
}

// count is 1 where the expression gives nothing.
func (s *scope) count(source v1alpha1.Expression) int64 {
	value := s.eval(source)
	if number, ok := value.(int64); ok && number > math.MaxInt32 {
		return math.MaxInt32
	}
	read := decodeResult[struct {
		Replicas *int32 `json:"replicas"`
	}](s, "count", map[string]any{"replicas": value})
	if read.Replicas == nil {
		return 1
	}
	if *read.Replicas < 0 {
		s.refuse(Invalid{Path: values.Keys("count", "replicas"), Value: display(value), Problem: "is negative", Fault: BadField})
	}
	return int64(max(*read.Replicas, 0))
}

// decodeResult never returns nil.
func decodeResult[T any](s *scope, field string, value any) *T {
	size := converter{left: maxValues}
	size.measure(value)
	if s.cost += uint64(maxValues - size.left); size.left < 0 {
		s.stop(errTooLarge)
	}
	if s.err != nil {
		return new(T)
	}
	return decodeTree[T](value, values.Keys(field), s.refuse)
}

// each yields the scope of every entry that a part stands for.
func (s *scope) each(part v1alpha1.RulePart) iter.Seq[*scope] {
	return func(yield func(*scope) bool) {
		items := []any{nil}
		if part.ForEach != "" {
			value := s.eval(part.ForEach)
			if items, _ = value.([]any); items == nil && value != nil {
				s.stop(fmt.Errorf("%s is not a list", shorten(string(part.ForEach))))
			}
		}
		for i, item := range items {
			if s.entries++; s.entries > maxEntries {
				s.stop(fmt.Errorf("it makes more than %d entries", maxEntries))
			}
			entry := s
			if part.ForEach != "" {
				entry = s.with("item", item).with("index", int64(i))
			}
			entry = entry.declare(part.Variables)
			if s.err != nil || ((part.When == "" || entry.holds(part.When)) && !yield(entry)) {
				return
			}
		}
	}
}
