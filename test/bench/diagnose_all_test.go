//go:build bench

package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/diagnose"
	"github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

func TestDiagnoseAllOnTenTimesTheApplications(t *testing.T) {
	const usual = 200
	for _, c := range []struct {
		layout       string
		perNamespace int
	}{{"five to a namespace", 5}, {"in one namespace", 10 * usual}} {
		times := alternate(9, diagnoseAll(t, usual, c.perNamespace), diagnoseAll(t, 10*usual, c.perNamespace))
		recordAtMost(fmt.Sprintf("diagnose -A of %d applications %s, beside %d", 10*usual, c.layout, usual),
			inMillis(times[1]), inMillis(times[0]), float64(times[1])/float64(times[0]), 10)
	}
}

// diagnoseAll returns the work of the command on a snapshot's bytes, in which every tenth application crashes.
func diagnoseAll(t *testing.T, applications, perNamespace int) func() {
	healthy := diagnosedApplication(t, 1, `conditions: [{type: Ready, status: "True"}]`)
	crashing := diagnosedApplication(t, 0, "containerStatuses: [{name: app, state: {terminated: {exitCode: 1}}}]")
	var snapshot []byte
	for i := range applications {
		objects := healthy
		if i%10 == 0 {
			objects = crashing
		}
		snapshot = append(snapshot, strings.NewReplacer("NAME", fmt.Sprint("app-", i), diagnosetest.Namespace, tenant(i/perNamespace)).Replace(objects)...)
	}
	return func() {
		reader := must(cluster.NewSnapshot(must(manifest.Parse("snapshot.json", snapshot))))
		all := must(diagnose.All(t.Context(), reader, "", diagnose.Options{Now: diagnosetest.Now}))
		if broken := applications / 10; len(all) != applications || len(all[broken-1].Causes) != 1 || len(all[broken].Causes) != 0 {
			t.Fatalf("of %d applications, the first %d must have a cause and no other", len(all), broken)
		}
	}
}

func diagnosedApplication(t *testing.T, ready int, podStatus string) string {
	workload := fmt.Sprintf("status: {observedGeneration: 1, replicas: 1, readyReplicas: %d}", ready)
	var lines strings.Builder
	for _, object := range diagnosetest.Parse(t,
		diagnosetest.Release("NAME", "", "", diagnosetest.Installed),
		diagnosetest.Object("Deployment/NAME", diagnosetest.MadeBy("NAME"), workload),
		diagnosetest.Object("Service/NAME", diagnosetest.MadeBy("NAME"), "spec: {selector: {app: NAME}}"),
		diagnosetest.Object("ReplicaSet/NAME-1", diagnosetest.OwnedBy("Deployment/NAME"), workload),
		diagnosetest.Object("Pod/NAME-1-a", "labels: {app: NAME}, "+diagnosetest.OwnedBy("ReplicaSet/NAME-1"),
			"spec: {nodeName: n1, containers: [{name: app}]}, status: {phase: Running, "+podStatus+"}"),
	) {
		lines.WriteString(string(object.JSON) + "\n")
	}
	return lines.String()
}
