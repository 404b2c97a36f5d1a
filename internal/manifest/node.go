package manifest

import (
	"github.com/headroom-k8s/headroom/internal/values"
)

// Node is a value with its line, for files that are not Kubernetes objects, such as patches and
// Helm values. The zero Node is an absent value, which has no fields and no items.
type Node struct {
	JSON  []byte
	place place
}

// ParseNodes reads the documents of one YAML or JSON file, without the empty ones. An error is an *Error.
func ParseNodes(name string, data []byte) ([]Node, error) {
	documents, fault := split(data)
	if fault != nil {
		fault.File = name
		return nil, fault
	}
	var nodes []Node
	for _, document := range documents {
		if document.json[0] != 'n' {
			nodes = append(nodes, Node{document.json, document.place})
		}
	}
	return nodes, nil
}

// Node returns the object as a Node without line numbers.
func (o *Object) Node() Node { return Node{JSON: o.JSON} }

// Exists says whether the value is there.
func (n Node) Exists() bool { return len(n.JSON) > 0 }

// IsMap says whether the value is a map.
func (n Node) IsMap() bool { return n.Exists() && n.JSON[0] == '{' }

// IsList says whether the value is a list.
func (n Node) IsList() bool { return n.Exists() && n.JSON[0] == '[' }

// Line returns the line of the value's key, or of the value if it has no key. It is 0 if unknown.
func (n Node) Line() int {
	if n.place == nil {
		return 0
	}
	return n.place.line()
}

// Text is a scalar without quotes. It is empty for anything else.
func (n Node) Text() string {
	switch {
	case !n.Exists() || n.IsMap() || n.IsList() || n.JSON[0] == 'n':
		return ""
	case n.JSON[0] == '"':
		return unquote(n.JSON)
	}
	return string(n.JSON)
}

// Field follows keys through maps.
func (n Node) Field(keys ...string) Node {
	for _, key := range keys {
		if !n.IsMap() {
			return Node{}
		}
		var next Node
		for name, field := range members(n.JSON) {
			if name == key {
				next.JSON = field.of(n.JSON)
			}
		}
		if n.place != nil {
			next.place = n.place.fields()[key]
		}
		n = next
	}
	return n
}

// Items returns the items of a list, or nil for any other value.
func (n Node) Items() (items []Node) {
	if !n.IsList() {
		return nil
	}
	for item := range elements(n.JSON) {
		items = append(items, Node{JSON: item.of(n.JSON)})
	}
	if n.place != nil {
		for i, place := range n.place.items() {
			items[i].place = place
		}
	}
	return items
}

// Child takes one step of a path.
func (n Node) Child(step values.Step) Node {
	if !step.IsIndex {
		return n.Field(step.Key)
	}
	if items := n.Items(); step.Index < len(items) {
		return items[step.Index]
	}
	return Node{}
}

// Text returns a file as UTF-8 with line feeds, for a library that parses it. An error is an *Error.
func Text(name string, data []byte) ([]byte, error) {
	text, fault := toUTF8(data)
	if fault != nil {
		fault.File = name
		return nil, fault
	}
	return withKnownVersion(text), nil
}
