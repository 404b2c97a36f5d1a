package manifest

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v3"
)

// aliasNodeCost is what each value reached through an alias costs, besides its text.
const aliasNodeCost = 8

// versionDirective matches the YAML 1.2 directive that some editors write. The parser accepts only 1.1.
var versionDirective = regexp.MustCompile(`(?m)^%YAML 1\.2`)

func withKnownVersion(text []byte) []byte {
	if versionDirective.Match(text[:min(len(text), 1024)]) {
		return versionDirective.ReplaceAll(text, []byte("%YAML 1.1"))
	}
	return text
}

func splitYAML(text []byte) ([]document, *Error) {
	if len(text) > MaxYAMLBytes {
		return nil, faultAt(0, "the file is larger than the limit of %d MiB for YAML: save it as JSON, or split it", MaxYAMLBytes>>20)
	}
	text = withKnownVersion(text)
	var documents []document
	var c converter
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, syntaxFault(text, err)
		}
		for _, node := range root.Content {
			data, fault := c.appendValue(nil, node, visit{})
			if fault != nil {
				return nil, fault
			}
			documents = append(documents, document{data, yamlPlace{node, node.Line}})
		}
	}
}

// converter writes YAML as the JSON that kubectl would send.
type converter struct{ aliasBytes int }

// visit says how a node was reached.
type visit struct {
	depth int
	// aliasLine is the line of the outermost alias that led to the node, or 0.
	aliasLine int
}

// enter resolves an alias, and counts the node against the limits.
func (c *converter) enter(node *yaml.Node, v visit) (*yaml.Node, visit, *Error) {
	if node.Kind == yaml.AliasNode {
		if v.aliasLine == 0 {
			v.aliasLine = node.Line
		}
		node = node.Alias
	}
	if v.aliasLine > 0 {
		if c.aliasBytes += aliasNodeCost + len(node.Value); c.aliasBytes > MaxAliasBytes {
			return nil, v, faultAt(v.aliasLine, "aliases expand to more than the limit of %d MiB", MaxAliasBytes>>20)
		}
	}
	if node.Kind != yaml.ScalarNode {
		if v.depth++; v.depth > MaxDepth {
			return nil, v, tooDeep(node.Line)
		}
	}
	return node, v, nil
}

func (c *converter) appendValue(out []byte, node *yaml.Node, v visit) ([]byte, *Error) {
	node, v, fault := c.enter(node, v)
	if fault != nil {
		return nil, fault
	}
	switch node.Kind {
	case yaml.MappingNode:
		return c.appendMap(out, node, v)
	case yaml.SequenceNode:
		out = append(out, '[')
		for i, item := range node.Content {
			if i > 0 {
				out = append(out, ',')
			}
			if out, fault = c.appendValue(out, item, v); fault != nil {
				return nil, fault
			}
		}
		return append(out, ']'), nil
	default:
		return appendScalar(out, node)
	}
}

func (c *converter) appendMap(out []byte, node *yaml.Node, v visit) ([]byte, *Error) {
	entries, fault := c.entries(nil, node, v)
	if fault != nil {
		return nil, fault
	}
	last := make(map[string]int, len(entries))
	for i, e := range entries {
		last[e.key] = i
	}
	out = append(out, '{')
	for i, e := range entries {
		if last[e.key] != i {
			continue
		}
		if out[len(out)-1] != '{' {
			out = append(out, ',')
		}
		if out, fault = c.appendValue(append(appendString(out, e.key), ':'), e.value, visit{v.depth, e.aliasLine}); fault != nil {
			return nil, fault
		}
	}
	return append(out, '}'), nil
}

type entry struct {
	key             string
	value           *yaml.Node
	line, aliasLine int
}

// entries appends a map's entries, including those merged with <<. If a key repeats, the later entry
// wins, as in kubectl.
func (c *converter) entries(into []entry, node *yaml.Node, v visit) ([]entry, *Error) {
	for pair := range slices.Chunk(node.Content, 2) {
		keyNode, _, fault := c.enter(pair[0], v)
		if fault != nil {
			return nil, fault
		}
		if keyNode.Value == "<<" && keyNode.Tag == "!!merge" {
			if into, fault = c.merge(into, pair[1], v); fault != nil {
				return nil, fault
			}
			continue
		}
		key, fault := keyText(keyNode)
		if fault != nil {
			return nil, fault
		}
		into = append(into, entry{key, pair[1], pair[0].Line, v.aliasLine})
	}
	return into, nil
}

func (c *converter) merge(into []entry, value *yaml.Node, v visit) ([]entry, *Error) {
	sources := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		sources = value.Content
	}
	for _, source := range slices.Backward(sources) {
		merged, inner, fault := c.enter(source, v)
		if fault != nil {
			return nil, fault
		}
		if merged.Kind != yaml.MappingNode {
			return nil, faultAt(source.Line, "<< needs a map, or a list of maps")
		}
		if into, fault = c.entries(into, merged, inner); fault != nil {
			return nil, fault
		}
	}
	return into, nil
}

// yamlPlace is a value in a YAML file that was converted without fault.
type yamlPlace struct {
	node    *yaml.Node
	keyLine int
}

func (p yamlPlace) line() int { return p.keyLine }

func (p yamlPlace) target() *yaml.Node {
	if p.node.Kind == yaml.AliasNode {
		return p.node.Alias
	}
	return p.node
}

func (p yamlPlace) fields() map[string]place {
	if p.target().Kind != yaml.MappingNode {
		return nil
	}
	entries, _ := new(converter).entries(nil, p.target(), visit{})
	fields := make(map[string]place, len(entries))
	for _, e := range entries {
		fields[e.key] = yamlPlace{e.value, e.line}
	}
	return fields
}

func (p yamlPlace) items() (items []place) {
	if p.target().Kind == yaml.SequenceNode {
		for _, item := range p.target().Content {
			items = append(items, yamlPlace{item, item.Line})
		}
	}
	return items
}
