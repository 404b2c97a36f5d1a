//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

// peakMiB is the most memory that a replica has had resident.
func peakMiB(t *testing.T, replica *sandbox.Replica) int {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", replica.PID()))
	if err != nil {
		t.Skip("this system has no /proc:", err)
	}
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kB int
	_, err = fmt.Sscan(peak, &kB)
	sandbox.Must(t, err)
	return kB >> 10
}

// This test is not parallel, since it measures the server's memory.
func TestExpressionsStayWithinTheirMemoryTogether(t *testing.T) {
	// The first rule would take gigabytes in one step. The second fills its whole budget.
	sandbox.Must(t, sb.AddKind("Greedy", sandbox.Chart(map[string]string{"values.yaml": "note: ''"}), map[string]string{
		v1alpha1.RequirementsAnnotation: `
- rule: spec.note.split('').join(spec.note).replace('y', spec.note) != ''
- rule: size(spec.note) < 2 || size([spec.note]` + strings.Repeat(".map(x, x + x)", 20) + `) > 0`,
	}))
	tenant := newTenant(t, "")
	order := sandbox.Order("Greedy", "app", "{note: "+strings.Repeat("y", 22_000)+"}")
	awaitAnswer(t, tenant, sandbox.Order("Greedy", "app", "{note: z}"), allowed)
	var before []int
	for _, replica := range headroom.Replicas {
		before = append(before, peakMiB(t, replica))
	}

	var orders errgroup.Group
	for range 24 {
		orders.Go(func() error {
			answer, err := tenant.Preview(order)
			if err != nil {
				return err
			}
			return answer.Check(warned, "exceeds the CEL memory limit of 32Mi")
		})
	}
	sandbox.Must(t, orders.Wait())
	for i, replica := range headroom.Replicas {
		peak := peakMiB(t, replica)
		t.Logf("a replica's peak went from %dMi to %dMi", before[i], peak)
		// Earlier tests may have set a higher peak.
		if peak > max(before[i], 200) {
			t.Error("that is above 200Mi")
		}
	}
}
