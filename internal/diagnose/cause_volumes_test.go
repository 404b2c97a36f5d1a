package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestVolumesUnavailable(t *testing.T) {
	late, local := claim("storageClassName: local", "phase: Pending"), class("local", "WaitForFirstConsumer")
	check(t, []situation{
		{"no such claim", of(installing, deployment, pod(container+mounts, unschedulable(`0/3 nodes are available: persistentvolumeclaim "data" not found.`))), "ClaimMissing: Pod web-0 mounts claim data, which does not exist."},
		{"a full pool", of(installing, deployment, late, local, pod(container+mounts, unschedulable("0/3 nodes are available: 3 node(s) did not have enough free storage."))),
			"StoragePoolFull: Pod web-0 cannot get its volumes: 0/3 nodes are available: 3 node(s) did not have enough free storage."},
		{"its volume is being made", of(installing, deployment, class("replicated", "Immediate"), newPod(container+mounts, unschedulable("0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims.")),
			Object("PersistentVolumeClaim/data", "creationTimestamp: @-20s", "spec: {storageClassName: replicated}, status: {phase: Pending}")), ""},
	})
}
