//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
)

const (
	repositoryCluster = `{apiVersion: v1, kind: Node, metadata: {name: a}, status: {allocatable: {cpu: 2000, memory: 8Ti, pods: 2000}}}`
	repositorySource  = `{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts, namespace: flux-system}, spec: {url: %q}}`
	repositorySync    = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: app-%[1]d, namespace: flux-system}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps/%[1]d
  targetNamespace: team-%[2]d
  postBuild: {substitute: {MEMORY: %[3]dMi}}
`
	repositoryRelease = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: app-%d}
spec:
  chart:
    spec: {chart: web, version: 0.x, sourceRef: {kind: HelmRepository, name: charts, namespace: flux-system}}
  values:
    resources: {limits: {memory: "${MEMORY}"}}
`
)

// TestRepository times the plugin on a Flux repository in which each release has a Kustomization and
// values of its own, beside one `helm template` for each. The chart is the one that `helm create` writes.
func TestRepository(t *testing.T) {
	const releases = 200
	dir := t.TempDir()
	run := func(program string, args ...string) []byte {
		command := exec.Command(program, args...)
		command.Dir, command.Stderr = dir, os.Stderr
		return must(command.Output())
	}
	write := func(name, format string, args ...any) {
		name = filepath.Join(dir, name)
		must(0, os.MkdirAll(filepath.Dir(name), 0o755))
		must(0, os.WriteFile(name, fmt.Appendf(nil, format, args...), 0o644))
	}
	plugin := filepath.Join(dir, "kubectl-headroom")
	run("go", "build", "-C", must(filepath.Abs("../..")), "-o", plugin, "./cmd/kubectl-headroom")
	run("helm", "create", "web")
	run("helm", "package", "web", "-d", "served")
	run("helm", "repo", "index", "served")
	server := httptest.NewServer(http.FileServer(http.Dir(filepath.Join(dir, "served"))))
	defer server.Close()
	write("snapshot.yaml", repositoryCluster)
	write("cluster/source.yaml", repositorySource, server.URL)
	for i := range releases {
		write(fmt.Sprintf("cluster/app-%d.yaml", i), repositorySync, i, i%20, 128+i)
		write(fmt.Sprintf("apps/%d/kustomization.yaml", i), "resources: [release.yaml]\n")
		write(fmt.Sprintf("apps/%d/release.yaml", i), repositoryRelease, i)
	}
	check := func() {
		var report v1alpha1.Report
		must(0, json.Unmarshal(run(plugin, "check", "-k", "cluster", "--fetch", "--cluster", "snapshot.yaml", "--cache-dir", "cache", "-o", "json"), &report))
		if len(report.Results) != releases || report.Verdict != v1alpha1.VerdictAllow {
			t.Fatalf("%d results, of which the first is %+v", len(report.Results), report.Results[0])
		}
	}
	check()
	took := alternate(3, check, func() {
		for i := range releases {
			run("helm", "template", fmt.Sprint("app-", i), "served/web-0.1.0.tgz", "--set", fmt.Sprintf("resources.limits.memory=%dMi", 128+i))
		}
	})
	recordAtMost("a repository of 200 releases, from a warm cache", inMillis(took[0]), "200 helm template "+inMillis(took[1]), float64(took[0])/float64(took[1]), 0.2)
}
