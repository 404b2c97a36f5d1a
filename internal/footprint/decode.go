package footprint

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/headroom-k8s/headroom/internal/text"
)

// decodeSpec reads the spec of the object in hand. Values that Kubernetes would refuse are reported
// and mended, so that the rest is still judged. It returns nil when nothing can be read.
func decodeSpec[T any](in *reading) *T {
	var object struct {
		Spec any `json:"spec"`
	}
	if err := kjson.Unmarshal(in.object.JSON, &object); err != nil {
		in.fail(err)
		return nil
	}
	spec, err := decodeTree[T](object.Spec, "spec", in.refuse)
	if err != nil {
		in.fail(err)
	}
	return spec
}

// decodeTree converts decoded JSON, which it may change, to a struct.
func decodeTree[T any](tree any, path string, refuse func(Invalid)) (*T, error) {
	typed := new(T)
	mended, _ := (&mender{refuse: refuse, path: []string{path}}).mend(tree, reflect.TypeFor[T]())
	fields, _ := mended.(map[string]any)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, typed); err != nil {
		return nil, err
	}
	return typed, nil
}

var (
	quantityType     = reflect.TypeFor[resource.Quantity]()
	intOrStringType  = reflect.TypeFor[intstr.IntOrString]()
	requirementsType = reflect.TypeFor[corev1.ResourceRequirements]()
	unmarshalerType  = reflect.TypeFor[json.Unmarshaler]()
)

// mender walks decoded JSON beside the type that it is meant to have.
type mender struct {
	refuse func(Invalid)
	// path holds the steps to the value in hand: ".name" or "[0]".
	path []string
}

// mend returns the value to decode in value's place, or false when it is to be left out.
func (m *mender) mend(value any, want reflect.Type) (any, bool) {
	for want.Kind() == reflect.Pointer {
		want = want.Elem()
	}
	switch {
	case value == nil || want.Kind() == reflect.Interface:
		return value, true
	case want == quantityType:
		return m.quantity(value)
	case want == intOrStringType:
		if _, isText := value.(string); isText {
			return value, true
		}
		return m.integer(value, reflect.TypeFor[int32]())
	}
	switch want.Kind() {
	case reflect.Struct, reflect.Map:
		return m.object(value, want)
	case reflect.Slice:
		return m.list(value, want)
	case reflect.Int, reflect.Int32, reflect.Int64:
		return m.integer(value, want)
	case reflect.String:
		if _, ok := value.(string); !ok {
			return m.wrong(value, "is not a string", quoted(value))
		}
	case reflect.Bool:
		if _, ok := value.(bool); !ok {
			return m.wrong(value, "is not true or false", "")
		}
	}
	return value, true
}

func (m *mender) object(value any, want reflect.Type) (any, bool) {
	// Times and raw JSON say nothing about room.
	if reflect.PointerTo(want).Implements(unmarshalerType) {
		return nil, false
	}
	fields, ok := value.(map[string]any)
	if !ok {
		return m.wrong(value, "is not an object", "")
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		keep := false
		if fieldType := typeOfField(want, name); fieldType != nil {
			m.path = append(m.path, "."+name)
			fields[name], keep = m.mend(fields[name], fieldType)
			m.path = m.path[:len(m.path)-1]
		}
		if !keep {
			delete(fields, name)
		}
	}
	if want == requirementsType {
		m.requestsWithinLimits(fields)
	}
	return fields, true
}

func (m *mender) list(value any, want reflect.Type) (any, bool) {
	items, ok := value.([]any)
	if !ok {
		return m.wrong(value, "is not a list", "")
	}
	for i, item := range items {
		m.path = append(m.path, "["+strconv.Itoa(i)+"]")
		items[i], _ = m.mend(item, want.Elem())
		m.path = m.path[:len(m.path)-1]
	}
	return items, true
}

func (m *mender) integer(value any, want reflect.Type) (any, bool) {
	number, ok := value.(int64)
	if float, isFloat := value.(float64); isFloat && float == math.Trunc(float) {
		if math.Abs(float) >= math.MaxInt64 {
			return m.wrong(value, "is out of range", "")
		}
		number, ok = int64(float), true
	}
	if !ok {
		meant := ""
		if parsed, err := strconv.ParseInt(display(value), 10, 32); err == nil {
			meant = strconv.FormatInt(parsed, 10)
		}
		return m.wrong(value, "is not a whole number", meant)
	}
	if want.OverflowInt(number) {
		return m.wrong(value, "is out of range", "")
	}
	return number, true
}

func (m *mender) quantity(value any) (any, bool) {
	typed, isText := value.(string)
	if !isText {
		typed = display(value)
	}
	steps := len(m.path)
	memoryLimit := steps > 1 && m.path[steps-2] == ".limits" && m.path[steps-1] == ".memory"
	if invalid := Misspelling(typed, memoryLimit); invalid != nil {
		m.report(*invalid, "")
		return invalid.Meant, invalid.Meant != ""
	}
	if quantity, _ := ParseQuantity(typed); quantity.Sign() < 0 {
		return m.wrong(value, "is negative", "")
	}
	return strings.TrimSpace(typed), true
}

const aboveItsLimit = "is above its limit"

func (i Invalid) aboveLimit() bool { return strings.HasPrefix(i.Problem, aboveItsLimit) }

// requestsWithinLimits takes mended resource requirements, and lowers each request to its limit.
func (m *mender) requestsWithinLimits(requirements map[string]any) {
	requests, _ := requirements["requests"].(map[string]any)
	limits, _ := requirements["limits"].(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(requests)) {
		typedRequest, _ := requests[name].(string)
		typedLimit, _ := limits[name].(string)
		request, hasRequest := ParseQuantity(typedRequest)
		limit, hasLimit := ParseQuantity(typedLimit)
		if hasRequest && hasLimit && request.Cmp(limit) > 0 {
			problem := fmt.Sprintf("%s (%s)", aboveItsLimit, typedLimit)
			m.report(Invalid{Value: typedRequest, Problem: problem, Fault: BadField}, ".requests."+name)
			requests[name] = typedLimit
		}
	}
}

func (m *mender) wrong(value any, problem, meant string) (any, bool) {
	m.report(Invalid{Value: display(value), Problem: problem, Meant: meant, Fault: BadField}, "")
	return nil, false
}

func (m *mender) report(invalid Invalid, below string) {
	invalid.Path = strings.Join(m.path, "") + below
	m.refuse(invalid)
}

// display never shows what is inside a list or an object, which may be a secret.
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

func shorten(value string) string { return text.Truncate(value, maxQuantityLength) }

var fieldTypes sync.Map // reflect.Type to map[string]reflect.Type

// typeOfField is nil for a field that the type does not have.
func typeOfField(parent reflect.Type, name string) reflect.Type {
	if parent.Kind() == reflect.Map {
		return parent.Elem()
	}
	known, ok := fieldTypes.Load(parent)
	if !ok {
		known, _ = fieldTypes.LoadOrStore(parent, jsonFields(parent))
	}
	return known.(map[string]reflect.Type)[name]
}

func jsonFields(parent reflect.Type) map[string]reflect.Type {
	types := map[string]reflect.Type{}
	for field := range parent.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" && field.Anonymous {
			maps.Copy(types, jsonFields(field.Type))
		} else {
			types[name] = field.Type
		}
	}
	return types
}
