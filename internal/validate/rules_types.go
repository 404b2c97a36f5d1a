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
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/quantity"
	"github.com/headroom-k8s/headroom/internal/reason"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/values"
)

// read decodes a built-in object, and says whether it could. Where the decoder objects it walks the
// object, since the decoder's own error stops at one field and names no list index.
func (r *rules) read(kind builtInKind) bool {
	o := r.object
	holdsData := o.Kind == "Secret" || o.Kind == "ConfigMap"
	typed, exact := kind.decode(o.JSON)
	if exact && (!holdsData || o.contents != nil) {
		o.typed = typed
		return true
	}
	var tree map[string]any
	if kjson.Unmarshal(o.JSON, &tree) != nil || tree["sops"] != nil {
		return false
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
	r.fits(nil, tree, kind.goType)
	// Clients send a whole number such as 1.0 as 1, which encoding it again does too.
	if data, err := json.Marshal(tree); err == nil {
		o.typed, _ = kind.decode(data)
	}
	return o.typed != nil
}

// fits reports each value that is not of its Go type, and each field that the type lacks.
func (r *rules) fits(path values.Path, value any, t reflect.Type) {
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
		}
	case t == reflect.TypeFor[intstr.IntOrString]():
		if !isText {
			r.fitsInteger(path, value, reflect.TypeFor[int32]())
		}
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
	case kind == reflect.Struct && isObject:
		r.fitsStruct(path, fields, t)
	case kind == reflect.Map && isObject:
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			r.fits(path.Child(key), fields[key], t.Elem())
		}
	case kind == reflect.Slice && isList:
		for i, item := range items {
			r.fits(path.Index(i), item, t.Elem())
		}
	default:
		r.fitsScalar(path, value, t)
	}
}

func (r *rules) fitsScalar(path values.Path, value any, t reflect.Type) {
	got := scalarText(value)
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		r.invalid(path, got, "must be an object")
	case reflect.Slice:
		r.invalid(path, got, "must be a list")
	case reflect.Int32, reflect.Int64:
		r.fitsInteger(path, value, t)
	case reflect.String:
		if _, isText := value.(string); !isText {
			if f := r.invalid(path, got, "must be text"); got != "" {
				f.remedy = "write it as " + strconv.Quote(got)
			}
		}
	case reflect.Bool:
		if _, isBool := value.(bool); !isBool {
			r.invalid(path, got, "must be true or false")
		}
	}
}

func (r *rules) fitsInteger(path values.Path, value any, t reflect.Type) {
	number, isNumber := value.(float64)
	if whole, isWhole := value.(int64); isWhole {
		number, isNumber = float64(whole), true
	}
	switch {
	case !isNumber || number != math.Trunc(number):
		r.invalid(path, scalarText(value), "must be a whole number, without quotes")
	case t.Kind() == reflect.Int32 && (number > math.MaxInt32 || number < math.MinInt32):
		r.invalid(path, scalarText(value), "is out of range")
	}
}

func (r *rules) fitsStruct(path values.Path, fields map[string]any, t reflect.Type) {
	known := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		// The fields of metadata are visible in its object, though they are not inlined there.
		if name := jsonName(field); name != "" && (len(field.Index) == 1 || jsonName(t.Field(field.Index[0])) == "") {
			known[name] = field.Type
		}
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if fieldType, isKnown := known[key]; isKnown {
			r.fits(path.Child(key), fields[key], fieldType)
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
