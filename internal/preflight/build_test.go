package preflight_test

import "testing"

func TestANestedReleaseThatIsNewInAnUpgradeIsInstalled(t *testing.T) {
	const nested = `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: inner, namespace: tenant-a},
  spec: {interval: 5m, chartRef: {kind: ExternalArtifact, namespace: cozy-system, name: inner} } }`
	parent := map[string]string{"values.yaml": "inner: false", "templates/inner.yaml": "{{ if .Values.inner }}" + nested + "{{ end }}"}
	inner := map[string]string{"templates/check.yaml": `{{ if .Release.IsUpgrade }}{{ fail "give the present password" }}{{ end }}`}

	world := tenant(t).Kind("Parent", "", parent).Chart("inner", inner)
	expectCodes(t, update(t, world, "Parent", "{}", "{inner: true}"), "allow")

	world = tenant(t, nested).Kind("Parent", "", parent).Chart("inner", inner)
	expectCodes(t, update(t, world, "Parent", "{}", "{inner: true}"), "deny TemplateFailed")
}
