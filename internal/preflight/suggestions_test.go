package preflight_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
	pt "github.com/headroom-k8s/headroom/internal/preflight/preflighttest"
	"github.com/headroom-k8s/headroom/internal/values"
)

// oneStepUp is the next value that a field could have been given.
func oneStepUp(field, value string) string {
	if count, err := strconv.Atoi(value); err == nil && field == "spec.replicas" {
		return strconv.Itoa(count + 1)
	}
	amount := resource.MustParse(value)
	amount.Add(resource.MustParse(map[bool]string{true: "1m", false: "1Mi"}[strings.HasSuffix(field, "cpu")]))
	return amount.String()
}

func TestEverySuggestionPassesAndIsTheLargestThatDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	between := func(low, high int) int { return low + random.IntN(high-low+1) }
	suggestions := 0
	for range 60 {
		quota := fmt.Sprintf("limits.memory: %dMi, limits.cpu: %dm, requests.storage: %dGi", between(500, 30000), between(500, 20000), between(1, 60))
		engine := tenant(t, pt.Quota(quota, `limits.memory: 100Mi, limits.cpu: "0", requests.storage: "0"`),
			pt.Node("n1", fmt.Sprint(between(2, 20), "Gi")), pt.Node("n2", fmt.Sprint(between(2, 20), "Gi"))).Engine()
		memory := []string{"", fmt.Sprint(", memory: ", between(200, 16000), "Mi"), fmt.Sprint(", memory: ", between(1, 9), "G")}[random.IntN(3)]
		order := orderOf(t, pt.Application("Server", "a", fmt.Sprintf("{replicas: %d, preset: %s, size: %dGi, resources: {cpu: %d%s}}",
			between(1, 6), []string{"small", "large", "huge"}[random.IntN(3)], between(1, 80), between(1, 5), memory)))
		whole, _ := values.Parse(order.Object.JSON)
		denialsWith := func(field, value string) []v1alpha1.Finding {
			leaf, _ := whole.Find(values.ParsePath(field))
			changed, _ := manifest.FromJSON(whole.With(leaf.Path, leaf.Like(value), nil).JSON())
			return engine.Admit(t.Context(), preflight.Order{Object: changed}).Findings
		}
		original := engine.Admit(t.Context(), order).Findings
		for _, finding := range original {
			suggested := finding.Suggestion
			if suggested == nil {
				continue
			}
			suggestions++
			after := denialsWith(suggested.Field, suggested.Value)
			count := func(findings []v1alpha1.Finding) int {
				return len(slices.DeleteFunc(slices.Clone(findings), func(f v1alpha1.Finding) bool { return f.Reason != finding.Reason }))
			}
			if count(after) >= count(original) || len(after) >= len(original) {
				t.Errorf("%s with %s:\n%+v does not clear\n%s\n%+v", order.Object.JSON, quota, suggested, finding.Message, after)
			}
			if strings.Contains(finding.Message, " or less") && len(denialsWith(suggested.Field, oneStepUp(suggested.Field, suggested.Value))) <= len(after) {
				t.Errorf("%s with %s:\n%+v is not the largest", order.Object.JSON, quota, suggested)
			}
		}
	}
	if suggestions < 60 {
		t.Errorf("only %d suggestions were made", suggestions)
	}
}

func TestTheFieldIsFoundByTrialNotByName(t *testing.T) {
	w := tenant(t).Kind("Odd", "", map[string]string{"templates/pod.yaml": `{apiVersion: v1, kind: Pod, metadata: {name: p},
  spec: {containers: [{name: c, image: app, resources: {limits: {memory: {{ .Values.appetite }} }}}]}}`})
	expect(t, create(t, w, "Odd", "{resources: {memory: 64Gi}, replicas: 9, appetite: 9Gi}"), "deny",
		"OverQuota spec.appetite: spec.appetite (9Gi) exceeds tenant quota (8Gi available).",
		"  Set spec.appetite to 8Gi or less, or "+raiseQuota+".")
}

func TestAChartThatReadsOnlyWholeCoresIsOfferedWholeCores(t *testing.T) {
	w := tenant(t, pt.Quota(`limits.cpu: "2"`, `limits.cpu: "0"`)).Kind("Machine", "", map[string]string{"templates/pod.yaml": `
{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, resources: {limits: {cpu: {{ int64 .Values.cpu }} }}}]}}`})
	for _, spec := range []string{"{cpu: 3}", "{cpu: 16}"} {
		if got := create(t, w, "Machine", spec).Findings[0].Suggestion; got == nil || got.Value != "2" {
			t.Errorf("%s: got %v, want 2", spec, got)
		}
	}
}

func TestAPresetStaysInItsFamily(t *testing.T) {
	w := tenant(t).Kind("Sized", "", map[string]string{
		"values.schema.json": `{"properties":{"preset":{"enum":["t.1","t.2","t.3","t.4","t.5","m.4","m.9","x.9"]}}}`,
		"templates/pod.yaml": `{apiVersion: v1, kind: Pod, metadata: {name: p},
  spec: {containers: [{name: c, resources: {limits: {memory: {{ substr 2 3 .Values.preset }}Gi }}}]}}`,
	})
	for preset, want := range map[string]string{"m.9": "m.4", "x.9": "t.5"} {
		if got := create(t, w, "Sized", "{preset: "+preset+"}").Findings[0].Suggestion; got == nil || got.Value != want {
			t.Errorf("%s: got %v, want %s", preset, got, want)
		}
	}
}
