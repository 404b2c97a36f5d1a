package diagnose_test

import (
	"strings"
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestTheRuntimesErrorsGetTheirOwnWayOut(t *testing.T) {
	arm := strings.Replace(upNode, "labels: {", "labels: {kubernetes.io/arch: arm64, ", 1)
	with := func(status string, more ...string) []string {
		return append(of(installing, deployment, arm, pod(onNode, status)), more...)
	}
	limited := func(memory, status string, more ...string) []string {
		return append(of(installing, deployment, pod(strings.ReplaceAll(onNode, "1Gi", memory), status)), more...)
	}
	sandbox := func(said string) string { return Event("Pod/web-0", "FailedCreatePodSandBox", said, "1m") }
	restarted := func(last string) string {
		return "phase: Running, containerStatuses: [{name: app, restartCount: 3, state: {running: {startedAt: @-20s}}, lastState: {terminated: {" + last + ", finishedAt: @-30s}}}]"
	}
	checkAdvice(t, []advised{
		{"another architecture", with(crashes("exitCode: 255, message: exec format error")), "ExitedWithError", "architecture, arm64"},
		{"containerd finds no platform", with(waits("ErrImagePull", "no match for platform in manifest: not found")), "PullWrongPlatform", "arm64"},
		{"CRI-O finds no platform", with(waits("ErrImagePull", "choosing image instance: no image found in manifest list for architecture arm64")), "PullWrongPlatform", "arm64"},
		{"pull policy Never", with(waits("ErrImageNeverPull", "not present with pull policy of Never")), "PullNotFound", "imagePullPolicy"},
		{"a read-only root", with(crashes("exitCode: 1, message: Read-only file system")), "ExitedWithError", "emptyDir"},
		{"root", with(waits("CreateContainerConfigError", "container has runAsNonRoot and image will run as root")), "StartFailed", "Set runAsUser"},
		{"a postStart hook", with(crashes("exitCode: 137"), Event("Pod/web-0", "FailedPostStartHook", "PostStartHook failed", "25m")), "PostStartFailed", "PostStart hook"},
		{"a hook in a container that crashes", with(crashes("exitCode: 1"), Event("Pod/web-0", "FailedPostStartHook", "PostStartHook failed", "1m")), "ExitedWithError", "code 1"},
		{"no room for the sandbox", limited("2Mi", creating, sandbox("container init was OOM-killed (memory limit too low?)")), "OOMKilled", "limit of 2Mi"},
		{"memory in thousandths", limited("128m", creating, sandbox("OCI runtime create failed: read init-p: connection reset by peer")), "OOMKilled", "thousandths"},
		{"a runtime handler", with(creating, sandbox(`no runtime for "nvidia" is configured`)), "SandboxFailed", "RuntimeClass"},
		{"a node's restart", with(restarted("exitCode: 255, reason: Unknown")), "", ""},
		{"one exit after a long run", with(restarted("exitCode: 1, startedAt: @-25m")), "", ""},
	})
}
