package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestPodEvicted(t *testing.T) {
	evicted := func(said string) string {
		return podOf("web-9", "labels: {app: web}", onNode, "phase: Failed, reason: Evicted, message: '"+said+"'")
	}
	check(t, []situation{
		{"evicted by its node", of(installed, deployment, upNode, evicted("The node was low on resource: ephemeral-storage.")), "NodeEvicted: Pod web-9 was evicted from node n1: The node was low on resource: ephemeral-storage."},
		{"evicted at its limit", of(installed, deployment, upNode, evicted("Pod ephemeral local storage usage exceeds the total limit of containers 2Gi.")),
			"EvictedAtLimit: Pod web-9 was evicted for filling its own disk allowance: Pod ephemeral local storage usage exceeds the total limit of containers 2Gi."},
		{"evicted and replaced", of(installed, workload("Deployment/web", 1, 1), evicted("The node was low on resource: memory."), pod(onNode, running)), ""},
		{"replaced by an owner that is not at hand", of(installed, podOf("db-a", MadeBy("app")+", "+OwnedBy("ReplicaSet/db"), onNode, "phase: Failed, reason: Evicted"),
			podOf("db-b", "creationTimestamp: @-9m, "+MadeBy("app")+", "+OwnedBy("ReplicaSet/db"), onNode, running)), ""},
		{"evicted long ago, and starting now", of(installed, deployment, evicted("The node was low on resource: memory."), newPod(onNode, creating)), ""},
	})
}

func TestDeadPodsBesideALiveOne(t *testing.T) {
	dead := func(name, ago, why string) string {
		return podOf(name, "creationTimestamp: @-"+ago+", labels: {app: web}", onNode, "phase: Failed, "+why)
	}
	const full, shutdown = "reason: Evicted, message: Usage of EmptyDir volume exceeds the limit", "reason: Terminated, message: node shutdown"
	checkAdvice(t, []advised{
		{"evicted again and again", of(installed, workload("Deployment/web", 1, 1), dead("a", "3m", full), dead("b", "2m", full), newPod(onNode, running)), "EvictedAtLimit", "sizeLimit"},
		{"evicted once", of(installed, workload("Deployment/web", 1, 1), dead("b", "2m", full), newPod(onNode, running)), "", ""},
		{"a node's shutdown", of(installed, deployment, dead("a", "3m", shutdown), dead("b", "2m", shutdown), newPod(onNode, creating)), "", ""},
	})
}
