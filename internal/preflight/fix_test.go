package preflight_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
	pt "github.com/headroom-k8s/headroom/internal/preflight/preflighttest"
	"github.com/headroom-k8s/headroom/internal/values"
)

func patchOf(result v1alpha1.Result) string {
	if result.Fix == nil {
		return "none"
	}
	return string(result.Fix.Patch.Raw)
}

func expectFix(t *testing.T, result v1alpha1.Result, want string) {
	t.Helper()
	if got := strings.ReplaceAll(patchOf(result), `"`, ""); got != want {
		t.Errorf("got the fix %s, want %s, for\n%s", got, want, said(result))
	}
}

// podOf is a template of one pod, whose resources are a YAML flow mapping.
func podOf(name, resources string) string {
	return "---\n{apiVersion: v1, kind: Pod, metadata: {name: " + name + "}, spec: {containers: [{name: c, image: c, resources: " + resources + " }]}}\n"
}

func limitedTo(name, memory string) string {
	return podOf(name, "{limits: {memory: {{ "+memory+" }} }}")
}

func TestAFixClearsEveryDenialAndGivesUpLittle(t *testing.T) {
	both := pt.Quota(`limits.memory: 8Gi, requests.storage: 20Gi, pods: "4"`, `limits.memory: "0", requests.storage: "0", pods: "0"`)
	for spec, want := range map[string]string{
		"{resources: {memory: 16Gi}, size: 50Gi, storageClass: locl}": "{spec:{resources:{memory:8Gi},size:20Gi,storageClass:local}}",
		"{resources: {memory: 16GB}}":                                 "{spec:{resources:{memory:8Gi}}}",
		"{replicas: 4, resources: {memory: 4Gi}}":                     "{spec:{resources:{memory:2Gi}}}",
		"{replicas: 8, resources: {memory: 4Gi}}":                     "{spec:{replicas:4,resources:{memory:2Gi}}}",
		"{replicas: 8, resources: {memory: 2Gi}}":                     "{spec:{replicas:4}}",
		"{replicas: 0, preset: huge}":                                 "{spec:{preset:large,replicas:1}}",
	} {
		expectFix(t, create(t, tenant(t, both), "Server", spec), want)
	}
}

func TestAFixOfOtherCharts(t *testing.T) {
	two := limitedTo("a", ".Values.a.memory") + limitedTo("b", ".Values.b.memory")
	for name, c := range map[string]struct {
		files      map[string]string
		spec, want string
	}{
		"a request moves with its limit": {
			map[string]string{"templates/p.yaml": podOf("p", "{{ toJson .Values.resources }}")},
			"{resources: {requests: {memory: 12Gi}, limits: {memory: 16Gi}}}", "{spec:{resources:{limits:{memory:8Gi},requests:{memory:8Gi}}}}",
		},
		"a small part is spared":     {map[string]string{"templates/p.yaml": two}, "{a: {memory: 16Gi}, b: {memory: 1Gi}}", "{spec:{a:{memory:7Gi}}}"},
		"equal parts share the loss": {map[string]string{"templates/p.yaml": two}, "{a: {memory: 8Gi}, b: {memory: 8Gi}}", "{spec:{a:{memory:4Gi},b:{memory:4Gi}}}"},
		"a subchart's default under its alias": {map[string]string{
			"Chart.yaml":                 "{apiVersion: v2, version: 1.0.0, name: odd, dependencies: [{name: db, version: 1.0.0, alias: store}]}",
			"charts/db/Chart.yaml":       "{apiVersion: v2, version: 1.0.0, name: db}",
			"charts/db/values.yaml":      "memory: 20Gi",
			"charts/db/templates/p.yaml": limitedTo("p", ".Values.memory"),
		}, "{}", "{spec:{store:{memory:8Gi}}}"},
		"presets without a schema, with gaps": {
			map[string]string{"templates/p.yaml": limitedTo("p", `get (dict "micro" "1Gi" "small" "2Gi" "2xlarge" "12Gi") .Values.preset | default "0" | quote`)},
			"{preset: 2xlarge}", "{spec:{preset:small}}",
		},
		"only whole gibibytes": {map[string]string{
			"values.schema.json": `{"properties":{"memory":{"pattern":"^[0-9]+Gi$"}}}`,
			"templates/p.yaml":   limitedTo("a", ".Values.memory") + limitedTo("b", ".Values.memory") + limitedTo("c", ".Values.memory"),
		}, "{memory: 9Gi}", "{spec:{memory:2Gi}}"},
		"a list is patched whole": {
			map[string]string{"templates/p.yaml": limitedTo("p", "(first .Values.pools).memory")},
			"{pools: [{name: a, memory: 9Gi}]}", "{spec:{pools:[{memory:8Gi,name:a}]}}",
		},
		"the application is not switched off": {map[string]string{
			"values.yaml": "enabled: true", "templates/p.yaml": "{{ if .Values.enabled }}\n" + limitedTo("a", `"9Gi"`) + "{{ end }}\n" + limitedTo("b", `"1Gi"`),
		}, "{}", "none"},
		"an option is": {map[string]string{
			"values.yaml": "backup: false", "templates/p.yaml": "{{ if .Values.backup }}\n" + limitedTo("a", `"9Gi"`) + "{{ end }}\n" + limitedTo("b", `"1Gi"`),
		}, "{backup: true}", "{spec:{backup:false}}"},
	} {
		t.Run(name, func(t *testing.T) { expectFix(t, create(t, tenant(t).Kind("Odd", "", c.files), "Odd", c.spec), c.want) })
	}
}

func TestAFixRespectsAMinimumAndThenDropsReplicas(t *testing.T) {
	w := tenant(t, `{apiVersion: v1, kind: LimitRange, metadata: {name: l, namespace: tenant-a}, spec: {limits: [{type: Container, min: {memory: 2Gi}}]}}`)
	expectFix(t, create(t, w, "Server", "{replicas: 4, resources: {memory: 16Gi}}"), "{spec:{resources:{memory:2Gi}}}")
	expectFix(t, create(t, w, "Server", "{replicas: 6, resources: {memory: 2Gi}}"), "{spec:{replicas:4}}")
}

func TestAFixNeverShrinksAStoredDisk(t *testing.T) {
	w := tenant(t, pt.Quota("requests.storage: 20Gi", "requests.storage: 10Gi")).Kind("Disks", "", map[string]string{"templates/c.yaml": `
{{- range $i := until (int .Values.replicas) }}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: d{{ $i }}}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: {{ $.Values.size }} }}}}
{{- end }}`}).Add(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: d0, namespace: tenant-a},
  spec: {storageClassName: local, accessModes: [ReadWriteOnce], resources: {requests: {storage: 10Gi}}}}`)
	expectFix(t, update(t, w, "Disks", "{replicas: 1, size: 10Gi}", "{replicas: 4, size: 10Gi}"), "{spec:{replicas:2}}")
}

func TestAFixIsWordedUnlessTheDenialSaysItAlready(t *testing.T) {
	if fix := create(t, tenant(t), "Server", "{resources: {memory: 16Gi}}").Fix; fix == nil || fix.Message != "" {
		t.Errorf("got %+v", fix)
	}
	want := "To be admitted, set spec.resources.memory to 8Gi and spec.storageClass to local."
	if fix := create(t, tenant(t), "Server", "{resources: {memory: 16Gi}, size: 1Gi, storageClass: locl}").Fix; fix == nil || fix.Message != want {
		t.Errorf("got %+v", fix)
	}
}

func TestAPlainManifestGetsAFix(t *testing.T) {
	objects := pt.Parse(t, podOf("p", "{requests: {memory: 16Gi}, limits: {memory: 16Gi}}"))
	report, err := tenant(t).Engine().CheckBundle(t.Context(), preflight.Bundle{Objects: objects, Namespace: pt.Namespace})
	if err != nil {
		t.Fatal(err)
	}
	expectFix(t, report.Results[0], "{spec:{containers:[{image:c,name:c,resources:{limits:{memory:8Gi},requests:{memory:8Gi}}}]}}")
}

func TestEveryFixIsAdmitted(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	between := func(low, high int) int { return low + random.IntN(high-low+1) }
	for range 25 {
		quota := fmt.Sprintf(`limits.memory: %dMi, limits.cpu: %dm, requests.storage: %dGi, pods: "%d"`, between(2000, 30000), between(500, 20000), between(1, 60), between(1, 9))
		engine := tenant(t, pt.Quota(quota, ""), pt.Node("n1", fmt.Sprint(between(2, 20), "Gi")), pt.Node("n2", fmt.Sprint(between(2, 20), "Gi"))).Engine()
		order := orderOf(t, pt.Application("Server", "a", fmt.Sprintf("{replicas: %d, size: %dGi, resources: {cpu: %d, memory: %dMi}}",
			between(1, 6), between(1, 80), between(1, 5), between(200, 30000))))
		result := engine.Admit(t.Context(), order).Result
		if result.Verdict != v1alpha1.VerdictDeny {
			continue
		}
		whole, _ := values.Parse(order.Object.JSON)
		patch, err := values.Parse([]byte(patchOf(result)))
		if err != nil {
			t.Fatalf("%s with %s has no fix:\n%s", order.Object.JSON, quota, said(result))
		}
		fixed, _ := manifest.FromJSON(patch.Over(whole).JSON())
		if again := engine.Admit(t.Context(), preflight.Order{Object: fixed}).Result; again.Verdict != v1alpha1.VerdictAllow {
			t.Errorf("%s with %s:\n%s", fixed.JSON, quota, said(again))
		}
	}
}

func TestARemedyNamesTheTenantsOwnField(t *testing.T) {
	w := tenant(t, pt.Quota("limits.cpu: 10m, requests.cpu: 10m", "limits.cpu: 10m, requests.cpu: 10m")).Kind("Tenant", "", nil)
	got := said(create(t, w, "Server", "{resources: {cpu: 1}}"))
	if !strings.HasSuffix(got, "ask an administrator to raise spec.resourceQuotas.cpu of Tenant a by 10.") || strings.Contains(got, "in quota") {
		t.Error(got)
	}
}

func TestAnUpdateThatStillCannotRunIsAdmittedWithAWarning(t *testing.T) {
	expect(t, update(t, tenant(t), "Server", "{resources: {memory: 16Gi}}", "{resources: {memory: 12Gi}}"), "warn",
		"OverQuota spec.resources.memory: spec.resources.memory (12Gi) exceeds tenant quota (8Gi available).",
		"  This was so before, and the application still cannot run",
		"  Set spec.resources.memory to 8Gi or less, or "+raiseQuota+".")
	expectCodes(t, update(t, tenant(t), "Server", "{resources: {memory: 16Gi}}", "{resources: {memory: 8Gi}}"), "allow")
}

func TestAQuotaThatIsLoweredBelowItsUseIsWarnedOf(t *testing.T) {
	w := tenant(t, pt.Quota("limits.memory: 8Gi", "limits.memory: 6Gi")).Kind("Budget", "", map[string]string{
		"templates/q.yaml": "{apiVersion: v1, kind: ResourceQuota, metadata: {name: tenant-quota}, spec: {hard: {limits.memory: {{ .Values.memory }} }}}",
	})
	if got := said(update(t, w, "Budget", "{memory: 8Gi}", "{memory: 4Gi}")); !strings.HasPrefix(got, "warn\nQuotaBelowUse") || !strings.Contains(got, "limits.memory is 4Gi with 6Gi in use") {
		t.Error(got)
	}
	expectCodes(t, update(t, w, "Budget", "{memory: 8Gi}", "{memory: 6Gi}"), "allow")
}
