// Package rendertest builds charts for the tests of the render packages.
package rendertest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/headroom-k8s/headroom/internal/render"
)

// Files holds contents by path.
type Files = map[string]string

// ChartYAML is the least that Chart.yaml must hold.
const ChartYAML = "apiVersion: v2\nname: app\nversion: 1.2.3\n"

// Tarball packs entries under the names given.
func Tarball(t testing.TB, entries Files) []byte {
	t.Helper()
	var archive bytes.Buffer
	compressed, _ := gzip.NewWriterLevel(&archive, gzip.BestSpeed)
	out := tar.NewWriter(compressed)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		Must(t, out.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(entries[name]))}))
		_, err := out.Write([]byte(entries[name]))
		Must(t, err)
	}
	Must(t, out.Close())
	Must(t, compressed.Close())
	return archive.Bytes()
}

// Archive packs a chart named app, and adds Chart.yaml unless content has one.
func Archive(t testing.TB, content Files) []byte {
	t.Helper()
	entries := Files{"app/Chart.yaml": ChartYAML}
	for name, data := range content {
		entries["app/"+name] = data
	}
	return Tarball(t, entries)
}

// Chart returns a chart with only its archive and digest set, since rendering reads nothing else.
func Chart(t testing.TB, content Files) *render.Chart {
	t.Helper()
	archive := Archive(t, content)
	return &render.Chart{Digest: fmt.Sprintf("sha256:%x", sha256.Sum256(archive)), Archive: archive}
}

// Notes is a request for a chart whose NOTES.txt is the template.
func Notes(t testing.TB, template string) render.Request {
	t.Helper()
	return render.Request{Chart: Chart(t, Files{"templates/NOTES.txt": template}), Release: "demo", Namespace: "tenant-a", Notes: true}
}

// Must ends the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WantError checks an error's whole text.
func WantError(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || err.Error() != want {
		t.Errorf("error = %v\nwant    %s", err, want)
	}
}
