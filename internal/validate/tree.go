package validate

import (
	"maps"
	"slices"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

// The API server's packages take a custom resource as decoded JSON. These functions read and combine such trees.

// treeOf returns nil for an object that SOPS has encrypted.
func treeOf(object *Object) (tree map[string]any) {
	if kjson.Unmarshal(object.JSON, &tree) != nil || tree["sops"] != nil {
		return nil
	}
	return tree
}

func valueAt(node any, path values.Path) any {
	for _, step := range path {
		fields, _ := node.(map[string]any)
		items, _ := node.([]any)
		if node = fields[step.Key]; step.IsIndex && step.Index < len(items) {
			node = items[step.Index]
		}
	}
	return node
}

// mergeKeys gives the fields by which an update pairs the entries of a built-in kind's lists. It replaces any other list whole.
var mergeKeys = map[string][]string{
	"containers": {"name"}, "initContainers": {"name"}, "env": {"name"}, "volumes": {"name"}, "claims": {"name"}, "volumeMounts": {"mountPath"},
	"volumeDevices": {"devicePath"}, "ports": {"containerPort", "port"}, "hostAliases": {"ip"}, "topologySpreadConstraints": {"topologyKey"},
}

// mergedAt returns the value of base that an update would merge into the field of top at a path.
func mergedAt(base, top any, path values.Path) any {
	for i, step := range path {
		if top = valueAt(top, path[i:i+1]); !step.IsIndex {
			base = valueAt(base, path[i:i+1])
			continue
		}
		items, _ := base.([]any)
		entry, _ := top.(map[string]any)
		paired := slices.IndexFunc(items, func(item any) bool {
			return slices.ContainsFunc(mergeKeys[path[:i].Last()], func(key string) bool {
				old := scalarText(valueAt(item, values.Keys(key)))
				return entry[key] != nil && (old == scalarText(entry[key]) || text.HasStandIn(old))
			})
		})
		if paired < 0 {
			return nil
		}
		base = items[paired]
	}
	return base
}

// over lays top over base, less the fields that previous has and top lacks. Lists merge entry by entry, as long as
// they have the same length.
func over(base, previous, top any) any {
	switch top := top.(type) {
	case map[string]any:
		merged := map[string]any{}
		below, _ := base.(map[string]any)
		removed, _ := previous.(map[string]any)
		maps.Copy(merged, below)
		maps.DeleteFunc(merged, func(key string, _ any) bool { return removed[key] != nil })
		for key, value := range top {
			merged[key] = over(below[key], removed[key], value)
		}
		return merged
	case []any:
		if below, _ := base.([]any); len(below) == len(top) {
			merged := make([]any, len(top))
			for i := range top {
				merged[i] = over(below[i], nil, top[i])
			}
			return merged
		}
	}
	return top
}

// withoutStandIns replaces the values that a snapshot redacted in the live object with the order's, so
// that they count as unchanged. It modifies old.
func withoutStandIns(old, ordered any) any {
	switch old := old.(type) {
	case string:
		if text.HasStandIn(old) && ordered != nil {
			return ordered
		}
	case map[string]any:
		for key, value := range old {
			if text.HasStandIn(key) && ordered != nil {
				return ordered
			}
			old[key] = withoutStandIns(value, valueAt(ordered, values.Keys(key)))
		}
	case []any:
		for i, item := range old {
			old[i] = withoutStandIns(item, valueAt(ordered, values.Path{}.Index(i)))
		}
	}
	return old
}
