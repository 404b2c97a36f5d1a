package footprint

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/values"
)

var errTooLarge = fmt.Errorf("a result has more than %d values", maxValues)

// treeOf decodes an object for CEL, without its nulls: the API server takes them for absent too.
func treeOf(object *manifest.Object) (map[string]any, error) {
	var tree map[string]any
	if err := kjson.Unmarshal(object.JSON, &tree); err != nil {
		return nil, err
	}
	dropNulls(tree)
	return tree, nil
}

func dropNulls(value any) {
	switch typed := value.(type) {
	case map[string]any:
		for key, field := range typed {
			if field == nil {
				delete(typed, key)
			}
			dropNulls(field)
		}
	case []any:
		for _, item := range typed {
			dropNulls(item)
		}
	}
}

// plain turns a CEL value into decoded JSON. Parts of the object keep their identity, so the
// result must not be changed.
func plain(value ref.Val) (any, error) {
	walk := converter{left: maxValues}
	if converted := walk.plain(value); walk.left >= 0 {
		return converted, nil
	}
	return nil, errTooLarge
}

// converter stops once it has seen as many values as it may.
type converter struct{ left int }

func (c *converter) plain(value ref.Val) any {
	c.left--
	switch typed := value.(type) {
	case *types.Optional:
		if typed.HasValue() {
			return c.plain(typed.GetValue())
		}
		return nil
	case types.Bool, types.Int, types.Double, types.String:
		return typed.Value()
	case types.Uint:
		return int64(typed)
	case traits.Mapper:
		if fields, isPlain := typed.Value().(map[string]any); isPlain {
			return fields
		}
		fields := map[string]any{}
		for keys := typed.Iterator(); c.left >= 0 && keys.HasNext() == types.True; {
			key := keys.Next()
			if field := c.plain(typed.Get(key)); field != nil {
				fields[fmt.Sprint(key.Value())] = field
			}
		}
		return fields
	case traits.Lister:
		items := []any{}
		for each := typed.Iterator(); c.left >= 0 && each.HasNext() == types.True; {
			items = append(items, c.plain(each.Next()))
		}
		return items
	}
	return nil
}

// measure counts the values of decoded JSON.
func (c *converter) measure(value any) {
	if c.left--; c.left < 0 {
		return
	}
	switch typed := value.(type) {
	case map[string]any:
		for _, field := range typed {
			c.measure(field)
		}
	case []any:
		for _, item := range typed {
			c.measure(item)
		}
	}
}

// walkTree visits every value of decoded JSON with its path, in a fixed order.
func walkTree(path values.Path, value any, visit func(path values.Path, value any)) {
	visit(path, value)
	switch typed := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(typed)) {
			walkTree(path.Child(key), typed[key], visit)
		}
	case []any:
		for i, item := range typed {
			walkTree(path.Index(i), item, visit)
		}
	}
}

// origins finds where in an object's spec the values that a rule passed on came from.
type origins struct {
	spec any
	maps map[uintptr]values.Path
}

// ofMap is empty for a map that the rule built itself.
func (o *origins) ofMap(value any) values.Path {
	fields, _ := value.(map[string]any)
	if len(fields) == 0 {
		return nil
	}
	if o.maps == nil {
		o.maps = map[uintptr]values.Path{}
		walkTree(specPath, o.spec, func(path values.Path, value any) {
			if _, isMap := value.(map[string]any); isMap {
				o.maps[reflect.ValueOf(value).Pointer()] = path
			}
		})
	}
	return o.maps[reflect.ValueOf(fields).Pointer()]
}

// ofInvalid lists the fields that hold the invalid value and whose paths end most like its own.
func (o *origins) ofInvalid(invalid Invalid) []values.Path {
	var paths []values.Path
	best := 0
	if invalid.aboveLimit() {
		// The value is a fine quantity, which any other field may hold too.
		best = 2 // requests and the resource
	}
	walkTree(specPath, o.spec, func(path values.Path, value any) {
		switch value.(type) {
		case map[string]any, []any:
			return
		}
		if display(value) != invalid.Value {
			return
		}
		if shared := sharedEnding(path, invalid.Path); shared > best {
			best, paths = shared, []values.Path{path}
		} else if shared == best {
			paths = append(paths, path)
		}
	})
	return paths
}

func sharedEnding(left, right values.Path) int {
	shared := 0
	for shared < min(len(left), len(right)) && left[len(left)-1-shared] == right[len(right)-1-shared] {
		shared++
	}
	return shared
}
