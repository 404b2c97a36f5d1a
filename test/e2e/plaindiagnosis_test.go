//go:build e2e

package e2e

import (
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/test/sandbox"
	"github.com/headroom-k8s/headroom/test/sandbox/kubelet"
)

// plainPatient is a patient whose release no application stores.
type plainPatient struct{ *patient }

func (p plainPatient) apply(spec string) {
	p.Helper()
	sandbox.Must(p.T, sb.Apply(fmt.Sprintf(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {namespace: %s, name: %s},
  spec: {interval: 5m, chartRef: {kind: ExternalArtifact, namespace: cozy-system, name: patient}, %s}}`, p.tenant.Namespace, p.release(), spec)))
}

func (p plainPatient) optIn(value string) {
	p.Helper()
	sandbox.Must(p.T, sb.Apply(fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {headroom.cozystack.io/helmreleases: %s}}}", p.tenant.Namespace, value)))
}

func (p plainPatient) awaitReason(reason string, says ...string) {
	p.Helper()
	sandbox.Eventually(p.T, func() error {
		release, err := sb.Get("helm.toolkit.fluxcd.io/v2", "HelmRelease", p.tenant.Namespace, p.release())
		if ready := sandbox.Condition(release, "Ready"); err != nil || ready.Reason != reason {
			return fmt.Errorf("Ready is %+v: %w", ready, err)
		}
		return sandbox.SaysAll(sandbox.Condition(release, "Ready").Message, says...)
	})
}

func (p plainPatient) awaitNoDiagnosis() {
	p.Helper()
	sandbox.Eventually(p.T, func() error {
		if _, err := sb.Get(v1alpha1.GroupVersion.String(), "Diagnosis", p.tenant.Namespace, p.release()); !apierrors.IsNotFound(err) {
			return fmt.Errorf("the Diagnosis is still there: %w", err)
		}
		return nil
	})
}

func TestAPlainReleaseIsDiagnosedWhileItsNamespaceOptsIn(t *testing.T) {
	t.Parallel()
	p, target := plainPatient{newPatient(t, "Patient")}, newTenant(t, "").Namespace
	heal := sb.Kubelet.Inject(kubelet.Match{Namespace: target}, kubelet.Fault{ExitCode: 2, Message: "no such database"})
	p.apply("targetNamespace: " + target)
	// The fake kubelet reports a crash loop at once, and a cause is announced only with what is known when it is first seen.
	sandbox.Eventually(t, func() error {
		return sandbox.SaysAll(sb.Kubectl("", "get", "pods", "-n", target).Stdout, "CrashLoopBackOff")
	})
	p.awaitReason("Progressing")
	p.awaitNoDiagnosis()

	p.optIn("enabled")
	p.awaitReason("ContainerCrashing", "no such database", "Flux will not retry by itself")
	p.awaitDiagnosis("ContainerCrashing", "no such database")
	p.awaitEvent("ContainerCrashing", "no such database")

	p.optIn("disabled")
	p.awaitReason("Progressing", "Running 'install' action")
	p.awaitNoDiagnosis()

	p.optIn("enabled")
	p.awaitReason("ContainerCrashing")
	heal()
	p.awaitReason("InstallSucceeded")
	p.awaitDiagnosis("")
	p.awaitEvent("CauseCleared")
}

func TestAPlainReleaseKeepsItsCauseAfterARollback(t *testing.T) {
	t.Parallel()
	const remediated = "upgrade: {remediation: {remediateLastFailure: true}}, "
	p := plainPatient{newPatient(t, "Patient")}
	p.apply(remediated + "values: {}")
	p.awaitReason("InstallSucceeded")
	p.apply(remediated + "values: {selector: other}")
	p.awaitReason("RollbackSucceeded")

	p.optIn("enabled")
	p.awaitReason("OperationFailed", "field is immutable")
	p.apply(remediated + "values: {memory: 48Mi}")
	p.awaitReason("UpgradeSucceeded")
	p.awaitDiagnosis("")
}
