package diagnose_test

import (
	"testing"
)

func TestPodUnschedulable(t *testing.T) {
	check(t, []situation{
		{"the scheduler's words, without nodes", of(installing, deployment, pod(container, unschedulable("0/3 nodes are available: 3 Insufficient cpu. preemption: 0/3 nodes are available: 3 No victims."))),
			"PodUnschedulable: Pod web-0 cannot be scheduled: 0/3 nodes are available: 3 Insufficient cpu."},
		{"host port", of(installing, deployment, pod("containers: [{name: app, ports: [{containerPort: 80, hostPort: 8080}]}]", unschedulable("0/1 nodes are available: 1 node(s) didn't have free ports for the requested pod ports."))),
			"PodHostPortTaken: Pod web-0 cannot be scheduled: 0/1 nodes are available: 1 node(s) didn't have free ports for the requested pod ports."},
	})
}
