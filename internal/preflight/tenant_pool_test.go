package preflight_test

import (
	"fmt"
	"strings"
	"testing"

	pt "github.com/headroom-k8s/headroom/internal/preflight/preflighttest"
)

// poolWorld has tenant-a, with 8Gi, and below it the Tenant b with a quota of 1Gi.
func poolWorld(t *testing.T) *pt.World {
	quota := func(name string) string {
		return strings.NewReplacer("tenant-quota", name, pt.Namespace, "tenant-a-b").Replace(pt.Quota("limits.memory: 1Gi", `limits.memory: "0"`))
	}
	return tenant(t, "{apiVersion: v1, kind: Namespace, metadata: {name: tenant-a-b}}", quota("tenant-quota"), quota("tenant-quota-allocated"),
		withFluxStatus(pt.Stored("Tenant", "b", "{memory: 1Gi}", 0, ""), installedStatus)).
		Kind("Tenant", "", map[string]string{"templates/all.yaml": `
{{- $namespace := printf "%s-%s" .Release.Namespace (trimPrefix "tenant-" .Release.Name) }}
{apiVersion: v1, kind: Namespace, metadata: {name: {{ $namespace }} }}
{{- with .Values.memory }}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: tenant-quota, namespace: {{ $namespace }} }, spec: {hard: {limits.memory: {{ . }} }}}
{{- end }}
{{- with .Values.module }}
---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: module, namespace: {{ $namespace }} },
  spec: {chartRef: {kind: ExternalArtifact, namespace: cozy-system, name: server}, values: {replicas: {{ . }} }}}
{{- end }}`})
}

func TestATenantsEditChangesItsQuotas(t *testing.T) {
	for _, c := range []struct{ name, spec, want string }{
		{"b", "{memory: 4Gi, module: 4}", "allow"},
		{"b", "{memory: 4Gi, module: 5}", "deny OverQuota"},
		{"b", "{module: 8}", "allow"},
		{"b", "{module: 9}", "warn OverQuota"},
		// Tenant b's 1Gi is carved out of the pool that c shares.
		{"c", "{module: 7}", "allow"},
		{"c", "{module: 8}", "warn OverQuota"},
	} {
		t.Run(c.name+c.spec, func(t *testing.T) {
			expectCodes(t, poolWorld(t).Engine().Admit(t.Context(), orderOf(t, pt.Application("Tenant", c.name, c.spec))).Result, c.want)
		})
	}
}

func TestABundleRaisesAQuotaAndOrdersWithinIt(t *testing.T) {
	for replicas, want := range map[int]string{4: "s:allow b:allow", 5: "s:deny b:allow"} {
		order := strings.Replace(pt.Application("Server", "s", fmt.Sprintf("{replicas: %d}", replicas)), pt.Namespace, "tenant-a-b", 1)
		w := poolWorld(t).Add(strings.Replace(pt.Platform("_cluster: {}"), pt.Namespace, "tenant-a-b", 1))
		if report := check(t, w, order, pt.Application("Tenant", "b", "{memory: 4Gi}")); verdicts(report) != want {
			t.Errorf("%d replicas: %s\n%+v", replicas, verdicts(report), report)
		}
	}
}
