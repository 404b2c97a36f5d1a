package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func quota(key, hard, used string) string {
	return Object("ResourceQuota/q", "", "spec: {hard: {"+key+": "+hard+"}}, status: {hard: {"+key+": "+hard+"}, used: {"+key+": "+used+"}}")
}

// The statuses are those that the operators wrote in runs with each quota.
func TestAPartThatOnlyTheOperatorsLogMentions(t *testing.T) {
	postgres := func(phase string, more ...string) []string {
		return append(of(installed, class("local", "WaitForFirstConsumer"), Object("Cluster/db", MadeBy("app"),
			"spec: {instances: 2, storage: {size: 10Gi, storageClass: local}, resources: {limits: {memory: 1Gi}}}, status: {"+phase+", conditions: ["+NotReady("ClusterIsNotReady", "Cluster Is Not Ready")+"]}")), more...)
	}
	instance := func(status string) string {
		return podOf("db-1", "labels: {cnpg.io/cluster: db, cnpg.io/podRole: instance}, "+OwnedBy("Cluster/db"), onNode, status)
	}
	bound := func(name string) string {
		return Object("PersistentVolumeClaim/"+name, OwnedBy("Cluster/db"), "status: {phase: Bound}")
	}
	join := podOf("db-2-join-x", OwnedBy("Job/db-2-join"), container+mounts, unschedulable(`persistentvolumeclaim "data" not found`))
	etcd := Object("EtcdCluster/etcd", MadeBy("app"), `spec: {storage: {size: 10Gi}}, status: {conditions: [{type: Progressing, status: "True", reason: WaitingForSeed}]}`)
	const noClaim = "OverQuota: Cluster db lacks a claim for its postgres pods, which needs 10Gi and exceeds tenant quota (5Gi of storage available)."
	check(t, []situation{
		{"the first claim", postgres("phase: Cluster is unrecoverable, phaseReason: no PersistentVolumeClaims (PVCs) exist", quota("requests.storage", "5Gi", "0")), noClaim},
		{"the second claim", postgres("phase: Creating a new replica", instance(running), bound("db-1"), Object("Job/db-2-join", OwnedBy("Cluster/db"), ""), join, quota("requests.storage", "15Gi", "10Gi")), noClaim},
		{"a pod of a rollout", postgres("phase: Upgrading cluster", instance(running), bound("db-1"), bound("db-2"), quota("limits.memory", "1100Mi", "256Mi")),
			"OverQuota: Cluster db lacks one of its postgres pods, which needs 1Gi and exceeds tenant quota (844Mi available)."},
		{"the first pod crashes", postgres("phase: Setting up primary", instance(crashes("exitCode: 1")), quota("limits.memory", "1100Mi", "1Gi")),
			"ExitedWithError: Container app in pod db-1 exits with code 1."},
		{"there is room", postgres("phase: Upgrading cluster", instance(running), quota("limits.memory", "9Gi", "1Gi")), "OperatorNotReady: Cluster db is not ready: Upgrading cluster: Cluster Is Not Ready."},
		{"etcd's seed", of(installed, etcd, quota("requests.storage", "5Gi", "0")),
			"OverQuota: EtcdCluster etcd lacks a claim for its etcd pods, which needs 10Gi and exceeds tenant quota (5Gi of storage available)."},
		{"a Service of an operator without a status", of(installed, Object("RedisFailover/r", MadeBy("app"), "spec: {}"), Object("Service/rfr-r", OwnedBy("RedisFailover/r"), ""), quota("services", "2", "2")),
			"OverQuota: RedisFailover r lacks a Service, which needs 1 Service and exceeds tenant quota (0 Services available)."},
	})
}
