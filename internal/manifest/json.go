package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
)

const jsonSpace = " \t\r\n"

// splitJSON reads one JSON value, or several in a row.
func splitJSON(text []byte) ([]document, *Error) {
	if !json.Valid(text) {
		if fault := checkStream(text); fault != nil {
			return nil, fault
		}
	}
	var documents []document
	for at := skipSpace(text, 0); at < len(text); {
		end, tooDeepAt := valueEnd(text, at)
		if tooDeepAt > 0 {
			return nil, tooDeep(lineAt(text, tooDeepAt))
		}
		documents = append(documents, document{text[at:end], jsonPlace{text, span{at, at, end}}})
		at = skipSpace(text, end)
	}
	return documents, nil
}

func checkStream(text []byte) *Error {
	for start := skipSpace(text, 0); start < len(text); {
		decoder := json.NewDecoder(bytes.NewReader(text[start:]))
		var value json.RawMessage
		err := decoder.Decode(&value)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			return faultAt(lineAt(text, start+int(syntax.Offset)-1), "invalid JSON: %v", syntax)
		} else if errors.Is(err, io.ErrUnexpectedEOF) {
			return faultAt(lineAt(text, len(bytes.TrimRight(text, jsonSpace))), "invalid JSON: the file ends in the middle of a value")
		} else if err != nil || (value[0] != '{' && value[0] != '[') {
			return faultAt(lineAt(text, start), "invalid JSON: expected an object")
		}
		start = skipSpace(text, start+len(value))
	}
	return nil
}

func lineAt(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }

// The functions below walk JSON that is known to be valid, without decoding it.

// span locates a value, and the key that it stands under.
type span struct{ key, start, end int }

func (s span) of(data []byte) []byte { return data[s.start:s.end:s.end] }

func skipSpace(data []byte, at int) int {
	for at < len(data) && data[at] <= ' ' && (data[at] == ' ' || data[at] == '\n' || data[at] == '\t' || data[at] == '\r') {
		at++
	}
	return at
}

func stringEnd(data []byte, at int) int {
	for at++; data[at] != '"'; at++ {
		if data[at] == '\\' {
			at++
		}
	}
	return at + 1
}

// valueEnd also gives the first offset at which the value nests too deep, or 0.
func valueEnd(data []byte, at int) (end, tooDeepAt int) {
	if first := data[at]; first == '"' {
		return stringEnd(data, at), 0
	} else if first != '{' && first != '[' {
		if length := bytes.IndexAny(data[at:], ",]}"+jsonSpace); length >= 0 {
			return at + length, 0
		}
		return len(data), 0
	}
	for depth := 0; ; at++ {
		switch data[at] {
		case '"':
			at = stringEnd(data, at) - 1
		case '{', '[':
			if depth++; depth > MaxDepth && tooDeepAt == 0 {
				tooDeepAt = at
			}
		case '}', ']':
			if depth--; depth == 0 {
				return at + 1, tooDeepAt
			}
		}
	}
}

// members yields the fields of an object, and nothing for any other value.
func members(data []byte) iter.Seq2[string, span] {
	return func(yield func(string, span) bool) {
		if data[0] != '{' {
			return
		}
		for at := skipSpace(data, 1); data[at] == '"'; {
			keyEnd := stringEnd(data, at)
			start := skipSpace(data, skipSpace(data, keyEnd)+1)
			end, _ := valueEnd(data, start)
			if !yield(unquote(data[at:keyEnd]), span{at, start, end}) {
				return
			}
			at = afterValue(data, end)
		}
	}
}

// elements yields the items of an array, and nothing for any other value.
func elements(data []byte) iter.Seq[span] {
	return func(yield func(span) bool) {
		if data[0] != '[' {
			return
		}
		for at := skipSpace(data, 1); data[at] != ']'; {
			end, _ := valueEnd(data, at)
			if !yield(span{at, at, end}) {
				return
			}
			at = afterValue(data, end)
		}
	}
}

func afterValue(data []byte, end int) int {
	at := skipSpace(data, end)
	if data[at] == ',' {
		return skipSpace(data, at+1)
	}
	return at
}

func unquote(quoted []byte) string {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return string(quoted[1 : len(quoted)-1])
	}
	var s string
	_ = json.Unmarshal(quoted, &s) // It is a valid string.
	return s
}

// jsonPlace is a value in a JSON file.
type jsonPlace struct {
	text []byte
	span
}

func (p jsonPlace) line() int { return lineAt(p.text, p.key) }

func (p jsonPlace) within(s span) place {
	return jsonPlace{p.text, span{p.start + s.key, p.start + s.start, p.start + s.end}}
}

func (p jsonPlace) fields() map[string]place {
	fields := map[string]place{}
	for key, field := range members(p.of(p.text)) {
		fields[key] = p.within(field)
	}
	return fields
}

func (p jsonPlace) items() (items []place) {
	for item := range elements(p.of(p.text)) {
		items = append(items, p.within(item))
	}
	return items
}
