package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/policy"
	"github.com/headroom-k8s/headroom/internal/reason"
)

// policies are named p0, p1 and so on.
func policies(t *testing.T, specs ...string) []*manifest.Object {
	t.Helper()
	var all []*manifest.Object
	for i, spec := range specs {
		objects, err := manifest.Parse("policy.yaml", fmt.Appendf(nil, "apiVersion: headroom.cozystack.io/v1alpha1\nkind: HeadroomPolicy\nmetadata: {name: p%d}\nspec: %s", i, spec))
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, objects...)
	}
	return all
}

func settings(t *testing.T, specs ...string) policy.Settings {
	return policy.NewSet(policies(t, specs...)).For(map[string]string{"tier": "free"}, "Redis")
}

func TestPrecedence(t *testing.T) {
	const selector = "namespaceSelector: {matchLabels: {tier: free}}"
	for name, c := range map[string]struct{ loser, winner string }{
		"priority over kinds":       {"kinds: [Redis]", "priority: 1"},
		"kinds over a selector":     {selector, "kinds: [redis]"},
		"a selector over the rest":  {"priority: 0", selector},
		"a match over a priority":   {"priority: 9, kinds: [Kafka]", "priority: 0"},
		"a valid one over a broken": {"priority: 9, nodeReservePercent: 99", "priority: 0"},
	} {
		if got := settings(t, "{actions: {quota: audit}, "+c.loser+"}", "{actions: {quota: warn}, "+c.winner+"}").Actions.Quota; got != v1alpha1.ActionWarn {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestEachSettingComesFromTheFirstPolicyThatSetsItAndListsAddUp(t *testing.T) {
	got := settings(t, "{actions: {quota: warn}, nodeReservePercent: 0, passingTaints: [a], exempt: {users: [ci-*]}}",
		"{actions: {quota: audit, storage: audit}, nodeReservePercent: 20, passingTaints: [b], exempt: {groups: [ops]}}")
	if text := fmt.Sprint(got.Actions.Quota, " ", got.Actions.Storage, " ", got.Capacity.NodeReservePercent, got.Capacity.PassingTaints,
		got.ExemptsUser("ci-1", nil), got.ExemptsUser("x", []string{"ops"}), got.ExemptsUser("x", nil)); text != "warn audit 0 [a b] true true false" {
		t.Error(text)
	}
}

func TestActionsByOutlook(t *testing.T) {
	for actions, want := range map[string]string{
		"{}":                              "[deny warn warn warn]",
		"{notNow: deny, unchecked: deny}": "[deny deny warn deny]",
		"{notNow: deny, quota: audit}":    "[audit audit audit warn]",
		`{notNow: "off"}`:                 "[deny off warn warn]",
	} {
		var got []v1alpha1.Action
		for outlook := finding.Never; outlook <= finding.Unknown; outlook++ {
			got = append(got, settings(t, "{actions: "+actions+"}").ActionFor(&finding.Finding{Code: reason.OverQuota, Outlook: outlook}))
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, want %s", actions, got, want)
		}
	}
}

func TestValidateNamesTheField(t *testing.T) {
	for spec, want := range map[string]string{
		"{actions: {quota: off}}":               `spec.actions: YAML reads a bare off as false; write "off" in quotes`,
		"{actions: {quota: block}}":             `spec.actions.quota: Unsupported value: "block": supported values: "deny", "warn", "audit", "off"`,
		"{actoins: {}}":                         `spec: unknown field "actoins"`,
		"{exempt: {users: ['*-ci']}}":           "spec.exempt.users[0]: must be a name, with * only at its end",
		"{nodePools: [{name: a, maxNodes: 1}]}": "spec.nodePools[0].allocatable: needs cpu and memory",
		"{requirements: [{rule: '1'}]}":         "spec.requirements[0].rule: must give true or false, not int",
	} {
		if err := policy.Validate(policies(t, spec)[0]); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", spec, err, want)
		}
	}
}

func TestAdditionalRequirementsAddUp(t *testing.T) {
	got := settings(t, "{additionalRequirements: [{rule: spec.a}]}", "{additionalRequirements: [{rule: spec.b}], requirements: []}",
		"{additionalRequirements: [{rule: spec.c}], kinds: [Kafka]}")
	if len(got.AdditionalRequirements) != 2 || got.AdditionalRequirements[1].Rule != "spec.b" || got.Requirements == nil {
		t.Errorf("got %+v", got)
	}
}

func TestAnActionForACodeWins(t *testing.T) {
	got := settings(t, `{codeActions: {QuotaValueMissing: "off"}}`,
		"{actions: {storage: audit}, codeActions: {QuotaValueMissing: warn, SurgeOverQuota: deny, VolumeTooLarge: deny}}")
	for _, c := range []struct {
		code    reason.Code
		outlook finding.Outlook
		want    v1alpha1.Action
	}{
		{reason.QuotaValueMissing, finding.Never, v1alpha1.ActionOff},
		{reason.OverQuota, finding.Never, v1alpha1.ActionDeny},
		{reason.SurgeOverQuota, finding.NotNow, v1alpha1.ActionDeny},
		{reason.VolumeTooLarge, finding.Never, v1alpha1.ActionDeny},
		{reason.VolumeTooLarge, finding.Unproved, v1alpha1.ActionWarn},
		{reason.NoFreeVolume, finding.Never, v1alpha1.ActionAudit},
	} {
		if action := got.ActionFor(&finding.Finding{Code: c.code, Outlook: c.outlook}); action != c.want {
			t.Errorf("%s with outlook %d: got %s, want %s", c.code, c.outlook, action, c.want)
		}
	}
}

func TestBrokenCodeActionsAndAdditionalRequirements(t *testing.T) {
	for spec, want := range map[string]string{
		"{codeActions: {OverQouta: warn}}":        "spec.codeActions[OverQouta]: is not a finding's code; the nearest is OverQuota",
		"{codeActions: {OverQuota: never}}":       `spec.codeActions[OverQuota]: Unsupported value: "never"`,
		"{codeActions: {OverQuota: false}}":       `spec.codeActions: YAML reads a bare off as false; write "off" in quotes`,
		"{additionalRequirements: [{rule: '('}]}": "spec.additionalRequirements[0]",
	} {
		if got := fmt.Sprint(policy.Validate(policies(t, spec)[0])); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s", spec, got)
		}
	}
}

func TestShadows(t *testing.T) {
	const free, paid = "namespaceSelector: {matchLabels: {tier: free}}", "namespaceSelector: {matchLabels: {tier: paid}}"
	const notFree = "namespaceSelector: {matchExpressions: [{key: tier, operator: NotIn, values: [free]}]}"
	for name, c := range map[string]struct{ first, second, want string }{
		"requirements": {"kinds: [Redis], requirements: [{rule: spec.a}]", "kinds: [redis], requirements: [{rule: spec.b}]",
			"[Policy p0 overrides spec.requirements. Use spec.additionalRequirements to have both hold.]"},
		"in part": {free + ", actions: {quota: warn}, codeActions: {OverQuota: warn}", "actions: {quota: deny, storage: warn}, codeActions: {OverQuota: audit}",
			"[Policy p0 overrides spec.actions.quota and spec.codeActions.OverQuota where both apply.]"},
		"overlapping selectors":   {paid + ", nodeReservePercent: 1", notFree + ", nodeReservePercent: 2", "[Policy p0 overrides spec.nodeReservePercent where both apply.]"},
		"the same value":          {"actions: {quota: warn}", "actions: {quota: warn}", "[]"},
		"additional requirements": {"additionalRequirements: [{rule: spec.a}]", "additionalRequirements: [{rule: spec.b}]", "[]"},
		"other kinds":             {"kinds: [Kafka], requirements: []", "kinds: [Redis], requirements: [{rule: spec.b}]", "[]"},
		"other namespaces":        {free + ", nodeReservePercent: 1", paid + ", nodeReservePercent: 2", "[]"},
		"excluded namespaces":     {free + ", nodeReservePercent: 1", notFree + ", nodeReservePercent: 2", "[]"},
	} {
		set := policy.NewSet(policies(t, "{"+c.first+"}", "{"+c.second+"}"))
		if got := fmt.Sprint(set.Shadows("p1")); got != c.want || set.Shadows("p0") != nil || set.Shadows("absent") != nil {
			t.Errorf("%s: got %s", name, got)
		}
	}
}
