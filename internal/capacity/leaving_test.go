package capacity_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/internal/capacity"
)

func deleted(object string) string {
	return strings.Replace(object, "metadata: {", "metadata: {deletionTimestamp: '2026-01-01T00:00:00Z', ", 1)
}

func balancer(name string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {type: LoadBalancer, ports: [{port: 80}]}}", name)
}

func TestObjectsThatAreOnTheirWayOut(t *testing.T) {
	disk := func(name, size string) string { return claim(name, claimSpec("fast", size)) }
	full := func(more ...string) docs {
		return append(docs{bigNode, class("fast"), quota("requests.storage: 10Gi, services.loadbalancers: 1", "requests.storage: 10Gi, services.loadbalancers: 1")}, more...)
	}
	set := func(name string, replicas int, whenScaled string) string {
		return workload("StatefulSet", name, replicas, limited("1Gi"), "persistentVolumeClaimRetentionPolicy: {whenScaled: "+whenScaled+"}",
			"volumeClaimTemplates: [{metadata: {name: data}, spec: {"+claimSpec("fast", "10Gi")+"}}]")
	}
	reinstalled := func(o *capacity.Order) { o.Installs, o.Reinstalls = true, true }
	checkOutcomes(t, []outcome{
		{name: "a claim stays", cluster: full(disk("old", "10Gi")), new: docs{disk("new", "10Gi")}, want: "never OverQuota"},
		{name: "a claim is being deleted", cluster: full(deleted(disk("old", "10Gi"))), new: docs{disk("new", "10Gi")}, want: "not now QuotaBusy", says: "being deleted"},
		{name: "and frees too little", cluster: full(deleted(disk("old", "5Gi"))), new: docs{disk("new", "10Gi")}, want: "never OverQuota"},
		{name: "a Service is being deleted", cluster: full(deleted(balancer("old"))), new: docs{balancer("new")}, want: "not now QuotaBusy"},
		{name: "a claim of the same name is being deleted", cluster: full(deleted(disk("d", "10Gi"))), new: docs{disk("d", "5Gi")}, want: "unproved ClaimShrinks"},
		{name: "a hook's claim is made anew", cluster: full(disk("d", "10Gi")), old: docs{},
			new: docs{annotated(disk("d", "5Gi"), "helm.sh/hook: pre-upgrade")}, want: "unproved ClaimShrinks", says: "with its data"},
		{name: "a reinstalled claim is made anew", cluster: full(disk("d", "10Gi")), old: docs{disk("d", "10Gi")}, new: docs{disk("d", "5Gi")},
			adjust: reinstalled, want: "unproved ClaimShrinks"},
		{name: "a StatefulSet keeps its claims", cluster: full(disk("data-a-0", "10Gi")), old: docs{set("a", 1, "Retain")},
			new: docs{set("a", 0, "Retain"), set("b", 1, "Retain")}, want: "never OverQuota"},
		{name: "or deletes them", cluster: docs{bigNode, class("fast"), quota("requests.storage: 20Gi", "requests.storage: 10Gi"), disk("data-a-0", "10Gi")},
			old: docs{set("a", 1, "Delete")}, new: docs{set("a", 0, "Delete"), set("b", 2, "Retain")}, want: "not now QuotaBusy"},
		{name: "a hook's Service is deleted first", cluster: docs{bigNode, quota("services.loadbalancers: 1", "services.loadbalancers: 0")},
			new: docs{annotated(balancer("a"), "helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded"), balancer("b")}, want: "unproved OverQuota"},
	})
}

func TestAnUpdateStrategyThatKeepsOldPods(t *testing.T) {
	running := docs{bigNode, quota("limits.memory: 3Gi", "limits.memory: 2Gi"),
		pod("db-0", "big", limited("1Gi"), ownedBy("StatefulSet", "db")), pod("db-1", "big", limited("1Gi"), ownedBy("StatefulSet", "db"))}
	edit := func(name, strategy string, replicas int, memory, want string) outcome {
		set := func(replicas int, memory string) docs {
			return docs{workload("StatefulSet", "db", replicas, limited(memory), "updateStrategy: {"+strategy+"}")}
		}
		return outcome{name: name, cluster: running, old: set(2, "1Gi"), new: set(replicas, memory), want: want}
	}
	checkOutcomes(t, []outcome{
		edit("rolling", "", 2, "2Gi", "never OverQuota"),
		edit("a partition", "rollingUpdate: {partition: 1}", 2, "2Gi", "unproved OverQuota"),
		edit("on delete", "type: OnDelete", 2, "2Gi", "unproved OverQuota"),
		edit("more pods", "type: OnDelete", 4, "1Gi", "never OverQuota"),
	})
}

func TestAddedReplicasKeepAFirstSizeThatIsNotInSight(t *testing.T) {
	redis := func(replicas int, size string) docs {
		return docs{custom("databases.spotahome.com/v1", "RedisFailover",
			fmt.Sprintf("redis: {replicas: %d, storage: {persistentVolumeClaim: {metadata: {name: data}, spec: {%s}}}}", replicas, claimSpec("fast", size)))}
	}
	cluster := docs{bigNode, class("fast"), quota("requests.storage: 5Gi", "requests.storage: 2Gi")}
	checkOutcomes(t, []outcome{
		{name: "larger and more", cluster: cluster, old: redis(2, "1Gi"), new: redis(3, "2Gi"), want: "unproved OverQuota", says: "first ordered with"},
		{name: "too large", cluster: cluster, old: redis(2, "1Gi"), new: redis(2, "3Gi"), want: "never OverQuota"},
		{name: "too many at the first size", cluster: cluster, old: redis(2, "1Gi"), new: redis(6, "2Gi"), want: "never OverQuota"},
	})
}

func TestAQuotaThatWasJustRaised(t *testing.T) {
	raised := docs{bigNode, strings.Replace(quota("limits.memory: 4Gi", "limits.memory: 0"), "status: {", "status: {hard: {limits.memory: 1Gi}, ", 1)}
	checkOutcomes(t, []outcome{
		{name: "by enough", cluster: raised, new: docs{deployment("web", 4, limited("1Gi"))}, want: "unproved OverQuota", says: "was raised by 3Gi"},
		{name: "by too little", cluster: raised, new: docs{deployment("web", 5, limited("1Gi"))}, want: "never OverQuota"},
	})
}

func TestAnOrderThatBringsItsDevicePlugin(t *testing.T) {
	cluster := docs{bigNode, "{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: other}}"}
	user := deployment("web", 1, "containers: [{name: c, image: c, resources: {limits: {example.org/fuse: 1}}}]")
	plugin := deployment("plugin", 1, limited("1Gi", "volumes: [{name: socket, hostPath: {path: /var/lib/kubelet/device-plugins}}]"))
	checkOutcomes(t, []outcome{
		{name: "without it", cluster: cluster, new: docs{user}, want: "never NoNodeFits"},
		{name: "with it", cluster: cluster, new: docs{user, plugin}, want: "unproved NoNodeFits", says: "its own device plugin"},
	})
}
