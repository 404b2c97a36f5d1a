package preflight_test

import (
	"fmt"
	"strings"
	"testing"

	pt "github.com/headroom-k8s/headroom/internal/preflight/preflighttest"
)

const (
	storeCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: stores.example.org},
  spec: {group: example.org, scope: Namespaced, names: {kind: Store, plural: stores}, versions: [{name: v1, served: true, storage: true,
    schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, required: [listen], properties: {listen: {type: integer, minimum: 1024}}}}}}}]}}`
	storeTemplate = `{apiVersion: example.org/v1, kind: Store, metadata: {name: db}, spec: {listen: {{ .Values.port }} }}`
)

func TestAnInvalidObjectIsTracedToTheValueBehindIt(t *testing.T) {
	w := tenant(t, storeCRD).Kind("Shop", "", pt.ServerChart(storeTemplate))
	expect(t, create(t, w, "Shop", "{port: 80}"), "deny",
		"CustomResourceInvalid spec.port: spec.port (80) would be refused: spec.listen (80) should be greater than or equal to 1024.",
		"  Store db is made by templates/extra.yaml", "  Set spec.port to 1024.")
	expectCodes(t, update(t, w, "Shop", "{port: 2000}", "{port: 80}"), "deny CustomResourceInvalid")
}

func TestADefinitionOfTheBundleCounts(t *testing.T) {
	w := tenant(t).Kind("Shop", "", pt.ServerChart(storeTemplate))
	expectCodes(t, check(t, w, pt.Application("Shop", "a", "{port: 80}")).Results[0], "allow")
	expectCodes(t, check(t, w, pt.Application("Shop", "a", "{port: 80}"), storeCRD).Results[0], "deny CustomResourceInvalid")
}

func TestAMutatingWebhookMayCompleteACustomResource(t *testing.T) {
	const empty, webhook = `{apiVersion: example.org/v1, kind: Store, metadata: {name: db}, spec: {}}`,
		`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: m}, webhooks: [{name: m, rules: [{apiGroups: [%s], resources: ["*"]}]}]}`
	expectCodes(t, check(t, tenant(t, storeCRD, fmt.Sprintf(webhook, "example.org")), empty).Results[0], "warn CustomResourceInvalid")
	expectCodes(t, check(t, tenant(t, storeCRD, fmt.Sprintf(webhook, "apps")), empty).Results[0], "deny CustomResourceInvalid")
	const unread = `{apiVersion: headroom.cozystack.io/v1alpha1, kind: Snapshot, metadata: {name: cluster}, formatVersion: 2,
  unreadable: [MutatingWebhookConfiguration.admissionregistration.k8s.io]}`
	expectCodes(t, check(t, tenant(t, storeCRD, unread), empty).Results[0], "warn CustomResourceInvalid")
}

func TestADefinitionInTheTemplatesComesTooLateForHelm(t *testing.T) {
	both, shop := pt.ServerChart(storeCRD+"\n---\n"+storeTemplate), pt.Application("Shop", "a", "{port: 2000}")
	expectCodes(t, create(t, tenant(t, knownAPIs).Kind("Shop", "", both), "Shop", "{port: 2000}"), "deny NotServed")
	expectCodes(t, check(t, tenant(t, knownAPIs).Kind("Shop", "", both), shop).Results[0], "deny NotServed")
	expectCodes(t, check(t, tenant(t, knownAPIs).Kind("Shop", "", both), shop, storeCRD).Results[0], "allow")
	expectCodes(t, check(t, tenant(t, knownAPIs, storeCRD).Kind("Shop", "", both), shop).Results[0], "allow")
}

func TestAMisspeltValueWarnsOnce(t *testing.T) {
	w := tenant(t)
	expect(t, create(t, w, "Server", "{replcas: 3}"), "warn",
		"UnknownField spec.replcas: spec.replcas is not a field that the schema knows, so it may have no effect.", "  Write replicas, if that is meant.")
	expectCodes(t, update(t, w, "Server", "{replcas: 3}", "{replcas: 3, preset: nano}"), "allow")
}

func TestAnInvalidObjectRevealsNoPlatformValue(t *testing.T) {
	w := tenant(t, pt.Platform("_cluster: {token: Hunter_2}")).
		Kind("Leaky", "", pt.ServerChart(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: {{ .Values._cluster.token }} }}`))
	expect(t, create(t, w, "Leaky", "{}"), "deny",
		"ObjectInvalid spec: ServiceAccount [hidden] would be refused: metadata.name ([hidden]) may have only lower-case letters, digits, dashes and dots, "+
			"and each part must start and end with a letter or digit.", "  ServiceAccount [hidden] is made by templates/extra.yaml")
}

func TestAReleaseRecordMustFitInASecret(t *testing.T) {
	const dashboards = `{{ range until %d }}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: d{{ . }} }, data: {a: {{ %s | quote }} }}
{{ end }}`
	w := tenant(t).Kind("Large", "", pt.ServerChart(fmt.Sprintf(dashboards, 3, "randAlphaNum 500000"))).
		Kind("Repetitive", "", pt.ServerChart(fmt.Sprintf(dashboards, 3, `repeat 500000 "a"`)))
	expectCodes(t, create(t, w, "Large", "{}"), "deny ReleaseTooLarge")
	expectCodes(t, create(t, w, "Repetitive", "{}"), "allow")
}

func TestAChartThatLacksAFileIsNotDeniedForTheEmptyField(t *testing.T) {
	const pod = `{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: "{{ .Files.Get "app.tag" }}", resources: {limits: {memory: 1Gi}} }]}}`
	w := tenant(t).Kind("Unbuilt", "", map[string]string{"templates/pod.yaml": pod}).Kind("Blank", "", map[string]string{"templates/pod.yaml": pod, "app.tag": ""})
	expectCodes(t, create(t, w, "Unbuilt", "{}"), "warn ObjectInvalid")
	expectCodes(t, create(t, w, "Blank", "{}"), "deny ObjectInvalid")
}

func TestManyWarningsHideNoFault(t *testing.T) {
	var env strings.Builder
	for i := range 25 {
		fmt.Fprintf(&env, "{name: A%d, value: x, bogus: 1}, ", i)
	}
	pod := `{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: tenant-a}, spec: {restartPolicy: Sometimes,
  containers: [{name: c, image: c, resources: {limits: {memory: 1Gi}}, env: [` + env.String() + `]}]}}`
	if result := check(t, tenant(t), pod).Results[0]; result.Verdict != "deny" {
		t.Error(said(result))
	}
}
