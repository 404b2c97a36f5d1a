package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestHelmTimedOut(t *testing.T) {
	operated := func(name, status string) string { return Object(name, MadeBy("app"), status) }
	creatingCluster := operated("Cluster/db", `status: {phase: Setting up primary, conditions: [{type: Ready, status: "False", message: Cluster Is Not Ready}]}`)
	check(t, []situation{
		{"Flux gave up on it", of(gaveUp, creatingCluster), "HelmTimedOut: Helm timed out waiting for Cluster db (Setting up primary: Cluster Is Not Ready)."},
		{"a timeout names what it waits for", of(Release("app", "", "", Failed("timeout waiting for: [Bucket/tenant-a/b status: 'InProgress']"))), "HelmTimedOut: Helm timed out waiting for Bucket b."},
		{"a bare timeout", of(gaveUp), "HelmTimedOut: Helm timed out, trying to install app: context deadline exceeded."},
	})
}
