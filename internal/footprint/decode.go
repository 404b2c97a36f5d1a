package footprint

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

const aboveItsLimit = "is above its limit"

func (i Invalid) aboveLimit() bool { return strings.HasPrefix(i.Problem, aboveItsLimit) }

// decodeSpec decodes the spec of the object being read. It returns nil if the object's JSON cannot be parsed.
func decodeSpec[T any](in *reading) *T {
	var object struct {
		Spec any `json:"spec"`
	}
	if err := kjson.Unmarshal(in.object.JSON, &object); err != nil {
		in.fail(err)
		return nil
	}
	return decodeTree[T](object.Spec, specPath, in.refuse)
}

// decodeTree converts decoded JSON to a Kubernetes type. It reports each invalid value with its path,
// then corrects or drops the value and continues, so that the rest of the object is still checked.
func decodeTree[T any](tree any, path values.Path, refuse func(Invalid)) *T {
	typed := new(T)
	reader := decoder{path: append(make(values.Path, 0, 16), path...)}
	reader.decode(tree, reflect.ValueOf(typed).Elem())
	slices.SortFunc(reader.invalid, func(a, b Invalid) int { return a.Path.Compare(b.Path) })
	for _, invalid := range reader.invalid {
		refuse(invalid)
	}
	return typed
}

type decoder struct {
	// path leads to the value that is being decoded.
	path    values.Path
	invalid []Invalid
}

// decode stores value in into. It returns false if the value should be treated as absent.
func (d *decoder) decode(value any, into reflect.Value) bool {
	if value == nil {
		return true
	}
	switch into.Kind() {
	case reflect.Pointer:
		target := reflect.New(into.Type().Elem())
		if !d.decode(value, target.Elem()) {
			return false
		}
		into.Set(target)
	case reflect.Struct:
		return d.structure(value, into)
	case reflect.Map:
		return d.dictionary(value, into)
	case reflect.Slice:
		return d.list(value, into)
	case reflect.Int32, reflect.Int64:
		return d.integer(value, into)
	case reflect.String:
		typed, ok := value.(string)
		into.SetString(typed)
		return ok || d.wrong(value, "is not a string", quoted(value))
	case reflect.Bool:
		typed, ok := value.(bool)
		into.SetBool(typed)
		return ok || d.wrong(value, "is not true or false", "")
	}
	return true
}

func (d *decoder) below(step values.Step, value any, into reflect.Value) bool {
	d.path = append(d.path, step)
	kept := d.decode(value, into)
	d.path = d.path[:len(d.path)-1]
	return kept
}

func (d *decoder) structure(value any, into reflect.Value) bool {
	switch target := into.Addr().Interface().(type) {
	case *resource.Quantity:
		return d.quantity(value, target)
	case *intstr.IntOrString:
		if typed, isText := value.(string); isText {
			*target = intstr.FromString(typed)
			return true
		}
		return d.integer(value, reflect.ValueOf(&target.IntVal).Elem())
	case json.Unmarshaler:
		// Timestamps and raw JSON do not affect resource usage, so they are skipped.
		return false
	case *corev1.ResourceRequirements:
		defer d.requestsWithinLimits(value, target)
	}
	fields, ok := value.(map[string]any)
	indexes := fieldIndexes(into.Type())
	for name, field := range fields {
		if index, known := indexes[name]; known {
			d.below(values.Step{Key: name}, field, into.FieldByIndex(index))
		}
	}
	return ok || d.wrong(value, "is not an object", "")
}

func (d *decoder) dictionary(value any, into reflect.Value) bool {
	fields, ok := value.(map[string]any)
	if len(fields) > 0 {
		into.Set(reflect.MakeMapWithSize(into.Type(), len(fields)))
	}
	for name, field := range fields {
		if entry := reflect.New(into.Type().Elem()).Elem(); d.below(values.Step{Key: name}, field, entry) {
			into.SetMapIndex(reflect.ValueOf(name).Convert(into.Type().Key()), entry)
		}
	}
	return ok || d.wrong(value, "is not an object", "")
}

func (d *decoder) list(value any, into reflect.Value) bool {
	items, ok := value.([]any)
	if len(items) > 0 {
		into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	}
	for i, item := range items {
		d.below(values.Step{Index: i, IsIndex: true}, item, into.Index(i))
	}
	return ok || d.wrong(value, "is not a list", "")
}

func (d *decoder) integer(value any, into reflect.Value) bool {
	number, ok := value.(int64)
	if float, isFloat := value.(float64); isFloat && float == math.Trunc(float) {
		if math.Abs(float) >= math.MaxInt64 {
			return d.wrong(value, "is out of range", "")
		}
		number, ok = int64(float), true
	}
	if !ok {
		meant := ""
		if parsed, err := strconv.ParseInt(display(value), 10, 32); err == nil {
			meant = strconv.FormatInt(parsed, 10)
		}
		return d.wrong(value, "is not a whole number", meant)
	}
	if into.OverflowInt(number) {
		return d.wrong(value, "is out of range", "")
	}
	into.SetInt(number)
	return true
}

func (d *decoder) quantity(value any, into *resource.Quantity) bool {
	typed, isText := value.(string)
	if !isText {
		typed = display(value)
	}
	steps := len(d.path)
	if invalid := Misspelling(typed, steps > 1 && d.path[steps-2].Key == "limits" && d.path.Last() == "memory"); invalid != nil {
		d.report(*invalid)
		typed = invalid.Meant
	}
	amount, ok := quantity.Parse(typed)
	if amount.Sign() < 0 {
		return d.wrong(value, "is negative", "")
	}
	*into = amount
	return ok
}

// requestsWithinLimits lowers each request that is above its limit.
func (d *decoder) requestsWithinLimits(value any, requirements *corev1.ResourceRequirements) {
	asTyped := func(side string, name corev1.ResourceName) string {
		fields, _ := value.(map[string]any)
		amounts, _ := fields[side].(map[string]any)
		return display(cmp.Or[any](amounts[string(name)], 0))
	}
	for name, request := range requirements.Requests {
		if limit, limited := requirements.Limits[name]; limited && request.Cmp(limit) > 0 {
			problem := fmt.Sprintf("%s (%s)", aboveItsLimit, asTyped("limits", name))
			d.report(Invalid{Value: asTyped("requests", name), Problem: problem, Fault: BadField}, "requests", string(name))
			requirements.Requests[name] = limit
		}
	}
}

func (d *decoder) wrong(value any, problem, meant string) bool {
	d.report(Invalid{Value: display(value), Problem: problem, Meant: meant, Fault: BadField})
	return false
}

func (d *decoder) report(invalid Invalid, below ...string) {
	invalid.Path = d.path.Join(values.Keys(below...))
	d.invalid = append(d.invalid, invalid)
}

// display formats a value for a message. It omits the contents of lists and objects, which may hold secrets.
func display(value any) string {
	switch typed := value.(type) {
	case string:
		return shorten(typed)
	case map[string]any:
		return "an object"
	case []any:
		return "a list"
	}
	return fmt.Sprint(value)
}

func quoted(value any) string {
	switch value.(type) {
	case bool, int64, float64:
		return strconv.Quote(display(value))
	}
	return ""
}

func shorten(value string) string { return text.Truncate(value, quantity.MaxLength) }

var knownFields sync.Map // reflect.Type to map[string][]int

// fieldIndexes finds a struct's fields by their JSON names.
func fieldIndexes(parent reflect.Type) map[string][]int {
	if known, ok := knownFields.Load(parent); ok {
		return known.(map[string][]int)
	}
	indexes := map[string][]int{}
	for field := range parent.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name != "" {
			indexes[name] = field.Index
		} else if field.Anonymous {
			for inlined, index := range fieldIndexes(field.Type) {
				indexes[inlined] = slices.Concat(field.Index, index)
			}
		}
	}
	knownFields.Store(parent, indexes)
	return indexes
}
