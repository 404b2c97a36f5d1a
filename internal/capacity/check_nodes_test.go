package capacity_test

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/capacity"
)

// nodes have the given memory, and two to a zone.
func nodes(memory ...string) docs {
	var all docs
	for i, amount := range memory {
		all = append(all, node(fmt.Sprint("n", i), "memory: "+amount, fmt.Sprint("zone: z", i/2), ""))
	}
	return all
}

func spreadOver(key string) string {
	return "topologySpreadConstraints: [{maxSkew: 1, topologyKey: " + key + ", whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: app}}}]"
}

var apart = between("podAntiAffinity", "app: app", hostname)

func TestPlacement(t *testing.T) {
	app := func(replicas int, memory string, more ...string) docs {
		return docs{deployment("app", replicas, limited(memory, more...))}
	}
	const hostPort = "containers: [{name: main, ports: [{containerPort: 80, hostPort: 8080}]}]"
	check(t, []scenario{
		{name: "too large", cluster: append(nodes("12Gi", "8Gi"), node("c", "memory: 32Gi", "", tainted("drbd.linbit.com/lost-quorum"))), new: app(1, "16Gi"), want: `
never NoNodeFits: Deployment app fits no node: a pod needs 16Gi of memory, and the most that one could give is 12Gi
  Of 3 nodes, 2 have too little memory and 1 has taint drbd.linbit.com/lost-quorum
  ask an administrator to add a node with 16Gi of memory or to clear taint drbd.linbit.com/lost-quorum`},
		{name: "not now", cluster: append(nodes("12Gi"), pod("other", "n0", limited("8Gi"))), new: app(1, "6Gi"), want: `
not now NoRoomNow: Deployment app must wait for a node: a pod needs 6Gi of memory, and the most that is free on one is 4Gi
  The only node has too little memory
  wait for room, or ask an administrator to free or add a node`},
		{name: "cordon and passing taint", cluster: docs{node("a", "memory: 8Gi", "", "unschedulable: true"), node("b", "memory: 8Gi", "", tainted("node.kubernetes.io/not-ready"))},
			new: app(2, "6Gi"), want: `
not now NoRoomNow: Deployment app must wait for a node: of 2 nodes, 1 has taint node.kubernetes.io/not-ready and 1 is cordoned
  wait for room, or ask an administrator to free or add a node`},
		{name: "a billion replicas", cluster: nodes("8Gi", "8Gi"), new: app(1_000_000_000, "1Mi"), want: `
never TooFewNodes: Deployment app does not fit the nodes: they could take 220 of its 1000000000 pods
  After that, of 2 nodes, 2 have no free pod slot
  ask an administrator to add nodes`},
		{name: "anti-affinity", cluster: nodes("8Gi", "8Gi"), new: app(3, "1Gi", apart), want: `
never TooFewNodes: Deployment app does not fit the nodes: they could take 2 of its 3 pods
  After that, of 2 nodes, 2 are ruled out by pod anti-affinity on kubernetes.io/hostname
  ask an administrator to add nodes`},
		{name: "spread with a full zone", cluster: nodes("64Gi", "64Gi", "4Gi"), new: app(4, "4Gi", spreadOver("zone")), want: `
never TooFewNodes: Deployment app does not fit the nodes: they could take 3 of its 4 pods
  After that, of 3 nodes, 3 are ruled out by the topology spread over zone
  ask an administrator to add nodes`},
		{name: "host port", cluster: append(nodes("8Gi"), pod("other", "n0", hostPort)), new: docs{deployment("app", 1, hostPort)}, want: `
not now NoRoomNow: Deployment app must wait for a node: the only node has host port 8080 taken
  wait for room, or ask an administrator to free or add a node`},
		{name: "selector", cluster: nodes("8Gi"), new: app(1, "1Gi", "nodeSelector: {disk: ssd, kubernetes.io/hostname: n0}"), want: `
never NoNodeFits: Deployment app fits no node: the only node does not match the node selector or affinity (disk=ssd, kubernetes.io/hostname)
  ask an administrator to add a node that takes the pod`},
		{name: "affinity to a pod that may come", cluster: nodes("8Gi"), new: app(1, "1Gi", between("podAffinity", "app: cache", hostname)), want: `
not now NoRoomNow: Deployment app must wait for a node: the only node is ruled out by pod affinity on kubernetes.io/hostname
  start the pods that its affinity asks for, or wait for room beside them`},
		{name: "repelled by another's pod", cluster: append(nodes("8Gi"), pod("other", "n0", limited("1Gi", apart))), new: app(1, "1Gi"), want: `
not now NoRoomNow: Deployment app must wait for a node: the only node is ruled out by pod anti-affinity on kubernetes.io/hostname
  wait for room, or ask an administrator to free or add a node`},
		{name: "more than all nodes", cluster: nodes("8Gi", "8Gi"), new: append(app(2, "5Gi"), deployment("web", 2, limited("4Gi"))), want: `
never TooFewNodes: The order does not fit the nodes: its pods need 18Gi of memory in all, and the nodes that could take them have 16Gi
  app 2 × 5Gi, web 2 × 4Gi
  ask an administrator to add nodes with at least 2Gi of memory`},
		{name: "no packing", cluster: nodes("8Gi", "8Gi"), new: append(app(2, "5Gi"), deployment("web", 1, limited("4Gi"))), want: `
never TooFewNodes: Deployment web does not fit the nodes together with app
  For the pod that is left over, of 2 nodes, 2 have too little memory
  A pod needs 4Gi of memory
  ask an administrator to add nodes`},
		{name: "a packing that first fit misses", cluster: nodes("10Gi", "10Gi"), new: append(app(2, "4Gi"), deployment("web", 4, limited("3Gi")))},
		{name: "too many pods to search", cluster: nodes(slices.Repeat([]string{"8Gi"}, 70)...), new: append(app(70, "5Gi"), deployment("web", 1, limited("4Gi"))), want: `
unproved NoPackingFound: Deployment web must wait for a node: a pod needs 4Gi of memory, and the most that is free on one is 3Gi
  Of 70 nodes, 70 have too little memory
  It must share the nodes with app
  Headroom found no way to place all pods on empty nodes either, and no proof that there is none
  wait for room, or ask an administrator to free or add a node`},
		{name: "a Job's pods take turns", cluster: nodes("8Gi"), new: docs{job("batch", "", 3, limited("6Gi"))}, want: `
not now NoRoomNow: Job batch must wait for nodes: they can take 1 of its 3 pods now
  After that, the only node has too little memory
  A pod needs 6Gi of memory
  wait for room, or ask an administrator to free or add a node`},
		{name: "a hook runs beside the pods", cluster: nodes("8Gi"), new: append(app(1, "5Gi"), job("seed", "post-install", 1, limited("4Gi"))), want: `
never TooFewNodes: The order does not fit the nodes: its pods need 9Gi of memory in all, and the nodes that could take them have 8Gi
  app 1 × 5Gi, seed 1 × 4Gi (hook)
  ask an administrator to add nodes with at least 1Gi of memory`},
		{name: "or before them", cluster: nodes("8Gi"), new: append(app(1, "5Gi"), job("seed", "pre-install", 1, limited("4Gi")))},
		{name: "DaemonSet", cluster: append(nodes("8Gi", "1Gi"), node("c", "memory: 1Gi", "", tainted("dedicated"))), new: docs{workload("DaemonSet", "agent", 0, limited("2Gi"))}, want: `
never TooFewNodes: DaemonSet agent does not fit the nodes: they could take 1 of its 2 pods
  After that, of 2 nodes, 1 has too little memory and 1 has a pod of the DaemonSet already
  A pod needs 2Gi of memory
  ask an administrator to add nodes`},
		{name: "another scheduler", cluster: nodes("8Gi"), new: app(1, "16Gi", "schedulerName: volcano"), want: `
unproved NoNodeFits: Deployment app fits no node: a pod needs 16Gi of memory, and the most that one could give is 8Gi
  The only node has too little memory
  This is not certain: scheduler volcano may have rules of its own
  ask an administrator to add a node with 16Gi of memory`},
		{name: "no nodes in sight", new: app(1, "1Gi"), want: `
unknown ClusterPartUnknown: The order was not checked against the nodes: Headroom sees no Node objects`},
	})
}

func TestPlacementUnderPolicy(t *testing.T) {
	pool := func(maxNodes int32) func(*capacity.Order) {
		return func(o *capacity.Order) {
			o.Options.NodePools = []v1alpha1.NodePool{{
				Name: "large", Labels: map[string]string{"pool": "large"}, MaxNodes: maxNodes, Allocatable: corev1.ResourceList{"memory": resource.MustParse("32Gi")},
			}}
		}
	}
	onePerNode := append(nodes("8Gi", "8Gi", "8Gi"),
		"{apiVersion: v1, kind: Namespace, metadata: {name: tenant, labels: {scheduler.cozystack.io/scheduling-class: apart}}}",
		"{apiVersion: cozystack.io/v1alpha1, kind: SchedulingClass, metadata: {name: apart}, spec: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname}]}}}")
	large := docs{deployment("app", 3, limited("20Gi", spreadOver(hostname), "nodeSelector: {pool: large}"))}
	check(t, []scenario{
		{name: "pool at zero", cluster: nodes("8Gi"), new: large, adjust: pool(3), want: `
not now NoRoomNow: Deployment app must wait for a node: the only node does not match the node selector or affinity (pool=large)
  wait for the autoscaler to add a node`},
		{name: "pool too small", cluster: docs{node("a", "memory: 32Gi", "pool: large", "")}, new: large, adjust: pool(2), want: `
never TooFewNodes: Deployment app does not fit the nodes: they could take 2 of its 3 pods
  After that, of 2 nodes, 2 have too little memory
  A pod needs 20Gi of memory
  ask an administrator to add nodes`},
		{name: "reserve", cluster: nodes("10Gi"), new: docs{deployment("app", 1, limited("9Gi"))}, adjust: func(o *capacity.Order) { o.Options.NodeReservePercent = 20 }, want: `
never NoNodeFits: Deployment app fits no node: a pod needs 9Gi of memory, and the most that one could give is 8Gi
  The only node has too little memory
  Policy keeps 20% of each node's CPU and memory free
  ask an administrator to add a node with 9Gi of memory`},
		{name: "passing taint", cluster: docs{node("a", "memory: 8Gi", "", tainted("example.org/booting"))}, new: docs{deployment("app", 1, limited("1Gi"))},
			adjust: func(o *capacity.Order) { o.Options.PassingTaints = []string{"example.org/*"} }, want: `
not now NoRoomNow: Deployment app must wait for a node: the only node has taint example.org/booting
  wait for room, or ask an administrator to free or add a node`},
		{name: "scheduling class", cluster: onePerNode, new: docs{deployment("redis", 2, limited("1Gi")), deployment("sentinel", 2, limited("1Gi"))},
			adjust: func(o *capacity.Order) { o.Owns = map[string]string{"apps.cozystack.io/application.name": "cache"} }, want: `
never TooFewNodes: Deployment sentinel does not fit the nodes together with redis
  For the pod that is left over, of 3 nodes, 3 are ruled out by pod anti-affinity on kubernetes.io/hostname
  SchedulingClass apart applies to every pod in the namespace
  ask an administrator to add nodes`},
	})
}

func TestPlacementOnUpdate(t *testing.T) {
	app := func(replicas int, memory string, more ...string) docs {
		return docs{deployment("app", replicas, limited(memory, more...))}
	}
	running := append(nodes("8Gi"), pod("app-1", "n0", limited("5Gi")))
	check(t, []scenario{
		{name: "own pods leave", cluster: running, old: app(1, "5Gi"), new: docs{deployment("app", 1, limited("8Gi"), "strategy: {type: Recreate}")}},
		{name: "a pod stays on a node that was tainted since", old: app(1, "1Gi", apart), new: app(2, "1Gi", apart),
			cluster: append(nodes("8Gi"), node("b", "memory: 8Gi", "", tainted("dedicated")), pod("app-1", "b", limited("1Gi", apart)))},
		{name: "scaled past the nodes", cluster: running, old: app(1, "5Gi"), new: app(2, "5Gi"), want: `
never TooFewNodes: Deployment app does not fit the nodes: they could take 1 of its 2 pods
  After that, the only node has too little memory
  A pod needs 5Gi of memory
  ask an administrator to add nodes`},
		{name: "stuck and partly repaired", cluster: nodes("8Gi"), old: app(1, "16Gi"), new: app(1, "12Gi", "nodeSelector: {zone: z0}")},
		{name: "stuck and made worse", cluster: nodes("8Gi"), old: app(1, "16Gi"), new: app(1, "17Gi"), want: `
never NoNodeFits: Deployment app fits no node: a pod needs 17Gi of memory, and the most that one could give is 8Gi
  The only node has too little memory
  ask an administrator to add a node with 17Gi of memory`},
		{name: "nothing more to place, and no nodes in sight", old: app(2, "1Gi"), new: app(1, "1Gi")},
	})
}
