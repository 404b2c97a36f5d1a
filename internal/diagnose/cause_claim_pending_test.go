package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestClaimPending(t *testing.T) {
	pending := claim("storageClassName: replicated", "phase: Pending")
	unbound := pod(container+mounts, unschedulable("0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims."))
	late, local := claim("storageClassName: local", "phase: Pending"), class("local", "WaitForFirstConsumer")
	check(t, []situation{
		{"the provisioner's error", of(gaveUp, deployment, unbound, pending, Event("PersistentVolumeClaim/data", "ProvisioningFailed", "not enough nodes", "1m")),
			"ProvisioningFailed: Claim data (10Gi of class replicated) gets no volume: not enough nodes."},
		{"no such class", of(installing, deployment, unbound, pending, local), "ClaimClassMissing: Claim data names StorageClass replicated, which does not exist."},
		{"a silent provisioner", of(installing, deployment, unbound, pending, class("replicated", "Immediate")), "ClaimPending: Claim data (10Gi of class replicated) is still pending."},
		{"no class", of(installing, claim("", "phase: Pending")), "ClaimWithoutVolume: Claim data (10Gi) has no storage class, and no volume matches it."},
		{"it waits for its pod", of(installing, deployment, late, pod(container+mounts, unschedulable("0/1 nodes are available: 1 Insufficient cpu."))),
			"PodUnschedulable: Pod web-0 cannot be scheduled: 0/1 nodes are available: 1 Insufficient cpu."},
		{"a new claim's provisioner is slow", of(installing, Object("PersistentVolumeClaim/data", "creationTimestamp: @-20s, "+MadeBy("app"), "status: {phase: Pending}"),
			Event("PersistentVolumeClaim/data", "ProvisioningFailed", "rpc error: code = DeadlineExceeded", "5s")), ""},
		{"it has no pod yet", of(installed, late, local), ""},
	})
}

func TestAClaimsWayOutFitsItsFault(t *testing.T) {
	late, local := claim("storageClassName: local", "phase: Pending"), class("local", "WaitForFirstConsumer")
	set := func(name, revision string) string {
		return Object("ReplicaSet/"+name, `annotations: {deployment.kubernetes.io/revision: "`+revision+`"}, `+OwnedBy("Deployment/web"), "")
	}
	handedBack := func(said string) []string {
		return of(gaveUp, deployment, late, local, pod(container+mounts, unschedulable(said)),
			Event("PersistentVolumeClaim/data", "ProvisioningFailed", "no space", "2m"), Event("PersistentVolumeClaim/data", "WaitForFirstConsumer", "waiting", "1m"))
	}
	checkAdvice(t, []advised{
		{"Helm waits for a claim that nothing mounts", of(gaveUp, late, local), "ClaimUnused", "WaitForFirstConsumer"},
		{"the provisioner hands it back", handedBack("binding volumes: provisioning failed"), "ProvisioningFailed", "no space"},
		{"since then its pod fits no node", handedBack("1 Insufficient cpu"), "PodUnschedulable", "Insufficient cpu"},
		{"its pod names a node", of(installing, deployment, late, local, pod(onNode+mounts, creating)), "ClaimWithoutVolume", "Replace nodeName"},
		{"an access mode", of(installing, late, Event("PersistentVolumeClaim/data", "ProvisioningFailed", "Volume capabilities not supported", "1m")), "ProvisioningFailed", "ReadWriteOnce"},
		{"the old pod holds the volume", of(installing, deployment, set("old", "1"), set("new", "2"), podOf("a", OwnedBy("ReplicaSet/old"), onNode+mounts, running),
			podOf("b", OwnedBy("ReplicaSet/new"), onNode+mounts, creating), Event("Pod/b", "FailedAttachVolume", "Waiting for detach for volume pv Volume is already used by pod(s) a", "27m")),
			"VolumeAttachFailed", "Recreate"},
	})
}
