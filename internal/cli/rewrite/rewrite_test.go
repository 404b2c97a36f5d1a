package rewrite

import (
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

const head = "apiVersion: v1\nkind: App\nmetadata: {name: a}\n"

func named(object *manifest.Object) bool { return object.Meta.Name == "a" }

func TestOnlyTheValuesChange(t *testing.T) {
	const size, memory = `{"spec":{"size":"8Gi"}}`, `{"spec":{"resources":{"memory":"8Gi"}}}`
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	other := "apiVersion: v1\nkind: App\nmetadata: {name: b}\nspec:\n  size: 16Gi\n---\n"
	for name, c := range map[string]struct{ before, patch, after string }{
		"comments":         {"# é\n" + head + "spec:\n\n    size:   16Gi  # why\n", size, "# é\n" + head + "spec:\n\n    size:   8Gi  # why\n"},
		"quotes":           {head + `spec: {é: 1, size: '16Gi', b: "x"}`, `{"spec":{"size":"8Gi","b":"z"}}`, head + `spec: {é: 1, size: '8Gi', b: "z"}`},
		"types":            {head + "spec: {a: \"3\", b: x, c: x}", `{"spec":{"a":3,"b":"2","c":"no"}}`, head + `spec: {a: 3, b: "2", c: "no"}`},
		"a second object":  {other + head + "spec:\n  size: 16Gi\n", size, other + head + "spec:\n  size: 8Gi\n"},
		"a new block":      {head + "spec:\n  users:\n  - a\n  # end\nz: 1\n", memory, head + "spec:\n  users:\n  - a\n  resources:\n    memory: 8Gi\n  # end\nz: 1\n"},
		"no last newline":  {head + "spec:\n  a: 1", size, head + "spec:\n  a: 1\n  size: 8Gi"},
		"no spec":          {head + "---\n", size, head + "spec:\n  size: 8Gi\n---\n"},
		"an empty spec":    {head + "spec: {} # none\n", memory, head + "spec: {resources: {memory: 8Gi}} # none\n"},
		"a null spec":      {head + "spec:\n", size, head + "spec: {size: 8Gi}\n"},
		"BOM and CRLF":     {"\uFEFF" + crlf(head+"spec:\n  a: 1\n"), size, "\uFEFF" + crlf(head+"spec:\n  a: 1\n  size: 8Gi\n")},
		"a list":           {head + "spec:\n  c:\n  - {n1: a b, m: 2Gi} # one\n", `{"spec":{"c":[{"m":"1Gi","n1":"a b"}]}}`, head + "spec:\n  c:\n  - {n1: a b, m: 1Gi} # one\n"},
		"an alias":         {head + "spec: {a: &s 16Gi, size: *s}", size, head + "spec: {a: &s 16Gi, size: 8Gi}"},
		"a shared request": {head + "spec: {a: &s 16Gi, size: *s}", `{"spec":{"a":"8Gi","size":"8Gi"}}`, head + "spec: {a: &s 8Gi, size: 8Gi}"},
		"a JSON List": {
			"{\"apiVersion\": \"v1\", \"kind\": \"List\", \"items\": [{\"apiVersion\": \"v1\", \"kind\": \"App\", \"metadata\": {\"name\": \"a\"}, \"spec\": {\n\t\"a\": 1\n}}]}", size,
			"{\"apiVersion\": \"v1\", \"kind\": \"List\", \"items\": [{\"apiVersion\": \"v1\", \"kind\": \"App\", \"metadata\": {\"name\": \"a\"}, \"spec\": {\n\t\"size\": \"8Gi\",\n\t\"a\": 1\n}}]}",
		},
	} {
		if got, err := Apply("a.yaml", []byte(c.before), named, []byte(c.patch)); err != nil || string(got) != c.after {
			t.Errorf("%s: got %q, %v\nwant %q", name, got, err, c.after)
		}
	}
}

func TestAnEditThatWouldChangeMoreIsRefused(t *testing.T) {
	_, err := Apply("a.yaml", []byte(head+"spec: {size: &s 16Gi, backup: *s}"), named, []byte(`{"spec":{"size":"8Gi"}}`))
	if err == nil || !strings.Contains(err.Error(), "anchor") {
		t.Errorf("got %v", err)
	}
}
