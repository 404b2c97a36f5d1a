//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/test/sandbox"
	"github.com/headroom-k8s/headroom/test/sandbox/kubelet"
)

func TestDiagnoseWaitsForAnOrder(t *testing.T) {
	t.Parallel()
	p := newPatient(t, "Patient")
	wait := func(timeout string, code int, says ...string) {
		t.Helper()
		out := sb.Run(plugin, "", "diagnose", p.target(), "-n", p.tenant.Namespace, "--wait", "--timeout", timeout)
		if err := sandbox.SaysAll(out.String(), says...); err != nil || out.Code != code {
			t.Fatalf("exit %d, want %d: %v\n%s", out.Code, code, err, out)
		}
	}
	patience := sandbox.Patience.String()

	heal := injected(kubelet.Fault{Starting: true})(p)
	wait("3s", 1, "Waiting for Patient/app", "Not Ready after 3s.")
	heal()
	wait(patience, 0, "Patient/app in "+p.tenant.Namespace+": Ready")

	// The release is still Ready with its old spec when the wait starts, and still failed when the next one does.
	p.order("{broken: true}")
	wait(patience, 1, "Cause: ChartRenderFailed", "the cause will not clear by itself")
	p.order("{}")
	wait(patience, 0, ": Ready")

	if out := p.tenant.Run(plugin, "", "diagnose", p.target(), "--wait", "--timeout", patience); out.Code != 0 || !strings.Contains(out.Stdout, ": Ready") {
		t.Errorf("as the tenant: exit %d\n%s", out.Code, out)
	}
}
