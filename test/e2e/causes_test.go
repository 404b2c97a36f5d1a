//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/test/sandbox"
	"github.com/headroom-k8s/headroom/test/sandbox/kubelet"
)

// injected orders an application whose pods have a fault.
func injected(fault kubelet.Fault) func(*patient) func() {
	return func(p *patient) func() {
		heal := sb.Kubelet.Inject(kubelet.Match{Namespace: p.tenant.Namespace}, fault)
		p.order("{}")
		return heal
	}
}

const gadgetCRD = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.diagnosis.example.org},
  spec: {group: diagnosis.example.org, scope: Namespaced, names: {kind: Gadget, plural: gadgets},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`

// Those that recover only on Flux's next attempt come first, as they take longest.
var faults = []struct {
	reason, kind string
	// condition is the Ready condition's reason, where that differs; "-" where it is left alone.
	condition string
	says      string
	cause     func(*patient) (heal func())
}{
	{"Timeout", "Hasty", "", "Helm timed out waiting for Deployment web (0/1 ready).", injected(kubelet.Fault{Starting: true})},
	{"ReadinessFailing", "Hasty", "", "Readiness probe failed: connection refused", injected(kubelet.Fault{Readiness: "connection refused"})},
	{"DependencyNotReady", "Patient", "KindNotServed", `no matches for kind "Gadget"`, func(p *patient) func() {
		p.order("{gadget: true}")
		return func() { sandbox.Must(p.T, sb.ApplyCRDs(gadgetCRD)) }
	}},
	{"ImagePullFailed", "Patient", "", "cannot pull image example.org/app:1, as the registry is limiting pulls", injected(kubelet.Fault{Pull: "429 Too Many Requests"})},
	{"ContainerCrashing", "Patient", "", "was OOMKilled at its memory limit of 32Mi.", injected(kubelet.Fault{OOM: true})},
	{"InitContainerFailed", "Patient", "", "exits with code 3: no GPU driver.", injected(kubelet.Fault{Container: "prepare", ExitCode: 3, Message: "no GPU driver"})},
	{"StorageNotAvailable", "Patient", "", "only 1 of 3 copies could be placed", func(p *patient) func() {
		heal := sb.Provisioner.Fail(p.tenant.Namespace, "only 1 of 3 copies could be placed")
		p.order("{claim: true}")
		return heal
	}},
	{"QuotaExceeded", "Patient", "", "it needs 32Mi of memory and exceeds tenant quota (20Mi available).", func(p *patient) func() {
		sandbox.Must(p.T, sb.SetQuota(p.tenant.Namespace, "limits.memory=20Mi"))
		p.order("{}")
		p.awaitEvent("QuotaExceeded", "Admitted with a warning: ")
		return func() { sandbox.Must(p.T, sb.SetQuota(p.tenant.Namespace, "limits.memory=1Gi")) }
	}},
	{"LimitRangeViolated", "Patient", "", "maximum memory usage per Container is 20Mi, but limit is 32Mi", func(p *patient) func() {
		limits := fmt.Sprintf("{apiVersion: v1, kind: LimitRange, metadata: {name: small, namespace: %s}, spec: {limits: [{type: Container, max: {memory: 20Mi}}]}}", p.tenant.Namespace)
		sandbox.Must(p.T, sb.Apply(limits))
		p.order("{}")
		return func() { sandbox.Must(p.T, sb.Delete(limits)) }
	}},
	{"ConfigMissing", "Patient", "", "Deployment web needs ServiceAccount runner, which does not exist.", func(p *patient) func() {
		p.order("{account: runner}")
		return func() {
			sandbox.Must(p.T, sb.Apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: runner, namespace: "+p.tenant.Namespace+"}}"))
		}
	}},
	{"ValidationFailed", "Patient", "", `violates PodSecurity "restricted:latest"`, func(p *patient) func() {
		enforce := func(level string) {
			sandbox.Must(p.T, sb.Kubectl("", "label", "--overwrite", "namespace", p.tenant.Namespace, "pod-security.kubernetes.io/enforce="+level).Err())
		}
		enforce("restricted")
		p.order("{}")
		return func() { enforce("baseline") }
	}},
	{"ChartRenderFailed", "Patient", "", "broken must not be set", func(p *patient) func() {
		p.order("{broken: true}")
		return func() { p.order("{}") }
	}},
	{"OperationFailed", "Patient", "", "field is immutable", func(p *patient) func() {
		p.order("{}")
		p.awaitRecovery()
		p.order("{selector: other}")
		return func() { p.order("{}") }
	}},
	{"NodeUnavailable", "Patient", "-", "is on a node that is offline", func(p *patient) func() {
		node := p.ownNode("cpu=1,memory=1Gi")
		p.order("{node: " + node + "}")
		p.awaitRecovery()
		sandbox.Must(p.T, sb.SetNodeOnline(node, false))
		return func() { sandbox.Must(p.T, sb.SetNodeOnline(node, true)) }
	}},
	{"NotReconciled", "Patient", "-", "HelmRelease patient-app is suspended", func(p *patient) func() {
		p.order("{}")
		p.awaitRecovery()
		sandbox.Must(p.T, sb.Kubectl("", "patch", "helmrelease", p.release(), "-n", p.tenant.Namespace, "--type=merge", "-p", `{"spec":{"suspend":true}}`).Err())
		return func() { p.paste(p.administratorsActions()[0].Command) }
	}},
}

// administratorsActions are those of the plugin. The stored Diagnosis has only what a tenant may do.
func (p *patient) administratorsActions() []v1alpha1.CauseAction {
	p.Helper()
	var status v1alpha1.DiagnosisStatus
	sandbox.Eventually(p.T, func() error {
		out := sb.Run(plugin, "", "diagnose", p.target(), "-n", p.tenant.Namespace, "-o", "json")
		if err := json.Unmarshal([]byte(out.Stdout), &status); err != nil || len(status.Causes) == 0 {
			return fmt.Errorf("no cause: %s", out)
		}
		return nil
	})
	return status.Causes[0].Actions
}

// paste runs a suggested command in a shell, as an administrator.
func (p *patient) paste(command string) {
	p.Helper()
	kubectl, err := sandbox.Program("kubectl")
	sandbox.Must(p.T, err)
	sandbox.Must(p.T, sb.Run("sh", "", "-c", `"$0"`+strings.TrimPrefix(command, "kubectl"), kubectl).Err())
}

func TestEachCauseIsReportedAndClears(t *testing.T) {
	t.Parallel()
	for _, fault := range faults {
		t.Run(fault.reason, func(t *testing.T) {
			t.Parallel()
			p := newPatient(t, fault.kind)
			heal := fault.cause(p)
			p.awaitDiagnosis(fault.reason, fault.says)
			p.awaitEvent(fault.reason, "More: kubectl headroom explain "+fault.reason)
			switch fault.condition {
			case "":
				p.awaitCondition(fault.reason, fault.says, "Attempt ")
			case "-":
				p.awaitCondition("InstallSucceeded")
			default:
				p.awaitCondition(fault.condition, fault.says)
			}
			heal()
			p.awaitRecovery()
			p.awaitEvent("CauseCleared")
		})
	}
}
