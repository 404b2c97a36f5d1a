package capacity_test

import (
	"testing"

	"github.com/headroom-k8s/headroom/internal/capacity"
)

func memoryQuota(hard, used string) string {
	return quota("limits.memory: "+hard, "limits.memory: "+used)
}

const withExporter = "containers: [{name: main, resources: {limits: {memory: 2Gi}}}, {name: exporter, resources: {limits: {memory: 100Mi}}}]"

func TestQuota(t *testing.T) {
	eight := docs{bigNode, memoryQuota("8Gi", "0")}
	check(t, []scenario{
		{name: "exact fit", cluster: eight, new: docs{deployment("app", 2, limited("4Gi"))}},
		{name: "one container", cluster: eight, new: docs{deployment("app", 1, limited("16Gi"))}, want: `
never OverQuota: Deployment app needs 16Gi and exceeds tenant quota (8Gi available)
  ask an administrator to raise limits.memory in quota budget by 8Gi`},
		{name: "by component", cluster: eight, new: docs{deployment("redis", 3, withExporter), deployment("sentinel", 3, limited("2Gi"))}, want: `
never OverQuota: The order needs 12.3Gi and exceeds tenant quota (8Gi available)
  redis 3 × 2Gi, sentinel 3 × 2Gi, exporter 3 × 100Mi
  ask an administrator to raise limits.memory in quota budget by 4396Mi`},
		{name: "init container sets the size", cluster: eight,
			new: docs{deployment("app", 1, limited("1Gi", "initContainers: [{name: migrate, resources: {limits: {memory: 9Gi}}}]"))}, want: `
never OverQuota: Deployment app needs 9Gi and exceeds tenant quota (8Gi available)
  app 1 × 9Gi (init container migrate)
  ask an administrator to raise limits.memory in quota budget by 1Gi`},
		{name: "default from a LimitRange", cluster: docs{bigNode, memoryQuota("1Gi", "0"), limitRange("defaults", "{type: Container, default: {memory: 2Gi}}")},
			new: docs{deployment("app", 1, "containers: [{name: main}]")}, want: `
never OverQuota: Deployment app needs 2Gi and exceeds tenant quota (1Gi available)
  LimitRange defaults gives container main its memory limit of 2Gi
  ask an administrator to raise limits.memory in quota budget by 1Gi`},
		{name: "tightest key first", cluster: docs{bigNode, quota("limits.memory: 3Gi, pods: 1", "limits.memory: 0, pods: 0")},
			new: docs{deployment("app", 4, limited("1Gi"))}, want: `
never OverQuota: Deployment app needs 4 pods and exceeds tenant quota (1 pod available)
  app × 4
  ask an administrator to raise pods in quota budget by 3
never OverQuota: Deployment app needs 4Gi and exceeds tenant quota (3Gi available)
  app 4 × 1Gi
  ask an administrator to raise limits.memory in quota budget by 1Gi`},
		{name: "use that is not computed yet", cluster: docs{bigNode, quota("limits.memory: 8Gi", ""), pod("other", "big", limited("6Gi"))},
			new: docs{deployment("app", 1, limited("4Gi"))}, want: `
never OverQuota: Deployment app needs 4Gi and exceeds tenant quota (2Gi available)
  ask an administrator to raise limits.memory in quota budget by 2Gi`},
		{name: "out of scope", cluster: docs{bigNode, quota("pods: 0", "pods: 0", "scopes: [Terminating]")}, new: docs{deployment("app", 1, limited("1Gi"))}},
		{name: "a billion huge replicas", cluster: eight, new: docs{deployment("app", 1_000_000_000, limited("7Ei"))}, want: `
never OverQuota: Deployment app needs 7000000000Ei and exceeds tenant quota (8Gi available)
  app 1000000000 × 7Ei
  ask an administrator to raise limits.memory in quota budget by 7000000000Ei
never NoNodeFits: Deployment app fits no node: a pod needs 7Ei of memory, and the most that one could give is 256Gi
  The only node has too little memory
  ask an administrator to add a node with 7Ei of memory`},
		{name: "hooks count one at a time", cluster: eight, new: docs{
			deployment("app", 1, limited("4Gi")), job("a", "post-install", 1, limited("4Gi")), job("b", "post-install", 1, limited("4Gi")),
			job("c", "pre-install", 1, limited("8Gi")), job("d", "pre-delete", 1, limited("64Gi")),
		}},
		{name: "hook beside the steady pods", cluster: eight, new: docs{deployment("app", 1, limited("5Gi")), job("seed", "post-install", 1, limited("5Gi"))}, want: `
never OverQuota: The order needs 10Gi and exceeds tenant quota (8Gi available)
  app 1 × 5Gi, seed 1 × 5Gi (hook)
  ask an administrator to raise limits.memory in quota budget by 2Gi`},
		{name: "running Job", cluster: docs{bigNode, memoryQuota("8Gi", "6Gi"), pod("backup-1", "big", limited("6Gi"), ownedBy("Job", "backup"))},
			new: docs{deployment("app", 1, limited("4Gi"))}, want: `
not now QuotaBusy: Deployment app needs 4Gi and exceeds tenant quota (2Gi available)
  It fits once terminating pods and running Jobs, which hold 6Gi, have gone
  ask an administrator to raise limits.memory in quota budget by 2Gi`},
		{name: "estimate", cluster: eight, new: docs{deployment("app", 4, withExporter)},
			adjust: func(o *capacity.Order) { o.New.PodSets[0].EstimatedContainers = []string{"exporter"} }, want: `
unproved OverQuota: Deployment app needs 8592Mi and exceeds tenant quota (8Gi available)
  app 4 × 2Gi, exporter 4 × 100Mi
  This is not certain: container exporter of app is an estimate
  ask an administrator to raise limits.memory in quota budget by 400Mi`},
	})
}

func app(replicas int, memory string) docs { return docs{deployment("app", replicas, limited(memory))} }

// running has two pods of 2Gi under a memory quota.
func running(hard string) docs {
	return docs{bigNode, memoryQuota(hard, "4Gi"), pod("app-1", "big", limited("2Gi")), pod("app-2", "big", limited("2Gi"))}
}

func TestQuotaOnUpdate(t *testing.T) {
	check(t, []scenario{
		{name: "charged the difference", cluster: running("6Gi"), old: app(2, "2Gi"), new: app(3, "2Gi")},
		{name: "too much more", cluster: running("6Gi"), old: app(2, "2Gi"), new: app(4, "2Gi"), want: `
never OverQuota: Deployment app needs 8Gi and exceeds tenant quota (6Gi available)
  app 4 × 2Gi
  ask an administrator to raise limits.memory in quota budget by 2Gi`},
		{name: "shrinks while over quota", cluster: running("1Gi"), old: app(2, "2Gi"), new: app(1, "2Gi")},
		{name: "snapshot without pods", cluster: docs{bigNode, memoryQuota("6Gi", "4Gi")}, old: app(2, "2Gi"), new: app(3, "2Gi")},
		{name: "stuck and partly repaired", cluster: docs{bigNode, memoryQuota("8Gi", "0")}, old: app(1, "16Gi"), new: app(1, "12Gi")},
		{name: "stuck holds nothing", cluster: docs{bigNode, memoryQuota("8Gi", "6Gi"), pod("other", "big", limited("6Gi"))},
			old: app(1, "4Gi"), new: app(1, "5Gi"), want: `
never OverQuota: Deployment app needs 5Gi and exceeds tenant quota (2Gi available)
  ask an administrator to raise limits.memory in quota budget by 3Gi`},
		{name: "kept pods cost nothing more under a later default",
			cluster: docs{bigNode, memoryQuota("1Gi", "0"), limitRange("defaults", "{type: Container, default: {memory: 1Gi}}"), pod("app-1", "big", "containers: [{name: main}]")},
			old:     docs{deployment("app", 1, "containers: [{name: main}]")}, new: docs{deployment("app", 2, "containers: [{name: main}]")}},
		{name: "a finished Job does not run again", cluster: running("6Gi"),
			old: append(app(2, "2Gi"), job("once", "", 1, limited("2Gi"))), new: append(app(3, "2Gi"), job("once", "", 1, limited("2Gi")))},
		{name: "judged as new with what runs", cluster: running("4Gi"), new: app(2, "2Gi"), adjust: func(o *capacity.Order) { o.Prior = capacity.PriorLive }},
	})
}
