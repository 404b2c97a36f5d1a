package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestVolumesUnavailable(t *testing.T) {
	late, local := claim("storageClassName: local", "phase: Pending"), class("local", "WaitForFirstConsumer")
	ephemeral := unschedulable(`0/3 nodes are available: waiting for ephemeral volume controller to create the persistentvolumeclaim "web-0-tmp".`)
	check(t, []situation{
		{"no such claim", of(installing, deployment, pod(container+mounts, unschedulable(`0/3 nodes are available: persistentvolumeclaim "data" not found.`))), "ClaimMissing: Pod web-0 mounts claim data, which does not exist."},
		{"an ephemeral claim is refused", of(installing, deployment, pod(container, ephemeral), Event("Pod/web-0", "FailedBinding", "exceeded quota", "1m")),
			"RefusedByQuota: Pod web-0 cannot get its claim: exceeded quota."},
		{"an ephemeral claim is about to be made", of(installing, deployment, newPod(container, ephemeral)), ""},
		{"a full pool", of(installing, deployment, late, local, pod(container+mounts, unschedulable("0/3 nodes are available: 3 node(s) did not have enough free storage."))),
			"StoragePoolFull: Pod web-0 cannot get its volumes: 0/3 nodes are available: 3 node(s) did not have enough free storage."},
		{"its volume is being made", of(installing, deployment, class("replicated", "Immediate"), newPod(container+mounts, unschedulable("0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims.")),
			Object("PersistentVolumeClaim/data", "creationTimestamp: @-20s", "spec: {storageClassName: replicated}, status: {phase: Pending}")), ""},
	})
}
