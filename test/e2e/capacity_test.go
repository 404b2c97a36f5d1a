//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

func capacityReport(t *testing.T, user *sandbox.User, order string, args ...string) (room v1alpha1.CapacityReport) {
	t.Helper()
	out := user.Run(plugin, order, append([]string{"capacity", "-o", "json"}, args...)...)
	if err := json.Unmarshal([]byte(out.Stdout), &room); err != nil || out.Code != 0 {
		t.Fatalf("capacity %v: status %d, %v\n%s", args, out.Code, err, out)
	}
	return room
}

func TestAsManyAreAdmittedAsCapacitySays(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t, "limits.memory=7Gi")
	awaitAnswer(t, tenant, vllmOrder("probe", "8Gi"), denied)
	room := capacityReport(t, tenant, "", "-A")
	if len(room.Namespaces) != 1 || room.Namespaces[0].Namespace != tenant.Namespace || room.Namespaces[0].LargestPod["memory"] != "7Gi" || room.Cluster != nil {
		t.Errorf("the tenant sees %+v", room)
	}
	for i := range 4 {
		if got := capacityReport(t, tenant, vllmOrder("app-0", "2Gi"), "-f", "-").Results[0]; got.Fits != int64(3-i) {
			t.Fatalf("after %d orders: %+v", i, got)
		}
		if i < 3 {
			expectAtOnce(t, tenant, vllmOrder(fmt.Sprint("app-", i), "2Gi"), allowed)
			awaitMemoryUse(t, tenant, fmt.Sprint(2*(i+1), "Gi"))
			sandbox.Must(t, tenant.AwaitReady("VllmInference", fmt.Sprint("app-", i)))
		}
	}
	expectAtOnce(t, tenant, vllmOrder("last", "2Gi"), denied)
}
