package manifest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

const longestQuoted = 40

// DecodeAt is Decode for an object that a person wrote: its error names the field that does not fit
// the type, and its file and line.
func DecodeAt[T any](object *Object) (*T, error) {
	typed, err := Decode[T](object)
	if err == nil {
		return typed, nil
	}
	path, value := blame(object.JSON, func(variant []byte) bool {
		_, err := unmarshal[T](variant)
		return err != nil
	})
	shown := describe(value)
	if value[0] != '{' && value[0] != '[' {
		shown = text.Truncate(string(value), longestQuoted)
	}
	problem := "is not a valid value here"
	if strings.Contains(err.Error(), "quantit") {
		problem = "is not a quantity"
	}
	return nil, object.Fault(path.String(), fmt.Sprintf("%s: %s: %s %s", object, path, shown, problem))
}

// blame finds a single value in object that is enough to make decoding fail. It is needed because the
// decoder's errors omit list indexes, and name no field at all for a quantity or a time.
func blame(object []byte, fails func([]byte) bool) (path values.Path, value []byte) {
	var before, after []byte
	value = object
	try := func(open, child, end []byte) bool {
		if !fails(slices.Concat(before, open, child, end, after)) {
			return false
		}
		before, value, after = slices.Concat(before, open), child, slices.Concat(end, after)
		return true
	}
	descend := func() bool {
		parent := value
		if empty := string([]byte{parent[0], parent[len(parent)-1]}); (empty != "{}" && empty != "[]") || fails(slices.Concat(before, []byte(empty), after)) {
			return false
		}
		for key, field := range members(parent) {
			if try(append(appendString([]byte("{"), key), ':'), field.of(parent), []byte("}")) {
				path = path.Child(key)
				return true
			}
		}
		for i, item := range slices.Collect(elements(parent)) {
			if try([]byte("["), item.of(parent), []byte("]")) {
				path = path.Index(i)
				return true
			}
		}
		return false
	}
	for descend() {
	}
	return path, value
}
