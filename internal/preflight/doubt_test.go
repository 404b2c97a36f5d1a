package preflight_test

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/preflight"
	pt "github.com/headroom-k8s/headroom/internal/preflight/preflighttest"
	"github.com/headroom-k8s/headroom/internal/render/chart"
	"github.com/headroom-k8s/headroom/internal/render/rendertest"
)

const (
	knownAPIs = `{apiVersion: headroom.cozystack.io/v1alpha1, kind: Snapshot, metadata: {name: cluster}, formatVersion: 1, kubeVersion: v1.34.3,
  apis: [apps/v1, batch/v1, apiextensions.k8s.io/v1, helm.toolkit.fluxcd.io/v2, v1]}`
	probeCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: probes.example.org},
  spec: {group: example.org, scope: Namespaced, names: {kind: Probe, plural: probes}, versions: [{name: v1, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object}}}]}}`
	needsProbes  = `{{ if not (.Capabilities.APIVersions.Has "example.org/v1/Probe") }}{{ fail "install the operator" }}{{ end }}`
	secretLookup = `{{ $s := lookup "v1" "Secret" .Release.Namespace "db" }}`
	needsSecret  = secretLookup + `{{ if not $s }}{{ fail "give the password" }}{{ end }}{{ $_ := index $s.data "password" | b64dec }}`
	manyShards   = `{{ if gt (int .Values.shards) 8 }}{{ fail "too many shards" }}{{ end }}`
	passwordFrom = "valuesFrom: [{kind: Secret, name: db, targetPath: auth.password}], "
	largeJob     = `{apiVersion: batch/v1, kind: Job, metadata: {name: init}, spec: {template: {spec: {restartPolicy: Never,
  containers: [{name: c, image: c, resources: {limits: {memory: 16Gi} } }]} } } }`
	ociSource = `{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: web, namespace: tenant-a, generation: %d,
  labels: {kustomize.toolkit.fluxcd.io/name: apps}}, spec: {ref: {tag: %s}},
  status: {observedGeneration: 1, artifact: {url: "http://charts.invalid/web", revision: "1.0.0@sha256:0123456789abcdef", digest: %q}}}`
)

// A situation is a HelmRelease of the server chart with one more template, in a tenant with 8Gi left.
type situation struct {
	template, spec, want string
	files                map[string]string
	cluster, bundle      []string
}

func (s situation) world(t *testing.T) *pt.World {
	files := pt.ServerChart(s.template)
	maps.Copy(files, s.files)
	return tenant(t, s.cluster...).Chart("web", files)
}

func judgeAll(t *testing.T, situations map[string]situation) {
	for name, s := range situations {
		t.Run(name, func(t *testing.T) {
			expectCodes(t, check(t, s.world(t), append([]string{helmRelease("web", s.spec)}, s.bundle...)...).Results[0], s.want)
		})
	}
}

func TestALookupExcusesOnlyWhatItCouldChange(t *testing.T) {
	judgeAll(t, map[string]situation{
		"fails without it, and fits":         {template: needsSecret, want: "warn InputUnanswered"},
		"fails without it, and is too large": {template: needsSecret, spec: "values: {preset: huge}", want: "deny OverQuota InputUnanswered"},
		"fails whatever it holds":            {template: secretLookup + manyShards, spec: "values: {shards: 9}", want: "deny TemplateFailed"},
		"fails in another way with it":       {template: needsSecret + manyShards, spec: "values: {shards: 9}", want: "deny TemplateFailed"},
		"fails on what it holds":             {template: secretLookup + `{{ if ne (dig "type" "" $s) "tls" }}{{ fail "no" }}{{ end }}`, want: "warn InputUnanswered"},
		"fails through a helper": {
			template: `{{ define "has" }}{{ lookup "v1" "Secret" "a" "b" | dig "type" "" }}{{ end }}{{ if not (include "has" .) }}{{ fail "no" }}{{ end }}`,
			want:     "warn InputUnanswered",
		},
		"is too large only without it": {template: secretLookup + "{{ if not $s }}" + largeJob + "{{ end }}", want: "warn OverQuota"},
		"is too large before its claim": {
			template: `{{ if not (lookup "v1" "PersistentVolumeClaim" "tenant-a" "disk") }}{{ fail "no disk" }}{{ end }}`,
			spec:     "values: {preset: huge}", want: "deny OverQuota ObjectAwaited",
		},
	})
}

func TestAnUnknownValueExcusesOnlyWhatItCouldChange(t *testing.T) {
	const needsPassword = `{{ $_ := required "give a password" .Values.auth.password }}`
	largeByDefault := map[string]string{"values.yaml": "{replicas: 1, resources: {memory: 16Gi}, preset: small}"}
	judgeAll(t, map[string]situation{
		"a password":                 {template: needsPassword, spec: passwordFrom, want: "allow"},
		"a password, too large":      {template: needsPassword, spec: passwordFrom + "values: {preset: huge}", want: "deny OverQuota"},
		"a password, another fault":  {template: needsPassword + manyShards, spec: passwordFrom + "values: {shards: 9}", want: "deny TemplateFailed"},
		"a password that is checked": {template: `{{ if lt (len .Values.auth.password) 40 }}{{ fail "short" }}{{ end }}`, spec: passwordFrom, want: "warn InputUnanswered"},
		"a size":                     {files: largeByDefault, spec: "valuesFrom: [{kind: Secret, name: s, targetPath: resources.memory}]", want: "warn OverQuota InputUnanswered"},
		"a size without a default":   {spec: `values: {resources: {memory: "${MEMORY}"}}`, want: "warn InputUnanswered InputUnanswered"},
		"a variable's default":       {spec: `values: {resources: {memory: "${MEMORY:=16Gi}"}}`, want: "warn OverQuota InputUnanswered"},
		"a variable for a number":    {spec: `values: {replicas: "${REPLICAS}"}`, want: "warn InputUnanswered"},
		"a variable beside a fault":  {spec: `values: {storageClass: "${CLASS}", preset: huge}`, want: "deny OverQuota"},
		"an escaped variable":        {spec: `values: {resources: {memory: "$${MEMORY}"}}`, want: "deny NotAQuantity"},
		"encrypted text":             {spec: `values: {preset: "ENC[AES256_GCM,data:Zm9v,type:str]"}`, want: "warn InputUnanswered"},
		"a key that is absent": {
			cluster: []string{"{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: tenant-a}, data: {k: v}}"},
			spec:    "valuesFrom: [{kind: ConfigMap, name: c, valuesKey: typo, targetPath: x}]", want: "warn ObjectAwaited",
		},
	})
}

func TestAVariableIsTakenAsWrittenAtAdmission(t *testing.T) {
	expectCodes(t, create(t, tenant(t), "Server", `{resources: {memory: "${MEMORY}"}}`), "deny NotAQuantity")
}

func TestARuleOnAnUnknownValueDoesNotDeny(t *testing.T) {
	w := tenant(t).Kind("Ruled", `[{rule: "spec.storageClass.startsWith('https:')"}, {rule: "spec.replicas < 3"}]`, pt.ServerChart(""))
	for spec, want := range map[string]string{
		"{storageClass: redacted-0123456789ab}": "warn RuleNotMet", `{storageClass: "${URL}"}`: "warn RuleNotMet", "{storageClass: ftp}": "deny RuleNotMet",
		`{storageClass: "${URL}", replicas: 3}`: "deny RuleNotMet RuleNotMet",
	} {
		t.Run(spec, func(t *testing.T) { expectCodes(t, check(t, w, pt.Application("Ruled", "a", spec)).Results[0], want) })
	}
}

func TestAPIsThatSomethingBrings(t *testing.T) {
	const waits = "dependsOn: [{name: operator}], "
	known := []string{knownAPIs}
	ready := []string{knownAPIs, `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: operator, namespace: tenant-a},
  status: {conditions: [{type: Ready, status: "True"}]}}`}
	const looksUp = `{{ $_ := lookup "example.org/v1" "Probe" "tenant-a" "p" }}`
	judgeAll(t, map[string]situation{
		"nothing":                   {template: needsProbes, cluster: known, want: "deny TemplateFailed"},
		"no list of APIs":           {template: needsProbes, want: "warn InputUnanswered"},
		"the chart":                 {template: needsProbes, cluster: known, files: map[string]string{"crds/p.yaml": probeCRD}, want: "allow"},
		"the chart, skipped":        {template: needsProbes, cluster: known, files: map[string]string{"crds/p.yaml": probeCRD}, spec: "install: {crds: Skip}", want: "deny TemplateFailed"},
		"the bundle":                {template: needsProbes, cluster: known, bundle: []string{probeCRD}, want: "allow"},
		"a dependency":              {template: needsProbes, cluster: known, spec: waits, want: "warn TemplateFailed"},
		"a ready dependency":        {template: needsProbes, cluster: ready, spec: waits, want: "deny TemplateFailed"},
		"a dependency, too large":   {template: needsProbes, cluster: known, spec: waits + "values: {preset: huge}", want: "deny OverQuota TemplateFailed"},
		"a dependency's class":      {spec: waits + "values: {size: 1Gi, storageClass: longhorn}", want: "warn UnknownStorageClass"},
		"a dependency, other fault": {template: manyShards, spec: waits + "values: {shards: 9}", want: "deny TemplateFailed"},
		"an unserved lookup":        {template: looksUp, cluster: known, want: "deny TemplateFailed"},
		"a dependency's lookup":     {template: looksUp, cluster: known, spec: waits, want: "warn TemplateFailed"},
	})
	w := situation{template: needsProbes, cluster: known}.world(t).Chart("operator", map[string]string{"crds/p.yaml": probeCRD})
	operator := strings.Replace(helmRelease("operator", ""), "name: r,", "name: operator,", 1)
	expectCodes(t, check(t, w, helmRelease("web", ""), operator).Results[0], "warn TemplateFailed")
}

func TestWhatFluxDoesAroundHelm(t *testing.T) {
	patch := func(memory string) string {
		return `postRenderers: [{kustomize: {patches: [{target: {kind: Deployment},
  patch: '[{"op": "replace", "path": "/spec/template/spec/containers/0/resources/limits/memory", "value": "` + memory + `"}]'}]}}], `
	}
	const merge = `postRenderers: [{kustomize: {images: [{name: server, newTag: v2}], patches: [{patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: r}, spec: {replicas: 9}}'}]}}]`
	const hook = "\n---\n" + `{apiVersion: v1, kind: ConfigMap, metadata: {generateName: step-, annotations: {helm.sh/hook: pre-install} } }`
	settings := []string{"{apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: tenant-a}, data: {count: '3', size: 1Gi}}"}
	judgeAll(t, map[string]situation{
		"a patch shrinks":       {spec: patch("1Gi") + "values: {preset: huge}", want: "allow"},
		"a patch grows":         {spec: patch("16Gi"), want: "deny OverQuota"},
		"a merge patch":         {spec: merge, want: "deny OverQuota"},
		"a patch of a variable": {spec: patch("${MEMORY}") + "values: {preset: huge}", want: "warn NotAQuantity InputUnanswered"},
		"an unquoted off":       {template: strings.Replace(strings.Replace(largeJob, "16Gi", "1Gi", 1), "image: c", "image: c, args: [off]", 1), want: "allow"},
		"an object twice":       {template: largeJob + "\n---\n" + largeJob, want: "deny TemplateFailed"},
		"generated hook names":  {template: hook + hook, spec: patch("1Gi"), want: "allow"},
		"an absent namespace":   {spec: "targetNamespace: nowhere", want: "warn ObjectAwaited"},
		"a created namespace":   {spec: "targetNamespace: nowhere, install: {createNamespace: true}", want: "allow"},
		"a whole number": {
			template: "{{ if gt .Values.count 1 }}{{ end }}", cluster: settings,
			spec: "valuesFrom: [{kind: ConfigMap, name: c, valuesKey: count, targetPath: count}]", want: "allow",
		},
		"a targetPath over an inline value": {
			cluster: settings, want: "allow",
			spec: "values: {resources: {memory: 16Gi}}, valuesFrom: [{kind: ConfigMap, name: c, valuesKey: size, targetPath: resources.memory}]",
		},
		"a null that one Helm drops": {
			files: map[string]string{"values.schema.json": `{"properties": {"resources": {"properties": {"cpu": {"type": "string"}}}}}`},
			spec:  "values: {resources: {cpu: null}}", want: "warn SchemaRefused",
		},
	})
}

func TestAPatchRunsWithItsAuthorsRights(t *testing.T) {
	const fails = `{{ fail (print "tier " (lookup "v1" "Namespace" "" "tenant-a" | dig "metadata" "labels" "tier" "")) }}`
	w := tenant(t).Kind("Nosy", "", pt.ServerChart(fails))
	judge := func(more string) string {
		order := orderOf(t, pt.Stored("Nosy", "a", "{}", 0, more))
		order.May = func(context.Context, string, schema.GroupKind, string, string) bool { return false }
		return said(w.Engine().Admit(t.Context(), order).Result)
	}
	if plain, patched := judge(""), judge("postRenderers: [{kustomize: {images: [{name: a, newTag: b}]}}]"); !strings.Contains(plain, "free") || strings.Contains(patched, "free") {
		t.Errorf("without a post-renderer:\n%s\nwith one:\n%s", plain, patched)
	}
}

func TestASourceThatIsChanging(t *testing.T) {
	w := situation{template: `{{ fail .Chart.Version }}`}.world(t)
	artifact, _ := w.Snapshot().Get(t.Context(), schema.GroupKind{Group: "source.toolkit.fluxcd.io", Kind: "ExternalArtifact"}, "cozy-system", "web")
	digest := artifact.Node().Field("status", "artifact", "digest").Text()
	const release = `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: r, namespace: tenant-a}, spec: {chartRef: {kind: OCIRepository, name: web}}}`
	source := func(generation int, tag string) string { return fmt.Sprintf(ociSource, generation, tag, digest) }

	settled := check(t, w.Add(source(1, "v1")), release, source(1, "v1")).Results[0]
	if expectCodes(t, settled, "deny TemplateFailed"); !strings.Contains(said(settled), "1.0.0+0123456789ab") {
		t.Errorf("the chart's version lacks the digest: %s", said(settled))
	}
	expectCodes(t, check(t, w, release, source(1, "v2")).Results[0], "warn TemplateFailed InputUnanswered")
	changed := check(t, w.Add(source(2, "v2")), release).Results[0]
	want := v1alpha1.Assumption{State: v1alpha1.InputChanging, Input: "OCIRepository web", Message: "OCIRepository web was changed, and Flux has not fetched the new chart"}
	if expectCodes(t, changed, "warn TemplateFailed InputUnanswered"); len(changed.Assumptions) != 1 || changed.Assumptions[0] != want {
		t.Errorf("assumptions: %+v", changed.Assumptions)
	}
}

func TestOneNestedReleasesDoubtDoesNotExcuseTheRest(t *testing.T) {
	nested := func(preset string) string {
		return `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: inner}, spec: {interval: 5m, values: {preset: ` + preset + `},
  chartRef: {kind: ExternalArtifact, namespace: cozy-system, name: server}, valuesFrom: [{kind: Secret, name: private}]} }`
	}
	judgeAll(t, map[string]situation{
		"the nested release is too large": {template: nested("huge"), want: "warn OverQuota InputUnanswered"},
		"its parent is too large":         {template: nested("small"), spec: "values: {preset: huge}", want: "deny OverQuota InputUnanswered"},
	})
}

func TestValuesFilesOfALocalChart(t *testing.T) {
	files := pt.ServerChart("")
	files["values-large.yaml"] = "preset: huge"
	local, err := chart.Load(rendertest.Archive(t, files), "")
	rendertest.Must(t, err)
	config := tenant(t).Config()
	config.LocalCharts = []preflight.LocalChart{{Chart: local}}
	for listed, want := range map[string]string{
		"": "allow", "values.yaml, values-large.yaml": "deny OverQuota", "./charts/app/values-large.yaml, charts/app/values.yaml": "allow", "nowhere.yaml": "warn ChartUnavailable",
	} {
		order := orderOf(t, `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: r, namespace: tenant-a},
  spec: {chart: {spec: {chart: app, valuesFiles: [`+listed+`]}}}}`)
		t.Run(listed, func(t *testing.T) { expectCodes(t, preflight.New(config).Admit(t.Context(), order).Result, want) })
	}
}

func TestValuesPastTheLimitOfGuessesAreInDoubtToo(t *testing.T) {
	var many strings.Builder
	for i := range 256 {
		fmt.Fprintf(&many, `a%d: "${A}", `, i)
	}
	result := check(t, situation{}.world(t), helmRelease("web", `values: {labels: {`+many.String()+`}, replicas: "${REPLICAS}"}`)).Results[0]
	if result.Verdict != v1alpha1.VerdictWarn {
		t.Error(said(result))
	}
}

func TestANamespaceThatASnapshotLacksIsWarnedOf(t *testing.T) {
	const header = "{apiVersion: headroom.cozystack.io/v1alpha1, kind: Snapshot, metadata: {name: cluster}, formatVersion: 2, taken: '2026-01-10T10:00:00Z'}"
	namespace := func(name string) string { return "{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "}}" }
	order := strings.Replace(pt.Application("Server", "a", "{}"), "tenant-a", "tenant-x", 1)
	expectCodes(t, check(t, tenant(t, header, namespace("default")), order).Results[0], "warn ObjectAwaited")
	expectCodes(t, check(t, tenant(t, header, namespace("default")), order, namespace("tenant-x")).Results[0], "allow")
	expectCodes(t, check(t, tenant(t, namespace("default")), order).Results[0], "allow")
}
