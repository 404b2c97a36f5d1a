package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestPodSlowToStart(t *testing.T) {
	overdue := Release("app", "", "", `{type: Ready, status: Unknown, reason: Progressing, message: "Running 'install' action with timeout of 5m0s"}`)
	check(t, []situation{
		{"an init container that never ends", of(installed, deployment, pod(onNode, inInit(unready))), "InitNotFinished: Init container app in pod web-0 has not finished."},
		{"creating", of(overdue, deployment, newPod(onNode, creating)), ""},
		{"a long pull", of(overdue, deployment, pod(onNode, creating), Event("Pod/web-0", "Pulling", "Pulling image", "9m")), ""},
		{"silent for three minutes", of(overdue, deployment, podOf("web-0", "creationTimestamp: @-3m, labels: {app: web}", onNode, creating)), ""},
	})
}
