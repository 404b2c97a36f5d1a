package gitops

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/opencontainers/go-digest"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	"helm.sh/helm/v4/pkg/registry"

	"github.com/headroom-k8s/headroom/internal/cli/gitops/download"
)

// A chartServer is a Helm repository and an OCI registry with one chart, web, behind a password.
type chartServer struct {
	*httptest.Server
	served   map[string][]byte
	archives atomic.Int32
}

func serveCharts(t *testing.T, versions ...string) *chartServer {
	t.Helper()
	s := &chartServer{served: map[string][]byte{}}
	index := "apiVersion: v1\nentries:\n  web:\n"
	blob := func(kind, mediaType string, data []byte) ocispec.Descriptor {
		s.served["/v2/charts/web/"+kind+"/"+digest.FromBytes(data).String()] = data
		return ocispec.Descriptor{MediaType: mediaType, Digest: digest.FromBytes(data), Size: int64(len(data))}
	}
	for _, version := range versions {
		packed, _ := pack([]*archive.BufferedFile{{Name: chartFile, Data: []byte("{apiVersion: v2, name: web, version: " + version + "}")}})
		s.served["/web-"+version+".tgz"] = packed
		index += fmt.Sprintf("  - {version: %s, digest: %s, urls: [web-%[1]s.tgz]}\n", version, digest.FromBytes(packed).Encoded())
		manifest, _ := json.Marshal(ocispec.Manifest{
			MediaType: ocispec.MediaTypeImageManifest, Config: blob("blobs", registry.ConfigMediaType, []byte("{}")),
			Layers: []ocispec.Descriptor{blob("blobs", registry.ChartLayerMediaType, packed)},
		})
		blob("manifests", "", manifest)
		s.served["/v2/charts/web/manifests/"+version] = manifest
	}
	s.served["/index.yaml"] = []byte(index)
	s.served["/v2/charts/web/tags/list"], _ = json.Marshal(map[string][]string{"tags": versions})
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)

	config := t.TempDir()
	for variable, content := range map[string]string{
		"HELM_REPOSITORY_CONFIG": fmt.Sprintf("repositories: [{name: a, url: %q, username: u, password: p}]", s.URL),
		"HELM_REGISTRY_CONFIG":   fmt.Sprintf(`{"auths": {%q: {"auth": "dTpw"}}}`, s.Listener.Addr()),
	} {
		t.Setenv(variable, filepath.Join(config, variable))
		if err := os.WriteFile(filepath.Join(config, variable), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("DOCKER_CONFIG", config)
	return s
}

func (s *chartServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	data, found := s.served[r.URL.Path]
	if _, password, _ := r.BasicAuth(); password != "p" {
		w.Header().Set("WWW-Authenticate", `Basic realm="charts"`)
		w.WriteHeader(http.StatusUnauthorized)
		return
	} else if !found {
		http.NotFound(w, r)
		return
	}
	if strings.HasSuffix(r.URL.Path, ".tgz") || strings.Contains(r.URL.Path, "/blobs/") {
		s.archives.Add(1)
	}
	if strings.Contains(r.URL.Path, "/manifests/") {
		w.Header().Set("Content-Type", ocispec.MediaTypeImageManifest)
		w.Header().Set("Docker-Content-Digest", digest.FromBytes(data).String())
	}
	w.Header().Set("Content-Length", fmt.Sprint(len(data)))
	_, _ = w.Write(data)
}

func object(group, kind, name, spec string) string {
	return fmt.Sprintf("---\napiVersion: %s.toolkit.fluxcd.io/v1\nkind: %s\nmetadata: {name: %s}\nspec: %s\n", group, kind, name, spec)
}

func release(name, chart, version, sourceKind, source string) string {
	return object("helm", "HelmRelease", name, fmt.Sprintf("{chart: {spec: {chart: %s, version: %q, sourceRef: {kind: %s, name: %s}}}}", chart, version, sourceKind, source))
}

func chartsOf(t *testing.T, client *download.Client) map[string]string {
	t.Helper()
	got := map[string]string{}
	for key, supplied := range mustBuild(t, Options{}).Charts(t.Context(), "default", client) {
		if supplied.Err != nil {
			_, got[key.Name], _ = strings.Cut(supplied.Err.Error(), "could not be had: ")
		} else {
			got[key.Name] = supplied.Chart.Version
		}
	}
	return got
}

func TestVersionsAreResolvedAndCached(t *testing.T) {
	server := serveCharts(t, "1.2.0", "1.10.0", "v2.0.0", "2.1.0-rc.1", "0.1.0")
	server.served["/web-0.1.0.tgz"] = server.served["/web-1.2.0.tgz"]
	address := "oci://" + server.Listener.Addr().String() + "/charts"
	pinned := digest.FromBytes(server.served["/v2/charts/web/manifests/1.2.0"])
	objects := object("source", "HelmRepository", "http", "{url: '"+server.URL+"/'}") + object("source", "HelmRepository", "oci", "{type: oci, url: '"+address+"'}")
	want := map[string]string{}
	for i, c := range [][2]string{{"1.2.0", "1.2.0"}, {"1.x", "1.10.0"}, {"", "v2.0.0"}, {">=2.0.0-0", "2.1.0-rc.1"}, {"3.x", "no version matches 3.x"}} {
		for _, source := range []string{"http", "oci"} {
			objects += release(fmt.Sprint(source, i), "web", c[0], "HelmRepository", source)
			want[fmt.Sprint(source, i)] = c[1]
		}
	}
	for name, c := range map[string][2]string{
		"tag": {"tag: 1.10.0", "1.10.0"}, "range": {"tag: 1.2.0, semver: '*'", "v2.0.0"}, "filter": {"semver: '*', semverFilter: '^1'", "1.10.0"},
		"digest": {"semver: '*', digest: '" + pinned.String() + "'", "1.2.0"},
	} {
		objects += object("source", "OCIRepository", name, "{url: '"+address+"/web', ref: {"+c[0]+"}}") +
			object("helm", "HelmRelease", name, "{chartRef: {kind: OCIRepository, name: "+name+"}}")
		want[name] = c[1]
	}
	checkout(t, files{"cluster/a.yaml": objects, "cluster/b.yaml": release("altered", "web", "0.1.0", "HelmRepository", "http")})
	want["altered"] = "the archive does not match its digest"

	for name, cause := range chartsOf(t, nil) {
		if cause != errNoFetch.Error() {
			t.Errorf("without a client, %s gives %s", name, cause)
		}
	}
	cache := t.TempDir()
	for range 2 {
		server.archives.Store(0)
		if diff := cmp.Diff(want, chartsOf(t, download.New(t.Context(), cache))); diff != "" {
			t.Error(diff)
		}
	}
	if got := server.archives.Load(); got != 1 {
		t.Errorf("%d archives were downloaded with a warm cache, want only the altered one", got)
	}
}

func TestChartsInTheRepository(t *testing.T) {
	server := serveCharts(t, "1.0.0")
	needing := func(name, repository string) string {
		return fmt.Sprintf("{apiVersion: v2, name: a, version: 0.1.0, dependencies: [{name: %s, version: 1.x, repository: %q}]}", name, repository)
	}
	contents := files{
		"lib/Chart.yaml": "{apiVersion: v2, name: lib, version: 1.0.0}", "../lib/Chart.yaml": "{apiVersion: v2, name: lib, version: 1.0.0}",
		"local/Chart.yaml": needing("lib", "file://../lib"), "remote/Chart.yaml": needing("web", server.URL), "escapes/Chart.yaml": needing("lib", "file://../../lib"),
		"linked/Chart.yaml": needing("lib", ""), "linked/charts/lib": "-> ../../lib", "leaks/Chart.yaml": needing("lib", ""), "leaks/charts/lib": "-> ../../../lib",
	}
	want := map[string]string{
		"local": "0.1.0", "remote": "0.1.0", "linked": "0.1.0", "gone": "the path does not exist",
		"escapes": "dependency lib: the path leads out of the repository", "leaks": "leaks/charts/lib: the symlink leads out of the repository",
	}
	for name := range want {
		contents["cluster/a.yaml"] += release(name, "./"+name, "", "GitRepository", "flux-system")
	}
	checkout(t, contents)
	if diff := cmp.Diff(want, chartsOf(t, download.New(t.Context(), ""))); diff != "" {
		t.Error(diff)
	}
}
