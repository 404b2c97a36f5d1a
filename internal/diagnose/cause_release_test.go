package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestHelmErrors(t *testing.T) {
	var situations []situation
	for code, said := range map[string]string{
		"RefusedBySchema":   "values don't meet the specifications of the schema(s) in the following chart(s): app: - at '/replicas': got string",
		"HelmRenderFailed":  `execution error at (app/templates/vm.yaml:3:4): Secret "keys" not found`,
		"KindNotServed":     `no matches for kind "Kafka" in version "kafka.strimzi.io/v1beta2" ensure CRDs are installed first`,
		"OwnershipConflict": `Service "web" exists and cannot be imported into the current release: invalid ownership metadata`,
		"FieldImmutable":    `Deployment.apps "web" is invalid: spec.selector: field is immutable`,
		"RefusedAsInvalid":  `Deployment.apps "web" is invalid: spec.template: Required value`,
		"RefusedByWebhook":  `admission webhook "vcluster.cnpg.io" denied the request: memory is below shared_buffers`,
		"ReleaseLocked":     `"app" has no deployed releases`,
		"HelmFailed":        "etcdserver: request is too large",
	} {
		situations = append(situations, situation{code, of(Release("app", "", "", Failed(said))), code + ": Helm could not install app: " + said + "."})
	}
	const released = `{type: Released, status: "False", reason: UpgradeFailed, message: "template: boom", observedGeneration: 1}`
	check(t, append(situations,
		situation{"during the retry", of(Release("app", "generation: 1", "", Installing+", "+released)), "HelmRenderFailed: Helm could not upgrade app: template: boom."},
		situation{"after the spec was mended", of(Release("app", "generation: 2", "", Installing+", "+released)), ""},
		situation{"after a rollback", of(Release("app", "", "", NotReady("RollbackSucceeded", "rolled back")+", "+released)), "HelmRenderFailed: Helm could not upgrade app: template: boom."},
		situation{"the error is in Helm's log", of(gaveUp, Event("HelmRelease/app", "InstallFailed", "deadline\n\nLast Helm logs:\n\nwarning: exceeded quota", "1m")), "RefusedByQuota: Helm could not install app: warning: exceeded quota."},
		situation{"a timeout names what it waits for", of(Release("app", "", "", Failed("timeout waiting for: [Bucket/tenant-a/b status: 'InProgress']"))), "HelmTimedOut: Helm timed out waiting for Bucket b."},
		situation{"a bare timeout", of(gaveUp), "HelmTimedOut: Helm timed out, trying to install app: context deadline exceeded."},
		situation{"in a nested release", of(gaveUp, Release("db", MadeBy("app"), "", Failed("template: boom"))), "HelmRenderFailed: Helm could not install db: template: boom."},
	))
}

func TestBlockedReleases(t *testing.T) {
	waiting := func(name, meta, on string) string {
		return Release(name, meta, "dependsOn: [{name: "+on+"}]", NotReady("DependencyNotReady", "dependency 'tenant-a/"+on+"' is not ready"))
	}
	source := Object("ExternalArtifact/app", "namespace: cozy-system", `status: {conditions: [`+NotReady("BuildFailed", "no such directory")+`]}`)
	crashing := podOf("db-0", MadeBy("db"), onNode, crashes("exitCode: 1"))
	check(t, []situation{
		{"suspended", of(Release("app", "", "suspend: true", "")), "ReleaseSuspended: HelmRelease app is suspended, so Flux applies no change to it."},
		{"never reconciled", of(Release("app", "", "", "")), "NeverReconciled: HelmRelease app has never been reconciled: helm-controller has not looked at it."},
		{"a change that nobody saw", of(Release("app", "generation: 3", "", `{type: Ready, status: "True", observedGeneration: 2}`)),
			"ChangeNotSeen: HelmRelease app was changed, and helm-controller has not looked at generation 3."},
		{"the source's own error", of(Release("app", "", "", NotReady("SourceNotReady", "not ready")), source),
			"ChartSourceNotReady: HelmRelease app cannot get its chart from ExternalArtifact app: BuildFailed: no such directory."},
		{"a source that the snapshot lacks", of(Release("app", "", "", NotReady("ArtifactFailed", "could not get Source object"))), "ChartSourceNotReady: HelmRelease app cannot get its chart: could not get Source object."},
		{"a failing source under a Ready release", of(installed, source), ""},
		{"values", of(Release("app", "", "", NotReady("ValuesError", `could not resolve Secret chart values reference: secrets "extra" not found`))), "SecretMissing: HelmRelease app needs Secret extra, which does not exist."},
		{"a dependency that is not at hand", of(waiting("app", "", "db")), "ReleaseNotReady: HelmRelease app waits for another release: dependency 'tenant-a/db' is not ready."},
		{"a dependency's own cause", of(waiting("app", "", "db"), Release("db", "", "", Installing), crashing),
			"ReleaseNotReady: HelmRelease app waits for HelmRelease tenant-a/db, which is not ready: Container app in pod db-0 exits with code 1."},
		{"a sibling is the root cause", of(installing, waiting("web", MadeBy("app"), "db"), Release("db", MadeBy("app"), "", Installing), crashing), "ExitedWithError: Container app in pod db-0 exits with code 1."},
		{"a sibling that is starting", of(installing, waiting("web", MadeBy("app"), "db"), Release("db", MadeBy("app"), "", Installing)), ""},
		{"a circle", of(waiting("app", "", "db"), waiting("db", "", "app")), "DependencyCycle: HelmRelease app waits for db, which waits for app, which closes a circle."},
		{"releases that claim each other", of(Release("app", MadeBy("db"), "", Installed), Release("db", MadeBy("app"), "", Installed)), ""},
		{"a release for another cluster", of(installed, Release("db", MadeBy("app"), "kubeConfig: {secretRef: {name: k}}", Installed), crashing), ""},
		{"Headroom's own text", of(Release("app", "", "", `{type: Ready, status: Unknown, reason: QuotaExceeded, message: exceeded quota, lastTransitionTime: @-1m}`),
			Object("Event/own", "", "type: Warning, reason: InstallFailed, message: exceeded quota, source: {component: headroom}, lastTimestamp: @-1m, involvedObject: {kind: HelmRelease, name: app}")), ""},
	})
}
