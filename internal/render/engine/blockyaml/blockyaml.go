// Package blockyaml decodes the plain block style that charts nearly always write, several times
// faster than the YAML library, whose scanner is otherwise the largest cost of a rendering.
// Whatever it is not sure of, errors included, it leaves to the library; a fuzz test checks that the two agree.
package blockyaml

import (
	"bytes"
	"encoding/json"
	"strings"

	"sigs.k8s.io/yaml"
)

// Decode reads one document as Kubernetes clients do. Numbers are json.Number, and the last of duplicate
// keys wins. mayRepeat is false if the document certainly has no duplicate keys.
func Decode(source string) (value any, mayRepeat bool, err error) {
	if value, ok := Try(source); ok {
		return value, false, nil
	}
	if data, err := yaml.YAMLToJSONStrict([]byte(source)); err == nil {
		value, err = decodeJSON(data)
		return value, false, err
	}
	value, err = decodeWithLibrary(source)
	return value, err == nil, err
}

func decodeWithLibrary(source string) (any, error) {
	data, err := yaml.YAMLToJSON([]byte(source))
	if err != nil {
		return nil, err
	}
	return decodeJSON(data)
}

func decodeJSON(data []byte) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}

// Try is Decode without the library. It returns false for a document that needs it.
func Try(source string) (value any, ok bool) {
	if !isOrdinaryText(source) {
		return nil, false
	}
	p := parser{rest: source}
	if p.advance(); p.indent != ended {
		value = p.node(ended)
	}
	return value, !p.unsure && p.indent == ended
}

func isOrdinaryText(source string) bool {
	for _, r := range source {
		if r >= ' ' && r <= '~' || r == '\n' || r == '\t' {
			continue
		}
		// Reject control characters, line separators, the byte order mark, and U+FFFD from invalid UTF-8.
		if r < 0xA0 || r == 0x2028 || r == 0x2029 || (r >= 0xFEFF && r <= 0xFFFF) {
			return false
		}
	}
	return true
}

const (
	// ended is the indent past the last line, which closes every collection.
	ended    = -1
	maxDepth = 100
)

type parser struct {
	// text is what is left of the current line, and indent is the column at which it starts.
	text   string
	indent int
	// rest is the lines after it.
	rest   string
	depth  int
	unsure bool
}

func (p *parser) giveUp() any {
	p.unsure, p.indent, p.text, p.rest = true, ended, "", ""
	return nil
}

// advance moves to the next line that is neither blank nor a comment.
func (p *parser) advance() {
	for p.rest != "" {
		var line string
		line, p.rest, _ = strings.Cut(p.rest, "\n")
		if p.text = trimSpaces(line); p.text == "" || p.text[0] == '#' {
			continue
		}
		p.indent = len(line) - len(p.text)
		if strings.Contains(line, "\t") || strings.HasPrefix(line, "---") || strings.HasPrefix(line, "...") {
			p.giveUp()
		}
		return
	}
	p.indent, p.text = ended, ""
}

func trimSpaces(text string) string { return strings.TrimLeft(text, " ") }

// endsLine says whether only spaces and a comment follow a token.
func endsLine(after string) bool {
	rest := trimSpaces(after)
	return rest == "" || (rest[0] == '#' && len(rest) < len(after))
}

func (p *parser) atItem() bool { return p.text == "-" || strings.HasPrefix(p.text, "- ") }

// node reads what starts here, inside a collection at the parent's indent.
func (p *parser) node(parent int) any {
	p.depth++
	defer func() { p.depth-- }()
	switch _, _, isEntry := cutKey(p.text); {
	case p.depth > maxDepth:
		return p.giveUp()
	case p.atItem():
		return p.sequence()
	case isEntry:
		return p.mapping()
	case parent == ended:
		return p.giveUp()
	}
	return p.inline(p.text, parent)
}

// below reads the value of an entry or item that has none on its own line.
func (p *parser) below(indent int, ofEntry bool) any {
	if p.advance(); p.indent > indent || (ofEntry && p.indent == indent && p.atItem()) {
		return p.node(indent)
	}
	return nil
}

// sequence reads a block sequence. A line that is indented further than its collection, such as the second line of a
// scalar, ends the loops here and in mapping. Try then sees unread input and returns false.

func (p *parser) sequence() any {
	var items []any
	for indent := p.indent; p.indent == indent && p.atItem(); {
		if endsLine(p.text[1:]) {
			items = append(items, p.below(indent, false))
			continue
		}
		item := trimSpaces(p.text[1:])
		p.indent, p.text = p.indent+len(p.text)-len(item), item
		items = append(items, p.node(indent))
	}
	return items
}

func (p *parser) mapping() any {
	entries := map[string]any{}
	for indent := p.indent; p.indent == indent; {
		key, after, ok := cutKey(p.text)
		switch _, repeated := entries[key]; {
		case !ok || repeated:
			return p.giveUp()
		case endsLine(after):
			entries[key] = p.below(indent, true)
		default:
			entries[key] = p.inline(trimSpaces(after), indent)
		}
	}
	return entries
}

func (p *parser) inline(text string, parent int) any {
	if header, ok := strings.CutPrefix(text, "|"); ok {
		return p.literal(header, parent)
	}
	value, ok := oneLineValue(text)
	if !ok {
		return p.giveUp()
	}
	p.advance()
	return value
}

// literal reads a |, |- or |+ scalar.
func (p *parser) literal(header string, parent int) any {
	strip, keep := strings.HasPrefix(header, "-"), strings.HasPrefix(header, "+")
	if strip || keep {
		header = header[1:]
	}
	indent := literalIndent(p.rest)
	if !endsLine(header) || indent <= parent {
		return p.giveUp()
	}
	var text strings.Builder
	end := 0
	for line := range strings.Lines(p.rest) {
		spaces := len(line) - len(trimSpaces(line))
		content := line[min(spaces, indent):]
		if blank := content == "" || content == "\n"; !blank && spaces < indent {
			break
		} else if text.WriteString(content); !blank || keep {
			end = text.Len()
		}
		p.rest = p.rest[len(line):]
	}
	p.advance()
	if strip {
		return strings.TrimSuffix(text.String()[:end], "\n")
	}
	return text.String()[:end]
}

// literalIndent returns the indent of the first line with content, or ended if the case must be left to the library.
func literalIndent(lines string) int {
	widest := 0
	for line := range strings.Lines(lines) {
		content := trimSpaces(line)
		spaces := len(line) - len(content)
		if content == "" || content == "\n" {
			widest = max(widest, spaces)
		} else if spaces >= widest && content[0] != '\t' {
			return spaces
		} else {
			break
		}
	}
	return ended
}
