package capacity_test

import (
	"strings"
	"testing"
)

func TestSurgeInQuota(t *testing.T) {
	check(t, []scenario{
		{name: "surge", cluster: running("5Gi"), old: app(2, "2Gi"), new: app(2, "2100Mi"), want: `
not now SurgeOverQuota: Deployment app cannot roll out: its surge pod needs 2100Mi of memory beside the old pods, and tenant quota is 1128Mi short
  set the rollout's maxUnavailable to 1 or its strategy to Recreate, or ask an administrator to raise limits.memory in quota budget`},
		{name: "surge while over quota", cluster: running("3Gi"), old: app(2, "2Gi"), new: app(2, "2000Mi"), want: `
not now SurgeOverQuota: Deployment app cannot roll out: its surge pod needs 2000Mi of memory beside the old pods, and tenant quota is 3024Mi short
  ask an administrator to raise limits.memory in quota budget`},
		{name: "a rollout that may take a pod down", cluster: running("5Gi"), old: app(2, "2Gi"),
			new: docs{deployment("app", 2, limited("2100Mi"), "strategy: {rollingUpdate: {maxUnavailable: 1}}")}},
		{name: "stored defaults are no new template", cluster: running("6Gi"), new: app(3, "2Gi"),
			old: docs{deployment("app", 2, limited("2Gi", "dnsPolicy: ClusterFirst, terminationGracePeriodSeconds: 30"))}},
	})
}

func TestSurgeOnNodes(t *testing.T) {
	newImage := func(d docs) docs { return docs{strings.Replace(d[0], "image: v1", "image: v2", 1)} }
	running := append(nodes("8Gi"), pod("app-1", "n0", limited("5Gi")))
	check(t, []scenario{
		{name: "surge", cluster: running, old: app(1, "5Gi"), new: newImage(app(1, "5Gi")), want: `
not now SurgeHasNoNode: Deployment app cannot roll out: no node takes its surge pod while the old pods run
  The only node has too little memory
  The pod needs 5Gi of memory, and the most that is free on a node is 3Gi
  set the rollout's maxUnavailable to 1 or its strategy to Recreate, or ask an administrator to free or add a node`},
		{name: "the last surge pod", cluster: append(nodes("13Gi"), pod("app-1", "n0", limited("4Gi")), pod("app-2", "n0", limited("4Gi"))),
			old: app(2, "4Gi"), new: app(2, "5Gi"), want: `
not now SurgeHasNoNode: Deployment app cannot roll out: no node takes its surge pod while the old pods run
  With 1 new pod running, the only node has too little memory
  The pod needs 5Gi of memory, and the most that is free on a node is 4Gi
  set the rollout's maxUnavailable to 1 or its strategy to Recreate, or ask an administrator to free or add a node`},
	})
}
