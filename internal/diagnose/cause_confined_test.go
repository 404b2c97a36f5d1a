package diagnose_test

import (
	"strings"
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestConfinedToDownNodes(t *testing.T) {
	offline := node("n1", "node.kubernetes.io/unreachable", "status: Unknown, reason: NodeStatusUnknown, message: Kubelet stopped posting node status.")
	volume := Object("PersistentVolume/pv", "", "spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [n1]}]}]}}}")
	check(t, []situation{
		{"no node at all", of(installing, deployment, pod(container, unschedulable("no nodes available to schedule pods"))),
			"NodeNotJoined: Pod web-0 waits for a first node to join the cluster: no nodes available to schedule pods."},
		{"not joined", of(installing, deployment, node("n1", "node.kubernetes.io/not-ready", `status: "False", reason: KubeletNotReady, message: cni plugin not initialized`), pod(container, unschedulable("0/1 nodes are available: 1 node(s) had untolerated taint(s)."))),
			"NodeNotJoined: Pod web-0 can run only on node n1, which has not finished joining the cluster: cni plugin not initialized."},
		{"its volume is on an offline node", of(installed, deployment, offline, node("n2", "", `status: "True"`), volume, claim("volumeName: pv", "phase: Bound"), pod(container+mounts, unschedulable("0/2 nodes are available"))),
			"NodeOffline: Pod web-0 can run only on node n1, which is offline: Kubelet stopped posting node status."},
		{"the same, without nodes", of(installed, deployment, pod(container, unschedulable("0/2 nodes are available: 1 node(s) had untolerated taint {node.kubernetes.io/unreachable: }, 1 node(s) had volume node affinity conflict."))),
			"NodeOffline: Pod web-0 can run only on a node that is offline: 0/2 nodes are available: 1 node(s) had untolerated taint {node.kubernetes.io/unreachable: }, 1 node(s) had volume node affinity conflict."},
	})
}

func TestTheNodesSayWhatTheSchedulerDoesNot(t *testing.T) {
	offline := node("n1", "node.kubernetes.io/unreachable", "status: Unknown")
	const tainted = "1 node(s) had untolerated taint(s)"
	with := func(said string, nodes ...string) []string {
		return append(of(installed, deployment, pod(container, unschedulable("0/2 nodes are available: "+said+"."))), nodes...)
	}
	alsoTainted := func(key string) string {
		return strings.Replace(offline, "taints: [", "taints: [{key: "+key+", effect: NoSchedule}, ", 1)
	}
	up := node("n2", "", `status: "True"`)
	checkAdvice(t, []advised{
		{"the other node is reserved", with(tainted, offline, node("n2", "node-role.kubernetes.io/control-plane", `status: "True"`)), "NodeOffline", "only on node n1"},
		{"the other node is too small", with(tainted+", 1 Insufficient memory", offline, strings.Replace(up, "8Gi", "512Mi", 1)), "NodeOffline", "only on node n1"},
		{"the other node has a replica", with(tainted+", 1 node(s) didn't match pod anti-affinity rules", offline, up), "NodeOffline", "only on node n1"},
		{"the other node is full", with(tainted+", 1 Insufficient memory", offline, up), "PodUnschedulable", "must first bring back"},
		{"the autoscaler is removing it", with(tainted, alsoTainted("ToBeDeletedByClusterAutoscaler")), "NodeOffline", "only on node n1"},
		{"a policy calls its taint passing", with(tainted, alsoTainted("example.org/fenced"), Object("HeadroomPolicy/p", `namespace: ""`, "spec: {passingTaints: [example.org/*]}")), "NodeOffline", "only on node n1"},
		{"it is reserved too", with(tainted, alsoTainted("example.org/fenced")), "NoNodeFits", "example.org/fenced"},
		{"disk pressure", with(tainted, node("n1", "node.kubernetes.io/disk-pressure", `status: "True"`)), "NodeUnderPressure", "disk-pressure"},
		{"the nodes cannot be read", with(tainted), "PodUnschedulable", "tainted nodes are down"},
		{"no more volumes", with("1 node(s) exceed max volume count", up), "PodUnschedulable", "fewer volumes"},
	})
}
