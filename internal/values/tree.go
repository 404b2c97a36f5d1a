// Package values holds specs and Helm values, whose shape is not known in advance, and offers
// them to the rest of Headroom as paths and scalars.
package values

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"sigs.k8s.io/yaml"
)

// MaxDepth is how deep values may nest.
const MaxDepth = 64

// ErrTooDeep is returned for values that nest deeper than MaxDepth.
var ErrTooDeep = fmt.Errorf("nests deeper than %d levels", MaxDepth)

type (
	object = map[string]any
	list   = []any
)

// Tree is a JSON object. It is never changed once made; nil is the empty one.
type Tree struct {
	root object

	encode sync.Once
	json   []byte
	digest Digest
}

// Digest is equal for trees that hold the same values.
type Digest [sha256.Size]byte

// Parse reads JSON. Nothing and null are the empty tree. An error's text completes a
// sentence that starts with the field's name.
func Parse(data []byte) (*Tree, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return &Tree{}, nil
	}
	root, err := decode(data)
	if err != nil {
		return nil, errors.New("is not JSON")
	}
	if tooDeep(root, MaxDepth) {
		return nil, ErrTooDeep
	}
	switch root := root.(type) {
	case nil:
		return &Tree{}, nil
	case object:
		return &Tree{root: root}, nil
	case list:
		return nil, errors.New("must be an object, not a list")
	default:
		return nil, fmt.Errorf("must be an object, not a %s", scalarOf(root).Type)
	}
}

// ParseYAML is Parse for YAML. Its errors quote nothing, as the text may be a Secret's.
func ParseYAML(data []byte) (*Tree, error) {
	converted, err := yaml.YAMLToJSON(data)
	if err != nil {
		return nil, errors.New("is not YAML")
	}
	return Parse(converted)
}

func decode(data []byte) (any, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var value any
	err := decoder.Decode(&value)
	return value, err
}

func tooDeep(node any, levels int) bool {
	switch node := node.(type) {
	case object:
		for _, child := range node {
			if levels == 0 || tooDeep(child, levels-1) {
				return true
			}
		}
	case list:
		return slices.ContainsFunc(node, func(child any) bool { return levels == 0 || tooDeep(child, levels-1) })
	}
	return false
}

func (t *Tree) fields() object {
	if t == nil || t.root == nil {
		return object{}
	}
	return t.root
}

// JSON encodes the tree with sorted keys. Callers must not change the result.
func (t *Tree) JSON() []byte {
	if t == nil {
		return []byte("{}")
	}
	t.encode.Do(func() {
		// Only decoded JSON is ever in a tree, so this cannot fail.
		t.json, _ = json.Marshal(t.fields())
		t.digest = sha256.Sum256(t.json)
	})
	return t.json
}

// Digest identifies the tree's content.
func (t *Tree) Digest() Digest {
	data := t.JSON()
	if t == nil {
		return sha256.Sum256(data)
	}
	return t.digest
}

// Over lays the tree over base as Flux merges values: objects key by key, all else replaced.
func (t *Tree) Over(base *Tree) *Tree {
	return &Tree{root: overlay(base.fields(), t.fields())}
}

func overlay(base, top object) object {
	merged := maps.Clone(base)
	for key, value := range top {
		upper, upperIsObject := value.(object)
		lower, lowerIsObject := merged[key].(object)
		if upperIsObject && lowerIsObject {
			value = overlay(lower, upper)
		}
		merged[key] = value
	}
	return merged
}

// Copy returns a deep copy of the tree as a map, for Helm's libraries. The caller may modify it.
func (t *Tree) Copy() map[string]any {
	// A tree's own JSON always decodes to an object.
	root, _ := decode(t.JSON())
	return root.(object)
}

// Edit applies change to a copy of the tree and returns the result.
func (t *Tree) Edit(change func(map[string]any) error) (*Tree, error) {
	root := t.Copy()
	if err := change(root); err != nil {
		return nil, err
	}
	return Parse((&Tree{root: root}).JSON())
}

// Native is the tree as CEL takes it, with whole numbers as integers.
func (t *Tree) Native() any { return native(t.fields()) }

func native(node any) any {
	switch node := node.(type) {
	case object:
		converted := make(object, len(node))
		for key, child := range node {
			converted[key] = native(child)
		}
		return converted
	case list:
		converted := make(list, len(node))
		for i, child := range node {
			converted[i] = native(child)
		}
		return converted
	case json.Number:
		if whole, err := node.Int64(); err == nil {
			return whole
		}
		fraction, _ := node.Float64()
		return fraction
	}
	return node
}
