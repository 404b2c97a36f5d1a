package diagnose_test

import (
	"testing"
)

func TestNodeDown(t *testing.T) {
	offline := node("n1", "node.kubernetes.io/unreachable", "status: Unknown, reason: NodeStatusUnknown, message: Kubelet stopped posting node status.")
	check(t, []situation{
		{"offline", of(installed, deployment, offline, pod(onNode, unready)), "NodeOffline: Pod web-0 is on node n1, which is offline: Kubelet stopped posting node status."},
		{"terminating on an offline node", of(installed, workload("StatefulSet/web", 1, 0), offline, podOf("web-0", "deletionTimestamp: @-4m, labels: {app: web}", onNode, running)),
			"NodeOffline: Pod web-0 is on node n1, which is offline: Kubelet stopped posting node status."},
		{"its pod has not been marked yet", of(installed, workload("Deployment/web", 1, 1), offline, pod(onNode, running)),
			"NodeOffline: Pod web-0 is on node n1, which is offline: Kubelet stopped posting node status."},
		{"replaced after its node went", of(installed, workload("Deployment/web", 1, 1), offline, podOf("web-9", "deletionTimestamp: @-4m, labels: {app: web}", onNode, unready), pod("nodeName: n2", running)), ""},
	})
}
