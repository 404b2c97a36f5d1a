//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

// patientChart makes one Deployment, with a knob for each way to fail.
var patientChart = sandbox.Chart(map[string]string{"templates/all.yaml": `
{{- if .Values.broken }}{{ fail "broken must not be set" }}{{ end }}
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: {{ .Values.selector | default "web" }} }}
  template:
    metadata: {labels: {app: {{ .Values.selector | default "web" }} }}
    spec:
      serviceAccountName: {{ .Values.account | default "default" }}
      {{- with .Values.node }}
      nodeSelector: {kubernetes.io/hostname: {{ . }} }
      tolerations: [{key: reserved, operator: Exists}]
      {{- end }}
      initContainers: [{name: prepare, image: example.org/prepare:1, resources: {limits: {memory: 16Mi, cpu: 10m}}}]
      containers:
        - name: app
          image: example.org/app:1
          readinessProbe: {tcpSocket: {port: 80}}
          resources: {limits: {memory: {{ .Values.memory | default "32Mi" }}, cpu: 10m}}
{{- if .Values.claim }}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {storageClassName: replicated, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
{{- end }}
{{- if .Values.gadget }}
---
{apiVersion: diagnosis.example.org/v1, kind: Gadget, metadata: {name: gadget}}
{{- end }}
`})

// Faults must get past admission to be diagnosed, so it only warns for these kinds. Hasty is Patient
// with a short timeout.
var addPatientKinds = sync.OnceValue(func() error {
	return errors.Join(
		sb.Apply(`{apiVersion: headroom.cozystack.io/v1alpha1, kind: HeadroomPolicy, metadata: {name: patients},
  spec: {kinds: [Patient, Hasty], actions: {quota: warn, limitRange: warn, placement: warn, render: warn, validation: warn}}}`),
		sb.AddKind("Patient", patientChart, nil),
		sb.AddKind("Hasty", patientChart, map[string]string{"release.cozystack.io/helm-install-timeout": "5s"}),
		sb.AwaitCondition(v1alpha1.GroupVersion.String(), "HeadroomPolicy", "", "patients", "Ready"),
	)
})

// patient is the application "app" of one tenant.
type patient struct {
	*testing.T
	tenant *sandbox.User
	kind   string
}

func newPatient(t *testing.T, kind string) *patient {
	t.Helper()
	sandbox.Must(t, addPatientKinds())
	return &patient{T: t, tenant: newTenant(t, ""), kind: kind}
}

func (p *patient) order(spec string) {
	p.Helper()
	sandbox.Must(p.T, p.tenant.Apply(sandbox.Order(p.kind, "app", spec)))
}

func (p *patient) target() string { return strings.ToLower(p.kind) + "/app" }

func (p *patient) release() string { return strings.ToLower(p.kind) + "-app" }

// ownNode adds a node that only this patient's pods tolerate, and returns its name.
func (p *patient) ownNode(allocatable string) string {
	name := "node-" + p.tenant.Namespace
	sandbox.Must(p.T, sb.AddNodes(sandbox.Node(name, allocatable, "reserved")))
	p.Cleanup(func() { sandbox.Must(p.T, sb.RemoveNodes(name)) })
	return name
}

// awaitCondition waits for the application's own Ready condition, as its tenant sees it.
func (p *patient) awaitCondition(reason string, says ...string) (ready metav1.Condition) {
	p.Helper()
	sandbox.Eventually(p.T, func() error {
		app, err := p.tenant.Get(sandbox.AppsAPIVersion, p.kind, p.tenant.Namespace, "app")
		if err != nil {
			return err
		}
		if ready = sandbox.Condition(app, "Ready"); ready.Reason != reason {
			return fmt.Errorf("Ready is %+v", ready)
		}
		return sandbox.SaysAll(ready.Message, says...)
	})
	return ready
}

// awaitDiagnosis waits for the stored Diagnosis to have a best cause, or, for "", to be all well.
func (p *patient) awaitDiagnosis(reason string, says ...string) *v1alpha1.Diagnosis {
	p.Helper()
	var diagnosis *v1alpha1.Diagnosis
	sandbox.Eventually(p.T, func() error {
		diagnosis = &v1alpha1.Diagnosis{}
		if err := p.tenant.Client.Get(sb.Context(), client.ObjectKey{Namespace: p.tenant.Namespace, Name: p.release()}, diagnosis); err != nil {
			return err
		}
		status := diagnosis.Status
		best := append(status.Causes, v1alpha1.Cause{})[0]
		if best.Reason != reason || reason == "" && (status.State != v1alpha1.StateReady || status.NotReadySince != "") {
			return fmt.Errorf("the Diagnosis is %+v", status)
		}
		return sandbox.SaysAll(best.Message, says...)
	})
	return diagnosis
}

func (p *patient) awaitEvent(reason string, says ...string) {
	p.Helper()
	sandbox.Eventually(p.T, func() error {
		var events corev1.EventList
		err := p.tenant.Client.List(sb.Context(), &events, client.InNamespace(p.tenant.Namespace), client.MatchingFields{"involvedObject.name": p.release(), "reason": reason})
		messages := "events:"
		for _, e := range events.Items {
			messages += "\n" + e.Message
		}
		return errors.Join(err, sandbox.SaysAll(messages, append(says, "\n")...))
	})
}

func (p *patient) awaitRecovery() {
	p.Helper()
	sandbox.Must(p.T, p.tenant.AwaitReady(p.kind, "app"))
	p.awaitDiagnosis("")
}
