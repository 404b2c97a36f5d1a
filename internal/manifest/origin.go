package manifest

import (
	"github.com/headroom-k8s/headroom/internal/values"
)

// place is a value in a file.
type place interface {
	// line returns the line of the value's key, or of the value if it has no key.
	line() int
	fields() map[string]place
	items() []place
}

type origin struct {
	file  string
	place place
}

func (o origin) Locate(path values.Path) (string, int) { return o.file, locate(o.place, path).line() }

// locate follows a path as far as the file has it.
func locate(at place, path values.Path) place {
	for _, step := range path {
		var next place
		if !step.IsIndex {
			next = at.fields()[step.Key]
		} else if items := at.items(); step.Index < len(items) {
			next = items[step.Index]
		}
		if next == nil {
			break
		}
		at = next
	}
	return at
}
