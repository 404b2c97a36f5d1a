package manifest

import (
	"testing"

	"github.com/headroom-k8s/headroom/internal/values"
)

func TestOnlyWhatIsNoManifestIsStray(t *testing.T) {
	for text, want := range map[string]bool{
		"replicas: 2\n":                             true,
		"kind: DaemonSet\nimage: a\n":               true,
		"apiVersion: v2\nname: chart\n":             true,
		"- {op: add, path: /a, value: 1}\n":         true,
		"name: {{ .Name }\n":                        true,
		"# Nothing.\n":                              false,
		"apiVersion: v1\nmetadata: {name: a}\n":     false,
		"metadata: {name: a}\nspec: {}\n":           false,
		"a: 1\n---\napiVersion: v1\nkind: Pod\n":    false,
		"apiVersion: v1\nkind: Pod\nmetadata:\n\ta": false,
	} {
		if got := IsStray([]byte(text)); got != want {
			t.Errorf("%q: stray is %t", text, got)
		}
	}
}

func TestNodesKnowTheirLines(t *testing.T) {
	nodes, err := ParseNodes("a.yaml", []byte("---\n---\nbase: &base\n  size: 2Gi\nlist:\n  - 1\n  - <<: *base\n"))
	if err != nil || len(nodes) != 1 {
		t.Fatal(nodes, err)
	}
	size := nodes[0].Field("list").Child(values.Step{Index: 1, IsIndex: true}).Field("size")
	if size.Text() != "2Gi" || size.Line() != 4 || nodes[0].Field("base", "size", "below").Exists() {
		t.Errorf("got %s on line %d", size.JSON, size.Line())
	}
}
