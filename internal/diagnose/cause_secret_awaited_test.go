package diagnose_test

import (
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
	check(t, []situation{
		{"its issuer is missing", needs("tls", certificate(""), request("issuer own-ca not found")), "OperatorFailed: CertificateRequest web-1 reports an error: Pending: issuer own-ca not found."},
		{"it waits", needs("tls", certificate(""), request("Waiting on an order")),
			"SecretNotIssued: Pod web-0 waits for Secret tls, which Certificate web has not made: CertificateRequest web-1 is not ready: Pending: Waiting on an order."},
		{"it is new", needs("tls", certificate(", creationTimestamp: @-1m")), ""},
		{"another Secret", needs("keys", certificate("")), "SecretMissing: Pod web-0 needs Secret keys, which does not exist."},
		{"an operator fails before it makes it", needs("db-superuser", Object("Cluster/db", MadeBy("app"), "status: {phase: Cluster cannot proceed, phaseReason: Unknown plugin}")),
			"OperatorFailed: Cluster db reports an error: Cluster cannot proceed: Unknown plugin."},
	})
}
