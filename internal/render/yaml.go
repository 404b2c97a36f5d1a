package render

import (
	"bytes"
	"encoding/json"

	"sigs.k8s.io/yaml"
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
