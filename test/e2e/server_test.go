//go:build e2e

package e2e

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/test/sandbox"
)

// reinstall gives Headroom further chart values until the test ends. The test cannot be parallel.
func reinstall(t *testing.T, set ...string) {
	t.Helper()
	sandbox.Must(t, headroom.Upgrade(slices.Concat(headroomValues, set)...))
	t.Cleanup(func() { sandbox.Must(t, headroom.Upgrade(headroomValues...)) })
}

// auditAnnotations are those of the latest audited write of an application.
func auditAnnotations(t *testing.T, tenant *sandbox.User, name string) string {
	t.Helper()
	var annotations []string
	sandbox.Eventually(t, func() error {
		events, err := sb.AuditEvents()
		for _, event := range slices.Backward(events) {
			if event.User.Username == tenant.Name && event.ObjectRef.Name == name {
				for _, key := range slices.Sorted(maps.Keys(event.Annotations)) {
					if own, ok := strings.CutPrefix(key, "applications.headroom.cozystack.io/"); ok {
						annotations = append(annotations, own+"="+event.Annotations[key])
					}
				}
				return nil
			}
		}
		return errors.Join(errors.New("the write is not in the audit log"), err)
	})
	return strings.Join(annotations, "\n")
}

func TestWarnAndAuditModesRefuseNothing(t *testing.T) {
	tenant := newTenant(t, "limits.memory=1Gi")
	reinstall(t, "mode=warn")
	expectAtOnce(t, tenant, vllmOrder("warned", "2Gi"), warned, "spec.resources.memory (2Gi) exceeds tenant quota (1Gi available).")

	sandbox.Must(t, headroom.Upgrade(append(slices.Clone(headroomValues), "mode=audit")...))
	expectAtOnce(t, tenant, vllmOrder("audited", "2Gi"), allowed)
	if got := auditAnnotations(t, tenant, "audited"); !strings.Contains(got, "QuotaExceeded") {
		t.Errorf("the audit log has only:\n%s", got)
	}
	awaitReleases(t, tenant, "vllm-audited", "vllm-warned")
}

func TestACertificateIsReloadedWithoutARestart(t *testing.T) {
	t.Parallel()
	replica := headroom.Replicas[0]
	pid := replica.PID()
	sandbox.Must(t, headroom.RotateCertificate())
	want, err := os.ReadFile(filepath.Join(headroom.CertDir, "tls.crt"))
	sandbox.Must(t, err)
	sandbox.Eventually(t, func() error {
		if got, err := headroom.ServedCertificate(replica); !bytes.Equal(got, want) {
			return errors.Join(errors.New("the old certificate is still served"), err)
		}
		return nil
	})
	if !replica.Running() || replica.PID() != pid {
		t.Error("the server did not keep running")
	}
	expectSoon(t, newTenant(t, "limits.memory=1Gi"), vllmOrder("app", "2Gi"), denied)
}

func TestTheServiceAccountReadsNoOtherSecret(t *testing.T) {
	t.Parallel()
	account, err := sb.ServiceAccountUser(sandbox.HeadroomNamespace, "headroom")
	sandbox.Must(t, err)
	tenant := newTenant(t, "")
	secrets := account.Clientset.CoreV1().Secrets(tenant.Namespace)
	_, err = secrets.List(t.Context(), metav1.ListOptions{FieldSelector: "metadata.name=cozystack-values"})
	sandbox.Must(t, err)
	if _, err := secrets.List(t.Context(), metav1.ListOptions{}); !apierrors.IsForbidden(err) {
		t.Errorf("listing every Secret: %v", err)
	}
	if _, err := secrets.Get(t.Context(), "password", metav1.GetOptions{}); !apierrors.IsForbidden(err) {
		t.Errorf("reading another Secret: %v", err)
	}
}

func TestSystemNamespacesAreLeftAlone(t *testing.T) {
	t.Parallel()
	for _, namespace := range []string{"kube-system", sandbox.HeadroomNamespace} {
		admin := *sb.User
		admin.Namespace = namespace
		got, err := sandbox.ReadAnswer(admin.DryRun(vllmOrder("app", "16GB")))
		sandbox.Must(t, errors.Join(err, got.Check(allowed)))
	}
}

func TestADecisionIsCountedLoggedAndAudited(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t, "limits.memory=512Mi")
	sandbox.Must(t, sb.AddKind("Counted", sandbox.Chart(deploymentChart), nil))
	expectSoon(t, tenant, sandbox.Order("Counted", "app", "{}"), denied)
	count, err := headroom.Replicas[0].Metric("headroom_decisions_total", `kind="Counted"`, `verdict="deny"`, `reason="QuotaExceeded"`)
	if err != nil || count < 2 {
		t.Errorf("the dry run and the order were counted as %v: %v", count, err)
	}
	if got := auditAnnotations(t, tenant, "app"); !strings.Contains(got, "QuotaExceeded") {
		t.Errorf("the audit log has only:\n%s", got)
	}
	logged := slices.ContainsFunc(strings.Split(headroom.Log(), "\n"), func(line string) bool {
		return strings.Contains(line, tenant.Namespace) && strings.Contains(line, "QuotaExceeded")
	})
	if !logged {
		t.Error("the server's log has no line for the decision")
	}
}

func TestADryRunIsWarnedThatCozystackMayStoreIt(t *testing.T) {
	t.Parallel()
	warnings, err := newTenant(t, "").DryRun(vllmOrder("app", "1Gi"))
	want := []string{"Cozystack's API may store an application despite --dry-run=server; preview with kubectl headroom check instead"}
	if err != nil || !slices.Equal(warnings, want) {
		t.Errorf("warnings %q, error %v", warnings, err)
	}
}
