package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"

	"github.com/go-json-experiment/json/jsontext"
)

const jsonSpace = " \t\r\n"

// newDecoder reads data in place. Like Kubernetes, it accepts repeated keys and invalid UTF-8.
func newDecoder(data []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// splitJSON reads one JSON object or list, or several in a row.
func splitJSON(text []byte) ([]document, *Error) {
	var documents []document
	decoder := newDecoder(text)
	for start := nextToken(text, 0); start < len(text); start = nextToken(text, int(decoder.InputOffset())) {
		for first := true; first || decoder.StackDepth() > 0; first = false {
			if _, err := decoder.ReadToken(); err != nil {
				return nil, invalidJSON(text, start)
			}
			if decoder.StackDepth() > MaxDepth {
				return nil, tooDeep(lineAt(text, int(decoder.InputOffset())))
			}
		}
		if text[start] != '{' && text[start] != '[' {
			return nil, invalidJSON(text, start)
		}
		end := int(decoder.InputOffset())
		documents = append(documents, document{text[start:end], jsonPlace{text, span{start, start, end}}})
	}
	return documents, nil
}

// invalidJSON says what is wrong with the value at an offset, in the words that kubectl would use.
func invalidJSON(text []byte, start int) *Error {
	err := json.NewDecoder(bytes.NewReader(text[start:])).Decode(new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return faultAt(lineAt(text, start+int(syntax.Offset)-1), "invalid JSON: %v", syntax)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return faultAt(lineAt(text, len(bytes.TrimRight(text, jsonSpace))), "invalid JSON: the file ends in the middle of a value")
	}
	return faultAt(lineAt(text, start), "invalid JSON: expected an object")
}

func nextToken(text []byte, offset int) int {
	return len(text) - len(bytes.TrimLeft(text[offset:], jsonSpace))
}

func lineAt(text []byte, offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }

// span holds the byte offsets of a value and of its key.
type span struct{ key, start, end int }

func (s span) of(data []byte) []byte { return data[s.start:s.end:s.end] }

// nextValue skips a value of valid JSON, and returns where it is.
func nextValue(decoder *jsontext.Decoder) span {
	value, _ := decoder.ReadValue()
	end := int(decoder.InputOffset())
	return span{end - len(value), end - len(value), end}
}

// members yields the fields of a valid JSON object, and nothing for any other value.
func members(data []byte) iter.Seq2[string, span] {
	return func(yield func(string, span) bool) {
		decoder := newDecoder(data)
		if open, _ := decoder.ReadToken(); open.Kind() != '{' {
			return
		}
		for decoder.PeekKind() == '"' {
			key, value := nextValue(decoder), nextValue(decoder)
			if !yield(unquote(key.of(data)), span{key.start, value.start, value.end}) {
				return
			}
		}
	}
}

// elements yields the items of a valid JSON array, and nothing for any other value.
func elements(data []byte) iter.Seq[span] {
	return func(yield func(span) bool) {
		decoder := newDecoder(data)
		if open, _ := decoder.ReadToken(); open.Kind() != '[' {
			return
		}
		for decoder.PeekKind() != ']' {
			if item := nextValue(decoder); item.start == item.end || !yield(item) {
				return
			}
		}
	}
}

func unquote(quoted []byte) string {
	text, _ := jsontext.AppendUnquote(nil, quoted) // The only possible error is invalid UTF-8, which is replaced.
	return string(text)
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
