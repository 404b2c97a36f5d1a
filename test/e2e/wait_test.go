//go:build e2e

package e2e

import (
	"errors"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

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

	// Cozystack stores an order's release before it answers, and the sandbox's stand-in only afterwards.
	order := func(spec string, generation int64) {
		p.order(spec)
		sandbox.Eventually(t, func() error {
			release, err := sb.Get(helmv2.GroupVersion.String(), helmv2.HelmReleaseKind, p.tenant.Namespace, p.release())
			if err == nil && release.GetGeneration() < generation {
				return errors.New("the release has the old spec")
			}
			return err
		})
	}

	heal := sb.Kubelet.Inject(kubelet.Match{Namespace: p.tenant.Namespace}, kubelet.Fault{Starting: true})
	order("{}", 1)
	wait("3s", 1, "Waiting for Patient/app", "Not Ready after 3s.")
	heal()
	wait(patience, 0, "Patient/app in "+p.tenant.Namespace+": Ready")

	// The release may still be Ready with its old spec when the wait starts, and failed when the next one does.
	order("{broken: true}", 2)
	wait(patience, 1, "Cause: ChartRenderFailed", "the cause will not clear by itself")
	order("{}", 3)
	wait(patience, 0, ": Ready")

	if out := p.tenant.Run(plugin, "", "diagnose", p.target(), "--wait", "--timeout", patience); out.Code != 0 || !strings.Contains(out.Stdout, ": Ready") {
		t.Errorf("as the tenant: exit %d\n%s", out.Code, out)
	}
}
