package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestDependencyNotReady(t *testing.T) {
	waiting := func(name, meta, on string) string {
		return Release(name, meta, "dependsOn: [{name: "+on+"}]", NotReady("DependencyNotReady", "dependency 'tenant-a/"+on+"' is not ready"))
	}
	crashing := podOf("db-0", MadeBy("db"), onNode, crashes("exitCode: 1"))
	check(t, []situation{
		{"a dependency that is not at hand", of(waiting("app", "", "db")), "ReleaseNotReady: HelmRelease app waits for another release: dependency 'tenant-a/db' is not ready."},
		{"a dependency's own cause", of(waiting("app", "", "db"), Release("db", "", "", Installing), crashing),
			"ReleaseNotReady: HelmRelease app waits for HelmRelease tenant-a/db, which is not ready: Container app in pod db-0 exits with code 1."},
		{"a sibling is the root cause", of(installing, waiting("web", MadeBy("app"), "db"), Release("db", MadeBy("app"), "", Installing), crashing), "ExitedWithError: Container app in pod db-0 exits with code 1."},
		{"a sibling that is starting", of(installing, waiting("web", MadeBy("app"), "db"), Release("db", MadeBy("app"), "", Installing)), ""},
		{"a dependency has just become ready", of(waiting("app", "", "db"), Release("db", "", "", `{type: Ready, status: "True", lastTransitionTime: @-9s}`)), ""},
		{"it has long been ready", of(waiting("app", "", "db"), Release("db", "", "", Installed)), "ReleaseNotReady: HelmRelease app waits for another release: dependency 'tenant-a/db' is not ready."},
		{"a circle", of(waiting("app", "", "db"), waiting("db", "", "app")), "DependencyCycle: HelmRelease app waits for db, which waits for app, which closes a circle."},
	})
}
