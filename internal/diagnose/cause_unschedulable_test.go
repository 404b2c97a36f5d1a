package diagnose_test

import (
	"strings"
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestPodUnschedulable(t *testing.T) {
	check(t, []situation{
		{"the scheduler's words, without nodes", of(installing, deployment, pod(container, unschedulable("0/3 nodes are available: 3 Insufficient cpu. preemption: 0/3 nodes are available: 3 No victims."))),
			"PodUnschedulable: Pod web-0 cannot be scheduled: 0/3 nodes are available: 3 Insufficient cpu."},
		{"host port", of(installing, deployment, pod("containers: [{name: app, ports: [{containerPort: 80, hostPort: 8080}]}]", unschedulable("0/1 nodes are available: 1 node(s) didn't have free ports for the requested pod ports."))),
			"PodHostPortTaken: Pod web-0 cannot be scheduled: 0/1 nodes are available: 1 node(s) didn't have free ports for the requested pod ports."},
	})
}

func TestAPolicysNodePoolIsKnown(t *testing.T) {
	large := of(installing, deployment, upNode, pod(strings.ReplaceAll(container, "1Gi", "16Gi"), unschedulable("0/1 nodes are available: 1 Insufficient memory.")))
	pool := Object("HeadroomPolicy/p", `namespace: ""`, "spec: {nodePools: [{name: big, maxNodes: 3, allocatable: {cpu: 8, memory: 64Gi, pods: 110}}]}")
	checkAdvice(t, []advised{
		{"without it", large, "NoNodeFits", "16Gi"},
		{"with it", append(large, pool), "NoRoomNow", "wait for the autoscaler"},
	})
}

func TestANewPodMayWaitForRoomThatIsComing(t *testing.T) {
	full, scaleUp := unschedulable("1 Insufficient cpu"), Event("Pod/web-0", "TriggeredScaleUp", "pod triggered scale-up", "15s")
	const blamed = "PodUnschedulable: Pod web-0 cannot be scheduled: 1 Insufficient cpu."
	check(t, []situation{
		{"nothing is coming", of(installing, deployment, newPod(container, full)), blamed},
		{"a node is being added", of(installing, deployment, newPod(container, full), scaleUp), ""},
		{"adding it failed", of(installing, deployment, newPod(container, full), scaleUp, Event("Pod/web-0", "FailedScaleUp", "no stock", "5s")), blamed},
		{"it takes too long", of(installing, deployment, pod(container, full), scaleUp), blamed},
		{"the old pod is stopping", of(installing, deployment, newPod(container, full), podOf("old", "deletionTimestamp: @-1s, labels: {app: web}", onNode, running)), ""},
	})
}
