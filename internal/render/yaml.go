package render

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"
)

const (
	memoBytes      = 2 * mebibyte
	maxMemoedBytes = 8 << 10
)

// decodeYAML reads one document as Kubernetes' clients do. Numbers are json.Number.
func decodeYAML(source string) (value any, err error) {
	data, err := yaml.YAMLToJSON([]byte(source))
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}

// memoedYAML wraps Helm's YAML functions. Helpers can only return text, so charts pass the same
// small structures, such as presets and lists of roles, through them in every rendering.
func memoedYAML(helm template.FuncMap) template.FuncMap {
	toYAML := helm["toYaml"].(func(any) string)
	// Helm makes YAML by way of JSON, so equal JSON means equal YAML.
	fromJSON := memoed(func(data string) string { return toYAML(json.RawMessage(data)) })
	fromYAML := memoed(helm["fromYaml"].(func(string) map[string]any))
	fromYAMLArray := memoed(helm["fromYamlArray"].(func(string) []any))
	return template.FuncMap{
		"toYaml": func(value any) string {
			data, err := json.Marshal(value)
			if err != nil {
				return toYAML(value)
			}
			return fromJSON(string(data))
		},
		// Copies, since templates change what they are given.
		"fromYaml":      func(source string) map[string]any { return deepCopy(fromYAML(source)).(map[string]any) },
		"fromYamlArray": func(source string) []any { return deepCopy(fromYAMLArray(source)).([]any) },
	}
}

func memoed[V any](pure func(string) V) func(string) V {
	results := newSizedCache[V](memoBytes)
	return func(input string) V {
		// An anchor can make a result of any size.
		if len(input) > maxMemoedBytes || strings.Contains(input, "&") {
			return pure(input)
		}
		result, ok := results.get(input)
		if !ok {
			result = pure(input)
			results.add(strings.Clone(input), result, parsedWeight*len(input))
		}
		return result
	}
}

func deepCopy(value any) any {
	switch value := value.(type) {
	case map[string]any:
		copied := maps.Clone(value)
		for key, child := range copied {
			copied[key] = deepCopy(child)
		}
		return copied
	case []any:
		copied := slices.Clone(value)
		for i, child := range copied {
			copied[i] = deepCopy(child)
		}
		return copied
	}
	return value
}
