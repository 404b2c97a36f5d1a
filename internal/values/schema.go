package values

import (
	"encoding/json"
	"maps"
)

// Schema is the part of a JSON schema that defaulting and suggestions read. Nil allows anything.
type Schema struct {
	properties map[string]*Schema
	additional *Schema
	items      *Schema
	fallback   any
	open       bool

	// Integer is set when only whole numbers are allowed.
	Integer bool
	Enum    []Scalar
	Minimum *float64
	Pattern string
}

// ParseSchema returns nil if data is not a schema. It reports no error, because Helm validates the schema.
func ParseSchema(data []byte) *Schema {
	root, err := decode(data)
	if err != nil || tooDeep(root, 4*MaxDepth) {
		return nil
	}
	return schemaOf(root)
}

func schemaOf(node any) *Schema {
	fields, ok := node.(object)
	if !ok {
		return nil
	}
	schema := &Schema{
		additional: schemaOf(fields["additionalProperties"]),
		items:      schemaOf(fields["items"]),
		fallback:   fields["default"],
		open:       admitsOtherKeys(fields),
		Pattern:    scalarOf(fields["pattern"]).Text,
		Integer:    scalarOf(fields["type"]).Text == "integer",
	}
	if properties, ok := fields["properties"].(object); ok {
		schema.properties = make(map[string]*Schema, len(properties))
		for name, property := range properties {
			schema.properties[name] = schemaOf(property)
		}
	}
	options, _ := fields["enum"].(list)
	for _, option := range options {
		schema.Enum = append(schema.Enum, scalarOf(option))
	}
	if number, ok := fields["minimum"].(json.Number); ok {
		if minimum, err := number.Float64(); err == nil {
			schema.Minimum = &minimum
		}
	}
	return schema
}

// At returns the schema of the value at a path. It is never nil.
func (s *Schema) At(path Path) *Schema {
	for _, step := range path {
		s = s.child(step)
	}
	if s == nil {
		return &Schema{}
	}
	return s
}

func (s *Schema) child(step Step) *Schema {
	if s == nil {
		return nil
	}
	if step.IsIndex {
		return s.items
	}
	if property, ok := s.properties[step.Key]; ok {
		return property
	}
	return s.additional
}

// Default fills in what the tree leaves out, as Cozystack's API does when it reads an application.
func (s *Schema) Default(tree *Tree) *Tree {
	if s == nil {
		return tree
	}
	root, _ := s.fill(tree.fields()).(object)
	return &Tree{root: root}
}

func (s *Schema) fill(node any) any {
	if s == nil {
		return node
	}
	switch node := node.(type) {
	case object:
		filled := maps.Clone(node)
		for name, property := range s.properties {
			if _, set := filled[name]; !set && property != nil && property.fallback != nil {
				filled[name] = property.fallback
			}
		}
		for name, value := range filled {
			filled[name] = s.child(Step{Key: name}).fill(value)
		}
		return filled
	case list:
		filled := make(list, len(node))
		for i, item := range node {
			filled[i] = s.items.fill(item)
		}
		return filled
	}
	return node
}
