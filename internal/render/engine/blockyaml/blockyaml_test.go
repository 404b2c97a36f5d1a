package blockyaml

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

var ordinary = []string{
	"",
	"# only — a comment\n\n",
	"apiVersion: v1\nkind: Pod # why\nmetadata:\n  name: a:b#c\n  \"quoted: key\": 'it''s'\n  labels: {}\n  empty:\nspec:\n\n  ports:\n  - port: 80\n    on-call: True\n  -\n    a: ~\n  - - x\n    - --flag=1\n",
	"a: [\"\", b c, 'd', 1, true,]\nb: []\nc:\n  \"x\\n\\\"y\"\nd:\n  - 0755\n  - 1.10\n  - 1.2.3\n  - 1e3\n  - 100m\n  - 1Ei\n  - -1\n  - 2001-01-01\n  - 99999999999999999999",
	"script: |\n\n  echo a\n    \n  \tb # c\n\n # comment\nnext: |- # why\n  - x\nlist:\n- |\n last",
}

var unusual = []string{
	"a: 1\na: 2\n", "words", "a: b\n  c", "a: b: c", "a: >\n  b", "a: |2\n  b\n", "a: |\nb: 1", "a: &x 1\nb: *x", "<<: {a: 1}", "a: !!str 1", "a: {b: 1}", "a: [b,\n c]",
	"1: a", "a: yes", "on: a", "a: \"\\u00e9\"", "a: 'b\n c'", "a:\tb", "a: b\r\n", "a: 1\n...\nb: 2", "a: .inf", "a: \xff", " a: 1\nb: 2", "a: 1\n- b", "? a\n: b",
	strings.Repeat("- ", 200) + "a",
}

func agrees(t *testing.T, source string) (tried bool) {
	got, ok := Try(source)
	if !ok {
		return false
	}
	if want, err := decodeWithLibrary(source); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("%q\ngot  %#v\nwant %#v, %v", source, got, want, err)
	}
	return true
}

func TestWhatIsTried(t *testing.T) {
	for _, source := range ordinary {
		if !agrees(t, source) {
			t.Errorf("left to the library: %q", source)
		}
	}
	for _, source := range unusual {
		if agrees(t, source) {
			t.Errorf("not left to the library: %q", source)
		}
	}
}

// TestRandomLines reaches the nestings that random bytes seldom do.
func TestRandomLines(t *testing.T) {
	heads := []string{"", "a: ", "a:", "b: ", "c:", "- ", "- ", "-", "- a: ", "- b:", "- - ", "'k': ", "d : ", "#"}
	tails := []string{"", "", "", "", "x", "x", "1", "|", "|-", "|+", " ", " # c", "#c", "[a, 'b']", "[-]", "{}", "'q'", `"q" `, "x:", "-", "-x", "no", "0x1", "\t", "<<", "---", "="}
	random, tried := rand.New(rand.NewPCG(1, 2)), 0
	for range 60_000 {
		lines := make([]string, 1+random.IntN(5))
		for i := range lines {
			lines[i] = strings.Repeat(" ", random.IntN(2)*random.IntN(5)) + heads[random.IntN(len(heads))] + tails[random.IntN(len(tails))]
		}
		if agrees(t, strings.Join(lines, "\n")) {
			tried++
		}
	}
	if tried < 3000 {
		t.Errorf("only %d documents were compared", tried)
	}
}

func FuzzEqualsLibrary(f *testing.F) {
	for _, source := range append(ordinary, unusual...) {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) { agrees(t, source) })
}
