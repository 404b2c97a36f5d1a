package diagnose_test

import (
	"strings"
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestASecretWaitsForItsMaker(t *testing.T) {
	needs := func(secret string, more ...string) []string {
		return append(of(installing, deployment, pod(onNode, creating), Event("Pod/web-0", "FailedMount", `secret "`+secret+`" not found`, "1m")), more...)
	}
	certificate := func(meta string) string {
		return Object("Certificate/web", MadeBy("app")+meta, "spec: {secretName: tls}, status: {conditions: ["+NotReady("DoesNotExist", "Issuing")+"]}")
	}
	request := func(said string) string {
		return Object("CertificateRequest/web-1", OwnedBy("Certificate/web"), "status: {conditions: ["+NotReady("Pending", said)+"]}")
	}
	external := Object("ExternalSecret/keys", "", "status: {conditions: ["+NotReady("SecretSyncedError", "no data")+"]}")
	check(t, []situation{
		{"its issuer is missing", needs("tls", certificate(""), request("issuer own-ca not found")), "OperatorFailed: CertificateRequest web-1 reports an error: Pending: issuer own-ca not found."},
		{"it waits", needs("tls", certificate(""), request("Waiting on an order")),
			"SecretNotIssued: Pod web-0 waits for Secret tls, which Certificate web has not made: CertificateRequest web-1 is not ready: Pending: Waiting on an order."},
		{"it is not part of the release", needs("tls", strings.Replace(certificate(""), MadeBy("app"), "", 1), request("issuer own-ca not found")),
			"SecretNotIssued: Pod web-0 waits for Secret tls, which Certificate web has not made: CertificateRequest web-1 is not ready: Pending: issuer own-ca not found."},
		{"a release's values", of(Release("app", "", "", NotReady("ValuesError", `secrets "keys" not found`)), external),
			"SecretNotIssued: HelmRelease app waits for Secret keys, which ExternalSecret keys has not made: ExternalSecret keys is not ready: SecretSyncedError: no data."},
		{"a failing maker of another Secret", needs("tls", external), "SecretMissing: Pod web-0 needs Secret tls, which does not exist."},
		{"it is new", needs("tls", certificate(", creationTimestamp: @-1m")), ""},
		{"another Secret", needs("keys", certificate("")), "SecretMissing: Pod web-0 needs Secret keys, which does not exist."},
		{"an operator fails before it makes it", needs("db-superuser", Object("Cluster/db", MadeBy("app"), "status: {phase: Cluster cannot proceed, phaseReason: Unknown plugin}")),
			"OperatorFailed: Cluster db reports an error: Cluster cannot proceed: Unknown plugin."},
	})
}
