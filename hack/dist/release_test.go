//go:build e2e

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/test/browser"
	"github.com/headroom-k8s/headroom/test/sandbox"
	"github.com/headroom-k8s/headroom/test/sandbox/kubelet"
)

// unpack puts the plugin's archive, the image's server and the chart into a folder outside the checkout.
func unpack(t *testing.T, dist string) (folder string) {
	folder = t.TempDir()
	read := func(pattern string) []byte {
		matches := must(filepath.Glob(filepath.Join(dist, pattern)))
		if len(matches) != 1 {
			t.Fatalf("%s has %d files like %s; run make dist", dist, len(matches), pattern)
		}
		return must(os.ReadFile(matches[0]))
	}
	files := must(untarGz(read(pluginName + "_*_" + runtime.GOOS + "_" + runtime.GOARCH + ".tar.gz")))
	files[serverName] = must(nativeEntrypoint(read("headroom-image_*.oci.tar")))
	files["chart.tgz"] = file{mode: 0o644, data: read("headroom-*.tgz")}
	for name, f := range files {
		must(0, os.WriteFile(filepath.Join(folder, name), f.data, os.FileMode(f.mode)))
	}
	return folder
}

func TestUnpackedRelease(t *testing.T) {
	dist := os.Getenv("HEADROOM_DIST")
	if dist == "" {
		t.Skip("HEADROOM_DIST names no release; see make dist-test")
	}
	folder, kubectl := unpack(t, dist), must(sandbox.Program("kubectl"))
	t.Setenv("PATH", strings.Join([]string{folder, filepath.Dir(kubectl), os.Getenv("PATH")}, string(os.PathListSeparator)))
	if got := must(exec.Command(kubectl, "__complete", "headroom", "dia").Output()); !strings.HasPrefix(string(got), "diagnose\t") {
		t.Errorf("kubectl completes `headroom dia` as %q", got)
	}

	sb := must(sandbox.Start(sandbox.Options{Examples: true}))
	defer sb.Stop()
	sandbox.Must(t, sb.AddNodes(sandbox.Node("a", "cpu=16,memory=32Gi")))
	must(sb.InstallHeadroom(sandbox.HeadroomOptions{
		Chart: filepath.Join(folder, "chart.tgz"), Binary: filepath.Join(folder, serverName),
		Set: []string{"controller.stuckAfter=1s", "webhooks.timeoutSeconds=30", "server.deadline=25s"},
	}))
	tenant := must(sb.AddTenant("tenant-a", "limits.memory=8Gi"))

	const refusal = "spec.resources.memory (16Gi) exceeds tenant quota (8Gi available)."
	order := sandbox.Order("VllmInference", "llama", "{resources: {memory: 16Gi}}")
	for _, command := range [][]string{{"headroom", "check"}, {"apply"}} {
		if got := tenant.Kubectl(order, append(command, "-f", "-")...); got.Code != 1 || !strings.Contains(got.String(), refusal) {
			t.Errorf("kubectl %s: status %d: %s", command, got.Code, got)
		}
	}

	sb.Kubelet.Inject(kubelet.Match{Namespace: tenant.Namespace}, kubelet.Fault{Pull: "manifest unknown"})
	sandbox.Must(t, tenant.Kubectl(sandbox.Order("VllmInference", "llama", "{}"), "apply", "-f", "-").Err())
	ui := sb.NewProcess("ui", kubectl, "headroom", "ui", "--kubeconfig", tenant.Kubeconfig)
	sandbox.Must(t, ui.Start())
	tab := browser.Start(t).Open(t, browser.AwaitAddress(t, ui.Log))
	tab.See(".applications", "llama", "ImagePullFailed", "stuck for")
	tab.Screenshot("release")
}
