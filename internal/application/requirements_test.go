package application_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/values"
)

func TestRequirementsAreOneEntryOrAList(t *testing.T) {
	for _, input := range []string{
		"nodes: 2", "- nodes: 2", `[{"nodes": 2}]`, "requirements:\n  - nodes: 2", "\ufeff# why\r\nnodes: 2\r\n", "---\nnodes: 2\n",
	} {
		if parsed, err := application.ParseRequirements([]byte(input)); err != nil || len(parsed) != 1 || parsed[0].Nodes != 2 {
			t.Errorf("%q: %v, %v", input, parsed, err)
		}
	}
}

func TestBrokenRequirementsNameTheCause(t *testing.T) {
	for input, want := range map[string]string{
		"nodez: 1":                           `unknown field "nodez"`,
		"rule: 1 + 1":                        "requirements[0].rule: must give true or false, not int",
		"when: values.on":                    "requirements[0].when: undeclared reference to 'values' (in container '')",
		"minimum: {memory: -1Gi}":            "requirements[0].minimum: memory must not be negative",
		`minimum: {cpu: "1e999999999"}`:      "a quantity's exponent is out of range",
		strings.Repeat("- nodes: 1\n", 7000): "requirements take more than 64 KiB",
	} {
		if _, err := application.ParseRequirements([]byte(input)); err == nil || err.Error() != want {
			t.Errorf("%.40q: got %v, want %s", input, err, want)
		}
	}
}

func TestAConditionsCostIsLimited(t *testing.T) {
	spec, _ := values.Parse([]byte(`{"l":[` + strings.Repeat("1,", 999) + `1]}`))
	if _, err := application.Holds(t.Context(), "spec.l.all(a, spec.l.all(b, spec.l.all(c, a == c)))", spec); err == nil || !strings.Contains(err.Error(), "cost limit") {
		t.Errorf("got %v", err)
	}
}

func FuzzRequirements(f *testing.F) {
	f.Add("- when: spec.gpu\n  nodes: 1\n  allocatable: {memory: 24Gi}\n- {rule: 'spec.n % 2 == 1', apis: [a/v1], minimum: {cpu: 1}}")
	f.Add("&a [*a]")
	spec, _ := values.Parse([]byte(`{"gpu":true,"n":3}`))
	f.Fuzz(func(t *testing.T, input string) {
		parsed, err := application.ParseRequirements([]byte(input))
		if err != nil {
			return
		}
		for _, requirement := range parsed {
			if holds, err := application.Holds(t.Context(), requirement.Rule, spec); holds && err != nil {
				t.Errorf("%q holds and fails: %v", requirement.Rule, err)
			}
		}
		if _, err := json.Marshal(parsed); err != nil {
			t.Errorf("cannot be written again: %v", err)
		}
	})
}
