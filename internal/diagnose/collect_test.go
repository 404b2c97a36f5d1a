package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestWhichObjectsAreTheApplications(t *testing.T) {
	const failed = `status: {failed: 1, conditions: [{type: Failed, status: "True", reason: BackoffLimitExceeded, message: Job has reached the limit}]}`
	exited := "phase: Failed, containerStatuses: [{name: app, state: {terminated: {exitCode: 3, message: no such table}}}]"
	jobPod := podOf("migrate-x", OwnedBy("Job/app-migrate"), onNode, exited)
	hook := Object("Job/app-migrate", "annotations: {helm.sh/hook: pre-install}", failed)
	hookFailed := Release("app", "", "", Failed("failed pre-install: job failed: BackoffLimitExceeded"))
	const jobCrash = "ExitedWithError: Container app in pod migrate-x exits with code 3: no such table."
	crashing := podOf("db-0", MadeBy("db"), onNode, crashes("exitCode: 1"))
	check(t, []situation{
		{"a hook without Flux's labels", of(hookFailed, hook, jobPod), jobCrash},
		{"another release's hook", of(installing, Release("app-migrate", "", "", Installing), hook, jobPod), ""},
		{"another application's pod", of(installed, workload("Deployment/web", 1, 1), pod(onNode, running), podOf("other", MadeBy("other"), onNode, crashes("exitCode: 1"))), ""},
		{"releases that claim each other", of(Release("app", MadeBy("db"), "", Installed), Release("db", MadeBy("app"), "", Installed)), ""},
		{"a release for another cluster", of(installed, Release("db", MadeBy("app"), "kubeConfig: {secretRef: {name: k}}", Installed), crashing), ""},
	})
}
