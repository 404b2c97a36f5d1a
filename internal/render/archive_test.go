package render

import (
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zeebo/blake3"
)

func TestLoad(t *testing.T) {
	archive := archiveOf(t, files{"values.yaml": "\uFEFFa: &x [1]\r\nb: *x\r\n---\r\nc: 2", "values.schema.json": "{}", "files/data.tgz": "not an archive"})
	chart, err := Load(archive, "")
	must(t, err)
	if got := fmt.Sprintf("%s %s %s %s", chart.Name, chart.Version, chart.Defaults, chart.Schema); got != `app 1.2.3 {"a":[1],"b":[1],"c":2} {}` {
		t.Errorf("got %s", got)
	}
	for _, digest := range []string{
		chart.Digest, fmt.Sprintf("sha384:%x", sha512.Sum384(archive)), fmt.Sprintf("sha512:%x", sha512.Sum512(archive)), fmt.Sprintf("blake3:%x", blake3.Sum256(archive)),
	} {
		if chart, err := Load(archive, digest); err != nil || chart.Digest != digest {
			t.Errorf("%s: %v", digest, err)
		}
		_, err := Load(append(archive, 0), digest)
		wantError(t, err, "the chart archive does not match its digest")
	}
	_, err = Load(archive, "md5:00")
	wantError(t, err, `the digest's algorithm "md5" is not sha256, sha384, sha512 or blake3`)
}

func TestLoadRefuses(t *testing.T) {
	t.Parallel()
	many := files{}
	for i := range maxFiles / 2 {
		many[fmt.Sprint(i)] = ""
	}
	half, crowd := string(archiveOf(t, files{"zeros": strings.Repeat("0", maxExpandedBytes/2)})), string(archiveOf(t, many))
	nested := archiveOf(t, nil)
	for range maxArchiveDepth + 1 {
		nested = archiveOf(t, files{"charts/a.tgz": string(nested)})
	}
	whole := archiveOf(t, nil)
	for _, c := range []struct {
		archive []byte
		want    string
	}{
		{make([]byte, MaxArchiveBytes+1), "the chart archive is larger than 16Mi"},
		{[]byte("apiVersion: v2"), "the chart is not a readable tar.gz archive: gzip: invalid header"},
		{whole[:len(whole)/2], "the chart is not a readable tar.gz archive: unexpected EOF"},
		{archiveOf(t, files{"charts/a.tgz": half, "charts/b/charts/c.tgz": half}), "the chart's files are larger than 64Mi in all"},
		{archiveOf(t, files{"charts/a.tgz": crowd, "charts/b.tgz": crowd}), "the chart has more than 20000 files"},
		{nested, "the chart nests archives more than 8 deep"},
		{archiveOf(t, files{strings.Repeat("a", maxPathBytes): ""}), "the chart has a path longer than 1024 bytes"},
		{tarball(t, files{"app/../../x": ""}), `the chart archive has "app/../../x" outside the chart's directory`},
		{tarball(t, files{`app\..\x`: ""}), `the chart archive has "app\\..\\x" outside the chart's directory`},
		{tarball(t, files{"/app/x": ""}), `the chart archive has "/app/x" outside the chart's directory`},
		{tarball(t, files{"Chart.yaml": chartYAML}), `the chart archive has "Chart.yaml" outside the chart's directory`},
		{tarball(t, files{"app/x": ""}), "the chart has no Chart.yaml"},
		{archiveOf(t, files{"Chart.yaml": "name: app"}), "cannot read Chart.yaml: validation: chart.metadata.version is required"},
		{archiveOf(t, files{"values.yaml": strings.Repeat("#", maxYAMLBytes+1)}), "values.yaml is larger than 1Mi"},
		{archiveOf(t, files{"values.yaml": "a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a,", 50) + "]"}), "values.yaml: its aliases expand to more than 4Mi"},
		{archiveOf(t, files{"values.yaml": "a: &a [*a]"}), "values.yaml: its aliases expand to more than 4Mi"},
	} {
		_, err := Load(c.archive, "")
		wantError(t, err, c.want)
	}
}

func TestLoadPath(t *testing.T) {
	root := t.TempDir()
	write := func(name, content string) {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o644))
	}
	write("app/Chart.yaml", chartYAML+"dependencies: [{name: lib, version: 1.0.0}]")
	write("app/.helmignore", "*.bak")
	write("app/templates/NOTES.txt", `{{ include "lib" . }}`)
	write("app/templates/old.bak", "{{")
	write("app/charts/.keep", "")
	write("lib/Chart.yaml", "{apiVersion: v2, name: lib, version: 1.0.0, type: library}")
	write("lib/templates/_lib.tpl", `{{ define "lib" }}linked{{ end }}`)
	app := filepath.Join(root, "app")
	_, err := LoadPath(app)
	wantError(t, err, app+": dependency lib is not in charts/; run helm dependency build")
	_, err = LoadPath(root)
	wantError(t, err, root+": the directory has no Chart.yaml")

	must(t, os.Symlink("../../lib", filepath.Join(app, "charts/lib")))
	chart, err := LoadPath(app)
	must(t, err)
	if output, err := shared.Render(t.Context(), Request{Chart: chart, Notes: true}); err != nil || output.Notes != "linked" {
		t.Errorf("output = %v, error = %v", output, err)
	}
	write("app.tgz", string(chart.Archive))
	write("app/templates/old.bak", "changed")
	for _, path := range []string{app, app + ".tgz"} {
		if again, err := LoadPath(path); err != nil || again.Digest != chart.Digest {
			t.Errorf("%s has another digest: %v", path, err)
		}
	}

	must(t, os.Symlink("..", filepath.Join(root, "lib/templates/up")))
	_, err = LoadPath(app)
	wantError(t, err, app+": charts/lib/templates/up links to a directory that holds it")
}

// FuzzLoad mutates the tar stream, since nearly every change to compressed bytes only breaks gzip.
func FuzzLoad(f *testing.F) {
	for _, content := range []files{
		{"values.yaml": "a: &a {b: 1}\nc: *a\n---\nd: [1]", "values.schema.json": `{"type": "object"}`, "templates/a.yaml": "{{ .Values.a }}"},
		{"Chart.yaml": chartYAML + "dependencies: [{name: app, version: '*', alias: b, import-values: [x]}]", "charts/app.tgz": string(archiveOf(f, nil))},
		{"../x": "", "charts/b/Chart.yaml": chartYAML, "requirements.yaml": "dependencies: [null]"},
	} {
		expanded, err := gzip.NewReader(bytes.NewReader(archiveOf(f, content)))
		must(f, err)
		stream, err := io.ReadAll(expanded)
		must(f, err)
		f.Add(stream)
	}
	m := newMachine(defaultMemoryBytes)
	compressor, _ := gzip.NewWriterLevel(nil, gzip.NoCompression)
	f.Fuzz(func(t *testing.T, stream []byte) {
		var archive bytes.Buffer
		compressor.Reset(&archive)
		_, _ = compressor.Write(stream)
		must(t, compressor.Close())
		for _, data := range [][]byte{stream, archive.Bytes()} {
			if chart, err := Load(data, ""); err == nil {
				prepareFuzzed(t, chart, m)
			}
		}
	})
}

// FuzzChartFile spends its time on one file's name and content, which FuzzLoad seldom reaches.
func FuzzChartFile(f *testing.F) {
	f.Add("values.yaml", "a: &a {b: [1, *a]}\n---\n? [x]\n: .nan")
	f.Add("Chart.yaml", chartYAML+"dependencies: [{name: db, version: '*', alias: b, tags: [t], import-values: [x, {child: a, parent: .}]}]")
	f.Add("requirements.yaml", "dependencies: [null]")
	f.Add("values.schema.json", `{"$ref": "#", "anyOf": [{"required": ["a"]}, {"propertyNames": {"enum": []}}]}`)
	f.Add(`charts\db/../..//x.tgz`, "")
	m := newMachine(defaultMemoryBytes)
	f.Fuzz(func(t *testing.T, name, content string) {
		if strings.ContainsRune(name, 0) || strings.HasSuffix("/"+name, "/") {
			t.Skip("tar cannot hold such a file")
		}
		archive := archiveOf(t, files{"charts/db/Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0}", name: content})
		if chart, err := Load(archive, ""); err == nil {
			prepareFuzzed(t, chart, m)
		}
	})
}

func prepareFuzzed(t *testing.T, chart *Chart, m *machine) {
	if chart.Name == "" || !json.Valid(chart.Defaults) {
		t.Errorf("loaded name %q and defaults %q", chart.Name, chart.Defaults)
	}
	if p, err := loadProgram(chart.Archive, m); err == nil {
		_ = p.prepare()
	}
}
