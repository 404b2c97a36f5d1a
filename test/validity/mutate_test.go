//go:build e2e

package validity

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/headroom-k8s/headroom/internal/values"
)

// A site is a value within an object, with the means to change it.
type site struct {
	path  values.Path
	value any
	set   func(any)
	// parent is nil for an entry of a list.
	parent map[string]any
}

func sitesOf(path values.Path, node any) (sites []site) {
	switch node := node.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			sites = append(sites, site{path.Child(key), node[key], func(v any) { node[key] = v }, node})
			sites = append(sites, sitesOf(path.Child(key), node[key])...)
		}
	case []any:
		for i := range node {
			sites = append(sites, site{path.Index(i), node[i], func(v any) { node[i] = v }, nil})
			sites = append(sites, sitesOf(path.Index(i), node[i])...)
		}
	}
	return sites
}

func pick[T any](random *rand.Rand, options ...T) T { return options[random.IntN(len(options))] }

// mutate changes one value, as a slip in a template or in values would, and describes the change. It knows
// nothing of the rules. What says where the object goes stays, and so does the name of one that exists.
func mutate(random *rand.Rand, object *unstructured.Unstructured, keepName bool) string {
	fixed := []string{"apiVersion", "kind", "metadata", "metadata.namespace"}
	if keepName {
		fixed = append(fixed, "metadata.name")
	}
	sites := slices.DeleteFunc(sitesOf(nil, object.Object), func(s site) bool { return slices.Contains(fixed, s.path.String()) })
	if len(sites) == 0 {
		return "unchanged"
	}
	at := pick(random, sites...)
	key := at.path.Last()
	switch roll := random.IntN(20); {
	case roll < 3 && at.parent != nil:
		delete(at.parent, key)
		return at.path.String() + " removed"
	case roll == 3 && at.parent != nil:
		delete(at.parent, key)
		at.parent[key[:len(key)-1]] = at.value
		return at.path.String() + " misspelt"
	case roll == 4:
		at.set(nil)
		return at.path.String() + " = null"
	}
	changed := variantOf(random, at.value)
	at.set(changed)
	return fmt.Sprintf("%s = %.80s", at.path, fmt.Sprintf("%#v", changed))
}

func variantOf(random *rand.Rand, value any) any {
	switch value := value.(type) {
	case string:
		return pick[any](random, "", value+"x", value+"x", strings.ToUpper(value), strings.ToLower(value), value+"_1", value+".v2", value+"-", "7"+value,
			value+" x", value+strings.Repeat("a", 45), value+strings.Repeat("a", 64), "/"+value, "8080", int64(8080), true)
	case int64:
		return pick[any](random, int64(0), int64(-1), value+1, value*2, int64(70000), fmt.Sprint(value), float64(value)+0.5)
	case bool:
		return pick[any](random, !value, !value, fmt.Sprint(value))
	case []any:
		if len(value) > 0 {
			return pick[any](random, []any{}, value[1:], value[0], append(slices.Clone(value), runtime.DeepCopyJSONValue(pick(random, value...))))
		}
	}
	return pick[any](random, map[string]any{}, map[string]any{}, []any{}, "")
}
