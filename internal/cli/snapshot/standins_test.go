package snapshot

import (
	"strings"
	"testing"
	"time"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
	pt "github.com/headroom-k8s/headroom/internal/preflight/preflighttest"
)

func TestMain(m *testing.M) { pt.Main(m) }

const (
	// hiddenValue is a stand-in as a snapshot would hold it.
	hiddenValue    = "redacted-0123456789ab"
	needsAnAddress = `{{ if not (contains "." (VALUE | default "a.b")) }}{{ fail "bad address" }}{{ end }}`
)

func engineFor(t *testing.T, template string, stored ...string) *preflight.Engine {
	chart := pt.ServerChart(template)
	chart["values.schema.json"] = `{"properties": {"replicas": {"type": "integer"}, "code": {"type": "integer"}, "url": {"pattern": "^https:"}, "host": {}, "password": {}}}`
	config := pt.New(t, pt.Node("n1", "256Gi"), pt.Class("local"), pt.Platform("_cluster: {domain: "+hiddenValue+"}"),
		"{apiVersion: v1, kind: Service, metadata: {name: s, namespace: tenant-a, annotations: {a: "+hiddenValue+"}}}",
	).Kind("Server", "", chart).Add(stored...).Config()
	return preflight.New(config)
}

func verdictOf(report *v1alpha1.Report) string {
	said := string(report.Verdict)
	for _, finding := range report.Results[0].Findings {
		said += " " + finding.Reason
	}
	return said
}

func TestAStoredStandInNeverDenies(t *testing.T) {
	for name, c := range map[string]struct{ template, values, want string }{
		"a schema":             {values: "{url: HIDDEN}", want: "warn Unchecked"},
		"a number":             {values: "{code: HIDDEN}", want: "warn Unchecked"},
		"format 1":             {values: "{url: redacted-by-headroom-snapshot}", want: "warn Unchecked"},
		"a template":           {template: strings.Replace(needsAnAddress, "VALUE", ".Values.host", 1), values: "{host: HIDDEN}", want: "warn Unchecked"},
		"a fault beside it":    {values: "{url: HIDDEN, replicas: many}", want: "deny ValidationFailed"},
		"one that is accepted": {values: "{password: HIDDEN}", want: "allow"},
	} {
		stored := pt.Stored("Server", "a", strings.ReplaceAll(c.values, "HIDDEN", hiddenValue), time.Hour, "")
		if got := verdictOf(must(engineFor(t, c.template, stored).CheckExisting(t.Context(), "", nil))); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestStandInsOfThePlatformExcuseOnlyWhatTheyCause(t *testing.T) {
	for name, c := range map[string]struct{ template, want string }{
		"a platform value":             {strings.Replace(needsAnAddress, "VALUE", ".Values._cluster.domain", 1), "warn Unchecked"},
		"a failure that only names it": {`{{ fail "domain must have a dot" }}`, "deny ChartRenderFailed"},
		"a looked-up object":           {strings.Replace(needsAnAddress, "VALUE", `(lookup "v1" "Service" "tenant-a" "s").metadata.annotations.a`, 1), "warn Unchecked"},
		"the order's own value":        {strings.Replace(needsAnAddress, "VALUE", ".Values.host", 1), "deny ChartRenderFailed"},
	} {
		bundle := preflight.Bundle{Objects: []*manifest.Object{pt.Parse(t, pt.Application("Server", "a", "{host: plain}"))[0]}}
		if got := verdictOf(must(engineFor(t, c.template).CheckBundle(t.Context(), bundle))); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
