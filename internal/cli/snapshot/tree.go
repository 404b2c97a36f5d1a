package snapshot

import (
	"bytes"
	"encoding/json"
	"strings"

	"sigs.k8s.io/yaml"
)

// Objects of any kind are scrubbed, so here they are untyped.
type (
	fields = map[string]any
	items  = []any
)

func decode(data []byte) (fields, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var tree fields
	err := decoder.Decode(&tree)
	return tree, err
}

func decodeYAML(text []byte) (fields, error) {
	data, err := yaml.YAMLToJSON(text)
	if err != nil {
		return nil, err
	}
	return decode(data)
}

// visit calls a function for a value and everything below it. A list's items come with the list's key.
func visit(key string, value any, each func(key string, value any)) {
	each(key, value)
	switch value := value.(type) {
	case fields:
		for key, child := range value {
			visit(key, child, each)
		}
	case items:
		for _, item := range value {
			visit(key, item, each)
		}
	}
}

func mapItems(list items, change func(any) any) items {
	changed := make(items, len(list))
	for i, item := range list {
		changed[i] = change(item)
	}
	return changed
}

type set = map[string]bool

func setOf(words string) set {
	members := set{}
	for word := range strings.FieldsSeq(words) {
		members[word] = true
	}
	return members
}
