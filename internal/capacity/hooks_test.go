package capacity_test

import (
	"testing"

	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/footprint"
)

func TestHooksAndJobs(t *testing.T) {
	web, hook := deployment("web", 2, limited("1Gi")), job("init", "post-install,post-upgrade", 1, limited("1Gi"))
	running := docs{bigNode, pod("web-a-1", "big", limited("1Gi"), ownedBy("ReplicaSet", "web-a")), pod("web-a-2", "big", limited("1Gi"), ownedBy("ReplicaSet", "web-a"))}
	under := func(hard string) docs {
		return append(docs{quota("limits.memory: "+hard, "limits.memory: 2Gi")}, running...)
	}
	empty := func(hard string) docs { return docs{bigNode, quota("limits.memory: "+hard, "limits.memory: 0")} }
	hookSet := func(annotations string) string {
		return annotated(workload("StatefulSet", "db", 1, limited("3Gi")), annotations)
	}
	postgres := custom("postgresql.cnpg.io/v1", "Cluster", "instances: 3, resources: {limits: {memory: 1Gi}}")
	early := func(before ...string) func(*capacity.Order) {
		return func(o *capacity.Order) {
			o.EarlyHooks, o.Before = []footprint.Ref{o.New.PodSets[0].Source}, append(docs{bigNode}, before...).view()
		}
	}
	checkOutcomes(t, []outcome{
		{name: "a hook that runs again has room", cluster: under("3Gi"), old: docs{web, hook}, new: docs{web, hook}},
		{name: "a hook that runs again has none", cluster: under("2500Mi"), old: docs{web, hook}, new: docs{web, hook}, want: "never HookHasNoRoom", says: "hook init on every upgrade"},
		{name: "a smaller application is not stopped for its hook", cluster: under("2Gi"), old: docs{web, hook},
			new: docs{deployment("web", 1, limited("1536Mi"), "strategy: {type: Recreate}"), hook}, want: "not now HookHasNoRoom"},
		{name: "an early hook runs beside the old pods", cluster: under("2500Mi"), old: docs{web}, new: docs{web, job("init", "pre-upgrade", 1, limited("1Gi"))}, want: "never HookHasNoRoom"},
		{name: "a StatefulSet hook stays", cluster: empty("4Gi"), new: docs{hookSet("helm.sh/hook: pre-install"), web}, want: "never OverQuota"},
		{name: "unless Helm deletes it", cluster: empty("4Gi"), new: docs{hookSet("helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded"), web}},
		{name: "a hook replaces its last run", old: docs{}, new: docs{hookSet("helm.sh/hook: pre-upgrade")},
			cluster: docs{bigNode, quota("limits.memory: 4Gi", "limits.memory: 3Gi"), pod("db-0", "big", limited("3Gi"), ownedBy("StatefulSet", "db"))}},
		{name: "a Job's pods take turns", cluster: empty("4Gi"), new: docs{job("work", "", 6, limited("1Gi"))}, want: "unproved OverQuota", says: "can take turns"},
		{name: "Jobs take turns", cluster: empty("4Gi"), new: docs{job("a", "", 1, limited("3Gi")), job("b", "", 1, limited("3Gi"))}, want: "unproved OverQuota"},
		{name: "one pod of a Job is too large", cluster: empty("4Gi"), new: docs{job("work", "", 6, limited("5Gi"))}, want: "never OverQuota"},
		{name: "a hook's pods take turns", cluster: empty("3Gi"), new: docs{web, job("init", "post-install", 3, limited("1Gi"))}, want: "unproved OverQuota"},
		{name: "a hook needs only the primary", cluster: empty("3Gi"), new: docs{postgres, hook}, want: "unproved OverQuota", says: "before the operator has started"},
		{name: "a hook has no room beside the primary", cluster: empty("3Gi"), new: docs{postgres, job("init", "post-install", 1, limited("2500Mi"))}, want: "never OverQuota"},
		{name: "an early hook runs before the chart's quota", cluster: empty("3Gi"), new: docs{job("init", "pre-install", 1, limited("8Gi")), web}, adjust: early()},
		{name: "and before the chart raises it", cluster: empty("16Gi"), new: docs{job("init", "pre-install", 1, limited("1536Mi")), web},
			adjust: early(quota("limits.memory: 1Gi", "limits.memory: 0")), want: "never OverQuota", says: "Job init"},
		{name: "an early hook mounts the release's claim", cluster: docs{bigNode, class("fast")}, adjust: early(class("fast")),
			new: docs{job("init", "pre-install", 1, limited("1Gi", mounting("data"))), claim("data", claimSpec("fast", "1Gi"))}, want: "never ClaimNotOrdered"},
		{name: "or one that is a hook too", cluster: docs{bigNode, class("fast")}, adjust: early(class("fast")),
			new: docs{job("init", "pre-install", 1, limited("1Gi", mounting("data"))), annotated(claim("data", claimSpec("fast", "1Gi")), "helm.sh/hook: pre-install")}},
	})
}
