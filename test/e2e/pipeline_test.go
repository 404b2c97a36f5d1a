//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

const badCommit = `# The model for the support team.
apiVersion: apps.cozystack.io/v1alpha1
kind: VllmInference
metadata:
  name: llama
spec:
  replicas: 1
  resources:
    cpu: 2
    memory: 10Gi
`

// checkout writes files into a new directory.
func checkout(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		sandbox.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func checkReport(t *testing.T, user *sandbox.User, args ...string) (report v1alpha1.Report) {
	t.Helper()
	out := user.Run(plugin, "", append([]string{"check", "-o", "json"}, args...)...)
	if err := json.Unmarshal([]byte(out.Stdout), &report); err != nil || (out.Code == 1) != (report.Verdict == v1alpha1.VerdictDeny) {
		t.Fatalf("check %v: status %d, %v\n%s", args, out.Code, err, out)
	}
	return report
}

func takeSnapshot(t *testing.T, user *sandbox.User) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "snapshot.json")
	sandbox.Must(t, user.Run(plugin, "", "snapshot", "--output-file", path).Err())
	return path
}

func TestPipelineFailsABadCommitAtItsLine(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t, "limits.memory=8Gi")
	dir := checkout(t, map[string]string{"llama.yaml": badCommit})
	want := "::error file=" + dir + "/llama.yaml,line=10,title=QuotaExceeded for VllmInference/llama in " + tenant.Namespace +
		"::spec.resources.memory (10Gi) exceeds tenant quota (8Gi available).%0A"
	sandbox.Eventually(t, func() error {
		if out := tenant.Run(plugin, "", "check", "-f", dir, "-o", "github"); out.Code != 1 || !strings.HasPrefix(out.Stdout, want) {
			return fmt.Errorf("status %d:\n%s", out.Code, out)
		}
		return nil
	})
	if out := tenant.Run(plugin, strings.Replace(badCommit, "10Gi", "8Gi", 1), "check", "-f", "-"); out.Code != 0 {
		t.Errorf("the mended commit: status %d:\n%s", out.Code, out)
	}
	if out := sb.Kubectl("", "get", "-n", tenant.Namespace, "helmreleases,vllminferences,reviews", "-o", "name"); out.Code != 0 || out.Stdout != "" {
		t.Errorf("a check stored something:\n%s", out)
	}
	other := newTenant(t, "")
	if out := tenant.Run(plugin, badCommit, "check", "-n", other.Namespace, "-f", "-"); out.Code != 2 || !strings.Contains(out.Stderr, "forbidden") {
		t.Errorf("another tenant's namespace: status %d:\n%s", out.Code, out)
	}
}

func TestLiveAndOfflineAgree(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t, "limits.memory=8Gi,requests.cpu=1")
	stored := sandbox.Order("Database", "kept", "{resources: {memory: 1Gi}, adminPassword: hunter2-password}")
	sandbox.Must(t, tenant.Apply(stored))
	sandbox.Must(t, tenant.AwaitReady("Database", "kept"))
	sandbox.Must(t, sb.Apply(`{apiVersion: v1, kind: Pod, metadata: {name: own, namespace: `+tenant.Namespace+`},
  spec: {containers: [{name: c, image: i, args: [hunter2-argument], env: [{name: A, value: hunter2-environment}]}]}}`))
	commits := map[string]struct {
		verdict v1alpha1.Verdict
		content string
	}{
		"unchanged": {v1alpha1.VerdictAllow, stored},
		"grown":     {v1alpha1.VerdictDeny, strings.Replace(stored, "1Gi", "9Gi", 1)},
		"too-large": {v1alpha1.VerdictDeny, badCommit},
		"ratio":     {v1alpha1.VerdictAllow, sandbox.Order("VllmInference", "a", "{resources: {cpu: 6}}")},
		"misspelt":  {v1alpha1.VerdictDeny, sandbox.Order("Database", "a", "{storageClass: replicatd}")},
		"together": {v1alpha1.VerdictDeny, sandbox.Order("VllmInference", "a", "{resources: {memory: 4Gi}}") + "\n---\n" +
			sandbox.Order("VllmInference", "b", "{resources: {memory: 4Gi}}")},
		"own-class": {v1alpha1.VerdictAllow, sandbox.Order("Database", "a", "{storageClass: new}") +
			"\n---\n{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: new}, provisioner: csi.example.org}"},
	}
	var snapshot string
	// The quota's use settles a moment after the release is ready.
	sandbox.Eventually(t, func() error {
		snapshot = takeSnapshot(t, sb.User)
		for name, commit := range commits {
			dir := checkout(t, map[string]string{name + ".yaml": commit.content})
			live, offline := checkReport(t, tenant, "-f", dir), checkReport(t, tenant, "-f", dir, "--cluster", snapshot)
			if diff := cmp.Diff(live, offline); diff != "" || live.Verdict != commit.verdict {
				return fmt.Errorf("%s: %s, want %s: %+v\n-live +offline:\n%s", name, live.Verdict, commit.verdict, live, diff)
			}
		}
		return nil
	})
	content, err := os.ReadFile(snapshot)
	sandbox.Must(t, err)
	for _, secret := range []string{"hunter2", "cozy.local", `"kind":"Secret","metadata"`, "last-applied-configuration"} {
		if strings.Contains(string(content), secret) {
			t.Errorf("the snapshot holds %s", secret)
		}
	}
	if out := tenant.Run(plugin, "", "diagnose", "Database/kept", "--cluster", snapshot, "-o", "json"); out.Code != 0 || !strings.Contains(out.Stdout, `"state": "Ready"`) {
		t.Errorf("diagnose on the snapshot: status %d:\n%s", out.Code, out)
	}
}

func TestATenantsSnapshotNeverDeniesOnWhatItLacks(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t, "limits.memory=8Gi")
	snapshot := takeSnapshot(t, tenant)
	dir := checkout(t, map[string]string{"db.yaml": sandbox.Order("Database", "a", "{storageClass: replicated}")})
	report := checkReport(t, tenant, "-f", dir, "--cluster", snapshot, "--chart", "examples/charts/database")
	if report.Verdict != v1alpha1.VerdictWarn || report.Results[0].Findings[0].Reason != "Unchecked" {
		t.Errorf("report: %+v", report)
	}
	out := tenant.Run(plugin, "", "check", "-f", dir, "--cluster", snapshot, "-n", "default")
	if want := "only namespace " + tenant.Namespace + " of this cluster could be read"; out.Code != 2 || !strings.Contains(out.Stderr, want) {
		t.Errorf("another namespace: status %d:\n%s", out.Code, out)
	}
}

func TestDraftPolicyShowsWhomItHits(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t, "")
	sandbox.Must(t, tenant.Apply(sandbox.Order("Database", "single", "{replicas: 1}")))
	sandbox.Must(t, tenant.AwaitReady("Database", "single"))
	dir := checkout(t, map[string]string{"draft.yaml": `{apiVersion: headroom.cozystack.io/v1alpha1, kind: HeadroomPolicy, metadata: {name: draft},
  spec: {kinds: [Database], requirements: [{rule: spec.replicas >= 2}]}}`})
	if report := checkReport(t, sb.User, "--existing", "-n", tenant.Namespace); report.Verdict != v1alpha1.VerdictAllow || len(report.Results) != 1 {
		t.Errorf("without the draft: %+v", report)
	}
	report := checkReport(t, sb.User, "--existing", "-n", tenant.Namespace, "--policy", dir)
	if report.Verdict != v1alpha1.VerdictDeny || report.Results[0].Name != "single" || report.Results[0].Findings[0].Reason != "RequirementsNotMet" {
		t.Errorf("with the draft: %+v", report)
	}
}

func TestBundleMayBringItsNamespace(t *testing.T) {
	t.Parallel()
	dir := checkout(t, map[string]string{"all.yaml": `{apiVersion: v1, kind: Namespace, metadata: {name: not-yet}}
---
{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: not-yet}, spec: {containers: [{name: c, image: i}]}}
---
{apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: not-yet}, spec: {hard: {pods: 0}}}`})
	report := checkReport(t, sb.User, "-f", dir, "-n", "default")
	if report.Verdict != v1alpha1.VerdictDeny || report.Results[0].Findings[0].Reason != "QuotaExceeded" || report.Results[0].Findings[0].Line != 3 {
		t.Errorf("report: %+v", report)
	}
}
