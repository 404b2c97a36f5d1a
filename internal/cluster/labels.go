package cluster

import (
	"iter"
	"maps"
	"slices"
	"strings"
	"unique"
)

// labelEnd stands between keys, and between values. No label may hold it.
const labelEnd = "\x00"

// Labels is an interned label set that a labels.Selector can match. Equal sets are equal
// values, so Labels can key a map of match results. Keys are interned apart from values, because they
// are long, and many sets have the same keys.
type Labels struct{ keys, values unique.Handle[string] }

// NewLabels interns a set.
func NewLabels(set map[string]string) Labels {
	if len(set) == 0 {
		return Labels{}
	}
	keys, values := slices.AppendSeq(make([]string, 0, len(set)), maps.Keys(set)), make([]string, len(set))
	slices.Sort(keys)
	for i, key := range keys {
		values[i] = set[key]
	}
	return Labels{unique.Make(strings.Join(keys, labelEnd)), unique.Make(strings.Join(values, labelEnd))}
}

// All yields the labels sorted by key.
func (l Labels) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		if l == (Labels{}) {
			return
		}
		for keys, values := l.keys.Value(), l.values.Value(); keys != ""; {
			var key, value string
			key, keys, _ = strings.Cut(keys, labelEnd)
			value, values, _ = strings.Cut(values, labelEnd)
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
