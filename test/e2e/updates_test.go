//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/test/sandbox"
	"github.com/headroom-k8s/headroom/test/sandbox/kubelet"
)

func TestAnUpdateIsChargedOnlyForWhatItAdds(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t, "limits.memory=4Gi")
	expectSoon(t, tenant, vllmOrder("app", "3Gi"), allowed)
	sandbox.Must(t, tenant.AwaitReady("VllmInference", "app"))
	awaitMemoryUse(t, tenant, "3Gi")

	expectDenial(t, tenant, vllmOrder("app", "5Gi"), `spec.resources.memory (5Gi) exceeds tenant quota (4Gi available).
  Set spec.resources.memory to 4Gi or less, or ask an administrator to raise limits.memory in quota tenant-quota.`)
	expectAtOnce(t, tenant, vllmOrder("app", "4Gi"), allowed)
	awaitMemoryUse(t, tenant, "4Gi")
}

func TestAnApplicationOverQuotaCanBeEditedShrunkAndDeleted(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t, "limits.memory=4Gi")
	expectSoon(t, tenant, vllmOrder("app", "4Gi"), allowed)
	sandbox.Must(t, tenant.AwaitReady("VllmInference", "app"))
	sandbox.Must(t, sb.SetQuota(tenant.Namespace, "limits.memory=2Gi"))
	awaitAnswer(t, tenant, vllmOrder("other", "1Gi"), denied)

	expectAtOnce(t, tenant, vllmOrder("app", "5Gi"), denied)
	labelled := strings.Replace(vllmOrder("app", "4Gi"), "metadata:\n", "metadata:\n  labels: {team: a}\n", 1)
	expectAtOnce(t, tenant, labelled, allowed)
	expectAtOnce(t, tenant, vllmOrder("app", "3Gi"), allowed)
	sandbox.Must(t, tenant.Delete(vllmOrder("app", "3Gi")))
}

func TestAStuckApplicationCanBeRepaired(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t, "limits.memory=2Gi")
	order := func(tag string) string {
		return sandbox.Order("VllmInference", "app", "{image: 'registry.example/vllm:"+tag+"'}")
	}
	expectSoon(t, tenant, order("not-found"), allowed)
	awaitMemoryUse(t, tenant, "2Gi")
	expectAtOnce(t, tenant, order("0.11"), allowed)
}

func TestARolloutWithNoRoomForItsSurgePodIsWarned(t *testing.T) {
	t.Parallel()
	sandbox.Must(t, sb.AddKind("Rolling", sandbox.Chart(deploymentChart), nil))
	tenant := newTenant(t, "limits.memory=1536Mi")
	expectSoon(t, tenant, sandbox.Order("Rolling", "app", "{}"), allowed)
	sandbox.Must(t, tenant.AwaitReady("Rolling", "app"))
	expectSoon(t, tenant, sandbox.Order("Rolling", "app", "{image: 'registry.example/app:2'}"), warned, "surge")

	// The warning was right: Kubernetes refuses the new pod.
	sandbox.Eventually(t, func() error {
		events, err := sb.Clientset.CoreV1().Events(tenant.Namespace).List(t.Context(), metav1.ListOptions{FieldSelector: "reason=FailedCreate"})
		if err == nil && (len(events.Items) == 0 || !strings.Contains(events.Items[0].Message, "exceeded quota")) {
			return fmt.Errorf("no pod was refused: %v", events.Items)
		}
		return err
	})
}

func TestAVolumeGrowsOnlyWhereItCanAndNeverShrinks(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t, "")
	order := func(class, size string) string {
		return sandbox.Order("VllmInference", class, fmt.Sprintf("{resources: {memory: 1Gi}, storage: {storageClass: %s, size: %s}}", class, size))
	}
	for _, class := range []string{"local", "replicated"} {
		expectSoon(t, tenant, order(class, "10Gi"), allowed)
	}
	for _, class := range []string{"local", "replicated"} {
		sandbox.Must(t, tenant.AwaitReady("VllmInference", class))
	}
	expectDenial(t, tenant, order("local", "20Gi"), `spec.storage.size (20Gi) would grow claim vllm-local-models from 10Gi to 20Gi, and StorageClass local cannot expand volumes.
  Set spec.storage.size to 10Gi, or ask an administrator to set allowVolumeExpansion in the class, if its driver supports it.`)
	expectDenial(t, tenant, order("replicated", "5Gi"), `spec.storage.size (5Gi) would shrink claim vllm-replicated-models from 10Gi to 5Gi, and a volume cannot shrink.
  Set spec.storage.size to 10Gi, or copy the data to a new, smaller volume.`)
	expectAtOnce(t, tenant, order("replicated", "20Gi"), allowed)
	sandbox.Eventually(t, func() error {
		claim, err := sb.Clientset.CoreV1().PersistentVolumeClaims(tenant.Namespace).Get(t.Context(), "vllm-replicated-models", metav1.GetOptions{})
		if size := claim.Status.Capacity.Storage().String(); err == nil && size != "20Gi" {
			return fmt.Errorf("the volume has %s", size)
		}
		return err
	})
}

func TestAnOrderThatFitsOnceATerminatingPodHasGoneIsOnlyWarned(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t, "limits.memory=2Gi")
	release := sb.Kubelet.Inject(kubelet.Match{Namespace: tenant.Namespace}, kubelet.Fault{HoldTerminating: true})
	pod := fmt.Sprintf(`apiVersion: v1
kind: Pod
metadata: {namespace: %s, name: leaving}
spec: {terminationGracePeriodSeconds: 600, containers: [{name: a, image: a, resources: {limits: {memory: 2Gi}, requests: {memory: 2Gi}}}]}
`, tenant.Namespace)
	sandbox.Must(t, sb.Apply(pod))
	sandbox.Must(t, sb.AwaitCondition("v1", "Pod", tenant.Namespace, "leaving", "Ready"))
	awaitAnswer(t, tenant, vllmOrder("app", "2Gi"), denied)
	sandbox.Must(t, sb.Delete(pod))
	expectSoon(t, tenant, vllmOrder("app", "2Gi"), warned, "quota")
	release()
	sandbox.Must(t, tenant.AwaitReady("VllmInference", "app"))
}

func TestEverySuggestionIsAdmittedAndRuns(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ name, quota, kind, spec, asked, suggested string }{
		{"memory beside sidecars", "limits.memory=3Gi", "Database", "{replicas: 3, resources: {memory: %s}}", "2Gi", "810Mi"},
		{"preset", "limits.memory=5Gi", "VllmInference", "{resourcesPreset: %s}", "large", "medium"},
		{"odd replicas", "pods=5", "Database", "{resourcesPreset: nano, replicas: %s}", "7", "3"},
		{"volume", "requests.storage=7Gi", "Database", "{size: %s}", "20Gi", "7Gi"},
		{"storage class", "", "Database", "{storageClass: %s}", "replicatd", "replicated"},
		{"unit", "", "VllmInference", "{resources: {memory: %s}}", "1GB", "1Gi"},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			tenant := newTenant(t, test.quota)
			order := func(value string) string { return sandbox.Order(test.kind, "app", fmt.Sprintf(test.spec, value)) }
			awaitAnswer(t, tenant, order(test.asked), denied)
			report, err := submitReview(tenant, order(test.asked), client.DryRunAll)
			sandbox.Must(t, err)
			finding := report.Results[0].Findings[0]
			if finding.Suggestion == nil || finding.Suggestion.Value != test.suggested {
				t.Fatalf("suggested %+v, want %s:\n%s", finding.Suggestion, test.suggested, finding.Message)
			}
			expectAtOnce(t, tenant, order(test.suggested), allowed)
			sandbox.Must(t, tenant.AwaitReady(test.kind, "app"))
		})
	}
}
