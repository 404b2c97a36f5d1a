package validate

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/values"
)

// builtIn applies a kind's rules. If strict decoding fails, it walks the object to find every bad field,
// since the decoder's error stops at one field and names no list index.
func (r *rules) builtIn(kind builtInKind) {
	o := r.object
	holdsData := o.Kind == "Secret" || o.Kind == "ConfigMap"
	typed, exact := kind.decode(o.JSON)
	first := len(r.faults)
	if !exact || (holdsData && o.contents == nil) {
		typed = r.walk(kind, holdsData)
	}
	if typed == nil {
		return
	}
	mistyped := slices.DeleteFunc(slices.Clone(r.faults[first:]), func(f fault) bool { return f.code == reason.UnknownField })
	o.typed, first = typed, len(r.faults)
	kind.validate(r)
	kind.name(r, namePath, o.name())
	if len(mistyped) > 0 {
		// The rules ran on guesses for the mistyped values. Drop their faults at those paths, and keep
		// later checks from using the guesses.
		o.typed, o.pods = nil, nil
		r.faults = append(r.faults[:first], slices.DeleteFunc(r.faults[first:], func(f fault) bool {
			return slices.ContainsFunc(mistyped, func(m fault) bool { return m.path.Equal(f.path) })
		})...)
	}
}

// walk reports mistyped values and decodes the object with a likely correction for each. It returns nil
// if the object still cannot be decoded.
func (r *rules) walk(kind builtInKind, holdsData bool) (typed any) {
	o := r.object
	tree := treeOf(o)
	if tree == nil {
		return nil
	}
	if holdsData {
		if o.contents == nil {
			o.contents = render.ContentsOf(tree)
		}
		delete(tree, "data")
		delete(tree, "binaryData")
		delete(tree, "stringData")
	}
	delete(tree, "status")
	// Re-encoding turns a whole number such as 1.0 into 1, as Kubernetes clients do.
	if data, err := json.Marshal(r.fit(nil, tree, kind.goType)); err == nil {
		typed, _ = kind.decode(data)
	}
	return typed
}

// fit reports each value that is not of its Go type, and each field that the type lacks. It returns the mended value.
func (r *rules) fit(path values.Path, value any, t reflect.Type) any {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	_, isText := value.(string)
	fields, isObject := value.(map[string]any)
	items, isList := value.([]any)
	switch kind := t.Kind(); {
	case value == nil:
	case t == reflect.TypeFor[resource.Quantity]():
		if _, ok := quantity.Parse(scalarText(value)); !ok {
			r.invalid(path, scalarText(value), "is not a quantity").code = reason.NotAQuantity
			return "1"
		}
	case t == reflect.TypeFor[intstr.IntOrString]():
		if !isText {
			return r.fitInteger(path, value, reflect.TypeFor[int32]())
		}
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
	case kind == reflect.Struct && isObject:
		r.fitStruct(path, fields, t)
	case kind == reflect.Map && isObject:
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			fields[key] = r.fit(path.Child(key), fields[key], t.Elem())
		}
	case kind == reflect.Slice && isList:
		for i, item := range items {
			items[i] = r.fit(path.Index(i), item, t.Elem())
		}
	default:
		return r.fitScalar(path, value, t)
	}
	return value
}

func (r *rules) fitScalar(path values.Path, value any, t reflect.Type) any {
	got := scalarText(value)
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		r.invalid(path, got, "must be an object")
	case reflect.Slice:
		r.invalid(path, got, "must be a list")
	case reflect.Int32, reflect.Int64:
		return r.fitInteger(path, value, t)
	case reflect.String:
		if _, isText := value.(string); !isText {
			if f := r.invalid(path, got, "must be text"); got != "" {
				f.remedy = "write it as " + strconv.Quote(got)
				return got
			}
		}
	case reflect.Bool:
		if _, isBool := value.(bool); !isBool {
			r.invalid(path, got, "must be true or false")
			if meant, err := strconv.ParseBool(got); err == nil {
				return meant
			}
		}
	}
	return value
}

func (r *rules) fitInteger(path values.Path, value any, t reflect.Type) any {
	number, isNumber := value.(float64)
	if whole, isWhole := value.(int64); isWhole {
		number, isNumber = float64(whole), true
	}
	switch got := scalarText(value); {
	case !isNumber || number != math.Trunc(number):
		r.invalid(path, got, "must be a whole number, without quotes")
		if meant, err := strconv.Atoi(got); err == nil {
			return meant
		}
	case t.Kind() == reflect.Int32 && (number > math.MaxInt32 || number < math.MinInt32):
		r.invalid(path, got, "is out of range")
	}
	return value
}

func (r *rules) fitStruct(path values.Path, fields map[string]any, t reflect.Type) {
	known := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		// ObjectMeta is embedded in Go but not inlined in JSON, so its promoted fields are skipped.
		if name := jsonName(field); name != "" && (len(field.Index) == 1 || jsonName(t.Field(field.Index[0])) == "") {
			known[name] = field.Type
		}
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if fieldType, isKnown := known[key]; isKnown {
			fields[key] = r.fit(path.Child(key), fields[key], fieldType)
		} else {
			r.faults = append(r.faults, unknownField(path.Child(key), slices.Sorted(maps.Keys(known))))
		}
	}
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

// unknownField only warns: server-side apply refuses the object, and other clients drop the field.
func unknownField(path values.Path, siblings []string) fault {
	return fault{
		code: reason.UnknownField, outlook: finding.Unproved, path: path, remedy: respell(path.Last(), siblings),
		statement: "has the unknown field " + path.String() + ", which is dropped, or refused by server-side apply",
	}
}

// scalarText is empty for a list or an object, which may hold a secret.
func scalarText(value any) string {
	switch value := value.(type) {
	case float64:
		return strconv.FormatFloat(value, 'f', -1, 64)
	case string, bool, int64:
		return fmt.Sprint(value)
	}
	return ""
}
