//go:build bench

package bench

import (
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
)

// The first tenant's quota has room for anything, so every node is filled.
func TestCapacityBesideADecision(t *testing.T) {
	j := startJudge(t, largestCluster)
	const spec = `{"image":"registry.example/app:%d","replicas":3,"resources":{"cpu":1,"memory":"4Gi"}}`
	for _, kind := range []string{"VllmInference", "Database"} {
		times := alternate(60, j.decide(0, kind, spec, ""), func() {
			question := preflight.Question{Bundle: preflight.Bundle{Objects: []*manifest.Object{j.order(0, kind, "new", spec)}}}
			if got := must(j.engine.Capacity(t.Context(), question)).Results[0]; got.Fits < largestCluster || !strings.HasSuffix(got.LimitedBy, "on the nodes") {
				t.Fatalf("%s: %+v", kind, got)
			}
		})
		recordAtMost("How many more fit at 5,000 nodes, beside a decision: "+kind, inMillis(times[1]), inMillis(times[0]), float64(times[1])/float64(times[0]), 10)
	}
}
