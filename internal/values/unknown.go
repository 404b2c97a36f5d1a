package values

import (
	"maps"
	"slices"
)

// Unknown is a key that the schema does not list, and the keys that it lists in that place.
type Unknown struct {
	Path     Path
	Siblings []string
}

// Unknown finds the keys that neither the schema nor the defaults have, in objects whose schema lists all of their keys.
func (s *Schema) Unknown(tree, defaults *Tree) []Unknown {
	return s.appendUnknown(nil, nil, tree.fields(), defaults.fields())
}

func (s *Schema) appendUnknown(found []Unknown, path Path, node, defaults any) []Unknown {
	if s == nil {
		return found
	}
	switch node := node.(type) {
	case list:
		for i, item := range node {
			found = s.items.appendUnknown(found, path.Index(i), item, nil)
		}
	case object:
		defaulted, _ := defaults.(object)
		for _, key := range slices.Sorted(maps.Keys(node)) {
			_, listed := s.properties[key]
			if _, hasDefault := defaulted[key]; listed || hasDefault || s.open || len(s.properties) == 0 {
				found = s.child(Step{Key: key}).appendUnknown(found, path.Child(key), node[key], defaulted[key])
			} else if node[key] != nil {
				siblings := slices.Concat(slices.Collect(maps.Keys(s.properties)), slices.Collect(maps.Keys(defaulted)))
				slices.Sort(siblings)
				found = append(found, Unknown{Path: path.Child(key), Siblings: slices.Compact(siblings)})
			}
		}
	}
	return found
}

// admitsOtherKeys says whether a schema provides for keys besides its properties.
func admitsOtherKeys(schema object) bool {
	return slices.ContainsFunc([]string{"additionalProperties", "patternProperties", "x-kubernetes-preserve-unknown-fields", "$ref", "allOf", "anyOf", "oneOf", "then"},
		func(keyword string) bool { return schema[keyword] != nil && schema[keyword] != false })
}
