package diagnose_test

import (
	"encoding/json"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/diagnose"
	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// thin drops fields at random, as people do when they trim a snapshot.
func thin(random *rand.Rand, node any) {
	switch node := node.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(node)) {
			if random.IntN(9) == 0 && !slices.Contains([]string{"apiVersion", "kind", "metadata", "name", "namespace"}, key) {
				delete(node, key)
			}
			thin(random, node[key])
		}
	case []any:
		for _, element := range node {
			thin(random, element)
		}
	}
}

func TestAnyFieldMayBeMissing(t *testing.T) {
	whole := Parse(t, postgres, Release("app", appLabels, "dependsOn: [{name: db}]", Failed("context deadline exceeded")),
		Release("db", MadeBy("app"), "dependsOn: [{name: app}]", NotReady("DependencyNotReady", "no")), deployment, workload("StatefulSet/db", 2, 0),
		node("n1", "", "status: Unknown"), node("n2", "", `status: "True"`), class("local", "WaitForFirstConsumer"), claim("storageClassName: local", "phase: Pending"),
		pod(container+mounts, unschedulable("0/2 nodes")), podOf("a", MadeBy("app"), onNode, crashes("exitCode: 137, reason: OOMKilled")),
		podOf("b", OwnedBy("Job/j"), onNode, "phase: Failed, reason: Evicted"), podOf("c", OwnedBy("Cluster/c"), onNode, inInit(waits("ErrImagePull", "denied"))),
		Object("Job/j", MadeBy("db"), `status: {conditions: [{type: Failed, status: "True"}]}`), Object("Cluster/c", MadeBy("db"), "status: {phase: Failed}"),
		Object("Machine/m", MadeBy("app"), "status: {nodeRef: {}, phase: Running}"), Object("Service/s", MadeBy("app"), "spec: {type: LoadBalancer}"),
		Event("Pod/a", "Unhealthy", "Liveness probe failed", "1m"), Event("StatefulSet/db", "FailedCreate", "exceeded quota", "1m"))
	random := rand.New(rand.NewPCG(5, 8))
	for round := range 200 {
		var objects []*manifest.Object
		for _, object := range whole {
			var fields map[string]any
			if err := json.Unmarshal(object.JSON, &fields); err != nil {
				t.Fatal(err)
			}
			thin(random, fields)
			thinned, _ := manifest.From(fields)
			objects = append(objects, thinned)
		}
		world, err := cluster.NewSnapshot(objects)
		if err != nil {
			t.Fatal(err)
		}
		status, err := diagnose.One(t.Context(), world, target("hr", "app"), diagnose.Options{Now: Now, ForTenant: round%2 == 0})
		if err != nil || status.State == "" {
			t.Fatalf("round %d: got %+v, %v", round, status, err)
		}
		for _, cause := range status.Causes {
			if cause.Reason == "" || cause.Message == "" || cause.Actions[0].Label == "" {
				t.Errorf("round %d: got %+v", round, cause)
			}
		}
	}
}
