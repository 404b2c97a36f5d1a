//go:build e2e

package e2e

import (
	"syscall"
	"testing"

	"github.com/headroom-k8s/headroom/test/browser"
	"github.com/headroom-k8s/headroom/test/sandbox"
	"github.com/headroom-k8s/headroom/test/sandbox/kubelet"
)

// servePage runs `kubectl headroom ui` with a user's rights and returns the address that it prints.
func servePage(t *testing.T, name string, user *sandbox.User) string {
	ui := sb.NewProcess(name, plugin, "ui", "--kubeconfig", user.Kubeconfig)
	sandbox.Must(t, ui.Start())
	t.Cleanup(func() {
		if status := ui.Stop(syscall.SIGINT); status != 0 {
			t.Errorf("after Ctrl-C the exit status is %d:\n%s", status, ui.Log())
		}
	})
	return browser.AwaitAddress(t, ui.Log)
}

func TestPageFollowsAnApplication(t *testing.T) {
	t.Parallel()
	chromium := browser.Start(t)
	tenant := newTenant(t, "limits.memory=8Gi")
	fit := "#/fit?kind=VllmInference&name=big&namespace=" + tenant.Namespace
	tenantPage, adminPage := servePage(t, "tenant-page", tenant), servePage(t, "admin-page", sb.User)

	tab := chromium.Open(t, tenantPage+fit)
	tab.Fill("#spec", "resources: {cpu: 1, memory: 10Gi}")
	tab.See("#answer", "spec.resources.memory (10Gi) exceeds tenant quota (8Gi available).", "No nodes to show.")
	tab.Click(".verdict button")
	tab.See(".quota", "0 left of 8Gi")
	tab.Click("#nav-applications")
	tab.See("main", "No applications here", "These are the applications of "+tenant.Namespace)

	heal := sb.Kubelet.Inject(kubelet.Match{Namespace: tenant.Namespace}, kubelet.Fault{ExitCode: 3, Logs: "cannot load the model\n"})
	sandbox.Must(t, tenant.Kubectl(sandbox.Order("VllmInference", "llama", "{}"), "apply", "-f", "-").Err())
	tab.See(".applications", "llama", "exit")
	tab.Screenshot("tenant-list")
	tab.Click(".applications a")
	tab.See(".tree", "HelmRelease vllm-llama")

	admin := chromium.Open(t, adminPage+"#/application?kind=VllmInference&name=llama&namespace="+tenant.Namespace)
	admin.See(".log", "cannot load the model")
	admin.Screenshot("admin-application")
	heal()
	admin.See("main", "Nothing is wrong with this application.")
	admin.Click("#try")
	admin.See("#answer", "node-0")
}
