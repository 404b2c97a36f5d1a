package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestJobHeldBySidecar(t *testing.T) {
	job := func(written, beside, ended string) []string {
		return of(installing, Object("Job/migrate", MadeBy("app"), "spec: {template: {spec: {containers: ["+written+"]}}}"),
			podOf("migrate-x", OwnedBy("Job/migrate"), onNode, `phase: Running, conditions: [{type: Ready, status: "False"}], containerStatuses: [`+
				"{name: app, state: {terminated: {exitCode: 0, finishedAt: "+ended+"}}}, {name: "+beside+", ready: true, state: {running: {}}}]"))
	}
	check(t, []situation{
		{"an injected container", job("{name: app}", "mesh", "@-9m"), "JobHeldBySidecar: Pod migrate-x has done its work, and container mesh keeps it from ending."},
		{"it may be stopping", job("{name: app}", "mesh", "@-9s"), ""},
		{"a second piece of work", job("{name: app}, {name: upload}", "upload", "@-9m"), ""},
	})
}
