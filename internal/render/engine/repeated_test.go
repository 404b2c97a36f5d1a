package engine

import (
	"fmt"
	"testing"
)

func TestRepeatedKeys(t *testing.T) {
	for body, want := range map[string]string{
		"spec:\n  a: 1\n  b: 2\n":                      "[]",
		"spec:\n  a: 1\n  a: 2\n  a: 3\n":              "[spec.a]",
		"spec:\n  list:\n  - {a: 1}\n  - {a: 1, a: 1}": "[spec.list[1].a]",
		"base: &b {a: 1}\nspec:\n  <<: *b\n  a: 2\n":   "[]",
	} {
		documents, err := appendDocuments(nil, renderedFile{name: "t.yaml", text: "apiVersion: v1\nkind: Pod\n" + body}, true)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(documents[0].repeated); got != want {
			t.Errorf("%q repeats %s, want %s", body, got, want)
		}
	}
}
