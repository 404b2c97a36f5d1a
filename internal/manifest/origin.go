package manifest

import (
	"strconv"
	"strings"
)

// place is a value in a file.
type place interface {
	// line is that of the value's key, where it has one.
	line() int
	fields() map[string]place
	items() []place
}

type origin struct {
	file  string
	place place
}

func (o origin) Locate(path string) (string, int) { return o.file, locate(o.place, path).line() }

// locate follows a path as far as the file has it.
func locate(at place, path string) place {
	for path != "" {
		next, rest := step(at, strings.TrimPrefix(path, "."))
		if next == nil {
			break
		}
		at, path = next, rest
	}
	return at
}

func step(at place, path string) (next place, rest string) {
	fields := at.fields()
	if inner, bracketed := strings.CutPrefix(path, "["); bracketed {
		name, rest, _ := strings.Cut(inner, "]")
		if index, err := strconv.Atoi(name); err == nil && len(fields) == 0 {
			if items := at.items(); index >= 0 && index < len(items) {
				return items[index], rest
			}
		}
		return fields[strings.Trim(name, `"'`)], rest
	}
	// A key may hold dots, as nvidia.com/gpu does, so the longest that matches wins.
	for end := len(path); end > 0; end = strings.LastIndexAny(path[:end], ".[") {
		if field := fields[path[:end]]; field != nil {
			return field, path[end:]
		}
	}
	return nil, ""
}
