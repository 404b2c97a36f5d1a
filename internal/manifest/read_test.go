package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/headroom-k8s/headroom/internal/values"
)

const (
	clean = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n  annotations: {note: café}\nspec:\n  priority: 2\n---\napiVersion: v1\nkind: Pod\nmetadata:\n  name: b\n"
	jsonA = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a","annotations":{"note":"caf\u00e9"}},"spec":{"priority":2}}`
	jsonB = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"b"}}`
	pod   = "apiVersion: v1\nkind: Pod\n"
)

func decodedValues(t *testing.T, text string) (decoded []any) {
	t.Helper()
	objects, err := Parse("f", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	for _, object := range objects {
		var value any
		if err := json.Unmarshal(object.JSON, &value); err != nil {
			t.Fatal(err)
		}
		decoded = append(decoded, value)
	}
	return decoded
}

func encoded(e encoding.Encoding, text string) string {
	out, _ := e.NewEncoder().String(text)
	return out
}

func savedForms() map[string]string {
	untyped := strings.NewReplacer(`"apiVersion":"v1","kind":"Pod",`, "")
	return map[string]string{
		"BOM":               "\uFEFF" + clean,
		"joined with BOMs":  "\uFEFF" + strings.Replace(clean, "---\n", "---\n\uFEFF", 1),
		"CRLF":              strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                strings.ReplaceAll(clean, "\n", "\r"),
		"end-of-file mark":  clean + "\x1a",
		"UTF-16LE":          encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), clean),
		"UTF-16BE, no mark": encoded(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), clean),
		"UTF-16 JSON":       encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), jsonA+jsonB),
		"UTF-32":            encoded(utf32.UTF32(utf32.LittleEndian, utf32.UseBOM), clean),
		"Windows-1252":      encoded(charmap.Windows1252, clean),
		"empty documents":   "# head\n---\n---\n# Source: x\n" + clean + "...\n---\nnull\n---\n",
		"version directive": "%YAML 1.2\n---\n" + clean,
		"JSON in a row":     jsonA + "\n" + jsonB,
		"JSON documents":    jsonA + "\n---\n" + jsonB,
		"JSON array":        "[" + jsonA + ",\n\t" + jsonB + "]",
		"List":              `{"items":[` + jsonA + `,null,` + jsonB + `],"kind":"List","apiVersion":"v1"}`,
		"nested List":       "apiVersion: v1\nkind: List\nitems:\n- " + jsonA + "\n- {apiVersion: v1, kind: List, items: [" + jsonB + "]}\n- {apiVersion: v1, kind: List}",
		"typed list":        `{"apiVersion":"v1","kind":"PodList","items":[` + untyped.Replace(jsonA+","+jsonB) + `]}`,
		"anchors":           "kind: List\napiVersion: &v v1\nitems:\n- <<: &t {apiVersion: *v, kind: Pod}\n  metadata: {name: a, annotations: {note: café}}\n  spec: {priority: 2}\n- <<: [*t, {kind: Other}]\n  metadata: {name: b}\n",
	}
}

func TestSavedFormsReadAlike(t *testing.T) {
	want := decodedValues(t, clean)
	if len(want) != 2 {
		t.Fatalf("read %d objects, want 2", len(want))
	}
	for name, text := range savedForms() {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, decodedValues(t, text)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestValuesReadAsKubectlReadsThem(t *testing.T) {
	for _, value := range []string{
		"yes", "No", "on", "y", "~", "", "'yes'", "0755", "0o17", "0x1F", "0b11", "1_000", "+1", "-0", "089", "1e3", "1E3", "1.0", "1.10", ".5", "1.",
		"128Mi", "1e", "1.2.3", "12:30", "2026-01-02", "2026-01-02T03:04:05Z", "9223372036854775808", "123456789012345678901234", "--1", "1-",
		"!!str 1", "!!int '3'", "!!float 1", "!!binary aGk=", "!!null ''", "!custom 5", "|\n    a\n    b", ">-\n    a\n    b", `"\u0001<\\"`,
		"{y: 1, 2: 3, 1.5: x}", "{a: 1, a: 2}", "{a: 1, <<: {a: 2, b: 3}}", "{'<<': 1}", "[[], {}, [~]]",
	} {
		text := pod + "spec:\n  value: " + value + "\n"
		var want any
		if err := kubeyaml.Unmarshal([]byte(text), &want); err != nil {
			t.Fatalf("%s: %v", value, err)
		}
		if diff := cmp.Diff([]any{want}, decodedValues(t, text)); diff != "" {
			t.Errorf("%s: %s", value, diff)
		}
	}
}

func aliasBomb(entry string) string {
	bomb := pod + "l0: &l0 {a: b}\n"
	for level := 1; level < 12; level++ {
		bomb += fmt.Sprintf("l%d: &l%d "+entry+"\n", level, level, strings.Repeat(fmt.Sprintf("*l%d,", level-1), 9))
	}
	return bomb
}

func TestBrokenFilesNameLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		pod + "spec:\n\ta: 1\n":                             "f:4: invalid YAML: a tab is used for indentation: use spaces",
		pod + "spec:\n  a: 1\n\tb: 1\n":                     "f:5: invalid YAML: a tab is used for indentation: use spaces",
		clean + "spec:\n    a: 1\n    b: 2\n  c: 3\n":       "f:16: invalid YAML: did not find expected key: check the indentation",
		pod + "spec:\n  a: 1\n   b: 2\n":                    "f:5: invalid YAML: mapping values are not allowed in this context",
		pod + "spec:\n  a: \"open\n  b: 2\n  c: 3\n":        "f:4: invalid YAML: a quote is not closed",
		pod + "spec:\n  a: [1, 2\n  b: 2\n":                 "f:4: invalid YAML: did not find expected ',' or ']'",
		pod + "spec:\n  a: 1\n  b\n  c: 1\n":                "f:5: invalid YAML: could not find expected ':'",
		pod + "\nspec: *gone\n":                             "f:4: invalid YAML: unknown anchor 'gone' referenced",
		pod + "spec: \x01\n":                                "f:3: invalid YAML: control characters are not allowed",
		pod + "<<<<<<< HEAD\na: 1\n=======\n":               "f:3: invalid YAML: a merge conflict is not resolved",
		pod + "spec: {{ .Values.spec }}\n":                  "f:3: found {{ }}: this looks like a template, so render it first",
		pod + "spec: .inf\n":                                "f:3: .inf is not a number that Kubernetes can hold: put it in quotes if it is text",
		pod + "spec: {<<: 1}\n":                             "f:3: << needs a map, or a list of maps",
		pod + "metadata:\n  labels:\n    a.b/version: 1.0":  "f:5: metadata.labels[a.b/version] must be text, not a number: put it in quotes",
		pod + "metadata:\n  name: no\n":                     "f:4: metadata.name must be text, not a boolean: put it in quotes",
		pod + "metadata: []\n":                              "f:3: metadata must be a map, not a list",
		clean + "---\nreplicas: 2\n":                        "f:14: not a Kubernetes object: apiVersion and kind are missing",
		"# note\napiVersion: v1\n":                          "f:2: kind is missing",
		"```yaml\n" + pod:                                   "f:1: invalid YAML: a Markdown code fence was pasted too: remove it",
		"apiVersion:\u00a0v1\nkind: Pod\n":                  "f:1: invalid YAML: a no-break space stands for a space: type it again",
		"\n// note\n" + jsonA:                               "f:2: a comment starts with #, and JSON has none",
		"just words":                                        "f:1: expected a Kubernetes object, found text",
		"apiVersion: v1\nkind: List\nitems: {}\n":           "f:3: items must be a list, not a map",
		"{\n\"kind\": \"Pod\"\n\"apiVersion\": \"v1\"}":     `f:3: invalid JSON: invalid character '"' after object key:value pair`,
		jsonA + "\n{\"kind\":\n\"Pod\"\n":                   "f:3: invalid JSON: the file ends in the middle of a value",
		"\x1f\x8b\x08":                                      "f: the file is a compressed archive, not YAML or JSON: unpack it first",
		strings.Repeat("[", 201) + strings.Repeat("]", 201): "f:1: values nest deeper than the limit of 200 levels",
		strings.Repeat("[", 20000):                          "f:1: values nest deeper than the limit of 200 levels",
		pod + "spec: &a [*a]\n":                             "f:3: values nest deeper than the limit of 200 levels",
		pod + "spec: &a {<<: *a}\n":                         "f:3: values nest deeper than the limit of 200 levels",
		aliasBomb("[%s]"):                                   "f:10: aliases expand to more than the limit of 16 MiB",
		aliasBomb("{<<: [%s]}"):                             "f:10: aliases expand to more than the limit of 16 MiB",
		strings.Repeat("#", MaxYAMLBytes+1):                 "f: the file is larger than the limit of 64 MiB for YAML: save it as JSON, or split it",
	} {
		if _, err := Parse("f", []byte(text)); err == nil || err.Error() != want {
			t.Errorf("%.80q\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestLocate(t *testing.T) {
	files := []string{`kind: List
apiVersion: v1
items:
- apiVersion: v1
  kind: Pod
  spec:
    users:
    - name: a
    -
      name: b
    limits:
      nvidia: 1
      nvidia.com/gpu: 1
`, `{"kind": "List",
"apiVersion": "v1",
"items": [
 {"apiVersion": "v1",
  "kind": "Pod",
  "spec": {
    "users": [
      {"name": "a"},

      {"name": "b"}],
    "limits": {
      "nvidia": 1,
      "nvidia.com\/gpu": 1}}}]}`}
	for _, text := range files {
		objects, err := Parse("f", []byte(strings.ReplaceAll(text, "\n", "\r\n")))
		if err != nil {
			t.Fatal(err)
		}
		for path, want := range map[string]int{
			"": 4, "status.x": 4, "spec": 6, "spec.absent.x": 6, "spec.users[0].name": 8, "spec.users[1].name": 10, "spec.users[2]": 7,
			"spec.limits.nvidia": 12, `spec.limits["nvidia.com/gpu"]`: 13, "spec.limits[nvidia.com/gpu]": 13,
		} {
			if file, line := objects[0].Origin.Locate(values.ParsePath(path)); file != "f" || line != want {
				t.Errorf("%c: %s is at %s:%d, want line %d", text[0], path, file, line, want)
			}
		}
	}
}

func TestReadWalksDirectories(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"b.yaml": pod, "a/deep.JSON": jsonA, "kustomization.yaml": "resources: []", "README.md": "# x", ".github/ci.yml": "on: push", "empty/.keep": "",
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755), os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(dir)
	objects, err := Read([]string{".", "./b.yaml", Stdin}, strings.NewReader(jsonB))
	if err != nil {
		t.Fatal(err)
	}
	var files []string
	for _, object := range objects {
		file, _ := object.Origin.Locate(nil)
		files = append(files, file)
	}
	if diff := cmp.Diff([]string{"a/deep.JSON", "b.yaml", "<stdin>"}, files); diff != "" {
		t.Error(diff)
	}
	for path, want := range map[string]string{"empty": "empty: the directory has no .yaml, .yml or .json file", "gone": "gone: no such file or directory"} {
		if _, err := Read([]string{path}, nil); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, text := range savedForms() {
		f.Add([]byte(text), "spec.priority")
	}
	f.Fuzz(func(t *testing.T, data []byte, path string) {
		objects, err := Parse("f", data)
		if fault, ok := errors.AsType[*Error](err); err != nil && (!ok || fault.File != "f" || fault.Cause == "") {
			t.Fatalf("the error names no file or cause: %v", err)
		}
		for _, object := range objects {
			again, err := FromJSON(object.JSON)
			if err != nil || again.String() != object.String() {
				t.Fatalf("%s does not read back: %v", object.JSON, err)
			}
			if _, line := object.Origin.Locate(values.ParsePath(path)); line < 1 {
				t.Fatalf("%s is at line %d", path, line)
			}
		}
	})
}
