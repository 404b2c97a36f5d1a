package cluster

import (
	"iter"
	"slices"
	"strings"
	"unique"
)

// labelEnd closes each key and value. No label may hold it.
const labelEnd = "\x00"

// Labels is an interned label set that a labels.Selector can match. Equal sets are equal
// values, so Labels can key a map of match results.
type Labels struct{ packed unique.Handle[string] }

// NewLabels interns a set.
func NewLabels(set map[string]string) Labels {
	if len(set) == 0 {
		return Labels{}
	}
	keys, size := make([]string, 0, len(set)), 0
	for key, value := range set {
		keys = append(keys, key)
		size += len(key) + len(value) + 2*len(labelEnd)
	}
	slices.Sort(keys)
	var packed strings.Builder
	packed.Grow(size)
	for _, key := range keys {
		for _, part := range [...]string{key, labelEnd, set[key], labelEnd} {
			packed.WriteString(part)
		}
	}
	return Labels{unique.Make(packed.String())}
}

// All yields the labels sorted by key.
func (l Labels) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		if l == (Labels{}) {
			return
		}
		for rest := l.packed.Value(); rest != ""; {
			var key, value string
			key, rest, _ = strings.Cut(rest, labelEnd)
			value, rest, _ = strings.Cut(rest, labelEnd)
			if !yield(key, value) {
				return
			}
		}
	}
}

// Lookup returns a label's value and whether it is set.
func (l Labels) Lookup(label string) (string, bool) {
	for key, value := range l.All() {
		if key == label {
			return value, true
		}
	}
	return "", false
}

// Has says whether a label is set.
func (l Labels) Has(label string) bool {
	_, found := l.Lookup(label)
	return found
}

// Get is empty for a label that is not set.
func (l Labels) Get(label string) string {
	value, _ := l.Lookup(label)
	return value
}

// Contain says whether every label of set is there with the same value.
func (l Labels) Contain(set map[string]string) bool {
	for key, want := range set {
		if value, found := l.Lookup(key); !found || value != want {
			return false
		}
	}
	return true
}
