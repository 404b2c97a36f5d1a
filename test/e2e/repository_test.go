//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

const sizedDeployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  strategy: {type: Recreate}
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata: {labels: {app: {{ .Release.Name }}}}
    spec:
      containers: [{name: web, image: web, resources: {limits: {memory: {{ .Values.memory }}}}}]
`

const syncedRepository = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps}
spec:
  sourceRef: {kind: GitRepository, name: flux-system}
  path: ./apps
  postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}
`

const syncedRelease = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: second}
spec:
  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: flux-system}}}
  values:
    memory: ${MEMORY}
`

func TestHelmUpgradeAndRepositoryOnALiveCluster(t *testing.T) {
	t.Parallel()
	namespace, dir := newTenant(t, "limits.memory=4Gi").Namespace, t.TempDir()
	sandbox.Must(t, os.CopyFS(dir, fstest.MapFS{
		"chart/Chart.yaml": {Data: []byte("{apiVersion: v2, name: web, version: 0.1.0}")}, "chart/templates/web.yaml": {Data: []byte(sizedDeployment)},
		"cluster/apps.yaml": {Data: []byte(syncedRepository)}, "apps/second.yaml": {Data: []byte(syncedRelease)},
	}))
	chart := filepath.Join(dir, "chart")
	sandbox.Must(t, sb.Helm("install", "web", chart, "-n", namespace, "--set", "memory=2Gi").Err())
	sandbox.Must(t, sb.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: "+namespace+"}, data: {MEMORY: 3Gi}}"))

	// The quota's use settles a moment after the install.
	sandbox.Eventually(t, func() error {
		report := checkReport(t, sb.User, "-k", filepath.Join(dir, "cluster"), "--repository-root", dir, "-n", namespace)
		if report.Verdict != v1alpha1.VerdictDeny || !strings.HasPrefix(report.Results[0].Findings[0].Message, "spec.values.memory (3Gi) exceeds") {
			return fmt.Errorf("a second release, sized by the cluster's ConfigMap: %+v", report)
		}
		return nil
	})
	for memory, want := range map[string]v1alpha1.Verdict{"3Gi": v1alpha1.VerdictAllow, "5Gi": v1alpha1.VerdictDeny} {
		if report := checkReport(t, sb.User, "--chart", chart, "--release", "web", "--set", "memory="+memory, "-n", namespace); report.Verdict != want {
			t.Errorf("an upgrade to %s: %+v", memory, report)
		}
	}
}
