package engine

import (
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/cache"
	"github.com/headroom-k8s/headroom/internal/render/engine/blockyaml"
)

const (
	funcCacheBytes     = 2 * render.Mebibyte
	maxCachedYAMLBytes = 8 << 10
)

// fastFuncs replaces the slowest of Helm's functions. Each gives the same results, and calls
// Helm's own for the inputs that it does not handle.
func fastFuncs(helm template.FuncMap) template.FuncMap {
	copyOther := helm["deepCopy"].(func(any) any)
	compile := cachedRegexp()
	return template.FuncMap{
		"regexMatch": func(pattern, s string) bool {
			compiled, err := compile(pattern)
			return err == nil && compiled.MatchString(s)
		},
		"regexReplaceAll": func(pattern, s, replacement string) (string, error) {
			compiled, err := compile(pattern)
			if err != nil {
				return "", err
			}
			return compiled.ReplaceAllString(s, replacement), nil
		},
		"toYaml":        cachedToYAML(helm["toYaml"].(func(any) string)),
		"fromYaml":      fromBlockYAML(helm["fromYaml"].(func(string) map[string]any)),
		"fromYamlArray": fromBlockYAML(helm["fromYamlArray"].(func(string) []any)),
		"deepCopy": func(value any) any {
			if value == nil {
				return copyOther(value)
			}
			return deepCopy(value, copyOther)
		},
	}
}

// cachedToYAML remembers small results. Helpers can only return text, so charts pass the same
// presets and labels through YAML in every rendering.
func cachedToYAML(toYAML func(any) string) func(any) string {
	results := cache.New[string](funcCacheBytes)
	return func(value any) string {
		// Helm makes YAML by way of JSON, so equal JSON means equal YAML.
		data, err := json.Marshal(value)
		if err != nil || len(data) > maxCachedYAMLBytes {
			return toYAML(value)
		}
		result, ok := results.Get(string(data))
		if !ok {
			result = toYAML(json.RawMessage(data))
			results.Add(string(data), result, len(result))
		}
		return result
	}
}

func cachedRegexp() func(string) (*regexp.Regexp, error) {
	const compiledWeight = 200
	patterns := cache.New[*regexp.Regexp](funcCacheBytes)
	return func(pattern string) (*regexp.Regexp, error) {
		if compiled, ok := patterns.Get(pattern); ok {
			return compiled, nil
		}
		compiled, err := regexp.Compile(pattern)
		// A pattern with a counted repetition such as a{1000} is not cached, since it compiles to far
		// more than its length.
		if weight := compiledWeight * len(pattern); err == nil && weight < funcCacheBytes && !strings.Contains(pattern, "{") {
			patterns.Add(strings.Clone(pattern), compiled, weight)
		}
		return compiled, err
	}
}

func fromBlockYAML[T map[string]any | []any](fromYAML func(string) T) func(string) T {
	return func(source string) T {
		if value, ok := blockyaml.Try(source); ok {
			if typed, ok := withFloats(value).(T); ok {
				return typed
			}
		}
		return fromYAML(source)
	}
}

func withFloats(value any) any {
	switch value := value.(type) {
	case json.Number:
		number, _ := value.Float64()
		return number
	case map[string]any:
		for key, child := range value {
			value[key] = withFloats(child)
		}
	case []any:
		for i, child := range value {
			value[i] = withFloats(child)
		}
	}
	return value
}

// deepCopy copies maps and lists, and shares what templates cannot modify. Sprig's version copies .Files
// byte by byte, so `deepCopy $` can take a hundred times as long as the rest of the chart.
func deepCopy(value any, copyOther func(any) any) any {
	switch typed := value.(type) {
	case nil, string, bool, int, int64, float64, *common.Capabilities:
		return value
	case common.Values:
		return common.Values(deepCopy(map[string]any(typed), copyOther).(map[string]any))
	case map[string]any:
		copied := maps.Clone(typed)
		for key, child := range copied {
			copied[key] = deepCopy(child, copyOther)
		}
		return copied
	case []any:
		copied := slices.Clone(typed)
		for i, child := range copied {
			copied[i] = deepCopy(child, copyOther)
		}
		return copied
	}
	if isFiles := reflect.TypeOf(value).ConvertibleTo(reflect.TypeFor[map[string][]byte]()); isFiles {
		return value
	}
	return copyOther(value)
}
