//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/test/sandbox"
)

const overQuota = `spec.resources.memory (16Gi) exceeds tenant quota (8Gi available).
  Set spec.resources.memory to 8Gi or less, or ask an administrator to raise limits.memory in quota tenant-quota.`

func TestAnOrderOverQuotaIsRefusedAndTheSuggestedSizeRuns(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t, "limits.memory=8Gi")
	awaitAnswer(t, tenant, vllmOrder("llama", "16Gi"), denied, overQuota)

	refused := tenant.Kubectl("", "apply", "-f", "examples/orders/vllm-16gi.yaml")
	if refused.Code != 1 || !strings.Contains(refused.Stderr, overQuota) {
		t.Fatalf("kubectl exited with %d:\n%s", refused.Code, refused)
	}
	if releases := storedReleases(t, tenant); releases != nil {
		t.Fatalf("a refused order was stored: %v", releases)
	}

	admitted := tenant.Kubectl("", "apply", "-f", "examples/orders/vllm-8gi.yaml")
	if want := (sandbox.Output{Stdout: "vllminference.apps.cozystack.io/llama created\n"}); admitted != want {
		t.Fatalf("kubectl exited with %d:\n%s", admitted.Code, admitted)
	}
	sandbox.Must(t, tenant.AwaitReady("VllmInference", "llama"))
	pods, err := tenant.Clientset.CoreV1().Pods(tenant.Namespace).List(t.Context(), metav1.ListOptions{})
	sandbox.Must(t, err)
	if len(pods.Items) != 1 || pods.Items[0].Spec.NodeName == "" || pods.Items[0].Status.Phase != corev1.PodRunning {
		t.Fatalf("want one running pod, got %v", pods.Items)
	}
	awaitMemoryUse(t, tenant, "8Gi")
}

func TestRefusals(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t, "limits.memory=8Gi,requests.storage=20Gi,services.loadbalancers=0")
	awaitAnswer(t, tenant, vllmOrder("probe", "9Gi"), denied)
	for _, test := range []struct{ name, kind, spec, field, message string }{
		{"quota", "VllmInference", "{resources: {memory: 10Gi}}", "spec.resources.memory",
			`spec.resources.memory (10Gi) exceeds tenant quota (8Gi available).
  Set spec.resources.memory to 8Gi or less, or ask an administrator to raise limits.memory in quota tenant-quota.`},
		{"quota with sidecars and a hook", "Database", "{replicas: 3, resources: {memory: 3Gi}}", "spec.resources.memory",
			`spec.resources.memory (3Gi) needs 9856Mi in all and exceeds tenant quota (8Gi available).
  database-app 3 × 3Gi, exporter 3 × 128Mi, database-app-migrate 1 × 256Mi (hook)
  Set spec.resources.memory to 2517Mi or less, or ask an administrator to raise limits.memory in quota tenant-quota.`},
		{"storage quota", "Database", "{size: 50Gi}", "spec.size",
			`spec.size (50Gi) exceeds tenant quota (20Gi of storage available).
  Set spec.size to 20Gi or less, or ask an administrator to raise requests.storage in quota tenant-quota.`},
		{"load balancer quota", "Database", "{external: true}", "spec.external",
			`spec.external (true) needs 1 load balancer in all and exceeds tenant quota (0 load balancers available).
  Set spec.external to false, or ask an administrator to raise services.loadbalancers in quota tenant-quota.`},
		{"storage class", "Database", "{storageClass: replicatd}", "spec.storageClass",
			`spec.storageClass (replicatd) names StorageClass replicatd, which does not exist.
  Usable classes: local and replicated; the nearest spelling is replicated
  Set spec.storageClass to replicated, or ask an administrator to create StorageClass replicatd.`},
		{"required node", "VllmInference", "{gpuEnabled: true}", "spec.gpuEnabled",
			`spec.gpuEnabled (true) requires 1 node with 1 nvidia.com/gpu, and the cluster has 0.
  The model needs a GPU node.
  The most nvidia.com/gpu on a node is 0
  Set spec.gpuEnabled to false, or ask an administrator to add 1 such node.`},
		{"required rule", "Database", "{replicas: 2}", "spec.replicas",
			`spec.replicas (2) breaks the rule spec.replicas % 2 == 1.
  An odd number of replicas is needed to elect a primary.
  Set spec.replicas to 3.`},
		{"required minimum", "VllmInference", "{resources: {memory: 512Mi}}", "spec.resources.memory",
			`spec.resources.memory (512Mi) is below the required minimum: its largest container gets 512Mi of memory and needs 1Gi.
  The smallest model needs 1Gi to load.
  Set spec.resources.memory to 1Gi.`},
		{"unit", "VllmInference", "{resources: {memory: 4GB}}", "spec.resources.memory",
			`spec.resources.memory (4GB) is not a quantity.
  Set spec.resources.memory to 4Gi.`},
		{"millibytes", "VllmInference", "{resources: {memory: 128m}}", "spec.resources.memory",
			`spec.resources.memory (128m) is under 1Mi: m means thousandths of a byte.
  Set spec.resources.memory to 128Mi.
To be admitted, set spec.resources.memory to 1Gi.`},
		{"type", "VllmInference", "{replicas: three}", "spec.replicas",
			`spec.replicas (three) must be an integer, not a string.`},
		{"preset", "VllmInference", "{resourcesPreset: larg}", "spec.resourcesPreset",
			`spec.resourcesPreset (larg) must be small, medium, large or xlarge.
  Set spec.resourcesPreset to large.`},
		{"spec that is a list", "VllmInference", "[1]", "spec",
			`spec must be an object, not a list.`},
	} {
		t.Run(test.name, func(t *testing.T) {
			got := expectDenial(t, tenant, sandbox.Order(test.kind, "app", test.spec), test.message)
			if len(got.Causes) == 0 || got.Causes[0].Field != test.field {
				t.Errorf("the causes are %v, want the field %s first", got.Causes, test.field)
			}
		})
	}
	if releases := storedReleases(t, tenant); releases != nil {
		t.Errorf("refused orders were stored: %v", releases)
	}
}

func TestEveryProblemIsNamedAtOnce(t *testing.T) {
	t.Parallel()
	order := sandbox.Order("Database", "app", "{replicas: 2, resources: {memory: 2Gi}, storageClass: fast}")
	expectSoon(t, newTenant(t, "limits.memory=2Gi"), order, denied, "exceeds tenant quota", "fast", "An odd number of replicas")
}

func TestALimitRangeRefusesAContainer(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t, "")
	sandbox.Must(t, sb.Apply(fmt.Sprintf(`{apiVersion: v1, kind: LimitRange, metadata: {namespace: %s, name: ceiling},
  spec: {limits: [{type: Container, max: {memory: 3Gi}}]}}`, tenant.Namespace)))
	expectDenial(t, tenant, vllmOrder("app", "4Gi"), `spec.resources.memory (4Gi) has a memory limit of 4Gi in container vllm, and the maximum in LimitRange ceiling is 3Gi.
  Set spec.resources.memory to 3Gi, or ask an administrator to change the maximum for memory in LimitRange ceiling.`)
	expectAtOnce(t, tenant, vllmOrder("app", "3Gi"), allowed)
	sandbox.Must(t, tenant.AwaitReady("VllmInference", "app"))
}

func TestANullSpecRunsWithTheDefaults(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t, "limits.memory=1Gi")
	expectSoon(t, tenant, sandbox.Order("VllmInference", "app", "null"), denied, "exceeds tenant quota (1Gi available)")
	expectAtOnce(t, tenant, sandbox.Order("Database", "app", "null"), allowed)
	sandbox.Must(t, tenant.AwaitReady("Database", "app"))
}

// It replaces the nodes, so it does not run in parallel.
func TestPodsMustFitTheNodes(t *testing.T) {
	useNodes(t,
		sandbox.Node("medium", "cpu=8,memory=12Gi"),
		sandbox.Node("small", "cpu=8,memory=8Gi"),
		sandbox.Node("large", "cpu=8,memory=32Gi", "drbd.linbit.com/lost-quorum"))
	tenant := newTenant(t, "")
	awaitAnswer(t, tenant, vllmOrder("app", "16Gi"), denied, "3 nodes", "drbd.linbit.com/lost-quorum")
	expectDenial(t, tenant, vllmOrder("app", "16Gi"), `spec.resources.memory (16Gi) fits no node: a pod needs 16Gi of memory, and the most that one could give is 12Gi.
  Of 3 nodes, 2 have too little memory and 1 has taint drbd.linbit.com/lost-quorum
  Set spec.resources.memory to 12Gi or less, or ask an administrator to add a node with 16Gi of memory or to clear taint drbd.linbit.com/lost-quorum.`)

	// A cordon can be lifted, so an order that only it holds back is warned, and runs afterwards.
	cordon := func(on bool) {
		sandbox.Must(t, sb.UpdateNode("medium", func(node *corev1.Node) { node.Spec.Unschedulable = on }))
	}
	cordon(true)
	expectSoon(t, tenant, vllmOrder("app", "10Gi"), warned, "cordon")
	cordon(false)
	sandbox.Must(t, tenant.AwaitReady("VllmInference", "app"))
}

// useNodes puts other nodes in place of the shared ones until the test ends.
func useNodes(t *testing.T, nodes ...*corev1.Node) {
	t.Helper()
	replace := func(nodes []*corev1.Node) {
		sandbox.Must(t, sb.Client.DeleteAllOf(sb.Context(), &corev1.Node{}))
		sandbox.Must(t, sb.AddNodes(nodes...))
	}
	replace(nodes)
	t.Cleanup(func() { replace(sharedNodes()) })
}

func TestAChartThatFailsIsRefusedWithItsOwnWords(t *testing.T) {
	t.Parallel()
	chart := sandbox.Chart(map[string]string{"templates/check.yaml": `{{ if not .Values.host }}{{ fail "host must be set" }}{{ end }}`})
	sandbox.Must(t, sb.AddKind("Picky", chart, nil))
	tenant := newTenant(t, "")
	expectDenial(t, tenant, sandbox.Order("Picky", "app", "{}"), `Picky app cannot be rendered: host must be set.
  in templates/check.yaml:1`)
	expectAtOnce(t, tenant, sandbox.Order("Picky", "app", "{host: a}"), allowed)
}
