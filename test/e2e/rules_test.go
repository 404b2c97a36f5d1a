//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/test/sandbox"
)

const turbineCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: turbines.rules.example.com}
spec:
  group: rules.example.com
  scope: Namespaced
  names: {kind: Turbine, plural: turbines}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

func turbineRule(name, count string) string {
	return fmt.Sprintf(`apiVersion: headroom.cozystack.io/v1alpha1
kind: FootprintRule
metadata: {name: %s}
spec:
  group: rules.example.com
  kind: Turbine
  pods:
  - component: blade
    count: %s
    containers: [{name: blade, resources: "{'limits': {'memory': '1Gi'}}"}]
`, name, count)
}

func TestFootprintRuleTakesEffectWithoutARestart(t *testing.T) {
	t.Parallel()
	sandbox.Must(t, sb.Apply(turbineCRD))
	sandbox.Must(t, sb.AddKind("Windmill", sandbox.Chart(map[string]string{
		"values.yaml": "blades: 1",
		"templates/turbine.yaml": `{apiVersion: rules.example.com/v1, kind: Turbine,
  metadata: {name: {{ .Release.Name }} }, spec: {blades: {{ .Values.blades }} }}`,
	}), nil))
	tenant := newTenant(t, "limits.memory=4Gi")
	await := func(refusal string) {
		t.Helper()
		sandbox.Eventually(t, func() error {
			warnings, err := tenant.DryRun(sandbox.Order("Windmill", "mill", "{blades: 6}"))
			if (err == nil) != (refusal == "") || !strings.Contains(fmt.Sprint(err), refusal) {
				return fmt.Errorf("want refusal %q, got %q with warnings %q", refusal, fmt.Sprint(err), warnings)
			}
			return nil
		})
	}
	await("")
	report, err := submitReview(tenant, sandbox.Order("Windmill", "mill", "{blades: 6}"), client.DryRunAll)
	if err != nil || !slices.Equal(report.Results[0].NotCounted, []string{"Turbine/windmill-mill"}) {
		t.Fatalf("without a rule: %+v, %v", report, err)
	}

	sandbox.Must(t, sb.Apply(turbineRule("turbine", "spec.blades")))
	await("spec.blades (6) needs 6Gi in all and exceeds tenant quota (4Gi available).")
	sandbox.Must(t, sb.AwaitCondition("headroom.cozystack.io/v1alpha1", "FootprintRule", "", "turbine", "Ready"))

	sandbox.Must(t, sb.Apply(turbineRule("turbine", "spec.blades * 2")))
	await("spec.blades (6) needs 12Gi in all")

	sandbox.Must(t, sb.Delete(turbineRule("turbine", "spec.blades")))
	await("")
}

func TestBrokenFootprintRuleIsRefused(t *testing.T) {
	t.Parallel()
	const want = "spec.pods[0].count: undeclared reference to 'sepc'"
	if out := sb.Kubectl(turbineRule("broken", "sepc.blades"), "apply", "-f", "-"); out.Code == 0 || !strings.Contains(out.Stderr, want) {
		t.Fatalf("want a refusal with %q, got:\n%s", want, out)
	}
}
