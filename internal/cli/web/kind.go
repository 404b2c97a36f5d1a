package web

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/values"
)

// sizingFields come first in the editor, since they are what people come to change.
var sizingFields = []string{"replicas", "resourcesPreset", "resources", "instanceType", "size", "storage", "storageClass"}

// kind is one entry of the catalogue, as the editor offers it.
type kind struct {
	Kind string `json:"kind"`
	// Spec is the YAML that the editor starts with.
	Spec   string  `json:"spec"`
	Fields []field `json:"fields"`
}

type field struct {
	Path        string   `json:"path"`
	Description string   `json:"description,omitempty"`
	Choices     []string `json:"choices,omitempty"`
}

// documentedSchema holds a JSON schema's descriptions and enums, which the editor shows as help.
type documentedSchema struct {
	Description string                      `json:"description"`
	Enum        []json.RawMessage           `json:"enum"`
	Properties  map[string]documentedSchema `json:"properties"`
}

func describeKind(definition *application.Definition) kind {
	text := []byte(definition.Spec.Application.OpenAPISchema)
	var documented documentedSchema
	// If the schema does not parse, the kind is offered without descriptions of its fields.
	_ = json.Unmarshal(text, &documented)
	defaults := nodeOf(values.ParseSchema(text).Default(nil))
	dropEmpty(defaults)
	return kind{Kind: definition.Kind(), Spec: specText(sizingFirst(defaults)), Fields: documented.fields(nil, []field{})}
}

func (s documentedSchema) fields(path values.Path, fields []field) []field {
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		property, child := s.Properties[name], path.Child(name)
		described := field{Path: child.String(), Description: property.Description}
		for _, choice := range property.Enum {
			described.Choices = append(described.Choices, strings.Trim(string(choice), `"`))
		}
		fields = property.fields(child, append(fields, described))
	}
	return fields
}

// dropEmpty removes empty defaults to keep the editor's text short. They still apply when they are left out.
func dropEmpty(node *yaml.Node) {
	if node.Kind != yaml.MappingNode {
		return
	}
	var kept []*yaml.Node
	for pair := range slices.Chunk(node.Content, 2) {
		dropEmpty(pair[1])
		if pair[1].Value != "" || len(pair[1].Content) > 0 {
			kept = append(kept, pair...)
		}
	}
	node.Content = kept
}

func sizingFirst(mapping *yaml.Node) *yaml.Node {
	rank := func(pair []*yaml.Node) int {
		if i := slices.Index(sizingFields, pair[0].Value); i >= 0 {
			return i
		}
		return len(sizingFields)
	}
	pairs := slices.SortedStableFunc(slices.Chunk(mapping.Content, 2), func(a, b []*yaml.Node) int { return rank(a) - rank(b) })
	mapping.Content = slices.Concat(pairs...)
	return mapping
}
