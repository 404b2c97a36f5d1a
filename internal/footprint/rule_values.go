package footprint

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/headroom-k8s/headroom/internal/expression"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/values"
)

var errTooLarge = fmt.Errorf("a result has more than %d values", maxValues)

// treeOf decodes an object for CEL. It drops nulls, which the API server also treats as absent.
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

// toJSON converts a CEL value to decoded JSON. The result shares maps with the object, so it must not be
// modified. budget is nil if the copy has already been charged for.
func toJSON(value ref.Val, budget *expression.Budget) (any, error) {
	walk := converter{left: maxValues, budget: budget}
	if converted := walk.convert(value); walk.left >= 0 {
		return converted, nil
	}
	return nil, cmp.Or(walk.err, errTooLarge)
}

// converter visits at most left values. left is negative once it has stopped early.
type converter struct {
	left   int
	budget *expression.Budget
	err    error
}

func (c *converter) spend(bytes int64) {
	if c.budget == nil {
		return
	}
	if c.err = c.budget.Spend(bytes); c.err != nil {
		c.left = -1
	}
}

func (c *converter) convert(value ref.Val) any {
	c.left--
	switch typed := value.(type) {
	case *types.Optional:
		if typed.HasValue() {
			return c.convert(typed.GetValue())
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
		c.spend(bytesPerMap)
		fields := map[string]any{}
		for keys := typed.Iterator(); c.left >= 0 && keys.HasNext() == types.True; {
			key := keys.Next()
			if field := c.convert(typed.Get(key)); field != nil {
				c.spend(bytesPerValue)
				fields[keyText(key)] = field
			}
		}
		return fields
	case traits.Lister:
		items := []any{}
		for each := typed.Iterator(); c.left >= 0 && each.HasNext() == types.True; {
			c.spend(bytesPerValue)
			items = append(items, c.convert(each.Next()))
		}
		return items
	}
	return nil
}

// keyText names a key that is not a scalar by its type, since printing it could take any amount of memory.
func keyText(key ref.Val) string {
	switch typed := key.(type) {
	case types.String:
		return string(typed)
	case types.Bool, types.Int, types.Uint, types.Double:
		return fmt.Sprint(key.Value())
	}
	return key.Type().TypeName()
}

// count visits decoded JSON without converting it.
func (c *converter) count(value any) {
	if c.left--; c.left < 0 {
		return
	}
	switch typed := value.(type) {
	case map[string]any:
		for _, field := range typed {
			c.count(field)
		}
	case []any:
		for _, item := range typed {
			c.count(item)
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

// origins traces the values in a rule's results back to fields of the object's spec.
type origins struct {
	spec any
	maps map[uintptr]values.Path
}

// ofMap returns the path of a map in the object's spec, or nil if the rule built the map itself.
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

// ofInvalid returns the fields that hold the invalid value and share the longest path suffix with it.
func (o *origins) ofInvalid(invalid Invalid) []values.Path {
	var paths []values.Path
	best := 0
	if invalid.aboveLimit() {
		// The value is a valid quantity that unrelated fields may also hold, so the path must end in
		// "requests" and the resource's name.
		best = 2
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
