package manifest

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"

	yamlv2 "go.yaml.in/yaml/v2"
)

const unrendered = "found {{ }}: this looks like a template, so render it first"

var (
	yamlMessage   = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)
	unknownAnchor = regexp.MustCompile(`^unknown anchor '(.*)' referenced$`)
	mergeConflict = regexp.MustCompile(`(?m)^<{7} `)
)

// syntaxFault finds the line that a YAML parser's error is about. The parser numbers some lines from 0.
// For some errors it reports the start of the enclosing block, so yaml.v2 is asked for the exact line.
func syntaxFault(text []byte, err error) *Error {
	line, cause := splitMessage(err)
	if at := mergeConflict.FindIndex(text); at != nil {
		return faultAt(lineAt(text, at[0]), "invalid YAML: a merge conflict is not resolved")
	}
	switch anchor := unknownAnchor.FindStringSubmatch(cause); {
	case anchor != nil:
		line = lineAt(text, max(0, bytes.Index(text, []byte("*"+anchor[1]))))
	case strings.HasPrefix(cause, "control characters"):
		line = lineAt(text, max(0, bytes.IndexFunc(text, isControl)))
	case cause == "did not find expected key", cause == "did not find expected '-' indicator":
		line, cause = spot(text)+1, cause+": check the indentation"
	case strings.Contains(cause, "tab character"):
		line = spot(text)
	case strings.HasPrefix(cause, "did not find expected ','"), cause == "did not find expected node content",
		cause == "did not find expected <document start>", cause == "found undefined tag handle":
		line++
	case cause == "found unexpected end of stream", cause == "found unexpected document indicator":
		cause = "a quote is not closed"
	case strings.HasPrefix(cause, "exceeded max depth"):
		return tooDeep(max(line, 1))
	}
	line = min(max(line, 1), lineAt(text, len(bytes.TrimRight(text, "\n"))))
	// The parser may report a stray line one line late, so the previous line is checked too.
	for _, near := range [...]int{line, line - 1} {
		if slip := slipIn(lineText(text, near)); slip != "" {
			return faultAt(near, "invalid YAML: %s", slip)
		}
	}
	return faultAt(line, "invalid YAML: %s", cause)
}

// slipIn describes a common copy-and-paste or editor mistake in a line, or returns "".
func slipIn(line string) string {
	switch content := strings.TrimLeft(line, " "); {
	case strings.HasPrefix(content, "\t"):
		return "a tab is used for indentation: use spaces"
	case strings.HasPrefix(content, "{{"):
		return unrendered
	case strings.HasPrefix(content, "```"):
		return "a Markdown code fence was pasted too: remove it"
	case strings.HasPrefix(content, "//"), strings.HasPrefix(content, "/*"):
		return "a comment starts with #, and JSON has none"
	case strings.HasPrefix(content, "\u00a0"), strings.Contains(content, ":\u00a0"):
		return "a no-break space stands for a space: type it again"
	}
	return ""
}

func splitMessage(err error) (line int, cause string) {
	parts := yamlMessage.FindStringSubmatch(err.Error())
	line, _ = strconv.Atoi(parts[1]) // The parser omits the number for the first line.
	return line, parts[2]
}

// unread is a decoding target that discards the document, so that only its syntax is checked.
type unread struct{}

func (*unread) UnmarshalYAML(func(any) error) error { return nil }

func spot(text []byte) int {
	for decoder := yamlv2.NewDecoder(bytes.NewReader(text)); ; {
		if err := decoder.Decode(&unread{}); err != nil {
			line, _ := splitMessage(err)
			return line
		}
	}
}

func isControl(r rune) bool {
	return (r < ' ' && r != '\t' && r != '\n') || (r >= 0x7f && r <= 0x9f && r != 0x85) || r == 0xfffe || r == 0xffff
}

func lineText(text []byte, number int) string {
	for line := range bytes.Lines(text) {
		if number--; number == 0 {
			return string(line)
		}
	}
	return ""
}
