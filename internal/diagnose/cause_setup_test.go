package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestPodSetupFailed(t *testing.T) {
	stuck := func(events ...string) []string {
		return append(of(installing, deployment, pod(onNode, creating)), events...)
	}
	check(t, []situation{
		{"ConfigMap in a volume", stuck(Event("Pod/web-0", "FailedMount", `MountVolume.SetUp failed for volume "c" : configmap "conf" not found`, "3m"),
			Event("Pod/web-0", "FailedMount", "Unable to attach or mount volumes: unmounted volumes=[c]: timed out", "1m")), "ConfigMapMissing: Pod web-0 needs ConfigMap conf, which does not exist."},
		{"in the newer events API", stuck(`{apiVersion: events.k8s.io/v1, kind: Event, metadata: {name: e, namespace: tenant-a}, type: Warning, reason: FailedMount, note: 'secret "tls" not found',
  eventTime: "2026-01-10T10:01:00.000000Z", series: {count: 9, lastObservedTime: "2026-01-10T10:27:00.000000Z"}, regarding: {kind: Pod, name: web-0}}`), "SecretMissing: Pod web-0 needs Secret tls, which does not exist."},
		{"attach", stuck(Event("Pod/web-0", "FailedAttachVolume", "Multi-Attach error for volume pvc-1", "27m")), "VolumeAttachFailed: Pod web-0 cannot attach a volume: Multi-Attach error for volume pvc-1."},
		{"mount", stuck(Event("Pod/web-0", "FailedMount", "fsck failed", "1m")), "VolumeMountFailed: Pod web-0 cannot mount a volume: fsck failed."},
		{"network", stuck(Event("Pod/web-0", "FailedCreatePodSandBox", "no IPs available", "1m")), "SandboxFailed: Pod web-0 cannot be set up on node n1: no IPs available."},
		{"the sandbox comes after the volumes", stuck(Event("Pod/web-0", "FailedMount", `secret "tls" not found`, "9m"), Event("Pod/web-0", "FailedAttachVolume", "Multi-Attach error", "9m"),
			Event("Pod/web-0", "FailedCreatePodSandBox", "no IPs available", "1m")), "SandboxFailed: Pod web-0 cannot be set up on node n1: no IPs available."},
		{"a mount that has succeeded since", stuck(Event("Pod/web-0", "FailedMount", `secret "tls" not found`, "5m"), Event("Pod/web-0", "Pulling", "Pulling image", "4m")), ""},
		{"the old pod still holds the volume", of(installing, deployment, newPod(onNode, creating), Event("Pod/web-0", "FailedAttachVolume", "Multi-Attach error", "10s")), ""},
		{"an event of the pod before", of(installing, deployment, newPod(onNode, creating), Event("Pod/web-0", "FailedMount", `secret "x" not found`, "3m")), ""},
	})
}

func TestANodesFaultIsNotBlamedOnTheApplication(t *testing.T) {
	mounting := func(said string) []string {
		return of(installing, deployment, pod(onNode, creating), Event("Pod/web-0", "FailedMount", said, "1m"))
	}
	checkAdvice(t, []advised{
		{"no file system", mounting("wrong fs type, bad option, bad superblock on /dev/drbd1001, missing codepage or helper program"), "VolumeMountFailed", "never made"},
		{"no helper", mounting("bad option; for several filesystems (e.g. nfs, cifs) you might need a /sbin/mount.<type> helper program"), "VolumeMountFailed", "mount helper"},
		{"the kubelet's cache", mounting("failed to sync configmap cache: timed out waiting for the condition"), "VolumeMountFailed", "reaches the API server"},
		{"a driver's Secret", mounting(`fetching NodeStageSecretRef rook/ceph failed: secrets "ceph" not found`), "SecretMissing", "storage class names"},
		{"a full node", of(installing, deployment, pod(onNode, waits("CreateContainerError", "mkdir: no space left on device"))), "StartFailed", "free space on the node"},
	})
}
