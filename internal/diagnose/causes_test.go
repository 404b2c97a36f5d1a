package diagnose_test

import (
	"fmt"
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestWhichFaultIsTheCause(t *testing.T) {
	set := func(revision, ready int) string {
		return Object(fmt.Sprint("ReplicaSet/web-", revision), fmt.Sprintf(`annotations: {deployment.kubernetes.io/revision: "%d"}, %s`, revision, OwnedBy("Deployment/web")),
			fmt.Sprintf("spec: {replicas: 1}, status: {replicas: 1, readyReplicas: %d}", ready))
	}
	const failed = `status: {failed: 1, conditions: [{type: Failed, status: "True", reason: BackoffLimitExceeded, message: Job has reached the limit}]}`
	exited := "phase: Failed, containerStatuses: [{name: app, state: {terminated: {exitCode: 3, message: no such table}}}]"
	jobPod := podOf("migrate-x", OwnedBy("Job/app-migrate"), onNode, exited)
	hook := Object("Job/app-migrate", "annotations: {helm.sh/hook: pre-install}", failed)
	check(t, []situation{
		{"the old revision crashes, the new one starts", of(installing, deployment, set(9, 0), set(10, 0), podOf("old", OwnedBy("ReplicaSet/web-9"), onNode, crashes("exitCode: 1")),
			podOf("new", "creationTimestamp: @-9s, "+OwnedBy("ReplicaSet/web-10"), onNode, creating)), ""},
		{"a hook that an upgrade has outlived", of(installed, hook, jobPod), ""},
		{"a client of a database that cannot be scheduled", of(gaveUp, deployment, pod(onNode, crashes("exitCode: 1, message: connection refused")), podOf("db", MadeBy("app"), container, unschedulable("0/1 nodes"))),
			"PodUnschedulable: Pod db cannot be scheduled: 0/1 nodes."},
		{"events of a pod that runs now", of(installed, workload("Deployment/web", 1, 1), pod(onNode, running),
			Event("Pod/web-0", "FailedScheduling", "0/1 nodes", "1m"), Event("Deployment/web", "FailedCreate", "exceeded quota", "1m")), ""},
	})
}
