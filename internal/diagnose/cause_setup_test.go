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
		{"a mount that has succeeded since", stuck(Event("Pod/web-0", "FailedMount", `secret "tls" not found`, "5m"), Event("Pod/web-0", "Pulling", "Pulling image", "4m")), ""},
		{"the old pod still holds the volume", of(installing, deployment, newPod(onNode, creating), Event("Pod/web-0", "FailedAttachVolume", "Multi-Attach error", "10s")), ""},
		{"an event of the pod before", of(installing, deployment, newPod(onNode, creating), Event("Pod/web-0", "FailedMount", `secret "x" not found`, "3m")), ""},
	})
}
