package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestJobFailed(t *testing.T) {
	const failed = `status: {failed: 1, conditions: [{type: Failed, status: "True", reason: BackoffLimitExceeded, message: Job has reached the limit}]}`
	exited := "phase: Failed, containerStatuses: [{name: app, state: {terminated: {exitCode: 3, message: no such table}}}]"
	jobPod := podOf("migrate-x", OwnedBy("Job/app-migrate"), onNode, exited)
	hook := Object("Job/app-migrate", "annotations: {helm.sh/hook: pre-install}", failed)
	hookFailed := Release("app", "", "", Failed("failed pre-install: job failed: BackoffLimitExceeded"))
	const jobCrash = "ExitedWithError: Container app in pod migrate-x exits with code 3: no such table."
	check(t, []situation{
		{"a Job under a Ready release", of(installed, Object("Job/app-migrate", MadeBy("app"), failed), jobPod), jobCrash},
		{"its pods are gone", of(hookFailed, hook), "JobFailed: Job app-migrate failed (BackoffLimitExceeded): Job has reached the limit."},
		{"a Job that passed on its second try", of(installed, Object("Job/app-migrate", MadeBy("app"), `status: {succeeded: 1, failed: 1}`), jobPod), ""},
		{"a CronJob's earlier run", of(installed, Object("CronJob/backup", MadeBy("app"), ""), Object("Job/app-migrate", OwnedBy("CronJob/backup"), failed), jobPod,
			Object("Job/backup-2", "creationTimestamp: @-5m, "+OwnedBy("CronJob/backup"), "status: {succeeded: 1}")), ""},
	})
}
