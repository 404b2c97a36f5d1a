package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestHelmFailed(t *testing.T) {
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
		situation{"in a nested release", of(gaveUp, Release("db", MadeBy("app"), "", Failed("template: boom"))), "HelmRenderFailed: Helm could not install db: template: boom."},
	))
}

func TestHelmFailedOnAHook(t *testing.T) {
	hookFailed := Release("app", "", "", Failed("failed pre-install: job failed: BackoffLimitExceeded"))
	check(t, []situation{
		{"the hook is gone", of(hookFailed), "HookFailed: Helm could not install app: failed pre-install: job failed: BackoffLimitExceeded."},
	})
}

func TestHeadroomsOwnTextIsNoEvidence(t *testing.T) {
	check(t, []situation{
		{"Headroom's own text", of(Release("app", "", "", `{type: Ready, status: Unknown, reason: QuotaExceeded, message: exceeded quota, lastTransitionTime: @-1m}`),
			Object("Event/own", "", "type: Warning, reason: InstallFailed, message: exceeded quota, source: {component: headroom}, lastTimestamp: @-1m, involvedObject: {kind: HelmRelease, name: app}")), ""},
	})
}

func TestARollbackThatFailsHidesNoError(t *testing.T) {
	after := func(said string) []string {
		return of(Release("app", "", "", NotReady("RollbackFailed", "no ConfigMap found")+`, {type: Released, status: "False", reason: UpgradeFailed, message: `+said+`}`))
	}
	checkAdvice(t, []advised{
		{"a refusal", after("Service web is invalid"), "RefusedAsInvalid", "Undoing the attempt failed too: no ConfigMap found."},
		{"a timeout", after("context deadline exceeded"), "HelmFailed", "Helm could not roll back app: no ConfigMap found."},
	})
}
