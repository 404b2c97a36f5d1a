package rewrite

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// An editor collects replacements in a text, at the positions that its YAML nodes give.
type editor struct {
	text string
	// starts has the offset of each line, and then the text's length.
	starts  []int
	newline string
	edits   []edit
}

type edit struct {
	from, to int
	text     string
}

func newEditor(text string) *editor {
	e := &editor{text: text, starts: []int{0}, newline: "\n"}
	for line := range strings.Lines(text) {
		e.starts = append(e.starts, e.starts[len(e.starts)-1]+len(line))
	}
	if strings.Contains(text, "\r\n") {
		e.newline = "\r\n"
	}
	return e
}

func (e *editor) result() string {
	slices.SortStableFunc(e.edits, func(a, b edit) int { return cmp.Compare(a.from, b.from) })
	var out strings.Builder
	done := 0
	for _, next := range e.edits {
		out.WriteString(e.text[done:max(done, next.from)] + next.text)
		done = max(done, next.to)
	}
	return out.String() + e.text[done:]
}

// line takes a number from 1, as nodes have.
func (e *editor) line(number int) string {
	if number >= len(e.starts) {
		return ""
	}
	return e.text[e.starts[number-1]:e.starts[number]]
}

func (e *editor) offset(node *yaml.Node) int {
	line := []rune(e.line(node.Line))
	return e.starts[min(node.Line, len(e.starts))-1] + len(string(line[:min(node.Column-1, len(line))]))
}

// merge makes node what a merge patch would. json is set inside a mapping whose keys are quoted.
func (e *editor) merge(node, patch *yaml.Node, json bool) {
	switch {
	case node.Kind == yaml.MappingNode && patch.Kind == yaml.MappingNode:
		if len(node.Content) > 0 {
			json = node.Style&yaml.FlowStyle != 0 && node.Content[0].Style&yaml.DoubleQuotedStyle != 0
		}
		var added []*yaml.Node
		for pair := range slices.Chunk(patch.Content, 2) {
			if value := valueOf(node, pair[0].Value); value != nil {
				e.merge(value, pair[1], json)
			} else {
				added = append(added, pair...)
			}
		}
		if len(added) > 0 {
			e.add(node, added, json)
		}
	case node.Kind == yaml.SequenceNode && patch.Kind == yaml.SequenceNode && len(node.Content) == len(patch.Content):
		for i, item := range node.Content {
			e.merge(item, patch.Content[i], json)
		}
	case !holds(node, patch):
		e.replace(node, patch, json)
	}
}

// holds says whether a node already has the patch's value.
func holds(node, patch *yaml.Node) bool {
	var has, wants any
	if node.Decode(&has) != nil || patch.Decode(&wants) != nil {
		return false
	}
	a, _ := yaml.Marshal(has)
	b, _ := yaml.Marshal(wants)
	return string(a) == string(b)
}

// scalarToken matches a scalar or an alias on one line, after its anchor.
var scalarToken = regexp.MustCompile(`^(&\S+[ \t]+)?("(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|[^\s,\]}#]*)`)

func (e *editor) replace(node, patch *yaml.Node, json bool) {
	from := e.offset(node)
	if node.Tag == "!!null" && node.Value == "" {
		e.edits = append(e.edits, edit{from, from, " " + flow(patch, json)})
		return
	}
	match := scalarToken.FindStringSubmatch(e.text[from:])
	written := flow(patch, json || node.Style&yaml.DoubleQuotedStyle != 0)
	if node.Style&yaml.SingleQuotedStyle != 0 && patch.Tag == "!!str" {
		written = "'" + strings.ReplaceAll(patch.Value, "'", "''") + "'"
	}
	e.edits = append(e.edits, edit{from + len(match[1]), from + len(match[0]), written})
}

// add puts keys and their values into a mapping: first in a flow mapping, and last in a block.
func (e *editor) add(mapping *yaml.Node, pairs []*yaml.Node, json bool) {
	if mapping.Style&yaml.FlowStyle != 0 {
		at := e.offset(mapping)
		at += strings.IndexByte(e.text[at:], '{') + 1
		written := flowPairs(pairs, json)
		if len(mapping.Content) > 0 {
			first := e.offset(mapping.Content[0])
			if at = first; mapping.Content[0].Line > mapping.Line {
				written += "," + e.newline + e.text[e.starts[mapping.Content[0].Line-1]:first]
			} else {
				written += ", "
			}
		}
		e.edits = append(e.edits, edit{at, at, written})
		return
	}
	lastKey := mapping.Content[len(mapping.Content)-2]
	at := e.starts[e.lastLineOf(lastKey)]
	written := e.block(pairs, lastKey.Column-1)
	if !strings.HasSuffix(e.text[:at], "\n") {
		written = e.newline + strings.TrimSuffix(written, e.newline)
	}
	e.edits = append(e.edits, edit{at, at, written})
}

// lastLineOf finds where the value of a block mapping's key ends.
func (e *editor) lastLineOf(key *yaml.Node) int {
	last := key.Line
	for number := last + 1; number < len(e.starts); number++ {
		line := e.line(number)
		content := strings.TrimLeft(line, " ")
		switch indent := len(line) - len(content); {
		case strings.TrimSpace(content) == "":
		case indent >= key.Column || (indent == key.Column-1 && strings.HasPrefix(content, "- ")):
			last = number
		case !strings.HasPrefix(content, "#"):
			return last
		}
	}
	return last
}

func (e *editor) block(pairs []*yaml.Node, indent int) (written string) {
	const step = 2
	for pair := range slices.Chunk(pairs, 2) {
		written += strings.Repeat(" ", indent) + flow(pair[0], false) + ":"
		if value := pair[1]; value.Kind == yaml.MappingNode && len(value.Content) > 0 {
			written += e.newline + e.block(value.Content, indent+step)
		} else {
			written += " " + flow(value, false) + e.newline
		}
	}
	return written
}

// plainText matches the strings that no YAML version reads as anything else: words and amounts with a unit.
var (
	plainText = regexp.MustCompile(`^([A-Za-z][\w./-]*|[\d.]+([KMGTPE]i|[mkMGTP]|xlarge))$`)
	keywords  = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
)

func flow(node *yaml.Node, quoted bool) string {
	switch {
	case node.Kind == yaml.MappingNode:
		return "{" + flowPairs(node.Content, quoted) + "}"
	case node.Kind == yaml.SequenceNode:
		items := make([]string, len(node.Content))
		for i, item := range node.Content {
			items[i] = flow(item, quoted)
		}
		return "[" + strings.Join(items, ", ") + "]"
	case node.Tag == "!!str" && (quoted || !plainText.MatchString(node.Value) || slices.Contains(keywords, strings.ToLower(node.Value))):
		return strconv.Quote(node.Value)
	}
	return node.Value
}

func flowPairs(pairs []*yaml.Node, quoted bool) string {
	var written []string
	for pair := range slices.Chunk(pairs, 2) {
		written = append(written, flow(pair[0], quoted)+": "+flow(pair[1], quoted))
	}
	return strings.Join(written, ", ")
}
