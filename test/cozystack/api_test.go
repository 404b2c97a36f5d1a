//go:build e2e

package cozystack

import (
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/headroom-k8s/headroom/test/sandbox"
)

// The server does not start until it can watch this kind.
const workloadMonitorCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: workloadmonitors.cozystack.io}
spec:
  group: cozystack.io
  scope: Namespaced
  names: {kind: WorkloadMonitor, plural: workloadmonitors}
  versions:
  - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`

const aggregation = `apiVersion: v1
kind: Service
metadata: {name: cozystack-api, namespace: cozy-system}
spec: {type: ExternalName, externalName: localhost}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1alpha1.apps.cozystack.io}
spec:
  group: apps.cozystack.io
  version: v1alpha1
  groupPriorityMinimum: 1000
  versionPriority: 15
  caBundle: %s
  service: {name: cozystack-api, namespace: cozy-system, port: %d}
`

func requireLoopbackOnly(t *testing.T) {
	addresses, err := net.InterfaceAddrs()
	sandbox.Must(t, err)
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); !ok || !network.IP.IsLoopback() {
			t.Fatalf("Cozystack's API server would also listen on %s", address)
		}
	}
}

func startCozystackAPI(t *testing.T, sb *sandbox.Sandbox, binary string) {
	requireLoopbackOnly(t)
	sandbox.Must(t, sb.ApplyCRDs(workloadMonitorCRD))
	user, err := sb.NewUser(sandbox.CozystackAPIUser, "system:masters")
	sandbox.Must(t, err)
	certificate, port := filepath.Join(sb.Dir, "cozystack-api"), sandbox.FreePort()
	sandbox.Must(t, sb.CA.Serving("cozystack-api.cozy-system.svc").Write(certificate))
	server := sb.NewProcess("cozystack-api", binary, "--bind-address=127.0.0.1", fmt.Sprint("--secure-port=", port),
		"--tls-cert-file="+certificate+".crt", "--tls-private-key-file="+certificate+".key",
		"--kubeconfig="+user.Kubeconfig, "--authentication-kubeconfig="+user.Kubeconfig, "--authorization-kubeconfig="+user.Kubeconfig)
	server.Env = append(server.Env, "KUBECONFIG="+user.Kubeconfig)
	server.Ready = func() error { return sb.Kubectl("", "get", "vllminferences", "-A").Err() }
	sandbox.Must(t, sb.Apply(fmt.Sprintf(aggregation, base64.StdEncoding.EncodeToString(sb.CA.Cert), port)))
	sandbox.Must(t, server.Start())
}

func TestOrderIsRefusedAndEditIsAllowed(t *testing.T) {
	binary := os.Getenv("COZYSTACK_API")
	if binary == "" {
		t.Skip("COZYSTACK_API does not name a build of Cozystack's API server")
	}
	sb, err := sandbox.Start(sandbox.Options{Examples: true, NoStandIn: true})
	sandbox.Must(t, err)
	defer sb.Stop()
	sandbox.Must(t, sb.AddNodes(sandbox.Node("a", "cpu=16,memory=32Gi")))
	startCozystackAPI(t, sb, binary)
	_, err = sb.InstallHeadroom(sandbox.HeadroomOptions{Set: []string{"webhooks.timeoutSeconds=30", "server.deadline=25s"}})
	sandbox.Must(t, err)
	tenant, err := sb.AddTenant("tenant-a", "limits.memory=8Gi")
	sandbox.Must(t, err)
	order := func(name, memory string) string {
		return sandbox.Order("VllmInference", name, "{resources: {memory: "+memory+"}}")
	}
	refused := func(out sandbox.Output, want string) {
		t.Helper()
		if out.Code == 0 || !strings.Contains(out.Stderr, want) {
			t.Fatalf("want a refusal with %q, got:\n%s", want, out)
		}
	}

	// A dry run would be stored too, so the test waits for the webhook with orders that take no room.
	probes := 0
	sandbox.Eventually(t, func() error {
		probes++
		out := tenant.Kubectl(sandbox.Order("VllmInference", fmt.Sprint("probe-", probes), "{replicas: three}"), "create", "-f", "-")
		if out.Code == 0 || !strings.Contains(out.Stderr, "spec.replicas (three)") {
			return fmt.Errorf("the webhook does not refuse a malformed order: %s", out)
		}
		return nil
	})

	refused(tenant.Kubectl(order("llm", "16Gi"), "apply", "-f", "-"), "spec.resources.memory (16Gi) exceeds tenant quota (8Gi available).")
	if _, err := sb.Get("helm.toolkit.fluxcd.io/v2", "HelmRelease", "tenant-a", "vllm-llm"); !apierrors.IsNotFound(err) {
		t.Fatalf("a refused order must make no HelmRelease, got %v", err)
	}

	sandbox.Must(t, tenant.Kubectl(order("llm", "6Gi"), "apply", "-f", "-").Err())
	sandbox.Must(t, tenant.AwaitReady("VllmInference", "llm"))

	// With 6Gi in use, 8Gi fits only because an edit is charged for the difference.
	sandbox.Must(t, tenant.Kubectl(order("llm", "8Gi"), "apply", "-f", "-").Err())
	release, err := sb.Get("helm.toolkit.fluxcd.io/v2", "HelmRelease", "tenant-a", "vllm-llm")
	sandbox.Must(t, err)
	if values := fmt.Sprint(release.Object["spec"]); !strings.Contains(values, "memory:8Gi") {
		t.Fatalf("the edit did not reach the HelmRelease: %s", values)
	}
	refused(tenant.Kubectl(order("llm", "9Gi"), "apply", "-f", "-"), "spec.resources.memory (9Gi)")
	sandbox.Must(t, tenant.Kubectl("", "delete", "vllminference", "llm", "--wait=false").Err())
}
