package diagnose_test

import (
	"testing"
)

func TestReadinessGateClosed(t *testing.T) {
	gated := func(since string) []string {
		return of(installing, deployment, pod(onNode+", readinessGates: [{conditionType: example.org/registered}]",
			`phase: Running, conditions: [{type: Ready, status: "False"}, {type: ContainersReady, status: "True", lastTransitionTime: `+since+`}]`))
	}
	check(t, []situation{
		{"closed", gated("@-9m"), "ReadinessGateClosed: Pod web-0 waits for its readiness gate example.org/registered."},
		{"its containers have just become ready", gated("@-9s"), ""},
	})
}
