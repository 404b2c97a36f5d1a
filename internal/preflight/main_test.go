package preflight_test

import (
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/preflight"
	pt "github.com/headroom-k8s/headroom/internal/preflight/preflighttest"
)

func TestMain(m *testing.M) { pt.Main(m) }

// tenant has 8Gi of quota left, a large node, two storage classes and the kind Server.
func tenant(t *testing.T, manifests ...string) *pt.World {
	return pt.New(t, pt.Node("n1", "256Gi"), pt.Class("local"), pt.Class("replicated"), pt.Platform("_cluster: {}"),
		pt.Quota("limits.memory: 8Gi", `limits.memory: "0"`)).Kind("Server", "", pt.ServerChart("")).Add(manifests...)
}

func orderOf(t *testing.T, manifest string) preflight.Order {
	return preflight.Order{Object: pt.Parse(t, manifest)[0]}
}

func create(t *testing.T, w *pt.World, kind, spec string) v1alpha1.Result {
	return w.Engine().Admit(t.Context(), orderOf(t, pt.Application(kind, "a", spec))).Result
}

func update(t *testing.T, w *pt.World, kind, old, spec string) v1alpha1.Result {
	order := orderOf(t, pt.Application(kind, "a", spec))
	order.Old = pt.Parse(t, pt.Application(kind, "a", old))[0]
	return w.Engine().Admit(t.Context(), order).Result
}

// said is the verdict and then each finding's code, field and message.
func said(result v1alpha1.Result) string {
	lines := []string{string(result.Verdict)}
	for _, finding := range result.Findings {
		lines = append(lines, finding.Code+" "+finding.Field+": "+finding.Message)
	}
	return strings.Join(lines, "\n")
}

func expect(t *testing.T, result v1alpha1.Result, want ...string) {
	t.Helper()
	if got := said(result); got != strings.Join(want, "\n") {
		t.Errorf("got\n%s\nwant\n%s", got, strings.Join(want, "\n"))
	}
}

// expectCodes checks the verdict and the findings' codes, for tests that are not about wording.
func expectCodes(t *testing.T, result v1alpha1.Result, want string) {
	t.Helper()
	got := []string{string(result.Verdict)}
	for _, finding := range result.Findings {
		got = append(got, finding.Code)
	}
	if strings.Join(got, " ") != want {
		t.Errorf("got\n%s\nwant %s", said(result), want)
	}
}
