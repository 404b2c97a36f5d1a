package terminal

import (
	"bytes"
	"encoding/json"
	"io"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"
)

// WriteJSON writes a value as indented JSON.
func WriteJSON[T any](out io.Writer, value T) error {
	encoder := json.NewEncoder(NewWriter(out))
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// WriteYAML writes a value as YAML, with the field names of its JSON.
func WriteYAML[T any](out io.Writer, value T) error {
	data, err := json.Marshal(value)
	if err == nil {
		data, err = JSONToYAML(data)
	}
	if err == nil {
		_, err = NewWriter(out).Write(data)
	}
	return err
}

// JSONToYAML returns YAML that keeps its value when it passes through a Writer. YAML reads \uXXXX
// only between double quotes, so every string that a Writer would change is put in those.
func JSONToYAML(data []byte) ([]byte, error) {
	// The conversion parses JSON as YAML, which forbids raw DEL and C1 controls.
	plain, err := yaml.JSONToYAML(new(escaper).append(nil, data))
	if err != nil || !needsEscaping(plain) {
		return plain, err
	}
	var document yamlv3.Node
	if err := yamlv3.Unmarshal(plain, &document); err != nil {
		return nil, err
	}
	quoteEscapedStrings(&document)
	var quoted bytes.Buffer
	encoder := yamlv3.NewEncoder(&quoted)
	encoder.SetIndent(2)
	encoder.CompactSeqIndent()
	if err := encoder.Encode(&document); err != nil {
		return nil, err
	}
	err = encoder.Close()
	return quoted.Bytes(), err
}

func quoteEscapedStrings(node *yamlv3.Node) {
	if needsEscaping([]byte(node.Value)) {
		node.Style = yamlv3.DoubleQuotedStyle
	}
	for _, child := range node.Content {
		quoteEscapedStrings(child)
	}
}
