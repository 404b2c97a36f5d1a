package preflight_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/preflight"
	pt "github.com/headroom-k8s/headroom/internal/preflight/preflighttest"
)

func needs(apiVersion, kind, namespace string) string {
	return fmt.Sprintf(`{{ if not (lookup %q %q %s "wanted") }}{{ fail "wanted is missing" }}{{ end }}`, apiVersion, kind, namespace)
}

func TestAFailingChartDeniesOnlyWhenItHadEveryAnswer(t *testing.T) {
	for name, c := range map[string]struct{ template, want string }{
		"plain":                   {`{{ fail "no" }}`, "deny TemplateFailed"},
		"a missing cluster thing": {needs("storage.k8s.io/v1", "StorageClass", `""`), "deny TemplateFailed"},
		"a claim on its way":      {needs("v1", "PersistentVolumeClaim", ".Release.Namespace"), "warn ObjectAwaited"},
		"a Secret that exists":    {needs("v1", "Secret", ".Release.Namespace"), "warn InputUnanswered"},
		"a kind that is not read": {needs("v1", "Pod", ".Release.Namespace"), "warn InputUnanswered"},
		"a Service that exists":   {needs("v1", "Service", ".Release.Namespace"), "allow"},
	} {
		t.Run(name, func(t *testing.T) {
			w := tenant(t, "{apiVersion: v1, kind: Secret, metadata: {name: wanted, namespace: tenant-a}}",
				"{apiVersion: v1, kind: Service, metadata: {name: wanted, namespace: tenant-a}}").Kind("Needy", "", pt.ServerChart(c.template))
			expectCodes(t, create(t, w, "Needy", "{}"), c.want)
		})
	}
}

func TestASchemaThatWasNotAppliedIsSaid(t *testing.T) {
	chart := pt.ServerChart("")
	chart["values.schema.json"] = `{"$ref": "https://schemas.invalid/values.json"}`
	expectCodes(t, create(t, tenant(t).Kind("Remote", "", chart), "Remote", "{preset: huge}"), "deny OverQuota InputUnanswered")
}

func TestPlatformValuesReachTheChartAndNoMessage(t *testing.T) {
	w := tenant(t, pt.Platform("_cluster: {token: hunter2-token}")).
		Kind("Leaky", "", pt.ServerChart(`{{ fail (printf "%s and %s" .Values._cluster.token (b64enc .Values._cluster.token)) }}`))
	expect(t, create(t, w, "Leaky", "{}"), "deny", "TemplateFailed spec: Leaky a cannot be rendered: [hidden] and [hidden].", "  in templates/extra.yaml:1")
}

func TestWithoutAChartTheSpecIsJudged(t *testing.T) {
	w := tenant(t, "{apiVersion: v1, kind: LimitRange, metadata: {name: l, namespace: tenant-a}, spec: {limits: [{type: Container, min: {cpu: 1}, default: {memory: 1Gi, cpu: 1}}]}}").
		Kind("Bare", "", nil)
	expect(t, create(t, w, "Bare", "{resources: {memory: 16Gi}}"), "deny",
		"OverQuota spec.resources.memory: spec.resources.memory (16Gi) exceeds tenant quota (8Gi available).",
		"  Set spec.resources.memory to 8Gi or less, or "+raiseQuota+".",
		"ChartUnavailable spec: Bare a was not fully checked: ExternalArtifact bare could not be read; give its chart with --chart.")
	for spec, want := range map[string]string{
		"{replicas: 20}": "warn ChartUnavailable",
		"{a: {b: [{replicas: 3, resources: {limits: {memory: 3Gi}}}]}}": "deny OverQuota ChartUnavailable",
		"{a: {enabled: false, b: {resources: {memory: 16Gi}}}}":         "warn ChartUnavailable",
		"{groups: {g: {minReplicas: 0, resources: {memory: 16Gi}}}}":    "warn ChartUnavailable",
		"{db: {size: 1Gi}, storageClass: nope}":                         "deny UnknownStorageClass ChartUnavailable",
		"{size: large}":                                                 "warn ChartUnavailable",
		"{resources: {memory: 16GB}}":                                   "deny NotAQuantity ChartUnavailable",
		"{replicas: 1000000000}":                                        "deny TooFewNodes ChartUnavailable",
	} {
		t.Run(spec, func(t *testing.T) { expectCodes(t, create(t, w, "Bare", spec), want) })
	}
	expectCodes(t, create(t, w, "NoSuchKind", "{}"), "warn ChartUnavailable")
	full := tenant(t, pt.Quota("limits.memory: 8Gi", "limits.memory: 8Gi")).Kind("Bare", "", nil)
	expectCodes(t, update(t, full, "Bare", "{preset: huge}", "{resources: {memory: 4Gi}}"), "warn ChartUnavailable")
}

func TestWithoutAChartTheRequirementsAreJudged(t *testing.T) {
	w := tenant(t).Kind("Bare", `[{minimum: {memory: 1Gi}}, {when: "has(spec.gpu)", allocatable: {nvidia.com/gpu: 1}}]`, nil)
	for spec, want := range map[string]string{
		"{gpu: true}":                  "deny RequiredNodesMissing ChartUnavailable",
		"{resources: {memory: 100Mi}}": "deny BelowRequiredMinimum ChartUnavailable",
		"{resources: {cpu: 1}}":        "warn ChartUnavailable",
		"{main: {replicas: 1}, side: {resources: {memory: 100Mi}}}": "warn ChartUnavailable",
	} {
		t.Run(spec, func(t *testing.T) { expectCodes(t, create(t, w, "Bare", spec), want) })
	}
	expectCodes(t, update(t, w, "Bare", "{}", "{gpu: true}"), "deny RequiredNodesMissing ChartUnavailable")
	expectCodes(t, update(t, w, "Bare", "{gpu: true}", "{gpu: true, note: x}"), "warn ChartUnavailable")
}

func TestASlowChartDoesNotSwitchTheChecksOff(t *testing.T) {
	w := tenant(t).Kind("Slow", "", pt.ServerChart(`{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}`))
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	result := w.Engine().Admit(ctx, orderOf(t, pt.Application("Slow", "a", "{resources: {memory: 16Gi}}"))).Result
	expectCodes(t, result, "deny OverQuota RenderStopped")
}

func nesting(chart, more string) map[string]string {
	return map[string]string{"templates/release.yaml": `
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: {{ .Release.Name }}-in}
spec:
  chartRef: {kind: ExternalArtifact, namespace: cozy-system, name: ` + chart + `}
  values: {{ toJson .Values }}
  ` + more}
}

func TestNestedReleases(t *testing.T) {
	w := tenant(t).Kind("Outer", "", nesting("server", "valuesFrom: [{kind: Secret, name: not-yet}]")).
		Kind("Remote", "", nesting("server", "kubeConfig: {secretRef: {name: other}}")).Kind("Endless", "", nesting("endless", ""))
	expect(t, create(t, w, "Outer", "{resources: {memory: 16Gi}}"), "deny",
		"OverQuota spec.resources.memory: spec.resources.memory (16Gi) exceeds tenant quota (8Gi available).",
		"  Set spec.resources.memory to 8Gi or less, or "+raiseQuota+".")
	expectCodes(t, create(t, w, "Endless", "{}"), "warn InputTooLarge")
	remote := check(t, w, pt.Application("Remote", "a", "{resources: {memory: 16Gi}}")).Results[0]
	if expect(t, remote, "allow"); strings.Join(remote.Notes, "") != "Nested release remote-a-in runs in another cluster and was left out." {
		t.Errorf("notes: %q", remote.Notes)
	}
}

func helmRelease(chart, spec string) string {
	return `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: r, namespace: tenant-a},
  spec: {chartRef: {kind: ExternalArtifact, namespace: cozy-system, name: ` + chart + `}, ` + spec + `}}`
}

func TestHelmReleases(t *testing.T) {
	w := tenant(t, "{apiVersion: v1, kind: ConfigMap, metadata: {name: sizes, namespace: tenant-a}, data: {values.yaml: 'preset: huge', count: '9'}}")
	for spec, want := range map[string]string{
		"values: {preset: huge}":                                                               "deny OverQuota",
		"values: {preset: huge}, suspend: true":                                                "allow",
		"valuesFrom: [{kind: ConfigMap, name: sizes}]":                                         "deny OverQuota",
		"valuesFrom: [{kind: ConfigMap, name: sizes}], values: {preset: nano}":                 "allow",
		"valuesFrom: [{kind: ConfigMap, name: sizes, valuesKey: count, targetPath: replicas}]": "deny OverQuota",
		"valuesFrom: [{kind: Secret, name: private}], values: {preset: huge}":                  "warn OverQuota InputUnanswered",
		"values: {preset: huge}, postRenderers: [{kustomize: {patches: [{patch: x}]}}]":        "deny TemplateFailed",
	} {
		t.Run(spec, func(t *testing.T) {
			expectCodes(t, w.Engine().Admit(t.Context(), orderOf(t, helmRelease("server", spec))).Result, want)
		})
	}
}

func TestAHelmReleaseRevealsNothingThatItsAuthorMayNotRead(t *testing.T) {
	w := tenant(t, pt.Platform("x: abc")).Chart("private", pt.ServerChart("")).
		Chart("own", map[string]string{"templates/leak.yaml": `{{ fail (print .Values.x (lookup "v1" "Namespace" "" "tenant-a")) }}`})
	ownChartOnly := func(_ context.Context, _ string, _ schema.GroupKind, _, name string) bool { return name == "own" }
	engine := w.Engine()
	judge := func(may preflight.Access, chart, spec string) string {
		order := orderOf(t, helmRelease(chart, spec))
		order.May = may
		return said(engine.Admit(t.Context(), order).Result)
	}
	const fromPlatform = "valuesFrom: [{kind: Secret, name: cozystack-values}]"
	if got := judge(nil, "own", fromPlatform); !strings.Contains(got, "abc") || !strings.Contains(got, "tier") {
		t.Fatalf("the chart does not leak even to an administrator: %s", got)
	}
	if got := judge(ownChartOnly, "own", fromPlatform); strings.Contains(got, "abc") || strings.Contains(got, "tier") {
		t.Errorf("leaked: %s", got)
	}
	if there, absent := judge(ownChartOnly, "private", ""), judge(ownChartOnly, "missing", ""); there != strings.ReplaceAll(absent, "missing", "private") {
		t.Errorf("a source's existence shows:\n%s\n%s", there, absent)
	}
	if got := judge(ownChartOnly, "server", "targetNamespace: tenant-b"); !strings.HasPrefix(got, "warn\nNotPermitted") {
		t.Errorf("another namespace was judged: %s", got)
	}
}
