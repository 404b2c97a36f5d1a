package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestContainerCrashed(t *testing.T) {
	with := func(status string, more ...string) []string {
		return append(of(installing, deployment, pod(onNode, status)), more...)
	}
	defaulted := func(note string) []string {
		return of(installing, deployment, podOf("web-0", `labels: {app: web}, annotations: {kubernetes.io/limit-ranger: "LimitRanger plugin set: `+note+`"}`, onNode, crashes("exitCode: 137, reason: OOMKilled")))
	}
	restarted := func(when string) string {
		return ", containerStatuses: [{name: app, ready: true, restartCount: 6, state: {running: {startedAt: " + when + "}}, lastState: {terminated: {exitCode: 1, startedAt: @-5m20s, finishedAt: @-5m}}}]"
	}
	refused := crashes("exitCode: 1, message: connection refused")
	const lead = "Container app in pod web-0 "
	check(t, []situation{
		{"exit code and message", with(crashes(`exitCode: 2, message: "bad\nflag"`)), "ExitedWithError: " + lead + "exits with code 2: bad flag."},
		{"out of memory", with(crashes("exitCode: 137, reason: OOMKilled")), "OOMKilled: " + lead + "was OOMKilled at its memory limit of 1Gi."},
		{"a LimitRange's limit", defaulted("cpu, memory limit for container app"),
			"OOMKilledByDefault: " + lead + "was OOMKilled at its memory limit of 1Gi, a default that it got from the namespace's LimitRange."},
		{"a LimitRange gave other values", defaulted("memory request for container app; cpu limit for container app; memory limit for container side"),
			"OOMKilled: " + lead + "was OOMKilled at its memory limit of 1Gi."},
		{"liveness", with(crashes("exitCode: 137"), Event("Pod/web-0", "Unhealthy", "Liveness probe failed: 500", "1m")),
			"ProbeKilled: " + lead + "is restarted because a probe fails: Liveness probe failed: 500."},
		{"a stale probe event", with(crashes("exitCode: 137"), Event("Pod/web-0", "Unhealthy", "Liveness probe failed: 500", "26m")),
			"ExitedWithError: " + lead + "exits with code 137 (killed)."},
		{"a probe ended an earlier run", with(crashes("exitCode: 1, startedAt: @-62s, finishedAt: @-1m"), Event("Pod/web-0", "Killing", "failed liveness probe", "15m")),
			"ExitedWithError: " + lead + "exits with code 1."},
		{"a full disk", with(crashes("exitCode: 1, message: No space left on device")), "DiskFull: " + lead + "exits with code 1, as its disk is full: No space left on device."},
		{"exit 0", with(crashes("exitCode: 0, reason: Completed")), "ExitedEarly: " + lead + "exits with code 0 where it should keep running."},
		{"no such command", with(crashes("exitCode: 128, reason: StartError, message: executable file not found")), "StartFailed: " + lead + "cannot be started: executable file not found."},
		{"between two exits", with("phase: Running, containerStatuses: [{name: app, restartCount: 9, state: {running: {startedAt: @-2s}}, lastState: {terminated: {exitCode: 1, finishedAt: @-5m}}}]"),
			"ExitedWithError: " + lead + "exits with code 1."},
		{"init container", with(inInit(crashes("exitCode: 1, message: no GPU"))), "InitExitedWithError: Init container app in pod web-0 exits with code 1: no GPU."},
		{"backing off after its node restarted", with(crashes("exitCode: 255, reason: Unknown, finishedAt: @-10s")), ""},
		{"it starts before its database", of(installing, deployment, newPod(onNode, refused), podOf("db-0", "creationTimestamp: @-20s, "+MadeBy("app"), onNode, creating)), ""},
		{"nothing else is starting", of(installing, deployment, newPod(onNode, refused)), "ExitedWithError: " + lead + "exits with code 1: connection refused."},
		{"ready while its liveness probe fails again", of(installed, workload("Deployment/web", 1, 1), pod(onNode, running+restarted("@-90s")),
			Event("Pod/web-0", "Killing", "Container app failed liveness probe", "5m"), Event("Pod/web-0", "Unhealthy", "Liveness probe failed: 500", "5s")),
			"ProbeKilled: " + lead + "is restarted because a probe fails: Liveness probe failed: 500."},
		{"restarts long ago", of(installed, workload("Deployment/web", 1, 1), pod(onNode, running+
			", containerStatuses: [{name: app, ready: true, restartCount: 40, state: {running: {}}, lastState: {terminated: {exitCode: 137, reason: OOMKilled, finishedAt: @-20m}}}]")), ""},
		{"ready for less time than its last run", of(installed, workload("Deployment/web", 1, 1), pod(onNode, running+restarted("@-10s"))), "ExitedWithError: " + lead + "exits with code 1."},
		{"ready for longer than its last run", of(installed, workload("Deployment/web", 1, 1), pod(onNode, running+restarted("@-30s"))), ""},
	})
}
