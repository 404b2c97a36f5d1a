package render

import (
	kjson "k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/yaml"
)

// decodeYAML reads one document as Kubernetes' clients do.
func decodeYAML(source string) (any, error) {
	data, err := yaml.YAMLToJSON([]byte(source))
	if err != nil {
		return nil, err
	}
	var value any
	err = kjson.Unmarshal(data, &value)
	return value, err
}
