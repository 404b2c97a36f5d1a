package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/headroom-k8s/headroom/internal/values"
)

// The limits on one file.
const (
	// MaxFileBytes is the most that a JSON file may hold.
	MaxFileBytes = 1 << 30
	// MaxYAMLBytes is lower, as reading YAML takes many times its size in memory.
	MaxYAMLBytes = 64 << 20
	// MaxDepth is how deep maps and lists may nest.
	MaxDepth = 200
	// MaxAliasBytes is how much a file's YAML aliases may expand to.
	MaxAliasBytes = 16 << 20
)

// Error is a fault in a file.
type Error struct {
	File string
	// Line is 0 for a fault of the whole file.
	Line  int
	Cause string
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.File + ": " + e.Cause
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
}

func faultAt(line int, format string, args ...any) *Error {
	return &Error{Line: line, Cause: fmt.Sprintf(format, args...)}
}

// document is one top-level value of a file.
type document struct {
	json  []byte
	place place
}

// Parse reads the objects of one YAML or JSON file, with Lists flattened. The objects keep parts of
// data, which must not change afterwards. An error is an *Error.
func Parse(name string, data []byte) ([]*Object, error) {
	documents, fault := split(data)
	collected := collector{file: name}
	for i := 0; fault == nil && i < len(documents); i++ {
		fault = collected.add(documents[i], typeMeta{})
	}
	if fault != nil {
		fault.File = name
		return nil, fault
	}
	return collected.objects, nil
}

func split(data []byte) ([]document, *Error) {
	if len(data) > MaxFileBytes {
		return nil, tooLarge()
	}
	text, fault := toUTF8(data)
	if fault != nil {
		return nil, fault
	}
	start := bytes.TrimLeft(text, jsonSpace)
	if bytes.HasPrefix(start, []byte("//")) || bytes.HasPrefix(start, []byte("/*")) {
		return nil, faultAt(lineAt(text, len(text)-len(start)), "%s", slipIn(string(start[:2])))
	}
	if len(start) == 0 || (start[0] != '{' && start[0] != '[') {
		return splitYAML(text)
	}
	documents, jsonFault := splitJSON(text)
	if jsonFault == nil {
		return documents, nil
	}
	// It may be YAML that starts in flow style, or JSON documents between --- lines.
	documents, fault = splitYAML(text)
	if fault != nil && fault.Line <= jsonFault.Line && bytes.HasPrefix(bytes.TrimLeft(start, "[{"+jsonSpace), []byte(`"`)) {
		return nil, jsonFault
	}
	return documents, fault
}

func tooLarge() *Error {
	return faultAt(0, "the file is larger than the limit of %d GiB", MaxFileBytes>>30)
}

func tooDeep(line int) *Error {
	return faultAt(line, "values nest deeper than the limit of %d levels", MaxDepth)
}

type typeMeta struct{ apiVersion, kind string }

// collector turns documents into objects.
type collector struct {
	file    string
	objects []*Object
}

// add reads one value. implied is the type of the items of a typed list.
func (c *collector) add(value document, implied typeMeta) *Error {
	switch value.json[0] {
	case 'n':
		return nil
	case '[':
		return c.addItems(value, implied)
	case '{':
	default:
		return faultAt(value.place.line(), "expected a Kubernetes object, found %s", describe(value.json))
	}
	head := readHead(value.json)
	if head.apiVersion == nil && head.kind == nil && implied.kind != "" {
		value.json = withType(value.json, implied)
		head = readHead(value.json)
	}
	object, err := head.object(value.json)
	if err != nil {
		var path values.Path
		if field, ok := errors.AsType[*fieldError](err); ok {
			path = field.path
		}
		return faultAt(locate(value.place, path).line(), "%v", err)
	}
	if itemKind, isList := strings.CutSuffix(object.Kind, "List"); isList && (head.items != nil || itemKind == "") {
		if head.items == nil || head.items[0] == 'n' {
			return nil
		}
		items := document{head.items, locate(value.place, values.Keys("items"))}
		if head.items[0] != '[' {
			return faultAt(items.place.line(), "items must be a list, not %s", describe(head.items))
		}
		return c.addItems(items, typeMeta{object.APIVersion, itemKind})
	}
	object.Origin = origin{c.file, value.place}
	c.objects = append(c.objects, object)
	return nil
}

func (c *collector) addItems(list document, implied typeMeta) *Error {
	places, i := list.place.items(), 0
	for item := range elements(list.json) {
		if fault := c.add(document{item.of(list.json), places[i]}, implied); fault != nil {
			return fault
		}
		i++
	}
	return nil
}

func withType(object []byte, meta typeMeta) []byte {
	typed := appendString([]byte(`{"apiVersion":`), meta.apiVersion)
	typed = appendString(append(typed, `,"kind":`...), meta.kind)
	rest := bytes.TrimLeft(object[1:], jsonSpace)
	if rest[0] != '}' {
		typed = append(typed, ',')
	}
	return append(typed, rest...)
}

func appendString(out []byte, s string) []byte {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return append(append(append(out, '"'), s...), '"')
	}
	quoted, _ := json.Marshal(s) // A string always marshals.
	return append(out, quoted...)
}

// describe names a JSON value for a message.
func describe(value []byte) string {
	switch value[0] {
	case '{':
		return "a map"
	case '[':
		return "a list"
	case '"':
		return "text"
	case 't', 'f':
		return "a boolean"
	case 'n':
		return "null"
	default:
		return "a number"
	}
}
