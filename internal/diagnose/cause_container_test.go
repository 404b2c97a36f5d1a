package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestWorstContainerFault(t *testing.T) {
	const lead = "Container app in pod web-0 cannot pull image example.org/app:1"
	check(t, []situation{
		{"the pod has no statuses", of(installing, deployment, pod(onNode, "phase: Pending"), Event("Pod/web-0", "Failed", `Failed to pull image "example.org/app:1": manifest unknown`, "1m")),
			"PullNotFound: " + lead + ", as it was not found: manifest unknown."},
		{"the image before the crash", of(installing, deployment, pod("nodeName: n1, containers: [{name: app}, {name: side, image: side}]", "phase: Pending, containerStatuses: ["+
			"{name: app, state: {terminated: {exitCode: 1}}}, {name: side, state: {waiting: {reason: ImagePullBackOff}}}]")), "PullFailed: Container side in pod web-0 cannot pull image side."},
	})
}
