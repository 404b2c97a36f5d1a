package render

import (
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"helm.sh/helm/v4/pkg/chart/common"

	"github.com/headroom-k8s/headroom/internal/blockyaml"
)

const (
	memoBytes      = 2 * mebibyte
	maxMemoedBytes = 8 << 10
)

// shortcuts gives the same results as the slowest of Helm's functions, which it falls back on.
func shortcuts(helm template.FuncMap) template.FuncMap {
	copyOther := helm["deepCopy"].(func(any) any)
	compile := memoedRegexp()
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
		"toYaml":        memoedToYAML(helm["toYaml"].(func(any) string)),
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

// memoedToYAML remembers small results. Helpers can only return text, so charts pass the same
// presets and labels through YAML in every rendering.
func memoedToYAML(toYAML func(any) string) func(any) string {
	results := newSizedCache[string](memoBytes)
	return func(value any) string {
		// Helm makes YAML by way of JSON, so equal JSON means equal YAML.
		data, err := json.Marshal(value)
		if err != nil || len(data) > maxMemoedBytes {
			return toYAML(value)
		}
		result, ok := results.get(string(data))
		if !ok {
			result = toYAML(json.RawMessage(data))
			results.add(string(data), result, len(result))
		}
		return result
	}
}

func memoedRegexp() func(string) (*regexp.Regexp, error) {
	const compiledWeight = 200
	patterns := newSizedCache[*regexp.Regexp](memoBytes)
	return func(pattern string) (*regexp.Regexp, error) {
		if compiled, ok := patterns.get(pattern); ok {
			return compiled, nil
		}
		compiled, err := regexp.Compile(pattern)
		// A counted repeat compiles to far more than its text.
		if weight := compiledWeight * len(pattern); err == nil && weight < memoBytes && !strings.Contains(pattern, "{") {
			patterns.add(strings.Clone(pattern), compiled, weight)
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

// deepCopy shares what no template can change. Sprig's copies .Files byte by byte, so a chart's
// `deepCopy $` can take a hundred times as long as the rest of it.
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
