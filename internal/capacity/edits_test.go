package capacity_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestOperatorsEdits(t *testing.T) {
	storage := func(hard, used string, more ...string) docs {
		return append(docs{bigNode, class("fast", "allowVolumeExpansion: true"), quota("requests.storage: "+hard, "requests.storage: "+used)}, more...)
	}
	stored := func(prefix, size string, count int) (claims []string) {
		for i := range count {
			claims = append(claims, claim(fmt.Sprint(prefix, i), claimSpec("fast", size)))
		}
		return claims
	}
	redis := func(replicas int, size string) docs {
		return docs{custom("databases.spotahome.com/v1", "RedisFailover",
			fmt.Sprintf("redis: {replicas: %d, storage: {persistentVolumeClaim: {metadata: {name: data}, spec: {%s}}}}", replicas, claimSpec("fast", size)))}
	}
	mongo := func(replicas int, size string) docs {
		return docs{custom("psmdb.percona.com/v1", "PerconaServerMongoDB",
			fmt.Sprintf("replsets: [{size: %d, affinity: {antiAffinityTopologyKey: none}, volumeSpec: {persistentVolumeClaim: {%s}}}]", replicas, claimSpec("fast", size)))}
	}
	etcd := func(replicas int, size string) docs {
		return docs{custom("etcd-operator.cozystack.io/v1alpha2", "EtcdCluster", fmt.Sprintf("replicas: %d, storage: {size: %s, storageClassName: fast}", replicas, size))}
	}
	foundation := func(size string) docs {
		return docs{custom("apps.foundationdb.org/v1beta2", "FoundationDBCluster",
			"processCounts: {storage: 1, log: 1, stateless: -1}, processes: {general: {volumeClaimTemplate: {spec: {"+claimSpec("fast", size)+"}}}}")}
	}
	rabbit := func(replicas int) docs {
		return docs{custom("rabbitmq.com/v1beta1", "RabbitmqCluster", fmt.Sprintf("replicas: %d, persistence: {storageClassName: fast}", replicas))}
	}
	const rabbitLabels = "app.kubernetes.io/name: app, app.kubernetes.io/component: rabbitmq"
	checkOutcomes(t, []outcome{
		{name: "a new Redis replica gets the old size", cluster: storage("21Gi", "2Gi", stored("data-rfr-app-", "1Gi", 2)...), old: redis(2, "1Gi"), new: redis(3, "10Gi")},
		{name: "which resized claims no longer show", cluster: storage("21Gi", "20Gi", stored("data-rfr-app-", "10Gi", 2)...), old: redis(2, "10Gi"), new: redis(3, "10Gi"),
			want: "unproved OverQuota", says: "first ordered"},
		{name: "Redis resizes the claims that it has", cluster: storage("19Gi", "2Gi", stored("data-rfr-app-", "1Gi", 2)...), old: redis(2, "1Gi"), new: redis(3, "10Gi"), want: "never OverQuota"},
		{name: "new MongoDB members get the old size", cluster: storage("50Gi", "30Gi", stored("mongod-data-app-rs0-", "10Gi", 3)...), old: mongo(3, "10Gi"), new: mongo(5, "20Gi")},
		{name: "and need room for that", cluster: storage("49Gi", "30Gi", stored("mongod-data-app-rs0-", "10Gi", 3)...), old: mongo(3, "10Gi"), new: mongo(5, "20Gi"), want: "never OverQuota"},
		{name: "etcd keeps its members", cluster: storage("4Gi", "4Gi"), old: etcd(1, "4Gi"), new: etcd(1, "20Gi"), want: "unproved OperatorRefuses", says: "only to new members"},
		{name: "new etcd members get the new size", cluster: storage("43Gi", "4Gi"), old: etcd(1, "4Gi"), new: etcd(3, "20Gi"), want: "never OverQuota, unproved OperatorRefuses", says: "44Gi"},
		{name: "FoundationDB has old and new claims at once", cluster: storage("50Gi", "32Gi"), old: foundation("16Gi"), new: foundation("20Gi"), want: "unproved OverQuota", says: "72Gi"},
		{name: "RabbitMQ does not scale down", cluster: storage("1Ti", "50Gi"), old: rabbit(5), new: rabbit(3), want: "unproved OperatorRefuses", says: "from 5 pods to 3"},
		{name: "nor after an edit that it refused", old: rabbit(1), new: rabbit(2), want: "unproved OperatorRefuses", says: "from 3 pods to 2",
			cluster: storage("1Ti", "30Gi", labelledPod("a", rabbitLabels, limited("2Gi")), labelledPod("b", rabbitLabels, limited("2Gi")), labelledPod("c", rabbitLabels, limited("2Gi")))},
	})
}

func TestReplicasThatAnAutoscalerOwns(t *testing.T) {
	unstated := func(memory string) string {
		return strings.Replace(deployment("web", 1, limited(memory)), "replicas: 1, ", "", 1)
	}
	scaler := func(least int) string {
		return custom("autoscaling/v2", "HorizontalPodAutoscaler", fmt.Sprintf("scaleTargetRef: {kind: Deployment, name: web}, minReplicas: %d, maxReplicas: 9", least))
	}
	keda := custom("keda.sh/v1alpha1", "ScaledObject", "scaleTargetRef: {name: web}")
	cluster := func(used string) docs { return docs{bigNode, quota("limits.memory: 4Gi", "limits.memory: "+used)} }
	checkOutcomes(t, []outcome{
		{name: "an idle worker stays at zero", cluster: cluster("3Gi"), old: docs{deployment("web", 0, limited("2Gi"))}, new: docs{unstated("3Gi"), keda}},
		{name: "but must be able to start", cluster: cluster("3Gi"), old: docs{deployment("web", 0, limited("2Gi"))}, new: docs{unstated("5Gi"), keda},
			want: "unproved OverQuota", says: "could never start"},
		{name: "stored replicas stay, and may fall", cluster: cluster("4Gi"), old: docs{deployment("web", 4, limited("1Gi"))}, new: docs{unstated("2Gi"), scaler(2)},
			want: "unproved OverQuota", says: "may fall"},
		{name: "not below the minimum", cluster: cluster("4Gi"), old: docs{deployment("web", 4, limited("1Gi"))}, new: docs{unstated("2Gi"), scaler(3)}, want: "never OverQuota"},
	})
}

func TestVirtualMachineLimitsFollowTheQuota(t *testing.T) {
	vm := docs{custom("kubevirt.io/v1", "VirtualMachine", "template: {spec: {domain: {memory: {guest: 4Gi}}}}")}
	host := node("a", "cpu: 8, memory: 8Gi, ephemeral-storage: 1Gi", "", "")
	defaults := limitRange("defaults", "{type: Container, default: {memory: 128Mi}}")
	checkOutcomes(t, []outcome{
		{name: "KubeVirt sets the limit", cluster: docs{host, defaults, quota("limits.memory: 8Gi", "")}, new: vm},
		{name: "the LimitRange does", cluster: docs{host, defaults, quota("pods: 8", "")}, new: vm, want: "never DefaultConflict", says: "for a quota on limits.memory"},
	})
}
