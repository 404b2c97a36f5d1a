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
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/values"
)

const (
	// maxEntries limits the entries, with each forEach expanded, for one object.
	maxEntries = 2000
	// maxRefusals bounds the invalid values that are traced back into one object.
	maxRefusals = 50
)

// errReported stops an evaluation at an invalid value that is already reported, so that no failure is added.
var errReported = errors.New("reported as invalid")

// evaluation is the state of applying one rule to one object. After its first error, every result is empty.
type evaluation struct {
	ctx     context.Context
	rule    *rule
	in      *reading
	origins origins
	// lookedUp holds decoded objects, so that the entries of a forEach share them.
	lookedUp map[*manifest.Object]map[string]any
	cost     uint64
	entries  int
	refused  int
	err      error
	// warning is a failure that leaves the results usable: the operator's default request is above a stated limit.
	warning error
}

func (e *evaluation) stop(err error) {
	if e.err == nil {
		e.err = err
	}
}

// refuse reports an invalid value at the object's fields that hold it. If no field does, the rule
// produced the value, so it is recorded as a failure of the rule and nothing is denied.
func (e *evaluation) refuse(invalid Invalid) {
	if e.refused++; e.refused > maxRefusals {
		return
	}
	paths := e.origins.ofInvalid(invalid)
	if fault := fmt.Errorf("%s (%s) %s", invalid.Path, invalid.Value, invalid.Problem); len(paths) == 0 && invalid.aboveLimit() {
		e.warning = fault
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

// scope holds one variable and a link to those declared before it.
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

// resolve returns a variable's value, which it computes on first use.
func (s *scope) resolve(name string) (any, bool) {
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
	if cluster.ClusterScoped(kind) {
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
	if s.lookedUp[found] == nil && s.spend(int64(len(found.JSON))*decodedCopies) {
		tree, err := treeOf(found)
		s.stop(err)
		s.lookedUp[found] = tree
	}
	return s.lookedUp[found]
}

func (in *reading) sibling(kind schema.GroupKind, namespace, name string) *manifest.Object {
	for _, object := range in.siblings {
		if object.Meta.Name == name && object.GroupKind() == kind && (namespace == "" || object.Meta.Namespace == namespace) {
			return object
		}
	}
	return nil
}

func (in *reading) find(kind schema.GroupKind, namespace, name string) *manifest.Object {
	if object := in.sibling(kind, namespace, name); object != nil {
		return object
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
	value, cost, err := s.rule.programs[source].Eval(s.in.budget, s.resolve)
	if s.cost += min(cost, maxCost+1); s.cost > maxCost {
		err = fmt.Errorf("it costs more than %d", maxCost)
	}
	if bad, ok := errors.AsType[invalidValueError](err); ok {
		s.refuse(bad.Invalid)
		err = errReported
	}
	if err != nil {
		s.stop(err)
		return types.NullValue
	}
	return value
}

// eval evaluates an expression, and returns nil if it is unset or has no value. The result must not be modified.
func (s *scope) eval(source v1alpha1.Expression) any {
	value, err := toJSON(s.run(source), s.in.budget)
	s.stop(err)
	return value
}

func (s *scope) text(template v1alpha1.Text) string {
	if !s.keep(int64(len(template))) {
		return ""
	}
	return placeholderPattern.ReplaceAllStringFunc(string(template), func(placeholder string) string {
		value := s.eval(v1alpha1.Expression(placeholder[len("${") : len(placeholder)-len("}")]))
		typed, isText := value.(string)
		if !isText && value != nil {
			typed = display(value)
		}
		if !s.keep(int64(len(typed)) * bufferCopies) {
			return ""
		}
		return typed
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

// count evaluates a number of replicas, which is 1 when the expression is unset or gives nothing.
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

// decodeResult decodes a result into a Kubernetes type. It returns an empty value after an error.
func decodeResult[T any](s *scope, field string, value any) *T {
	size := converter{left: maxValues}
	size.count(value)
	if s.cost += uint64(maxValues - size.left); size.left < 0 {
		s.stop(errTooLarge)
	}
	if s.err != nil || !s.keep(typedBytes(value)) {
		return new(T)
	}
	return decodeTree[T](value, values.Keys(field), s.refuse)
}

// each yields a scope for each item of a part's forEach, or a single scope if there is no forEach. It
// skips scopes in which the part's when condition is false.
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
