package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"

	"k8s.io/apimachinery/pkg/util/yaml"
)

// Parse reads the objects of one YAML or JSON file, with Lists flattened.
func Parse(name string, data []byte) ([]*Object, error) {
	var objects []*Object
	decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(data), 4096)
	for {
		var raw json.RawMessage
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if len(raw) == 0 || string(raw) == "null" {
			continue
		}
		var list struct{ Items []json.RawMessage }
		if json.Unmarshal(raw, &list) != nil || list.Items == nil {
			list.Items = []json.RawMessage{raw}
		}
		for _, item := range list.Items {
			object, err := FromJSON(item)
			if err != nil {
				return nil, err
			}
			objects = append(objects, object)
		}
	}
}
