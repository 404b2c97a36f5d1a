package preflight_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/preflight"
	pt "github.com/headroom-k8s/headroom/internal/preflight/preflighttest"
)

const raiseQuota = "ask an administrator to raise limits.memory in quota tenant-quota"

func TestMessages(t *testing.T) {
	w := tenant(t)
	for spec, want := range map[string][]string{
		"null":                       {"allow"},
		"{resources: {memory: 8Gi}}": {"allow"},
		"[1]":                        {"deny", "MalformedSpec spec: spec must be an object, not a list."},
		"large":                      {"deny", "MalformedSpec spec: spec must be an object, not a string."},
		"{resources: {memory: 16Gi}}": {"deny",
			"OverQuota spec.resources.memory: spec.resources.memory (16Gi) exceeds tenant quota (8Gi available).",
			"  Set spec.resources.memory to 8Gi or less, or " + raiseQuota + "."},
		"{replicas: 3, resources: {memory: 4Gi}}": {"deny",
			"OverQuota spec.resources.memory: spec.resources.memory (4Gi) needs 12Gi in all and exceeds tenant quota (8Gi available).",
			"  server-a 3 × 4Gi",
			"  Set spec.resources.memory to 2730Mi or less, or " + raiseQuota + "."},
		"{replicas: 11}": {"deny",
			"OverQuota spec.replicas: spec.replicas (11) needs 11Gi in all and exceeds tenant quota (8Gi available).",
			"  server-a 11 × 1Gi",
			"  Set spec.replicas to 8 or less, or " + raiseQuota + "."},
		"{preset: huge}": {"deny",
			"OverQuota spec.preset: spec.preset (huge) needs 24Gi in all and exceeds tenant quota (8Gi available).",
			"  Set spec.preset to large, or " + raiseQuota + "."},
		"{size: 1Gi, storageClass: replicatd}": {"deny",
			"UnknownStorageClass spec.storageClass: spec.storageClass (replicatd) names StorageClass replicatd, which does not exist.",
			"  Usable classes: local and replicated; the nearest spelling is replicated",
			"  Set spec.storageClass to replicated, or ask an administrator to create StorageClass replicatd."},
		"{resources: {memory: 4GB}}": {"deny",
			"NotAQuantity spec.resources.memory: spec.resources.memory (4GB) is not a quantity.", "  Set spec.resources.memory to 4Gi."},
		"{preset: smal}": {"deny",
			"SchemaRefused spec.preset: spec.preset (smal) must be nano, small, large or huge.", "  Set spec.preset to small."},
		"{replicas: three}": {"deny", "SchemaRefused spec.replicas: spec.replicas (three) must be an integer, not a string."},
		`{replicas: "3"}`: {"deny",
			"SchemaRefused spec.replicas: spec.replicas (3) must be an integer, not a string.", "  Set spec.replicas to 3, without quotes."},
		`{resources: {memory: 128m}}`: {"deny",
			"MemoryInMillis spec.resources.memory: spec.resources.memory (128m) is under 1Mi: m means thousandths of a byte.",
			"  Set spec.resources.memory to 128Mi."},
	} {
		t.Run(spec, func(t *testing.T) { expect(t, create(t, w, "Server", spec), want...) })
	}
}

func TestWhenNoValueFitsTheAdministratorIsToldByHowMuch(t *testing.T) {
	w := tenant(t, pt.Quota("limits.memory: 8Gi, requests.memory: 8Gi", "limits.memory: 8Gi, requests.memory: 8Gi"))
	expect(t, create(t, w, "Server", "{resources: {memory: 2Gi}}"), "deny",
		"OverQuota spec.resources.memory: spec.resources.memory (2Gi) exceeds tenant quota (0 available).",
		"  Also short: requests.memory in quota tenant-quota, by 2Gi",
		"  No value of spec.resources.memory alone fits: "+raiseQuota+" by 2Gi.")
}

func TestOneSuggestionAnswersQuotaAndNodes(t *testing.T) {
	result := create(t, tenant(t, pt.Node("n1", "6Gi")), "Server", "{resources: {memory: 16Gi}}")
	expectCodes(t, result, "deny OverQuota NoNodeFits")
	for _, finding := range result.Findings {
		if finding.Suggestion == nil || finding.Suggestion.Value != "6Gi" {
			t.Errorf("%s suggests %v, want 6Gi", finding.Code, finding.Suggestion)
		}
	}
}

func TestADenialTakesFewRenderingsAndARepeatNone(t *testing.T) {
	w := tenant(t)
	engine, order := w.Engine(), orderOf(t, pt.Application("Server", "a", "{replicas: 3, resources: {memory: 100Gi}}"))
	first := engine.Admit(t.Context(), order)
	renderings := w.Renderings.Load()
	if renderings > 7 {
		t.Errorf("the denial took %d renderings", renderings)
	}
	if again := engine.Admit(t.Context(), order); said(again.Result) != said(first.Result) || w.Renderings.Load() != renderings {
		t.Errorf("the repeat took %d more renderings and said\n%s", w.Renderings.Load()-renderings, said(again.Result))
	}
}

func TestUpdates(t *testing.T) {
	overQuota := pt.Quota("limits.memory: 8Gi", "limits.memory: 12Gi")
	for name, c := range map[string]struct{ quota, old, spec, want string }{
		"only the growth is charged":     {pt.Quota("limits.memory: 8Gi", "limits.memory: 6Gi"), "{replicas: 6}", "{replicas: 8}", "allow"},
		"growth past the quota":          {pt.Quota("limits.memory: 8Gi", "limits.memory: 6Gi"), "{replicas: 6}", "{replicas: 9}", "deny OverQuota"},
		"shrinking while over quota":     {overQuota, "{replicas: 12}", "{replicas: 10}", "allow"},
		"a harmless edit over quota":     {overQuota, "{replicas: 12}", "{replicas: 12, port: 1}", "allow"},
		"defaults filled in":             {overQuota, "{replicas: 12}", "{replicas: 12, preset: small}", "allow"},
		"repairing a spec":               {"", "{replicas: three}", "{replicas: 3}", "allow"},
		"an edit beside an old mistake":  {"", "{replicas: three}", "{replicas: three, port: 1}", "warn SchemaRefused"},
		"a new mistake":                  {"", "{replicas: 3}", "{replicas: three}", "deny SchemaRefused"},
		"an unchanged malformed spec":    {"", "[1]", "[1]", "allow"},
		"repairing a malformed spec":     {"", "[1]", "{}", "allow"},
		"a stuck order that grows again": {"", "{preset: huge}", "{preset: huge, replicas: 2}", "deny OverQuota"},
	} {
		t.Run(name, func(t *testing.T) { expectCodes(t, update(t, tenant(t, c.quota), "Server", c.old, c.spec), c.want) })
	}
}

func TestCreatingWhatIsStoredIsAnUpdate(t *testing.T) {
	w := tenant(t, pt.Quota("limits.memory: 8Gi", "limits.memory: 6Gi"), pt.Stored("Server", "a", "{replicas: 6}", time.Hour, ""))
	expectCodes(t, create(t, w, "Server", "{replicas: 7}"), "allow")
}

func TestATerminatingObjectIsNotJudged(t *testing.T) {
	order := orderOf(t, strings.Replace(pt.Application("Server", "a", "{preset: huge}"), "name: a", `name: a, deletionTimestamp: "2026-01-01T00:00:00Z"`, 1))
	if decision := tenant(t).Engine().Admit(t.Context(), order); decision.Skipped != preflight.SkippedTerminating || said(decision.Result) != "allow" {
		t.Errorf("skipped %q: %s", decision.Skipped, said(decision.Result))
	}
}

func TestRequirements(t *testing.T) {
	w := tenant(t).Kind("Picky", `
- {rule: "spec.replicas % 2 == 1", message: A majority needs an odd number.}
- {minimum: {memory: 512Mi}}
- {when: "has(spec.gpu) && spec.gpu", allocatable: {nvidia.com/gpu: 1}, message: It needs a GPU.}`, pt.ServerChart(""))
	expect(t, create(t, w, "Picky", "{replicas: 2}"), "deny",
		"RuleNotMet spec.replicas: spec.replicas (2) breaks the rule spec.replicas % 2 == 1.", "  A majority needs an odd number.", "  Set spec.replicas to 3.")
	expect(t, create(t, w, "Picky", "{resources: {memory: 100Mi}}"), "deny",
		"BelowRequiredMinimum spec.resources.memory: spec.resources.memory (100Mi) is below the required minimum: its largest container gets 100Mi of memory and needs 512Mi.",
		"  Set spec.resources.memory to 512Mi.")
	expect(t, create(t, w, "Picky", "{gpu: true}"), "deny",
		"RequiredNodesMissing spec.gpu: spec.gpu (true) requires 1 node with 1 nvidia.com/gpu, and the cluster has 0.",
		"  It needs a GPU.", "  The most nvidia.com/gpu on a node is 0", "  Set spec.gpu to false, or ask an administrator to add 1 such node.")
	expect(t, create(t, w, "Picky", "{replicas: 11}"), "deny",
		"OverQuota spec.replicas: spec.replicas (11) needs 11Gi in all and exceeds tenant quota (8Gi available).",
		"  picky-a 11 × 1Gi", "  Set spec.replicas to 7, or "+raiseQuota+".")
	expectCodes(t, create(t, w, "Picky", "{resources: {memory: 128m}}"), "deny MemoryInMillis")
	expectCodes(t, update(t, w, "Picky", "{}", "{gpu: true}"), "deny RequiredNodesMissing")
	expectCodes(t, update(t, w, "Picky", "{gpu: true, replicas: 4}", "{gpu: true, replicas: 2}"), "warn RequiredNodesMissing")

	w.Add(pt.Policy("lenient", "{kinds: [Picky], requirements: []}"))
	expectCodes(t, create(t, w, "Picky", "{replicas: 2}"), "allow")

	w.Kind("Broken", "{nodez: 1}", pt.ServerChart("")).Kind("Failing", "{rule: spec.absent > 1}", pt.ServerChart(""))
	expectCodes(t, create(t, w, "Broken", "{}"), "warn BadRequirements")
	expectCodes(t, create(t, w, "Failing", "{preset: huge}"), "deny OverQuota BadRequirements")
}

// lagging is a cache that shows one cluster while the API server has another.
type lagging struct {
	cluster.Source
	live cluster.Source
}

func (l lagging) Confirmed(context.Context, string) (cluster.Source, error) {
	if l.live == nil {
		return nil, errors.New("down")
	}
	return l.live, nil
}

// justRead is a source whose namespace was read from the API server.
type justRead struct{ cluster.Source }

func (j justRead) View() *cluster.View {
	view := cluster.NewSharedView(j.Source.View())
	view.SetConfirmed("tenant-a")
	return view.View()
}

func TestADenialIsConfirmedLive(t *testing.T) {
	w := tenant(t)
	config := w.Config()
	cached := config.Source
	for name, c := range map[string]struct {
		live cluster.Source
		want string
	}{
		"still short":     {tenant(t).Snapshot(), "deny OverQuota"},
		"raised just now": {tenant(t, pt.Quota("limits.memory: 32Gi", `limits.memory: "0"`)).Snapshot(), "allow"},
		"used by pods":    {justRead{tenant(t, liveServer("b", "b", 2)...).Add(pt.Quota("limits.memory: 25Gi", "limits.memory: 2Gi")).Snapshot()}, "deny OverQuota"},
		"used by nothing": {justRead{tenant(t, pt.Quota("limits.memory: 25Gi", "limits.memory: 2Gi")).Snapshot()}, "warn OverQuota"},
		"no answer":       {nil, "warn OverQuota NotConfirmed"},
	} {
		t.Run(name, func(t *testing.T) {
			config.Source = lagging{cached, c.live}
			expectCodes(t, preflight.New(config).Admit(t.Context(), orderOf(t, pt.Application("Server", "a", "{preset: huge}"))).Result, c.want)
		})
	}
}
