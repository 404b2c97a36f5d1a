package render

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// shared serves the tests that do not harm their workers.
var shared *Pool

func TestMain(m *testing.M) {
	ServeIfWorker()
	shared = NewPool(Options{Timeout: time.Minute})
	status := m.Run()
	shared.Close()
	os.Exit(status)
}

type files = map[string]string

const chartYAML = "apiVersion: v2\nname: app\nversion: 1.2.3\n"

// tarball packs entries under the names given.
func tarball(t testing.TB, entries files) []byte {
	t.Helper()
	var archive bytes.Buffer
	compressed, _ := gzip.NewWriterLevel(&archive, gzip.BestSpeed)
	out := tar.NewWriter(compressed)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		must(t, out.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(entries[name]))}))
		_, err := out.Write([]byte(entries[name]))
		must(t, err)
	}
	must(t, out.Close())
	must(t, compressed.Close())
	return archive.Bytes()
}

func archiveOf(t testing.TB, content files) []byte {
	t.Helper()
	entries := files{"app/Chart.yaml": chartYAML}
	for name, data := range content {
		entries["app/"+name] = data
	}
	return tarball(t, entries)
}

func chartOf(t testing.TB, content files) *Chart {
	t.Helper()
	chart, err := Load(archiveOf(t, content), "")
	must(t, err)
	return chart
}

// noting is a chart whose NOTES.txt is the template.
func noting(t testing.TB, template string) Request {
	t.Helper()
	return Request{Chart: chartOf(t, files{"templates/NOTES.txt": template}), Release: "demo", Namespace: "tenant-a", Notes: true}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || err.Error() != want {
		t.Errorf("error = %v\nwant    %s", err, want)
	}
}

func listing(output *Output) string {
	var lines []string
	for _, object := range output.Objects {
		lines = append(lines, string(object.JSON))
	}
	return strings.Join(lines, "\n")
}
