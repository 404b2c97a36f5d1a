package values_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/headroom-k8s/headroom/internal/values"
)

func tree(t *testing.T, yaml string) *values.Tree {
	t.Helper()
	parsed, err := values.ParseYAML([]byte(yaml))
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func expect(t *testing.T, got *values.Tree, want string) {
	t.Helper()
	if string(got.JSON()) != want {
		t.Errorf("got %s, want %s", got.JSON(), want)
	}
}

func TestNothingIsTheEmptyTree(t *testing.T) {
	for _, input := range []string{"", " ", "null", "{}"} {
		if parsed, err := values.Parse([]byte(input)); err != nil || parsed.Digest() != (*values.Tree)(nil).Digest() {
			t.Errorf("%q: %v", input, err)
		}
	}
}

func TestDepthIsLimited(t *testing.T) {
	nested := func(levels int) []byte {
		return []byte(strings.Repeat(`{"a":`, levels) + "1" + strings.Repeat("}", levels))
	}
	if _, err := values.Parse(nested(values.MaxDepth)); err != nil {
		t.Error(err)
	}
	if _, err := values.Parse(nested(values.MaxDepth + 1)); !errors.Is(err, values.ErrTooDeep) {
		t.Errorf("got %v", err)
	}
}

func TestOverMergesObjectsAndReplacesTheRest(t *testing.T) {
	base := tree(t, "{a: {b: 1, c: 2}, l: [1, 2], z: 1}")
	expect(t, tree(t, "{a: {b: 9007199254740993}, l: [3], z: null}").Over(base), `{"a":{"b":9007199254740993,"c":2},"l":[3],"z":null}`)
	expect(t, base, `{"a":{"b":1,"c":2},"l":[1,2],"z":1}`)
}

func TestWithTakesAListWholeFromTheDefaults(t *testing.T) {
	written, defaults := tree(t, "{a: 1}"), tree(t, "{pools: [{size: 1}, {size: 2, name: b}], other: 1}")
	leaf, _ := defaults.Find(values.ParsePath("pools[1].size"))
	expect(t, written.With(leaf.Path, leaf.Like("5"), defaults), `{"a":1,"pools":[{"size":1},{"name":"b","size":5}]}`)
	expect(t, written.With(leaf.Path, leaf.Like("5m"), defaults), `{"a":1,"pools":[{"size":1},{"name":"b","size":"5m"}]}`)
	expect(t, defaults, `{"other":1,"pools":[{"size":1},{"name":"b","size":2}]}`)
}

func TestPathsAreSpeltAsKubernetesDoes(t *testing.T) {
	var paths []string
	for _, leaf := range tree(t, "{a: [{b: 1}], r: {nvidia.com/gpu: 1}}").Leaves() {
		paths = append(paths, leaf.Path.Under("spec"))
	}
	if got := fmt.Sprint(paths); got != "[spec.a[0].b spec.r[nvidia.com/gpu]]" {
		t.Error(got)
	}
}

func TestDefaultsReachListsAndMaps(t *testing.T) {
	schema := values.ParseSchema([]byte(`{"properties":{"db":{"default":{},"properties":{"n":{"default":2}}},
		"list":{"items":{"properties":{"n":{"default":3}}}},"map":{"additionalProperties":{"properties":{"n":{"default":4}}}}}}`))
	expect(t, schema.Default(tree(t, `{list: [{}, {"n": 0}], map: {k: {}}}`)), `{"db":{"n":2},"list":[{"n":3},{"n":0}],"map":{"k":{"n":4}}}`)
}

func TestEveryPathReadsBack(t *testing.T) {
	key := rapid.StringOf(rapid.RuneFrom([]rune("a0.[]\"\\ \n")))
	rapid.Check(t, func(t *rapid.T) {
		var path values.Path
		for _, index := range rapid.SliceOf(rapid.IntRange(-9, 3)).Draw(t, "steps") {
			if index >= 0 {
				path = path.Index(index)
			} else {
				path = path.Child(key.Draw(t, "key"))
			}
		}
		if read := values.ParsePath(path.String()); !read.Equal(path) {
			t.Fatalf("%s reads as %#v", path, read)
		}
	})
}
