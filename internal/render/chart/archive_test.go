package chart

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

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/engine"
	"github.com/headroom-k8s/headroom/internal/render/rendertest"
)

func TestLoad(t *testing.T) {
	archive := rendertest.Archive(t, rendertest.Files{"values.yaml": "\uFEFFa: &x [1]\r\nb: *x\r\n---\r\nc: 2", "values.schema.json": "{}", "files/data.tgz": "not an archive"})
	chart, err := Load(archive, "")
	rendertest.Must(t, err)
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
		rendertest.WantError(t, err, "the chart archive does not match its digest")
	}
	_, err = Load(archive, "md5:00")
	rendertest.WantError(t, err, `the digest's algorithm "md5" is not sha256, sha384, sha512 or blake3`)
}

func TestLoadRefuses(t *testing.T) {
	t.Parallel()
	many := rendertest.Files{}
	for i := range maxFiles / 2 {
		many[fmt.Sprint(i)] = ""
	}
	half, crowd := string(rendertest.Archive(t, rendertest.Files{"zeros": strings.Repeat("0", maxExpandedBytes/2)})), string(rendertest.Archive(t, many))
	nested := rendertest.Archive(t, nil)
	for range maxArchiveDepth + 1 {
		nested = rendertest.Archive(t, rendertest.Files{"charts/a.tgz": string(nested)})
	}
	whole := rendertest.Archive(t, nil)
	for _, c := range []struct {
		archive []byte
		want    string
	}{
		{make([]byte, MaxArchiveBytes+1), "the chart archive is larger than 16Mi"},
		{[]byte("apiVersion: v2"), "the chart is not a readable tar.gz archive: gzip: invalid header"},
		{whole[:len(whole)/2], "the chart is not a readable tar.gz archive: unexpected EOF"},
		{rendertest.Archive(t, rendertest.Files{"charts/a.tgz": half, "charts/b/charts/c.tgz": half}), "the chart's files are larger than 64Mi in all"},
		{rendertest.Archive(t, rendertest.Files{"charts/a.tgz": crowd, "charts/b.tgz": crowd}), "the chart has more than 20000 files"},
		{nested, "the chart nests archives more than 8 deep"},
		{rendertest.Archive(t, rendertest.Files{strings.Repeat("a", maxPathBytes): ""}), "the chart has a path longer than 1024 bytes"},
		{rendertest.Tarball(t, rendertest.Files{"app/../../x": ""}), `the chart archive has "app/../../x" outside the chart's directory`},
		{rendertest.Tarball(t, rendertest.Files{`app\..\x`: ""}), `the chart archive has "app\\..\\x" outside the chart's directory`},
		{rendertest.Tarball(t, rendertest.Files{"/app/x": ""}), `the chart archive has "/app/x" outside the chart's directory`},
		{rendertest.Tarball(t, rendertest.Files{"Chart.yaml": rendertest.ChartYAML}), `the chart archive has "Chart.yaml" outside the chart's directory`},
		{rendertest.Tarball(t, rendertest.Files{"app/x": ""}), "the chart has no Chart.yaml"},
		{rendertest.Archive(t, rendertest.Files{"Chart.yaml": "name: app"}), "cannot read Chart.yaml: validation: chart.metadata.version is required"},
		{rendertest.Archive(t, rendertest.Files{"values.yaml": strings.Repeat("#", maxYAMLBytes+1)}), "values.yaml is larger than 1Mi"},
		{rendertest.Archive(t, rendertest.Files{"values.yaml": "a: &a " + strings.Repeat("x", 100_000) + "\nb: [" + strings.Repeat("*a,", 50) + "]"}), "values.yaml: its aliases expand to more than 4Mi"},
		{rendertest.Archive(t, rendertest.Files{"values.yaml": "a: &a [*a]"}), "values.yaml: its aliases expand to more than 4Mi"},
	} {
		_, err := Load(c.archive, "")
		rendertest.WantError(t, err, c.want)
	}
}

func TestLoadPath(t *testing.T) {
	root := t.TempDir()
	write := func(name, content string) {
		rendertest.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		rendertest.Must(t, os.WriteFile(filepath.Join(root, name), []byte(content), 0o644))
	}
	write("app/Chart.yaml", rendertest.ChartYAML+"dependencies: [{name: lib, version: 1.0.0}]")
	write("app/.helmignore", "*.bak")
	write("app/templates/NOTES.txt", `{{ include "lib" . }}`)
	write("app/templates/old.bak", "{{")
	write("app/charts/.keep", "")
	write("lib/Chart.yaml", "{apiVersion: v2, name: lib, version: 1.0.0, type: library}")
	write("lib/templates/_lib.tpl", `{{ define "lib" }}linked{{ end }}`)
	app := filepath.Join(root, "app")
	_, err := LoadPath(app)
	rendertest.WantError(t, err, app+": dependency lib is not in charts/; run helm dependency build")
	_, err = LoadPath(root)
	rendertest.WantError(t, err, root+": the directory has no Chart.yaml")

	rendertest.Must(t, os.Symlink("../../lib", filepath.Join(app, "charts/lib")))
	chart, err := LoadPath(app)
	rendertest.Must(t, err)
	program, err := engine.Load(chart.Archive, engine.NewExecutor(256*render.Mebibyte))
	rendertest.Must(t, err)
	if output, err := program.Render(&engine.Job{Notes: true}, render.Capabilities{}, nil); err != nil || output.Notes != "linked" {
		t.Errorf("output = %v, error = %v", output, err)
	}
	write("app.tgz", string(chart.Archive))
	write("app/templates/old.bak", "changed")
	for _, path := range []string{app, app + ".tgz"} {
		if again, err := LoadPath(path); err != nil || again.Digest != chart.Digest {
			t.Errorf("%s has another digest: %v", path, err)
		}
	}

	rendertest.Must(t, os.Symlink("..", filepath.Join(root, "lib/templates/up")))
	_, err = LoadPath(app)
	rendertest.WantError(t, err, app+": charts/lib/templates/up links to a directory that holds it")
}

// FuzzLoad mutates the tar stream, since nearly every change to compressed bytes only breaks gzip.
func FuzzLoad(f *testing.F) {
	for _, content := range []rendertest.Files{
		{"values.yaml": "a: &a {b: 1}\nc: *a\n---\nd: [1]", "values.schema.json": `{"type": "object"}`, "templates/a.yaml": "{{ .Values.a }}"},
		{"Chart.yaml": rendertest.ChartYAML + "dependencies: [{name: app, version: '*', alias: b, import-values: [x]}]", "charts/app.tgz": string(rendertest.Archive(f, nil))},
		{"../x": "", "charts/b/Chart.yaml": rendertest.ChartYAML, "requirements.yaml": "dependencies: [null]"},
	} {
		expanded, err := gzip.NewReader(bytes.NewReader(rendertest.Archive(f, content)))
		rendertest.Must(f, err)
		stream, err := io.ReadAll(expanded)
		rendertest.Must(f, err)
		f.Add(stream)
	}
	m := engine.NewExecutor(256 * render.Mebibyte)
	compressor, _ := gzip.NewWriterLevel(nil, gzip.NoCompression)
	f.Fuzz(func(t *testing.T, stream []byte) {
		var archive bytes.Buffer
		compressor.Reset(&archive)
		_, _ = compressor.Write(stream)
		rendertest.Must(t, compressor.Close())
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
	f.Add("Chart.yaml", rendertest.ChartYAML+"dependencies: [{name: db, version: '*', alias: b, tags: [t], import-values: [x, {child: a, parent: .}]}]")
	f.Add("requirements.yaml", "dependencies: [null]")
	f.Add("values.schema.json", `{"$ref": "#", "anyOf": [{"required": ["a"]}, {"propertyNames": {"enum": []}}]}`)
	f.Add(`charts\db/../..//x.tgz`, "")
	m := engine.NewExecutor(256 * render.Mebibyte)
	f.Fuzz(func(t *testing.T, name, content string) {
		if strings.ContainsRune(name, 0) || strings.HasSuffix("/"+name, "/") {
			t.Skip("tar cannot hold such a file")
		}
		archive := rendertest.Archive(t, rendertest.Files{"charts/db/Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0}", name: content})
		if chart, err := Load(archive, ""); err == nil {
			prepareFuzzed(t, chart, m)
		}
	})
}

func prepareFuzzed(t *testing.T, chart *render.Chart, m *engine.Executor) {
	if chart.Name == "" || !json.Valid(chart.Defaults) {
		t.Errorf("loaded name %q and defaults %q", chart.Name, chart.Defaults)
	}
	if p, err := engine.Load(chart.Archive, m); err == nil {
		_ = p.Prepare()
	}
}
