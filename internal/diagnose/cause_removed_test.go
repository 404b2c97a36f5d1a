package diagnose_test

import (
	"strings"
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestAFaultThatARollbackRemoved(t *testing.T) {
	undone := func(how string) string {
		return Release("app", "", "", NotReady(how, "done")+`, {type: Released, status: "False", reason: UpgradeFailed, lastTransitionTime: @-18m, `+
			`message: "timeout waiting for: [Deployment/tenant-a/web status: 'InProgress']"}`)
	}
	set := func(name, revision string) string {
		return Object("ReplicaSet/"+name, `annotations: {deployment.kubernetes.io/revision: "`+revision+`"}, `+OwnedBy("Deployment/web"), "spec: {replicas: 0}")
	}
	rolledBack := func(events ...string) []string {
		return append(of(undone("RollbackSucceeded"), workload("Deployment/web", 1, 1), set("web-6d4b8c7f9", "3"), set("web-58b7d9c64", "2")), events...)
	}
	const gone = "Pod/web-58b7d9c64-q8w2z"
	notFound := Event(gone, "Failed", `Failed to pull image "app:2": manifest unknown`, "19m")
	checkAdvice(t, []advised{
		{"an image", rolledBack(notFound, Event(gone, "BackOff", `Back-off pulling image "app:2"`, "18m")), "PullNotFound", "cannot pull image app:2"},
		{"a crash", rolledBack(Event(gone, "Unhealthy", "Readiness probe failed", "19m"), Event(gone, "BackOff", "Back-off restarting failed container", "20m")), "ExitedWithError", "undone"},
		{"a Secret", rolledBack(Event(gone, "Failed", `Error: secret "keys" not found`, "19m")), "SecretMissing", "keys"},
		{"a quota", rolledBack(Event("ReplicaSet/web-58b7d9c64", "FailedCreate", "exceeded quota", "19m")), "RefusedByQuota", "could not create"},
		{"an uninstall", of(undone("UninstallSucceeded"), notFound), "PullNotFound", "app:2"},
		{"a pod that was scheduled later", rolledBack(Event(gone, "FailedScheduling", "0/1 nodes", "21m"), Event(gone, "Scheduled", "ok", "20m")), "HelmTimedOut", "The cause is unknown"},
		{"the restored revision's pod", rolledBack(Event("Pod/web-6d4b8c7f9-q8w2z", "Unhealthy", "Readiness probe failed", "19m")), "HelmTimedOut", "The cause is unknown"},
		{"another workload's pod", of(undone("UninstallSucceeded"), strings.ReplaceAll(notFound, "web-58", "web-admin-58")), "HelmTimedOut", "The cause is unknown"},
	})
}

func TestPodsThatKeepFailing(t *testing.T) {
	rejected := func(ago string) string { return Event("Pod/web-0", "SysctlForbidden", "forbidden sysctl", ago) }
	checkAdvice(t, []advised{
		{"between two pods", of(installing, workload("StatefulSet/web", 1, 0), newPod(onNode, creating), rejected("30s"), rejected("40s")), "PodRejected", "Remove the sysctl"},
		{"once", of(installing, workload("StatefulSet/web", 1, 0), newPod(onNode, creating), rejected("30s")), "", ""},
	})
}
