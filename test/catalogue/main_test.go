// Package catalogue takes Cozystack's applications through the whole pipeline.
package catalogue

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
	"github.com/headroom-k8s/headroom/internal/render/worker"
	"github.com/headroom-k8s/headroom/test/checkout"
)

const tinyQuota = "{limits.memory: 1Mi, requests.storage: 1Mi}"

var pool *worker.Pool

func TestMain(m *testing.M) {
	worker.ServeIfWorker()
	pool = worker.NewPool(worker.Options{})
	code := m.Run()
	pool.Close()
	os.Exit(code)
}

// check judges objects as one order of a tenant with a quota. platform is nil for plain manifests.
func check(t *testing.T, platform *checkout.Checkout, quota string, objects ...*manifest.Object) v1alpha1.Result {
	t.Helper()
	return checkBeside(t, platform, checkout.Tenant(t, quota), objects...)
}

func checkBeside(t *testing.T, platform *checkout.Checkout, present []*manifest.Object, objects ...*manifest.Object) v1alpha1.Result {
	t.Helper()
	if platform != nil {
		present = slices.Concat(present, platform.Platform, checkout.Parse(t, prerequisites))
	}
	source, err := cluster.NewSnapshot(present)
	if err != nil {
		t.Fatal(err)
	}
	engine := preflight.New(preflight.Config{Source: source, Charts: platform, Renderer: pool})
	report, err := engine.CheckBundle(t.Context(), preflight.Bundle{Objects: objects, Namespace: checkout.Namespace})
	if err != nil || len(report.Results) != 1 {
		t.Fatalf("want one result, got %+v, %v", report, err)
	}
	return report.Results[0]
}

// prerequisites are what some applications are ordered on top of.
const prerequisites = `
apiVersion: cdi.kubevirt.io/v1beta1
kind: DataVolume
metadata: {name: vm-disk-system, namespace: tenant-root, annotations: {vm-disk.cozystack.io/optical: "false"}}
`

func findings(result v1alpha1.Result) string {
	var lines []string
	for _, finding := range result.Findings {
		lines = append(lines, string(finding.Severity)+" "+finding.Code+": "+finding.Message)
	}
	return strings.Join(lines, "\n")
}

func requireAllowed(t *testing.T, result v1alpha1.Result) {
	t.Helper()
	if result.Verdict != v1alpha1.VerdictAllow || len(result.NotCounted) > 0 {
		t.Fatalf("want it allowed and counted in full, got %s, not counted %v\n%s", result.Verdict, result.NotCounted, findings(result))
	}
}

func requireOverQuota(t *testing.T, result v1alpha1.Result) {
	t.Helper()
	if !slices.ContainsFunc(result.Findings, func(finding v1alpha1.Finding) bool {
		return finding.Reason == "QuotaExceeded" && finding.Severity == v1alpha1.SeverityDeny
	}) {
		t.Fatalf("want it refused for quota, got %s\n%s", result.Verdict, findings(result))
	}
}
