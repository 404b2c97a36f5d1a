package lint

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/chart"
	"github.com/headroom-k8s/headroom/internal/render/worker"
	"github.com/headroom-k8s/headroom/test/checkout"
)

var (
	pool  *worker.Pool
	small = Cluster{Nodes: 1, CPU: resource.MustParse("1"), Memory: resource.MustParse("4Gi")}
)

func TestMain(m *testing.M) {
	worker.ServeIfWorker()
	pool = worker.NewPool(worker.Options{})
	status := m.Run()
	pool.Close()
	os.Exit(status)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type files = map[string]string

// model follows every convention.
var model = files{
	"Chart.yaml":          "{apiVersion: v2, name: app, version: 1.0.0}",
	"values.yaml":         "{replicas: 1, memory: 1Gi}",
	"values.schema.json":  `{"properties": {"replicas": {"type": "integer", "minimum": 1}, "memory": {"description": "At least 1Gi."}}}`,
	"templates/NOTES.txt": "kubectl headroom diagnose app/{{ .Release.Name }}",
	"templates/app.yaml": `apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  replicas: {{ .Values.replicas }}
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}}
    spec:
      nodeSelector: {pool: special}
      {{- if .Values.apart }}
      affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: a}}}]}}
      {{- end }}
      initContainers:
      - {name: {{ .Values.init | default "preflight" }}, image: app, command: [{{ .Values.script | default "check >/dev/termination-log" }}], resources: {limits: {cpu: 10m, memory: 8Mi}}}
      containers:
      - {name: app, image: app, resources: {requests: {cpu: 100m}, limits: {memory: {{ .Values.memory }}}}}
`,
}

func chartWith(t *testing.T, changes files) *render.Chart {
	root := t.TempDir()
	must(0, os.Mkdir(filepath.Join(root, "templates"), 0o755))
	for _, layer := range []files{model, changes} {
		for name, content := range layer {
			must(0, os.WriteFile(filepath.Join(root, name), []byte(content), 0o644))
		}
	}
	return must(chart.LoadPath(root))
}

func definition(requirements string) []*manifest.Object {
	return must(manifest.Parse("definition.yaml", []byte(`apiVersion: cozystack.io/v1alpha1
kind: ApplicationDefinition
metadata: {name: app}
spec:
  application: {kind: App}
  release: {prefix: app-}
  requirements: `+requirements)))
}

// findings is the text report without its last line.
func findings(t *testing.T, chart *render.Chart, options Options) string {
	var out strings.Builder
	options.Cluster = small
	must(0, must(Check(t.Context(), pool, chart, options)).WriteText(&out))
	body, _, _ := strings.Cut("\n\n"+out.String(), "\n\n"+chart.Name+" "+chart.Version)
	return strings.TrimSpace(body)
}

func TestRules(t *testing.T) {
	const nested = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: inner}, spec: {chartRef: {kind: HelmChart, name: x}, values: {memory: 3584Mi}}}"
	for name, c := range map[string]struct {
		changes files
		options Options
		want    string
	}{
		"model":            {},
		"met requirements": {options: Options{Definitions: definition(`[{storageClasses: [fast], apis: [a.io/v1], nodeSelector: {disk: ssd}, minimum: {memory: 1Gi}}, {when: "has(spec.gpu)", nodes: 9}]`)}},
		"closed schema":    {changes: files{"values.schema.json": `{"additionalProperties": false, "properties": {"replicas": true, "memory": {"enum": ["1Gi"]}}}`}},
		"skipped":          {changes: files{"templates/NOTES.txt": ""}, options: Options{Skip: []Rule{Notes}}},
		"too large": {changes: files{"values.yaml": "{replicas: 1, memory: 6Gi}"}, want: `error [fits] values.yaml: The defaults do not fit 1 node of 1 CPU and 4Gi.
  memory (6Gi) fits no node: a pod needs 6Gi of memory, and the most that one could give is 4Gi.
  The only node has too little memory
  Set memory to 4Gi or less.`},
		"apart": {changes: files{"values.yaml": "{replicas: 2, memory: 1Gi, apart: true}"}, want: `warning [fits] values.yaml: The defaults are small enough, but need more than 1 node.
…`},
		"misspelt quantity": {changes: files{"values.yaml": "{replicas: 1, memory: 1GB}"}, want: `error [renders] values.yaml: memory (1GB) is not a quantity.
  Set memory to 1Gi.`},
		"refused by schema": {changes: files{"values.yaml": "{replicas: 0, memory: 1Gi}"}, want: `error [renders] values.yaml: The schema refuses the defaults: replicas must be at least 1.
  Change the default, or pass what every order must state with --values.`},
		"required value": {changes: files{"templates/x.yaml": `{{ required "set host" .Values.host }}`}, want: `error [renders] templates/x.yaml:1: The defaults do not render: set host.
  Change the default, or pass what every order must state with --values.`},
		"lookup":                 {changes: files{"templates/x.yaml": `{{ if not (lookup "v1" "Service" "" "dns") }}{{ fail "no dns" }}{{ end }}`}, want: `unchecked: The chart looks up Service, and fails without a cluster: no dns.`},
		"nested without a chart": {changes: files{"templates/x.yaml": nested}, want: `unchecked: Nested release inner is not counted; pass --chart inner=PATH.`},
		"nested with its chart": {changes: files{"templates/x.yaml": nested, "values.schema.json": "{}"}, options: Options{Nested: []preflight.LocalChart{{Key: "inner", Chart: chartWith(t, nil)}}}, want: `error [fits] values.yaml: The defaults do not fit 1 node of 1 CPU and 4Gi.
…`},
		"unparsable requirements": {options: Options{Definitions: definition(`{minimun: {memory: 1Gi}}`)}, want: `error [requirements] definition: The definition's requirements do not parse: unknown field "minimun".`},
		"misnamed field": {options: Options{Definitions: definition(`{when: spec.gpuEnabld, nodes: 2}`)}, want: `error [requirements] definition: requirements[0].when (spec.gpuEnabld) fails on the defaults: no such key: gpuEnabld.
  Correct the field's name, or test for it with has().`},
		"unmet requirements": {options: Options{Definitions: definition(`{rule: spec.replicas > 1, minimum: {memory: 2Gi}}`)}, want: `error [requirements] values.yaml: The defaults do not meet the definition's requirements.
  replicas (1) breaks the rule spec.replicas > 1.
  Set replicas to 2.
error [requirements] values.yaml: The defaults do not meet the definition's requirements.
  memory (1Gi) is below the required minimum: its largest container gets 1Gi of memory and needs 2Gi.
  Set memory to 2Gi.`},
		"delete hook": {changes: files{"templates/x.yaml": `{apiVersion: batch/v1, kind: Job, metadata: {name: clean, annotations: {helm.sh/hook: pre-delete}},
  spec: {template: {spec: {containers: [{name: a}, {name: b}, {name: c, resources: {limits: {cpu: 1}}}]}}}}`}, want: `warning [resources] templates/x.yaml: Job clean sets no CPU or memory for containers a and b.
  Set resources: a quota refuses the pod unless a LimitRange fills them in.
warning [resources] templates/x.yaml: Job clean sets no memory for container c.
  Set resources: a quota refuses the pod unless a LimitRange fills them in.`},
		"pod-level resources": {changes: files{"templates/x.yaml": `{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {resources: {limits: {cpu: 100m, memory: 1Gi}}, containers: [{name: a, image: a}]}}`}},
		"invalid object": {changes: files{"templates/x.yaml": `{apiVersion: v1, kind: Service, metadata: {name: s}}`}, want: `error [valid] templates/x.yaml: Service s would be refused: spec.ports is required.
  Service s is made by templates/x.yaml.`},
		"invalid default": {changes: files{"values.yaml": "{replicas: 1, memory: 1Gi, init: Preflight_1}"}, options: Options{Skip: []Rule{Preflight}},
			want: `error [valid] values.yaml: init (Preflight_1) would be refused: spec.template.spec.initContainers[0].name (Preflight_1) may have only…`},
		"hook before its account": {changes: files{"templates/x.yaml": `{apiVersion: v1, kind: ServiceAccount, metadata: {name: setup}}
---
{apiVersion: v1, kind: Pod, metadata: {name: p, annotations: {helm.sh/hook: pre-install}},
  spec: {serviceAccountName: setup, containers: [{name: a, image: a, resources: {limits: {cpu: 10m, memory: 8Mi}}}]}}`},
			want: `warning [valid] templates/x.yaml: Pod p is a hook that needs ServiceAccount setup, which Helm makes only after the hook has finished.…`},
		"no preflight": {changes: files{"values.yaml": "{replicas: 1, memory: 1Gi, init: setup}"}, want: `warning [preflight] templates/app.yaml: No pod checks its prerequisites in a preflight init container.
  Include headroom.preflight from the library chart.`},
		"silent preflight": {changes: files{"values.yaml": "{replicas: 1, memory: 1Gi, script: check}"}, want: `warning [preflight] templates/app.yaml: Init container preflight of Deployment app leaves no termination message.
  Set terminationMessagePolicy: FallbackToLogsOnError.`},
		"no notes": {changes: files{"templates/NOTES.txt": "{{/* kubectl headroom diagnose */}}"}, want: `warning [notes] templates/NOTES.txt: The chart has no notes that name kubectl headroom diagnose.
  Include headroom.notes from the library chart.`},
		"other notes": {changes: files{"templates/NOTES.txt": "Enjoy."}, want: `warning [notes] templates/NOTES.txt: The notes do not name kubectl headroom diagnose.
  Include headroom.notes from the library chart.`},
		"no schema": {changes: files{"values.schema.json": ""}, want: `warning [minimums] values.schema.json: The chart has no values schema to describe its fields.`},
		"silent descriptions": {changes: files{"values.schema.json": `{"additionalProperties": true, "properties": {"memory": {"description": "Memory."},
  "disks": {"items": {"properties": {"size": {}}}}, "maxAllowed": {"properties": {"memory": {}}}, "minio": {"properties": {"size": {}}},
  "cache": {"description": "Needs 1Gi or more.", "properties": {"size": {}}}}}`}, want: `warning [minimums] values.schema.json: No minimum is stated in the description of disks[].size, memory and minio.size.
  Say what the application needs, such as "At least 1Gi."`},
	} {
		t.Run(name, func(t *testing.T) {
			got := findings(t, chartWith(t, c.changes), c.options)
			// After an ellipsis, the words are the engine's.
			if own, cut := strings.CutSuffix(c.want, "…"); got != c.want && (!cut || !strings.HasPrefix(got, own)) {
				t.Errorf("got:\n%s\nwant:\n%s", got, c.want)
			}
		})
	}
}

func TestExamplesAreTheModel(t *testing.T) {
	definitions := must(manifest.Read([]string{"../../../examples/definitions"}, nil))
	for _, entry := range must(os.ReadDir("../../../examples/charts")) {
		chart := must(chart.LoadPath("../../../examples/charts/" + entry.Name()))
		if got := findings(t, chart, Options{Definitions: definitions}); got != "" {
			t.Errorf("%s:\n%s", entry.Name(), got)
		}
	}
}

// TestCozystack keeps errors for what an author must act on. The warnings are conventions that
// Cozystack's charts do not follow yet.
func TestCozystack(t *testing.T) {
	c := checkout.Load(t)
	var errors []string
	for _, app := range c.Applications {
		own := slices.DeleteFunc(slices.Clone(c.Platform), func(o *manifest.Object) bool {
			return o.Kind != "ApplicationDefinition" || must(manifest.Shared[application.Definition](o)).Kind() != app.Kind
		})
		report := must(Check(t.Context(), pool, must(chart.LoadPath(app.ChartDir)), Options{Cluster: small, Definitions: own}))
		for _, finding := range report.Findings {
			if finding.Severity == Error && (finding.Rule != Fits || small.holds(report.Footprint)) {
				errors = append(errors, app.Kind+" "+string(finding.Rule))
			}
		}
	}
	// These have a value with no default, on purpose.
	if diff := cmp.Diff([]string{"ExternalDNS renders", "KubernetesNodes renders"}, errors); diff != "" {
		t.Error(diff)
	}
}
