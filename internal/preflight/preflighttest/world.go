// Package preflighttest builds small clusters and catalogues for tests, with real rendering.
package preflighttest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/chart"
	"github.com/headroom-k8s/headroom/internal/render/worker"
)

// Namespace is the tenant of every World.
const Namespace = "tenant-a"

// Now is the time in every World.
var Now = time.Date(2026, 1, 10, 10, 0, 0, 0, time.UTC)

var pool = worker.NewPool(worker.Options{Workers: 2})

// Main runs a package's tests, or serves as a render worker.
func Main(m *testing.M) {
	worker.ServeIfWorker()
	defer pool.Close()
	m.Run()
}

// World is a cluster under construction.
type World struct {
	t       testing.TB
	objects []*manifest.Object
	charts  map[string]*render.Chart
	// Renderings counts the charts that were rendered.
	Renderings atomic.Int64
}

// New returns a world with a tenant and these objects.
func New(t testing.TB, manifests ...string) *World {
	w := &World{t: t, charts: map[string]*render.Chart{}}
	return w.Add("{apiVersion: v1, kind: Namespace, metadata: {name: " + Namespace + ", labels: {tier: free}}}").Add(manifests...)
}

// Parse reads manifests.
func Parse(t testing.TB, manifests ...string) []*manifest.Object {
	t.Helper()
	objects, err := manifest.Parse("test.yaml", []byte("---\n"+strings.Join(manifests, "\n---\n")))
	if err != nil {
		t.Fatal(err)
	}
	return objects
}

// Add stores objects. A later one replaces an earlier one of its name.
func (w *World) Add(manifests ...string) *World {
	w.t.Helper()
	w.objects = append(w.objects, Parse(w.t, manifests...)...)
	return w
}

// Chart publishes files as the ExternalArtifact cozy-system/name.
func (w *World) Chart(name string, files map[string]string) *World {
	w.t.Helper()
	dir := w.t.TempDir()
	write := func(path, content string) {
		path = filepath.Join(dir, path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			w.t.Fatal(err)
		}
	}
	write("Chart.yaml", "{apiVersion: v2, version: 1.0.0, name: "+name+"}")
	for path, content := range files {
		write(path, content)
	}
	chart, err := chart.LoadPath(dir)
	if err != nil {
		w.t.Fatal(err)
	}
	w.charts[chart.Digest] = chart
	return w.Add(fmt.Sprintf(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: ExternalArtifact, metadata: {name: %s, namespace: cozy-system},
  status: {artifact: {url: "http://charts.invalid/%[1]s", digest: %q}}}`, name, chart.Digest))
}

// Kind adds a kind of application whose chart is files. Nil files leave it without a chart.
func (w *World) Kind(kind, requirements string, files map[string]string) *World {
	w.t.Helper()
	name := strings.ToLower(kind)
	if files != nil {
		w.Chart(name, files)
	}
	return w.Add(fmt.Sprintf(`{apiVersion: cozystack.io/v1alpha1, kind: ApplicationDefinition,
  metadata: {name: %s, annotations: {headroom.cozystack.io/requirements: %q}},
  spec: {application: {kind: %s, plural: %[1]ss, openAPISchema: %[4]q},
    release: {prefix: %[1]s-, chartRef: {kind: ExternalArtifact, namespace: cozy-system, name: %[1]s}}}}`,
		name, requirements, kind, files["values.schema.json"]))
}

// Fetch implements preflight.Charts.
func (w *World) Fetch(_ context.Context, _, digest string) (*render.Chart, error) {
	if chart := w.charts[digest]; chart != nil {
		return chart, nil
	}
	return nil, errors.New("the chart server is down")
}

// Render implements render.Renderer.
func (w *World) Render(ctx context.Context, request render.Request) (*render.Output, error) {
	w.Renderings.Add(1)
	return pool.Render(ctx, request)
}

// Snapshot is the world as it stands.
func (w *World) Snapshot() *cluster.Snapshot {
	w.t.Helper()
	snapshot, err := cluster.NewSnapshot(w.objects)
	if err != nil {
		w.t.Fatal(err)
	}
	return snapshot
}

// Config is for an engine over the world as it stands.
func (w *World) Config() preflight.Config {
	w.t.Helper()
	return preflight.Config{Source: w.Snapshot(), Charts: w, Renderer: w, Now: func() time.Time { return Now }}
}

// Engine judges against the world as it stands.
func (w *World) Engine() *preflight.Engine {
	w.t.Helper()
	return preflight.New(w.Config())
}
