package preflight_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/preflight"
	pt "github.com/headroom-k8s/headroom/internal/preflight/preflighttest"
)

// The marker is a number, so that it can also leak as an amount.
const marker = "7654321"

func administrator(context.Context, string, schema.GroupKind, string, string) bool { return true }

// tenantAccess may read its own applications, and the chart called own.
func tenantAccess(_ context.Context, _ string, kind schema.GroupKind, namespace, name string) bool {
	return name == "own" || (kind.Group == application.Group && namespace == pt.Namespace)
}

func review(t *testing.T, engine *preflight.Engine, may preflight.Access, manifests ...string) *v1alpha1.Report {
	t.Helper()
	report, err := engine.CheckBundle(t.Context(), preflight.Bundle{Objects: pt.Parse(t, manifests...), Namespace: pt.Namespace, May: may})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func rule(group, kind, more string) string {
	return fmt.Sprintf(`{apiVersion: headroom.cozystack.io/v1alpha1, kind: FootprintRule, metadata: {name: draft}, spec: {group: %s, kind: %s, %s}}`, group, kind, more)
}

func podsOf(count string) string {
	return fmt.Sprintf(`pods: [{component: c, count: %q, containers: [{name: c, resources: "{'limits': {'memory': '1Mi'}}"}]}]`, "int("+count+")")
}

func podsRelease(name, namespace, more string) string {
	return fmt.Sprintf(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: %s, namespace: tenant-a, generation: 1, creationTimestamp: %q},
  spec: {chartRef: {kind: ExternalArtifact, namespace: %s, name: own}, %s}}`, name, pt.Now.Add(-time.Minute).Format(time.RFC3339), namespace, more)
}

// markedWorld has the marker in the platform's values and in another tenant's Service.
func markedWorld(t *testing.T) *pt.World {
	const pod = `{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: %s}, spec: {containers: [{name: c, image: i, resources: {limits: {memory: "%s"}}}]}}`
	return tenant(t, pt.Platform("_cluster: {token: '"+marker+"'}"), "{apiVersion: v1, kind: Namespace, metadata: {name: tenant-b}}",
		"{apiVersion: v1, kind: Service, metadata: {name: billing, namespace: tenant-b, labels: {token: '"+marker+"'}}}").
		Kind("Mill", "", map[string]string{"templates/all.yaml": `
{apiVersion: example.org/v1, kind: Turbine, metadata: {name: t}, spec: {token: {{ dig "_cluster" "token" "1" .Values.AsMap | quote }} }}
---
{apiVersion: v1, kind: Service, metadata: {name: mill, labels: {token: {{ dig "_cluster" "token" "1" .Values.AsMap | quote }} }}}`}).
		Kind("Guest", "", map[string]string{"templates/all.yaml": fmt.Sprintf(pod, "tenant-b", "1Gi")}).
		Chart("own", map[string]string{"templates/all.yaml": fmt.Sprintf(pod, "tenant-a",
			`{{ dig "metadata" "labels" "token" "1Gi" (lookup "v1" "Service" .Values.namespace .Values.name) }}`)})
}

func TestWhatACallerBringsReadsWithTheCallersRights(t *testing.T) {
	const (
		readsBilling = "values: {namespace: tenant-b, name: billing}"
		turbine      = "{apiVersion: example.org/v1, kind: Turbine, metadata: {name: t, namespace: tenant-a}, spec: {token: '%s'}}"
	)
	mill, server := pt.Application("Mill", "a", "{}"), pt.Application("Server", "a", "{}")
	lookupRule := rule("example.org", "Turbine", "variables: [{name: other, lookup: {kind: Service, namespace: tenant-b, name: billing}}], "+podsOf("other.metadata.labels.token"))
	for name, c := range map[string]struct{ stored, bundle []string }{
		"a rule's lookup":                  {bundle: []string{lookupRule, mill}},
		"a rule's lookup for a manifest":   {bundle: []string{lookupRule, fmt.Sprintf(turbine, "1")}},
		"a rule over the platform's value": {bundle: []string{rule("example.org", "Turbine", podsOf("spec.token")), mill}},
		"a chart's lookup":                 {bundle: []string{podsRelease("r", "cozy-system", readsBilling)}},
		"a chart's lookup of what an application renders": {
			bundle: []string{mill, podsRelease("r", "cozy-system", "values: {namespace: tenant-a, name: mill}")},
		},
		"a pending release's lookup": {stored: []string{podsRelease("r", "cozy-system", readsBilling)}, bundle: []string{server}},
		"a policy meant for others": {
			stored: []string{pt.Policy("p", "{namespaceSelector: {matchLabels: {tier: gold}}, requirements: [{rule: 'false', message: '"+marker+"'}]}")},
			bundle: []string{"{apiVersion: v1, kind: Namespace, metadata: {name: tenant-a, labels: {tier: gold}}}", server},
		},
		"another namespace's quota": {
			stored: []string{strings.Replace(pt.Quota("limits.memory: 8Gi", "limits.memory: '"+marker+"'"), pt.Namespace, "tenant-b", 1)},
			bundle: []string{pt.Application("Guest", "a", "{}")},
		},
	} {
		t.Run(name, func(t *testing.T) {
			// One engine serves both, so the administrator's renderings are in its cache when the tenant asks.
			engine := markedWorld(t).Add(c.stored...).Engine()
			if report, _ := json.Marshal(review(t, engine, administrator, c.bundle...)); !strings.Contains(string(report), marker) {
				t.Fatalf("the administrator's report lacks the marker: %s", report)
			}
			if report, _ := json.Marshal(review(t, engine, tenantAccess, c.bundle...)); strings.Contains(string(report), marker) {
				t.Errorf("the tenant's report has the marker: %s", report)
			}
		})
	}
}

// A draft could tell what is stored by its verdict alone, so two clusters must give the same report.
func TestAReportDoesNotDependOnWhatTheCallerMayNotRead(t *testing.T) {
	guess := pt.Policy("guess", `{requirements: [{when: "spec.token == '1'", rule: "false"}]}`)
	order := pt.Application("Server", "a", "{token: '1', port: 1}")
	const definition = `{apiVersion: cozystack.io/v1alpha1, kind: ApplicationDefinition, metadata: {name: server}, spec: {application: {kind: Server},
  release: {prefix: other-, chartRef: {kind: ExternalArtifact, namespace: cozy-system, name: server}}}}`
	for name, c := range map[string]struct {
		stored string
		bundle []string
	}{
		"a release with an application's name": {podsRelease("server-a", "cozy-system", "values: {token: 'TOKEN'}"), []string{guess, order}},
		"a release that a definition renames":  {podsRelease("other-a", "cozy-system", "values: {token: 'TOKEN'}"), []string{guess, definition, order}},
		"a stored manifest": {"{apiVersion: example.org/v1, kind: Turbine, metadata: {name: t, namespace: tenant-a}, spec: {token: 'TOKEN'}}", []string{
			rule("example.org", "Turbine", `pods: [{component: c, containers: [{name: c, resources: "{'limits': {'memory': spec.token + '00Gi'}}"}]}]`),
			"{apiVersion: example.org/v1, kind: Turbine, metadata: {name: t}, spec: {token: '2'}}",
		}},
	} {
		t.Run(name, func(t *testing.T) {
			differs := func(may preflight.Access) bool {
				var reports [2][]byte
				for i, token := range []string{"1", "2"} {
					reports[i], _ = json.Marshal(review(t, markedWorld(t).Add(strings.Replace(c.stored, "TOKEN", token, 1)).Engine(), may, c.bundle...))
				}
				return string(reports[0]) != string(reports[1])
			}
			if admin, tenant := differs(administrator), differs(tenantAccess); !admin || tenant {
				t.Errorf("the reports differ for the administrator: %t, for the tenant: %t", admin, tenant)
			}
		})
	}
}

func TestANestedReleaseRevealsNothingEither(t *testing.T) {
	w := markedWorld(t).Chart("leaky", map[string]string{"templates/a.yaml": `{{ fail .Values._cluster.token }}`}).Kind("Outer", "", nesting("leaky", ""))
	expect(t, create(t, w, "Outer", "{}"), "deny",
		"TemplateFailed spec: Nested release outer-a-in cannot be rendered: [hidden].", "  in templates/a.yaml:1")

	// The catalogue's chart installs a chart from the tenant's own namespace.
	chart := nesting("own", "")
	chart["templates/release.yaml"] = strings.Replace(chart["templates/release.yaml"], "cozy-system", pt.Namespace, 1)
	own, _ := w.Snapshot().Get(t.Context(), schema.GroupKind{Group: "source.toolkit.fluxcd.io", Kind: "ExternalArtifact"}, "cozy-system", "own")
	engine := w.Kind("Host", "", chart).Add(strings.Replace(string(own.JSON), "cozy-system", pt.Namespace, 1)).Engine()
	order := pt.Application("Host", "a", "{namespace: tenant-b, name: billing}")
	memory := func(may preflight.Access) string {
		return review(t, engine, may, order).Results[0].Footprint["limits.memory"]
	}
	if admin, tenant := memory(administrator), memory(tenantAccess); admin != marker || tenant != "1Gi" {
		t.Errorf("the administrator is told %s and the tenant %s", admin, tenant)
	}
}

func TestATenantsDraftIsJudgedByThePlatformsRatios(t *testing.T) {
	w := tenant(t, pt.Platform("_cluster: {cpu-allocation-ratio: '20'}"), pt.Quota("requests.cpu: 1", "requests.cpu: 0")).Kind("Bare", "", nil)
	for cpu, want := range map[string]string{"20": "warn ChartUnavailable", "21": "deny OverQuota ChartUnavailable"} {
		report := review(t, w.Engine(), tenantAccess, rule("example.org", "Turbine", podsOf("1")), pt.Application("Bare", "a", "{resources: {cpu: "+cpu+"}}"))
		expectCodes(t, report.Results[0], want)
	}
}
