package engine

import (
	helmchart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/values"
)

// makeInteger turns the number at a path into the int64 that Flux would hand to Helm.
func makeInteger(node any, path values.Path) any {
	if number, ok := node.(float64); ok && len(path) == 0 {
		return int64(number)
	}
	if len(path) == 0 {
		return node
	}
	switch step := path[0]; node := node.(type) {
	case map[string]any:
		if child, ok := node[step.Key]; ok {
			node[step.Key] = makeInteger(child, path[1:])
		}
	case []any:
		if step.IsIndex && step.Index < len(node) {
			node[step.Index] = makeInteger(node[step.Index], path[1:])
		}
	}
	return node
}

// treatNulls changes coalesced values to what an older Helm would have made of their nulls.
func treatNulls(version render.HelmVersion, c *helmchart.Chart, coalesced map[string]any) {
	switch version {
	case render.Helm41:
		dropNulls(coalesced)
	case render.Helm3:
		restoreNulls(coalesced, c.Values)
		for _, subchart := range c.Dependencies() {
			if below, ok := coalesced[subchart.Name()].(map[string]any); ok {
				treatNulls(version, subchart, below)
			}
		}
	case render.HelmLatest:
	}
}

func dropNulls(object map[string]any) {
	for key, value := range object {
		if value == nil {
			delete(object, key)
		} else if below, ok := value.(map[string]any); ok {
			dropNulls(below)
		}
	}
}

func restoreNulls(object, defaults map[string]any) {
	for key, fallback := range defaults {
		value, has := object[key]
		below, isObject := value.(map[string]any)
		if fallbacks, ok := fallback.(map[string]any); ok && isObject {
			restoreNulls(below, fallbacks)
		} else if fallback == nil && !has {
			object[key] = nil
		}
	}
}
