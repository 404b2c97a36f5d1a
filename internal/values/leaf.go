package values

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
)

// Type is the JSON type of a scalar.
type Type string

// The types of scalars.
const (
	String  Type = "string"
	Number  Type = "number"
	Boolean Type = "boolean"
)

// Scalar is a string, a number or a boolean.
type Scalar struct {
	Type Type
	Text string
}

func scalarOf(node any) Scalar {
	switch node := node.(type) {
	case string:
		return Scalar{Type: String, Text: node}
	case json.Number:
		return Scalar{Type: Number, Text: node.String()}
	case bool:
		return Scalar{Type: Boolean, Text: strconv.FormatBool(node)}
	}
	return Scalar{}
}

// Like returns text as a scalar of the same type where it can be one, and else as a string.
func (s Scalar) Like(text string) Scalar {
	if parsed, err := decode([]byte(text)); err == nil && scalarOf(parsed) == (Scalar{Type: s.Type, Text: text}) {
		return Scalar{Type: s.Type, Text: text}
	}
	return Scalar{Type: String, Text: text}
}

// Int is the scalar as a whole number, if it is one.
func (s Scalar) Int() (int64, bool) {
	whole, err := strconv.ParseInt(s.Text, 10, 64)
	return whole, err == nil && s.Type == Number
}

func (s Scalar) node() any {
	switch s.Type {
	case Number:
		return json.Number(s.Text)
	case Boolean:
		return s.Text == "true"
	}
	return s.Text
}

// Leaf is a scalar and where it is.
type Leaf struct {
	Path Path
	Scalar
}

// Leaves lists every scalar, in the order of sorted keys.
func (t *Tree) Leaves() []Leaf { return appendLeaves(nil, nil, t.fields()) }

func appendLeaves(leaves []Leaf, path Path, node any) []Leaf {
	switch node := node.(type) {
	case nil:
	case object:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			leaves = appendLeaves(leaves, path.Child(key), node[key])
		}
	case list:
		for i, child := range node {
			leaves = appendLeaves(leaves, path.Index(i), child)
		}
	default:
		leaves = append(leaves, Leaf{Path: path, Scalar: scalarOf(node)})
	}
	return leaves
}

// Find returns the leaf at a path, if there is a scalar.
func (t *Tree) Find(path Path) (Leaf, bool) {
	leaf := Leaf{Path: path, Scalar: t.Get(path)}
	return leaf, leaf.Type != ""
}

// Get returns the scalar at a path, or the zero Scalar.
func (t *Tree) Get(path Path) Scalar { return scalarOf(at(t.fields(), path)) }

func at(node any, path Path) any {
	for _, step := range path {
		node = child(node, step)
	}
	return node
}

func child(node any, step Step) any {
	if items, ok := node.(list); ok && step.IsIndex && step.Index < len(items) {
		return items[step.Index]
	}
	if fields, ok := node.(object); ok && !step.IsIndex {
		return fields[step.Key]
	}
	return nil
}

// With returns a copy of the tree with one value set. Helm does not merge lists, so a list on the path
// that the tree lacks is copied whole from defaults.
func (t *Tree) With(path Path, value Scalar, defaults *Tree) *Tree {
	root, _ := with(t.fields(), defaults.fields(), path, value).(object)
	return &Tree{root: root}
}

func with(node, defaults any, path Path, value Scalar) any {
	if len(path) == 0 {
		return value.node()
	}
	step := path[0]
	if step.IsIndex {
		items, ok := node.(list)
		if !ok {
			items, _ = defaults.(list)
		}
		if step.Index >= len(items) {
			return node
		}
		items = slices.Clone(items)
		items[step.Index] = with(items[step.Index], child(defaults, step), path[1:], value)
		return items
	}
	fields := object{}
	if existing, ok := node.(object); ok {
		maps.Copy(fields, existing)
	}
	fields[step.Key] = with(fields[step.Key], child(defaults, step), path[1:], value)
	return fields
}
