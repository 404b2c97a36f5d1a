package diagnose_test

import (
	"testing"
)

func TestPodNotConsidered(t *testing.T) {
	check(t, []situation{
		{"no such scheduler", of(gaveUp, deployment, pod(container+", schedulerName: mine", "phase: Pending")), "PodNotConsidered: Pod web-0 has no node, and scheduler mine has not looked at it."},
		{"not scheduled yet", of(installing, deployment, newPod(container, "phase: Pending")), ""},
	})
}
