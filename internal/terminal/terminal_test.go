package terminal_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/headroom-k8s/headroom/internal/terminal"
)

func TestWriterEscapesHoweverTextIsSplit(t *testing.T) {
	for text, want := range map[string]string{
		"привет\t└─ a::b [::1] # [x] ## y\n": "привет\t└─ a::b [::1] # [x] ## y\n",
		"a\x1b[2J\a\r\x7f\x00":               `a\u001b[2J\u0007\u000d\u007f\u0000`,
		"\u009b2J \x9b2J":                    `\u009b2J ` + "\ufffd2J",
		"a\u202eb\u2066c\u2028":              `a\u202eb\u2066c\u2028`,
		"::error::x\n \t::add-mask::y":       `:\u003aerror::x` + "\n \t" + `:\u003aadd-mask::y`,
		"\u00a0\u200b::error::x":             "\u00a0\u200b" + `:\u003aerror::x`,
		"a ###[error]b ##vso[task.complete]": `a ###\u005berror]b ##vso\u005btask.complete]`,
	} {
		for _, size := range []int{1, 2, len(text)} {
			var out strings.Builder
			w := terminal.NewWriter(&out)
			for rest := bytes.NewBufferString(text); rest.Len() > 0; {
				part := rest.Next(size)
				if n, err := w.Write(part); n != len(part) || err != nil {
					t.Fatal(n, err)
				}
			}
			if out.String() != want {
				t.Errorf("%q in writes of %d: got %q, want %q", text, size, &out, want)
			}
		}
	}
}

func TestOwnColoursAndCommandsPass(t *testing.T) {
	var out strings.Builder
	w := terminal.NewWriter(terminal.NewWriter(&out))
	err := errors.Join(w.WriteWorkflowCommand("error::a\x1b\n::b"), w.WriteColoured("1", "\x1b[8m"))
	if want := "::error::a\\u001b\n:\\u003ab\n\x1b[1m\\u001b[8m\x1b[0m"; err != nil || out.String() != want {
		t.Errorf("got %q, %v", &out, err)
	}
}

func TestJSONAndYAMLKeepTheirValue(t *testing.T) {
	pieces := []string{
		"\x1b", "\r", "\n", "\t", " ", "\x7f", "\u0085", "\u009b", "\u202e", "\u2028", "::", ":", "##", "[", `\`, `"`, "'", "no", "1", "é", "😀",
		strings.Repeat("word ", 16),
	}
	raw := regexp.MustCompile(`(?m)[\x00-\x08\x0b-\x1f\x7f-\x9f\x{202e}\x{2028}]|^\s*::|##\[`)
	random := rand.New(rand.NewPCG(1, 2))
	text := func() (s string) {
		for range random.IntN(7) {
			s += pieces[random.IntN(len(pieces))]
		}
		return s
	}
	for range 2000 {
		value := map[string][]string{text(): {text(), text()}}
		var asJSON, asYAML bytes.Buffer
		var fromJSON, fromYAML map[string][]string
		err := errors.Join(terminal.WriteJSON(&asJSON, value), terminal.WriteYAML(&asYAML, value),
			json.Unmarshal(asJSON.Bytes(), &fromJSON), yaml.Unmarshal(asYAML.Bytes(), &fromYAML))
		if err != nil || !reflect.DeepEqual(fromJSON, value) || !reflect.DeepEqual(fromYAML, value) || raw.Match(asJSON.Bytes()) || raw.Match(asYAML.Bytes()) {
			t.Fatalf("%q became %q and %q: %v", value, &asJSON, &asYAML, err)
		}
	}
}
