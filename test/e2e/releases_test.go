//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/test/sandbox"
)

// plainRelease is a HelmRelease of the vllm chart, as a Flux user writes it.
func plainRelease(namespace, name, memory string) string {
	return fmt.Sprintf(`apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {namespace: %s, name: %s}
spec:
  interval: 5m
  chartRef: {kind: ExternalArtifact, namespace: cozy-system, name: vllm}
  values: {resources: {memory: %s}}
`, namespace, name, memory)
}

func judgeHelmReleasesOf(t *testing.T, tenant *sandbox.User) {
	t.Helper()
	sandbox.Must(t, sb.Apply(fmt.Sprintf("apiVersion: v1\nkind: Namespace\nmetadata: {name: %s, labels: {headroom.cozystack.io/helmreleases: enabled}}", tenant.Namespace)))
	awaitAnswer(t, sb.User, plainRelease(tenant.Namespace, "probe", "1Ti"), denied)
}

func TestHelmReleasesAreJudgedOnlyWhereANamespaceOptsIn(t *testing.T) {
	t.Parallel()
	tenant := tenantWith8Gi(t)
	tooLarge := plainRelease(tenant.Namespace, "app", "10Gi")
	awaitAnswer(t, sb.User, tooLarge, allowed)

	judgeHelmReleasesOf(t, tenant)
	expectDenial(t, sb.User, tooLarge, `spec.values.resources.memory (10Gi) exceeds tenant quota (8Gi available).
  Set spec.values.resources.memory to 8Gi or less, or ask an administrator to raise limits.memory in quota tenant-quota.`)
	// Flux's own writes to the release, such as its finalizer, pass although it fills the quota.
	fits := plainRelease(tenant.Namespace, "app", "8Gi")
	expectAtOnce(t, sb.User, fits, allowed)
	sandbox.Must(t, sb.AwaitCondition("helm.toolkit.fluxcd.io/v2", "HelmRelease", tenant.Namespace, "app", "Ready"))
	sandbox.Must(t, sb.Delete(fits))
	awaitReleases(t, tenant)
}

func TestANestedReleaseIsCountedOnce(t *testing.T) {
	t.Parallel()
	child := plainRelease("{{ .Release.Namespace }} ", "{{ .Release.Name }}-child", "{{ .Values.memory }} ")
	sandbox.Must(t, sb.AddKind("Wrapper", sandbox.Chart(map[string]string{"values.yaml": "memory: 1Gi", "templates/child.yaml": child}), nil))
	tenant := newTenant(t, "limits.memory=4Gi")
	judgeHelmReleasesOf(t, tenant)

	awaitAnswer(t, tenant, sandbox.Order("Wrapper", "app", "{memory: 6Gi}"), denied, "4Gi available")
	expectDenial(t, tenant, sandbox.Order("Wrapper", "app", "{memory: 6Gi}"), `spec.memory (6Gi) exceeds tenant quota (4Gi available).
  Set spec.memory to 4Gi or less, or ask an administrator to raise limits.memory in quota tenant-quota.`)
	// The HelmRelease entry then sees the application's release and its child, and lets both pass.
	expectAtOnce(t, tenant, sandbox.Order("Wrapper", "app", "{memory: 4Gi}"), allowed)
	sandbox.Must(t, tenant.AwaitReady("Wrapper", "app"))
	awaitMemoryUse(t, tenant, "4Gi")
}

func TestAVerdictRevealsNothingThatTheAuthorMayNotRead(t *testing.T) {
	t.Parallel()
	tenant := tenantWith8Gi(t)
	judgeHelmReleasesOf(t, tenant)
	sandbox.Must(t, sb.Apply(fmt.Sprintf(`apiVersion: v1
kind: ConfigMap
metadata: {namespace: %[1]s, name: private}
data: {values.yaml: "storage: {storageClass: private-word}"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: %[1]s, name: releases}
rules: [{apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases], verbs: [create, patch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: %[1]s, name: releases}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: releases}
subjects: [{kind: User, name: %[2]s}]
`, tenant.Namespace, tenant.Name)))
	order := plainRelease(tenant.Namespace, "app", "1Gi") + "  valuesFrom: [{kind: ConfigMap, name: private}]\n"
	awaitAnswer(t, sb.User, order, denied, "private-word")
	if got := expectSoon(t, tenant, order, warned); strings.Contains(got.String(), "private-word") {
		t.Errorf("the answer reveals the ConfigMap: %s", got)
	}
}
