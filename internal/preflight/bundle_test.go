package preflight_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/preflight"
	pt "github.com/headroom-k8s/headroom/internal/preflight/preflighttest"
)

func check(t *testing.T, w *pt.World, manifests ...string) *v1alpha1.Report {
	t.Helper()
	report, err := w.Engine().CheckBundle(t.Context(), preflight.Bundle{Objects: pt.Parse(t, manifests...), Namespace: pt.Namespace})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func verdicts(report *v1alpha1.Report) string {
	var all []string
	for _, result := range report.Results {
		all = append(all, result.Name+":"+string(result.Verdict))
	}
	return strings.Join(all, " ")
}

func TestABundleSharesTheQuota(t *testing.T) {
	var orders []string
	for i, spec := range []string{fourGi, "{preset: huge}", fourGi, fourGi} {
		orders = append(orders, pt.Application("Server", fmt.Sprint("s", i), spec))
	}
	report := check(t, tenant(t), orders...)
	if got := verdicts(report); got != "s0:allow s1:deny s2:allow s3:deny" || report.Verdict != v1alpha1.VerdictDeny {
		t.Errorf("%s: %s", report.Verdict, got)
	}
	if got := report.Results[0].Footprint["limits.memory"]; got != "4Gi" {
		t.Errorf("footprint %s, want 4Gi", got)
	}
}

func TestWhatABundleBringsCountsInAnyOrder(t *testing.T) {
	w := tenant(t).
		Kind("Disk", "", map[string]string{"templates/disk.yaml": `{apiVersion: cdi.kubevirt.io/v1beta1, kind: DataVolume, metadata: {name: wanted},
  spec: {storage: {resources: {requests: {storage: 1Gi}}}}}`}).
		Kind("Machine", "", pt.ServerChart(needs("cdi.kubevirt.io/v1beta1", "DataVolume", ".Release.Namespace")))
	bundle := []string{
		pt.Application("Machine", "m", "{preset: huge, size: 1Gi, storageClass: fast}"), pt.Application("Disk", "d", "{}"), pt.Class("fast"),
		"{apiVersion: v1, kind: ResourceQuota, metadata: {name: tenant-quota}, spec: {hard: {limits.memory: 32Gi}}}",
	}
	for range 2 {
		if report := check(t, w, bundle...); report.Verdict != v1alpha1.VerdictAllow || len(report.Results) != 2 {
			t.Errorf("%s\n%+v", verdicts(report), report)
		}
		slices.Reverse(bundle)
	}
}

func TestAChartDoesNotFindWhatItMakesItself(t *testing.T) {
	w := tenant(t).Kind("Once", "", pt.ServerChart(`
{{- if or (lookup "v1" "Service" .Release.Namespace "own") (lookup "v1" "Namespace" "" "child") }}{{ fail "installed already" }}{{ end }}
{apiVersion: v1, kind: Service, metadata: {name: own}, spec: {clusterIP: None}}
---
{apiVersion: v1, kind: Namespace, metadata: {name: child}}`))
	result := check(t, w, pt.Application("Once", "a", "{resources: {memory: 9Gi}}")).Results[0]
	if expectCodes(t, result, "deny OverQuota"); result.Findings[0].Suggestion == nil {
		t.Error("no suggestion")
	}
}

func TestPlainManifestsAreOneOrderWithFindingsAtTheirLines(t *testing.T) {
	deployment := func(name string, replicas int) string {
		return fmt.Sprintf(`apiVersion: apps/v1
kind: Deployment
metadata: {name: %s}
spec:
  replicas: %d
  template:
    spec:
      containers:
        - name: c
          resources:
            limits: {memory: 2Gi}
          image: app
    metadata: {labels: {app: %[1]s}}
  selector: {matchLabels: {app: %[1]s}}`, name, replicas)
	}
	result := check(t, tenant(t), deployment("small", 1), deployment("large", 4)).Results[0]
	const field = "spec.template.spec.containers[0].resources.limits.memory"
	expect(t, result, "deny", "OverQuota "+field+": The order needs 10Gi in all and exceeds tenant quota (8Gi available).",
		"  large 4 × 2Gi, small 1 × 2Gi", "  Set "+field+" to 1536Mi or less, or "+raiseQuota+".")
	if finding := result.Findings[0]; result.Kind != "Bundle" || finding.Object != "Deployment/large" || finding.Line != 27 {
		t.Errorf("%s: %s line %d", result.Kind, finding.Object, finding.Line)
	}
}

func TestABrokenPolicyInABundleIsUnusableInput(t *testing.T) {
	_, err := tenant(t).Engine().CheckBundle(t.Context(), preflight.Bundle{Objects: pt.Parse(t, pt.Policy("p", "{nodeReservePercent: 99}"))})
	if want := "test.yaml:2: HeadroomPolicy/p: spec.nodeReservePercent: must be from 0 to 90"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestExistingShowsWhomADraftWouldRefuse(t *testing.T) {
	w := tenant(t, pt.Stored("Server", "big", "{preset: large}", time.Hour, ""), pt.Stored("Server", "tiny", "{preset: nano}", time.Hour, ""),
		pt.Quota("limits.memory: 8Gi", "limits.memory: 6400Mi"))
	for draft, want := range map[string]string{
		"{}": "big:allow tiny:allow",
		"{requirements: [{minimum: {memory: 1Gi}}]}": "big:allow tiny:deny",
	} {
		report, err := w.Engine().CheckExisting(t.Context(), "", pt.Parse(t, pt.Policy("draft", draft)))
		if err != nil || verdicts(report) != want {
			t.Errorf("%s: got %+v, %v; want %s", draft, report, err, want)
		}
	}
}

func TestPolicyDecidesWhatAFindingDoes(t *testing.T) {
	for spec, want := range map[string]string{
		"{actions: {quota: warn}}":                                                 "warn 1 0",
		"{actions: {quota: audit}}":                                                "allow 0 1",
		`{actions: {quota: "off"}}`:                                                "allow 0 0",
		"{actions: {storage: warn}}":                                               "deny 1 0",
		"{exempt: {namespaces: [tenant-*]}}":                                       "allow 0 0",
		"{kinds: [Other], actions: {quota: warn}}":                                 "deny 1 0",
		"{namespaceSelector: {matchLabels: {tier: free}}, actions: {quota: warn}}": "warn 1 0",
	} {
		w := tenant(t, pt.Policy("p", spec))
		for _, result := range []v1alpha1.Result{create(t, w, "Server", "{preset: huge}"), check(t, w, pt.Application("Server", "a", "{preset: huge}")).Results[0]} {
			if got := fmt.Sprint(result.Verdict, " ", len(result.Findings), len(result.Audited)); got != want {
				t.Errorf("%s: got %s, want %s", spec, got, want)
			}
		}
	}
}
