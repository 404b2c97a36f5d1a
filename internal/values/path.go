package values

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Step is a key of an object, or else an index of a list.
type Step struct {
	Key     string
	Index   int
	IsIndex bool
}

// Path leads from the root of an object or of its values to a field. Its methods never change it.
type Path []Step

// Keys makes a path of object keys.
func Keys(keys ...string) Path { return Path(nil).Child(keys...) }

// Child returns the path with keys added.
func (p Path) Child(keys ...string) Path {
	child := slices.Grow(slices.Clip(p), len(keys))
	for _, key := range keys {
		child = append(child, Step{Key: key})
	}
	return child
}

// Index returns the path with a list index added.
func (p Path) Index(index int) Path { return append(slices.Clip(p), Step{Index: index, IsIndex: true}) }

// Join returns the path with another path added.
func (p Path) Join(below Path) Path { return slices.Concat(p, below) }

// Equal says whether both paths have the same steps.
func (p Path) Equal(other Path) bool { return slices.Equal(p, other) }

// Compare orders paths step by step: keys as text, and indexes as numbers.
func (p Path) Compare(other Path) int {
	return slices.CompareFunc(p, other, func(a, b Step) int { return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Index, b.Index)) })
}

// Last is the path's final key, or empty.
func (p Path) Last() string {
	if len(p) == 0 {
		return ""
	}
	return p[len(p)-1].Key
}

// Under spells the path below a field, as Kubernetes does: spec.users[0].limits[nvidia.com/gpu].
// A key that holds a bracket or a quote is also quoted, so that ParsePath can read it back.
func (p Path) Under(root string) string {
	var text strings.Builder
	text.WriteString(root)
	for _, step := range p {
		switch {
		case step.IsIndex:
			text.WriteString("[" + strconv.Itoa(step.Index) + "]")
		case strings.ContainsAny(step.Key, `[]"`):
			text.WriteString("[" + strconv.Quote(step.Key) + "]")
		case step.Key == "" || strings.Contains(step.Key, "."):
			text.WriteString("[" + step.Key + "]")
		case text.Len() == 0:
			text.WriteString(step.Key)
		default:
			text.WriteString("." + step.Key)
		}
	}
	return text.String()
}

func (p Path) String() string { return p.Under("") }

// stepPattern matches a quoted key, an index or a key in brackets, or a plain key.
var stepPattern = regexp.MustCompile(`\[("(?:[^"\\]|\\.)*")\]|\[([^\]]*)\]|([^.\[]+)`)

// ParsePath is the inverse of String. It skips malformed parts, so to reject them, compare the result's
// String with text.
func ParsePath(text string) (path Path) {
	for _, match := range stepPattern.FindAllStringSubmatch(text, -1) {
		if key, err := strconv.Unquote(match[1]); err == nil {
			path = append(path, Step{Key: key})
		} else if index, err := strconv.ParseUint(match[2], 10, 31); err == nil {
			path = append(path, Step{Index: int(index), IsIndex: true})
		} else {
			path = append(path, Step{Key: match[2] + match[3]})
		}
	}
	return path
}
