package diagnose_test

import (
	"testing"
)

func TestPodGated(t *testing.T) {
	check(t, []situation{
		{"gate", of(installing, deployment, pod(container+", schedulingGates: [{name: example.org/queue}]", "phase: Pending")), "PodGated: Pod web-0 is held back by a scheduling gate: example.org/queue."},
	})
}
