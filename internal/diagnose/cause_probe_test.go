package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestProbeFailed(t *testing.T) {
	with := func(status string, more ...string) []string {
		return append(of(installing, deployment, pod(onNode, status)), more...)
	}
	const lead = "Container app in pod web-0 "
	overdue := Release("app", "", "", `{type: Ready, status: Unknown, reason: Progressing, message: "Running 'install' action with timeout of 5m0s"}`)
	check(t, []situation{
		{"readiness", with(unready, Event("Pod/web-0", "Unhealthy", "Readiness probe failed: 503", "1m")),
			"ReadinessProbeFailed: " + lead + "runs, and is not ready: Readiness probe failed: 503."},
		{"readiness without an event", with(unready), "ReadinessProbeFailed: " + lead + "runs, and its readiness probe does not pass."},
		{"first probes", of(overdue, deployment, newPod(onNode, unready), Event("Pod/web-0", "Unhealthy", "Readiness probe failed: refused", "5s")), ""},
		{"within its startup probe's time", of(installing, deployment, pod("nodeName: n1, containers: [{name: app, startupProbe: {periodSeconds: 60, failureThreshold: 60}}]", unready),
			Event("Pod/web-0", "Unhealthy", "Startup probe failed: refused", "5s")), ""},
	})
}
