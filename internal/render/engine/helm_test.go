package engine_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/chart"
	"github.com/headroom-k8s/headroom/internal/render/engine"
	"github.com/headroom-k8s/headroom/internal/render/rendertest"
)

const platformValues = `{"_cluster": {"root-host": "example.org", "cluster-domain": "cluster.test", "cpu-allocation-ratio": "10",
	"memory-allocation-ratio": "1", "ephemeral-storage-allocation-ratio": "40"},
	"_namespace": {"host": "example.org", "etcd": "tenant-root", "ingress": "tenant-root", "monitoring": "tenant-root", "seaweedfs": "tenant-root"}}`

var testCapabilities = &render.Capabilities{KubeVersion: "v1.34.3"}

// equalsHelm reports whether the chart rendered; if Helm fails, so must the pool.
func equalsHelm(t *testing.T, request render.Request) bool {
	t.Helper()
	request.Notes, request.Capabilities = true, testCapabilities
	request.Lookup = func(_ context.Context, query render.Query) []byte { return engine.InstanceTypes(query) }
	want, wantNotes, wantErr := engine.RenderWithHelm(request)
	// The second rendering uses what the first one cached.
	for range 2 {
		output, err := shared.Render(t.Context(), request)
		if (err == nil) != (wantErr == nil) {
			t.Fatalf("error = %v, Helm's = %v", err, wantErr)
		}
		if err != nil {
			return false
		}
		if diff := cmp.Diff(strings.Join(want, "\n")+wantNotes, listing(output)+output.Notes); diff != "" {
			t.Fatalf("differs from Helm (-Helm +pool):\n%s", diff)
		}
	}
	return true
}

func chartDirectories(t testing.TB, patterns ...string) []string {
	t.Helper()
	var directories []string
	for _, pattern := range patterns {
		found, err := filepath.Glob(filepath.Join(pattern, "Chart.yaml"))
		rendertest.Must(t, err)
		for _, file := range found {
			directories = append(directories, filepath.Dir(file))
		}
	}
	return directories
}

func requestFor(loaded *render.Chart) render.Request {
	return render.Request{Chart: loaded, Release: loaded.Name + "-demo", Namespace: "tenant-demo", Values: []byte(platformValues), Capabilities: testCapabilities}
}

func TestEqualsHelmOnOwnCharts(t *testing.T) {
	for _, directory := range chartDirectories(t, "../../../examples/charts/*", "../../../charts/webhook") {
		t.Run(filepath.Base(directory), func(t *testing.T) {
			loaded, err := chart.LoadPath(directory)
			rendertest.Must(t, err)
			if !equalsHelm(t, render.Request{Chart: loaded, Release: "demo", Namespace: "tenant-demo"}) {
				t.Error("the chart does not render with its defaults")
			}
		})
	}
}

func TestEqualsHelmOnCozystack(t *testing.T) {
	checkout := os.Getenv("COZYSTACK_CHECKOUT")
	if checkout == "" {
		t.Skip("COZYSTACK_CHECKOUT is not set")
	}
	rendered, directories := 0, chartDirectories(t, filepath.Join(checkout, "packages/*/*"))
	for _, directory := range directories {
		t.Run(filepath.Base(filepath.Dir(directory))+"/"+filepath.Base(directory), func(t *testing.T) {
			loaded, err := chart.LoadPath(directory)
			if _, helmErr := loader.Load(directory); err != nil && (helmErr != nil || strings.Contains(err.Error(), "helm dependency build")) {
				t.Skip("Helm cannot install it from a checkout either: ", err)
			}
			rendertest.Must(t, err)
			request := requestFor(loaded)
			// Helm would download what such a schema refers to.
			request.SkipSchema = engine.RefersOutside(t, loaded)
			if equalsHelm(t, request) {
				rendered++
			}
		})
	}
	t.Logf("%d of %d charts render; Helm fails on the others too", rendered, len(directories))
	if rendered < len(directories)/2 {
		t.Error("too few charts rendered for the comparison to mean much")
	}
}

func TestEqualsHelmOnSubcharts(t *testing.T) {
	const dump = `{apiVersion: v1, kind: Dump, values: {{ toJson .Values }}, chart: {{ toJson .Chart }}, template: {{ toJson .Template }},
  shared: {{ include "shared" . | quote }}, files: {{ (.Files.Glob "data/*").AsConfig | quote }}, subcharts: {{ keys .Subcharts | toJson }},
  tpl: {{ tpl "{{ .Chart.Name }}{{ .Values.absent }}" . | quote }}, plain: {{ tpl "a<no value>" . | quote }}, blank: {{ tpl " " . | quote }}, empty: {{ tpl "" . | quote }}}`
	packed := rendertest.Tarball(t, rendertest.Files{
		"cache/Chart.yaml": "{apiVersion: v2, name: cache, version: 2.0.0}", "cache/templates/dump.yaml": dump,
		"cache/values.yaml": "{size: 1, exports: {ports: {port: 6379}}}", "cache/data/a.txt": "of the cache",
	})
	loaded := rendertest.Chart(t, rendertest.Files{
		"Chart.yaml": rendertest.ChartYAML + `dependencies:
- {name: db, version: 1.x, condition: "db.enabled,global.db", import-values: [{child: auth, parent: imported}]}
- {name: db, version: 1.x, alias: replica, condition: replica.enabled}
- {name: cache, version: 2.0.0, tags: [fast], import-values: [ports]}`,
		"values.yaml":                             "\uFEFF{global: {region: eu}, replica: {enabled: false}, drop: {a: 1, b: null}, big: 10000000}",
		"data/b.txt":                              "of the root",
		"templates/_shared.tpl":                   `{{ define "shared" }}root{{ end }}`,
		"templates/dump.yaml":                     dump,
		"templates/NOTES.txt":                     "{{ .Values.big }} {{ .Values.absent }}",
		"charts/cache-2.0.0.tgz":                  string(packed),
		"charts/db/Chart.yaml":                    "{apiVersion: v2, name: db, version: 1.4.0, dependencies: [{name: agent, version: '*', condition: agent.on}]}",
		"charts/db/values.yaml":                   "{auth: {user: admin}, global: {zone: a}}",
		"charts/db/templates/dump.yaml":           dump,
		"charts/db/templates/_shared.tpl":         `{{ define "shared" }}db{{ end }}`,
		"charts/db/charts/agent/Chart.yaml":       "{apiVersion: v2, name: agent, version: 1.0.0}",
		"charts/db/charts/agent/templates/a.yaml": dump,
		"charts/lib/Chart.yaml":                   "{apiVersion: v2, name: lib, version: 1.0.0, type: library}",
		"charts/lib/templates/ignored.yaml":       `{{ fail "a library makes nothing" }}`,
	})
	for _, values := range []string{
		`{}`, `{"db": {"enabled": false}}`, `{"global": {"db": false}}`, `{"replica": {"enabled": true, "agent": {"on": false}}}`,
		`{"tags": {"fast": false}}`, `{"drop": null, "db": {"auth": {"user": null}}}`, `{"drop": {"a": null, "c": null}, "cache": {"size": 1.5}}`, `{}`,
	} {
		if !equalsHelm(t, render.Request{Chart: loaded, Release: "demo", Values: []byte(values)}) {
			t.Errorf("%s did not render", values)
		}
	}
}

func TestEqualsHelmOnShortcuts(t *testing.T) {
	for _, template := range []string{
		`{{ $copy := deepCopy $ }}{{ $_ := set $copy.Values.a "b" 2 }}{{ $_ = set (first $copy.Values.list) "c" 3 }}{{ toJson .Values }} {{ toJson $copy }}`,
		`{{ $copy := deepCopy $ }}{{ $copy.Files.Get "data" }} {{ $copy.Capabilities.KubeVersion.Minor }} {{ typeOf $copy }} {{ typeOf $copy.Values }}`,
		`{{ deepCopy (dict "a" (splitList "," "x,y") "b" (list) "c" nil "d" (until 2)) | toJson }} {{ deepCopy "s" }}`,
		`{{ range list "a: 10000000\nb: [1.50, x]" "- a" "" "a: [" "a: &x 1\nb: *x" "null" }}{{ fromYaml . | printf "%#v" }} {{ fromYamlArray . | printf "%#v" }}{{ end }}`,
		`{{ toYaml .Values }} {{ toYaml 1e21 }} {{ toYaml "<a>\n" }} {{ toYaml nil }} {{ toYaml .Files }} {{ toYaml (dict "a10" 1 "a9" (int64 9007199254740993)) }}`,
		`{{ regexMatch "^a+$" "aa" }} {{ regexMatch "^a+$" "b" }} {{ regexMatch "(" "(" }} {{ regexReplaceAll "a(x{1,2})" "axb" "${1}!" }}`,
		`{{ tpl "a{{ tpl \"{{ .Values.a.b }}\" . }}b{{ tpl \"{{/* */}}\" . }}{{ .Values.absent }}" . }}`,
	} {
		loaded := rendertest.Chart(t, rendertest.Files{"values.yaml": "{a: {b: 1}, list: [{c: 10000000}]}", "data": "bytes", "templates/NOTES.txt": template})
		if !equalsHelm(t, render.Request{Chart: loaded}) {
			t.Errorf("%s did not render", template)
		}
	}
}

// BenchmarkProgram is for profiling: it does a worker's job in this process.
func BenchmarkProgram(b *testing.B) {
	directories := chartDirectories(b, "../../../examples/charts/*")
	if checkout := os.Getenv("COZYSTACK_CHECKOUT"); checkout != "" {
		directories = chartDirectories(b, filepath.Join(checkout, "packages/*/*"))
	}
	for _, directory := range directories {
		b.Run(filepath.Base(filepath.Dir(directory))+"-"+filepath.Base(directory), func(b *testing.B) {
			loaded, err := chart.LoadPath(directory)
			rendertest.Must(b, err)
			p, err := engine.Load(loaded.Archive, engine.NewExecutor(256*render.Mebibyte))
			rendertest.Must(b, err)
			j := &engine.Job{Release: loaded.Name + "-demo", Namespace: "tenant-demo", Values: []byte(platformValues)}
			if _, err := p.Render(j, *testCapabilities, engine.InstanceTypes); err != nil {
				b.Skip(err)
			}
			for i := 0; b.Loop(); i++ {
				j.Namespace = fmt.Sprint("tenant-", i)
				_, err := p.Render(j, *testCapabilities, engine.InstanceTypes)
				rendertest.Must(b, err)
			}
		})
	}
}
