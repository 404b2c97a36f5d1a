//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

// tenantPolicy is a policy for one tenant, with further lines of its spec.
func tenantPolicy(tenant *sandbox.User, lines ...string) string {
	return fmt.Sprintf(`apiVersion: headroom.cozystack.io/v1alpha1
kind: HeadroomPolicy
metadata: {name: %[1]s}
spec:
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
  %[2]s
`, tenant.Namespace, strings.Join(lines, "\n  "))
}

func TestACheckGoesFromAuditToDenyLive(t *testing.T) {
	t.Parallel()
	tenant, neighbour := newTenant(t, "limits.memory=1Gi"), newTenant(t, "limits.memory=1Gi")
	awaitAnswer(t, tenant, vllmOrder("probe", "2Gi"), denied)

	sandbox.Must(t, sb.Apply(tenantPolicy(tenant, "actions: {quota: audit}")))
	sandbox.Must(t, sb.AwaitCondition(v1alpha1.GroupVersion.String(), "HeadroomPolicy", "", tenant.Namespace, "Ready"))
	expectSoon(t, tenant, vllmOrder("audited", "2Gi"), allowed)
	if got := auditAnnotations(t, tenant, "audited"); !strings.Contains(got, "QuotaExceeded") {
		t.Errorf("the audit log has only:\n%s", got)
	}
	expectAtOnce(t, tenant, sandbox.Order("Database", "other-check", "{storageClass: fast}"), denied)
	expectSoon(t, neighbour, vllmOrder("app", "2Gi"), denied)

	sandbox.Must(t, sb.Apply(tenantPolicy(tenant, "actions: {quota: warn}")))
	awaitAnswer(t, tenant, vllmOrder("app", "2Gi"), warned, "exceeds tenant quota")
	sandbox.Must(t, sb.Apply(tenantPolicy(tenant, "actions: {quota: deny}")))
	expectSoon(t, tenant, vllmOrder("app", "2Gi"), denied, "exceeds tenant quota")
	sandbox.Must(t, sb.Apply(tenantPolicy(tenant, `actions: {quota: "off"}`)))
	awaitAnswer(t, tenant, vllmOrder("app", "2Gi"), allowed)
	sandbox.Must(t, sb.Delete(tenantPolicy(tenant)))
	awaitAnswer(t, tenant, vllmOrder("app", "2Gi"), denied)
}

func TestAnInvalidPolicyIsRefused(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t, "")
	expectAtOnce(t, sb.User, tenantPolicy(tenant, "requirements: [{rule: 'spec.replicas >'}]"), denied, "spec.requirements[0].rule: Syntax error")
	if err := sb.Apply(tenantPolicy(tenant, "actions: {quota: block}")); !apierrors.IsInvalid(err) {
		t.Errorf("an unknown action: %v", err)
	}
}

func TestAPolicyReplacesTheRequirementsOfOneKind(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t, "")
	sandbox.Must(t, sb.Apply(tenantPolicy(tenant, "kinds: [Database]", "requirements: [{rule: spec.replicas <= 2, message: Two at most here.}]")))
	awaitAnswer(t, tenant, sandbox.Order("Database", "app", "{replicas: 3}"), denied, "Two at most here.")
	awaitAnswer(t, tenant, sandbox.Order("Database", "app", "{replicas: 2}"), allowed)
	awaitAnswer(t, tenant, sandbox.Order("VllmInference", "app", "{replicas: 3, resources: {memory: 1Gi}}"), allowed)
}

func TestExemptions(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t, "")
	order := sandbox.Order("Database", "app", "{storageClass: fast}")
	admin := *sb.User
	admin.Namespace = tenant.Namespace
	for _, test := range []struct {
		exempt    string
		forOthers v1alpha1.Verdict
	}{
		{"users: [" + tenant.Name + "]", denied},
		{"namespaces: ['tenant-exemptions-*']", allowed},
		{"groups: [" + tenant.Name + "]", denied},
	} {
		sandbox.Must(t, sb.Apply(tenantPolicy(tenant, "exempt: {"+test.exempt+"}")))
		awaitAnswer(t, &admin, order, test.forOthers)
		awaitAnswer(t, tenant, order, allowed)
	}
}

func TestTheBypassNeedsItsPermissionAndIsAudited(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t, "limits.memory=1Gi")
	order := strings.Replace(vllmOrder("app", "2Gi"), "metadata:\n", "metadata:\n  annotations: {"+v1alpha1.BypassAnnotation+": quota is raised tonight}\n", 1)
	expectSoon(t, tenant, order, denied, "exceeds tenant quota")

	sandbox.Must(t, sb.Apply(fmt.Sprintf(`apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: %s, name: bypass}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: headroom-bypass}
subjects: [{kind: User, name: %s}]
`, tenant.Namespace, tenant.Name)))
	sandbox.Eventually(t, func() error { return tenant.Apply(order) })
	sandbox.Eventually(t, func() error {
		if got := auditAnnotations(t, tenant, "app"); !strings.Contains(got, "bypass=quota is raised tonight") {
			return fmt.Errorf("the audit log has only:\n%s", got)
		}
		return nil
	})
	expectAtOnce(t, tenant, vllmOrder("unmarked", "2Gi"), denied)
}

func TestANodePoolAtZeroIsNotRefused(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t, "")
	order := func(spec string) string { return sandbox.Order("VllmInference", "app", spec) }
	awaitAnswer(t, tenant, order("{gpuEnabled: true}"), denied)
	sandbox.Must(t, sb.Apply(tenantPolicy(tenant,
		"nodePools: [{name: gpu, maxNodes: 2, labels: {pool: gpu}, allocatable: {cpu: 8, memory: 64Gi, nvidia.com/gpu: 1}}]")))
	awaitAnswer(t, tenant, order("{gpuEnabled: true, replicas: 2, storage: {storageClass: replicated}}"), warned, "Wait for the autoscaler to add a node")
	awaitAnswer(t, tenant, order("{gpuEnabled: true, replicas: 3, storage: {storageClass: replicated}}"), denied)
	awaitAnswer(t, tenant, order("{gpuEnabled: true, gpus: 2}"), denied)
}

func TestAShareOfEachNodeIsKeptFree(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t, "")
	sandbox.Must(t, sb.Apply(tenantPolicy(tenant, "nodeReservePercent: 50")))
	awaitAnswer(t, tenant, vllmOrder("app", "7Gi"), denied, "6Gi")
}

func TestAReviewIsOnlyEverADryRun(t *testing.T) {
	t.Parallel()
	_, err := submitReview(newTenant(t, ""), vllmOrder("app", "1Gi"))
	got, err := sandbox.ReadAnswer(nil, err)
	if want := "a Review is never stored: create it with --dry-run=server, or use kubectl headroom check"; err != nil || got.Denial != want {
		t.Errorf("got %s, %v; want %q", got, err, want)
	}
}

func TestAReviewAnswersOnlyWhereTheCallerMayOrder(t *testing.T) {
	t.Parallel()
	tenant, neighbour := newTenant(t, "limits.memory=1Gi"), newTenant(t, "limits.memory=1234Mi")
	awaitAnswer(t, tenant, vllmOrder("app", "2Gi"), denied)
	report, err := submitReview(tenant, vllmOrder("app", "2Gi"), client.DryRunAll)
	if err != nil || report.Verdict != denied || report.Results[0].Footprint["limits.memory"] != "2Gi" {
		t.Fatalf("in the tenant's own namespace: %+v, %v", report, err)
	}

	elsewhere := strings.Replace(vllmOrder("app", "2Gi"), "metadata:\n", "metadata:\n  namespace: "+neighbour.Namespace+"\n", 1)
	_, err = submitReview(tenant, elsewhere, client.DryRunAll)
	if got, _ := sandbox.ReadAnswer(nil, err); !strings.Contains(got.Denial, neighbour.Namespace) || strings.Contains(got.Denial, "1234") {
		t.Errorf("in another tenant's namespace: %v", err)
	}

	// This user may create Reviews, but not the application.
	viewer, err := sb.TenantUser(tenant.Namespace, "view")
	sandbox.Must(t, err)
	sandbox.Must(t, sb.Kubectl("", "create", "rolebinding", "review", "-n", tenant.Namespace, "--clusterrole=headroom-review", "--user="+viewer.Name).Err())
	sandbox.Must(t, viewer.AwaitPermission(authorizationv1.ResourceAttributes{Namespace: tenant.Namespace, Verb: "create", Group: v1alpha1.Group, Resource: "reviews"}))
	_, err = submitReview(viewer, vllmOrder("app", "2Gi"), client.DryRunAll)
	if got, _ := sandbox.ReadAnswer(nil, err); got.Denial == "" {
		t.Errorf("for a kind that the caller may not create: %v", err)
	}
}
