//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/headroom-k8s/headroom/test/sandbox"
	"github.com/headroom-k8s/headroom/test/sandbox/kubelet"
)

// tenantWith8Gi returns once Headroom has seen the quota.
func tenantWith8Gi(t *testing.T) *sandbox.User {
	t.Helper()
	tenant := newTenant(t, "limits.memory=8Gi")
	awaitAnswer(t, tenant, vllmOrder("probe", "9Gi"), denied, "8Gi available")
	return tenant
}

func TestAFolderOfFiveApplicationsAdmitsTheTwoThatFit(t *testing.T) {
	t.Parallel()
	tenant, folder := tenantWith8Gi(t), t.TempDir()
	for _, name := range []string{"a", "b", "c", "d", "e"} {
		sandbox.Must(t, os.WriteFile(filepath.Join(folder, name+".yaml"), []byte(vllmOrder(name, "4Gi")), 0o600))
	}
	output := tenant.Kubectl("", "apply", "-f", folder)
	created := "vllminference.apps.cozystack.io/a created\nvllminference.apps.cozystack.io/b created\n"
	if output.Stdout != created || strings.Count(output.Stderr, "exceeds tenant quota") != 3 {
		t.Fatalf("kubectl said:\n%s", output)
	}
	awaitMemoryUse(t, tenant, "8Gi")
}

func TestFiveApplicationsAtOnceAdmitTwo(t *testing.T) {
	t.Parallel()
	tenant := tenantWith8Gi(t)
	answers, errs := make([]sandbox.Answer, 5), make([]error, 5)
	var group sync.WaitGroup
	for i := range answers {
		group.Go(func() {
			answers[i], errs[i] = sandbox.ReadAnswer(tenant.Submit(vllmOrder(fmt.Sprint("app-", i), "4Gi")))
		})
	}
	group.Wait()
	sandbox.Must(t, errors.Join(errs...))
	if admitted := slices.DeleteFunc(slices.Clone(answers), func(a sandbox.Answer) bool { return a.Denial != "" }); len(admitted) != 2 {
		t.Fatalf("%d were admitted: %v", len(admitted), answers)
	}
	awaitMemoryUse(t, tenant, "8Gi")
}

func TestARunningApplicationIsNotCountedTwice(t *testing.T) {
	t.Parallel()
	tenant := tenantWith8Gi(t)
	// Its pod exists and uses quota while its release is still installing.
	defer sb.Kubelet.Inject(kubelet.Match{Namespace: tenant.Namespace}, kubelet.Fault{Starting: true})()
	expectAtOnce(t, tenant, vllmOrder("first", "4Gi"), allowed)
	for range 20 {
		got, err := sandbox.ReadAnswer(tenant.DryRun(vllmOrder("second", "4Gi")))
		if err != nil || got.Denial != "" {
			t.Fatalf("while the first application starts: %v %v", got, err)
		}
		time.Sleep(50 * time.Millisecond)
	}
	awaitMemoryUse(t, tenant, "4Gi")
	expectAtOnce(t, tenant, vllmOrder("second", "4Gi"), allowed)
}

// It stops helm-controller and restarts Headroom, so it does not run in parallel.
func TestPendingApplicationsCountAcrossARestart(t *testing.T) {
	tenant := tenantWith8Gi(t)
	sb.HelmController.Kill()
	defer func() { sandbox.Must(t, sb.HelmController.Start()) }()
	expectAtOnce(t, tenant, vllmOrder("first", "4Gi"), allowed)
	expectAtOnce(t, tenant, vllmOrder("second", "4Gi"), allowed)
	awaitReleases(t, tenant, "vllm-first", "vllm-second")

	sandbox.Must(t, headroom.Upgrade(headroomValues...))
	awaitMemoryUse(t, tenant, "0")
	checkDenial(t, expectAtOnce(t, tenant, vllmOrder("third", "4Gi"), denied), `spec.resources.memory (4Gi) exceeds tenant quota (0 available).
  8Gi is held for VllmInference/first and VllmInference/second, admitted and not yet running
  No value of spec.resources.memory alone fits: ask an administrator to raise limits.memory in quota tenant-quota by 4Gi.`)

	sandbox.Must(t, sb.Kubectl("", "patch", "helmrelease", "vllm-second", "-n", tenant.Namespace, "--type=merge", "-p", `{"spec": {"suspend": true}}`).Err())
	awaitAnswer(t, tenant, vllmOrder("third", "4Gi"), allowed)

	// Otherwise their pods would start on the next test's nodes.
	sandbox.Must(t, errors.Join(tenant.Delete(vllmOrder("first", "4Gi")), tenant.Delete(vllmOrder("second", "4Gi"))))
	awaitReleases(t, tenant)
}
