package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestPullFailures(t *testing.T) {
	backingOff := pod(onNode, waits("ImagePullBackOff", `Back-off pulling image "example.org/app:1"`))
	pulling := func(said string) []string {
		return of(installing, deployment, pod(onNode, waits("ErrImagePull", said)))
	}
	const lead = "Container app in pod web-0 cannot pull image example.org/app:1"
	check(t, []situation{
		{"denied", pulling("pull access denied, repository does not exist"),
			"PullDenied: " + lead + ", as the registry denied access: pull access denied, repository does not exist."},
		{"not found", pulling("example.org/app:1: not found"), "PullNotFound: " + lead + ", as it was not found: example.org/app:1: not found."},
		{"rate-limited", pulling("429 Too Many Requests"), "PullRateLimited: " + lead + ", as the registry is limiting pulls: 429 Too Many Requests."},
		{"unreachable", pulling("lookup x: no such host"), "PullUnreachable: " + lead + ", as the registry cannot be reached: lookup x: no such host."},
		{"the answer is in an old event only", of(installing, deployment, backingOff, Event("Pod/web-0", "Failed", `Failed to pull image "example.org/app:1": 401 Unauthorized`, "25m")),
			"PullDenied: " + lead + ", as the registry denied access: 401 Unauthorized."},
		{"the answer follows the back-off", of(installing, deployment, pod(onNode, waits("ImagePullBackOff", `Back-off pulling image "example.org/app:1": ErrImagePull: manifest unknown`))),
			"PullNotFound: " + lead + ", as it was not found: manifest unknown."},
		{"the pod has no statuses", of(installing, deployment, pod(onNode, "phase: Pending"), Event("Pod/web-0", "Failed", `Failed to pull image "example.org/app:1": manifest unknown`, "1m")),
			"PullNotFound: " + lead + ", as it was not found: manifest unknown."},
		{"no answer", of(installing, deployment, backingOff), "PullFailed: " + lead + "."},
		{"the image's name is not the registry's word", of(installing, deployment, pod("nodeName: n1, containers: [{name: app, image: r.io/tls-proxy:1}]", waits("ErrImagePull", "r.io/tls-proxy:1: not found"))),
			"PullNotFound: Container app in pod web-0 cannot pull image r.io/tls-proxy:1, as it was not found: r.io/tls-proxy:1: not found."},
		{"in an init container", of(installing, deployment, newPod("nodeName: n1, init"+"C"+container[1:], inInit(waits("InvalidImageName", "")))),
			"ImageNameInvalid: Init container app in pod web-0 cannot pull image example.org/app:1, as its name is not valid."},
	})
}

func TestFailingContainers(t *testing.T) {
	with := func(status string, more ...string) []string {
		return append(of(installing, deployment, pod(onNode, status)), more...)
	}
	defaulted := func(note string) []string {
		return of(installing, deployment, podOf("web-0", `labels: {app: web}, annotations: {kubernetes.io/limit-ranger: "LimitRanger plugin set: `+note+`"}`, onNode, crashes("exitCode: 137, reason: OOMKilled")))
	}
	restarted := func(when string) string {
		return ", containerStatuses: [{name: app, ready: true, restartCount: 6, state: {running: {startedAt: " + when + "}}, lastState: {terminated: {exitCode: 1, startedAt: @-5m20s, finishedAt: @-5m}}}]"
	}
	const lead = "Container app in pod web-0 "
	check(t, []situation{
		{"exit code and message", with(crashes(`exitCode: 2, message: "bad\nflag"`)), "ExitedWithError: " + lead + "exits with code 2: bad flag."},
		{"out of memory", with(crashes("exitCode: 137, reason: OOMKilled")), "OOMKilled: " + lead + "was OOMKilled at its memory limit of 1Gi."},
		{"a LimitRange's limit", defaulted("cpu, memory limit for container app"),
			"OOMKilledByDefault: " + lead + "was OOMKilled at its memory limit of 1Gi, a default that it got from the namespace's LimitRange."},
		{"a LimitRange gave other values", defaulted("memory request for container app; cpu limit for container app; memory limit for container side"),
			"OOMKilled: " + lead + "was OOMKilled at its memory limit of 1Gi."},
		{"liveness", with(crashes("exitCode: 137"), Event("Pod/web-0", "Unhealthy", "Liveness probe failed: 500", "1m")),
			"ProbeKilled: " + lead + "is restarted because a probe fails: Liveness probe failed: 500."},
		{"a stale probe event", with(crashes("exitCode: 137"), Event("Pod/web-0", "Unhealthy", "Liveness probe failed: 500", "26m")),
			"ExitedWithError: " + lead + "exits with code 137 (killed)."},
		{"a full disk", with(crashes("exitCode: 1, message: No space left on device")), "DiskFull: " + lead + "exits with code 1, as its disk is full: No space left on device."},
		{"exit 0", with(crashes("exitCode: 0, reason: Completed")), "ExitedEarly: " + lead + "exits with code 0 where it should keep running."},
		{"no such command", with(crashes("exitCode: 128, reason: StartError, message: executable file not found")), "StartFailed: " + lead + "cannot be started: executable file not found."},
		{"between two exits", with("phase: Running, containerStatuses: [{name: app, restartCount: 9, state: {running: {startedAt: @-2s}}, lastState: {terminated: {exitCode: 1, finishedAt: @-5m}}}]"),
			"ExitedWithError: " + lead + "exits with code 1."},
		{"init container", with(inInit(crashes("exitCode: 1, message: no GPU"))), "InitExitedWithError: Init container app in pod web-0 exits with code 1: no GPU."},
		{"restarts long ago", of(installed, workload("Deployment/web", 1, 1), pod(onNode, running+
			", containerStatuses: [{name: app, ready: true, restartCount: 40, state: {running: {}}, lastState: {terminated: {exitCode: 137, reason: OOMKilled, finishedAt: @-20m}}}]")), ""},
		{"ready for less time than its last run", of(installed, workload("Deployment/web", 1, 1), pod(onNode, running+restarted("@-10s"))), "ExitedWithError: " + lead + "exits with code 1."},
		{"ready for longer than its last run", of(installed, workload("Deployment/web", 1, 1), pod(onNode, running+restarted("@-30s"))), ""},
		{"readiness", with(unready, Event("Pod/web-0", "Unhealthy", "Readiness probe failed: 503", "1m")),
			"ReadinessProbeFailed: " + lead + "runs, and is not ready: Readiness probe failed: 503."},
		{"readiness without an event", with(unready), "ReadinessProbeFailed: " + lead + "runs, and its readiness probe does not pass."},
		{"an init container that never ends", of(installed, deployment, pod(onNode, inInit(unready))), "PodSlowToStart: Init container app in pod web-0 has not finished."},
	})
}

func TestStartingIsNoFault(t *testing.T) {
	overdue := Release("app", "", "", `{type: Ready, status: Unknown, reason: Progressing, message: "Running 'install' action with timeout of 5m0s"}`)
	check(t, []situation{
		{"creating", of(overdue, deployment, newPod(onNode, creating)), ""},
		{"not scheduled yet", of(installing, deployment, newPod(container, "phase: Pending")), ""},
		{"first probes", of(overdue, deployment, newPod(onNode, unready), Event("Pod/web-0", "Unhealthy", "Readiness probe failed: refused", "5s")), ""},
		{"within its startup probe's time", of(installing, deployment, pod("nodeName: n1, containers: [{name: app, startupProbe: {periodSeconds: 60, failureThreshold: 60}}]", unready),
			Event("Pod/web-0", "Unhealthy", "Startup probe failed: refused", "5s")), ""},
		{"a long pull", of(overdue, deployment, pod(onNode, creating), Event("Pod/web-0", "Pulling", "Pulling image", "9m")), ""},
		{"its volume is being made", of(installing, deployment, class("replicated", "Immediate"), newPod(container+mounts, unschedulable("0/1 nodes are available: pod has unbound immediate PersistentVolumeClaims.")),
			Object("PersistentVolumeClaim/data", "creationTimestamp: @-20s", "spec: {storageClassName: replicated}, status: {phase: Pending}")), ""},
		{"the old pod still holds the volume", of(installing, deployment, newPod(onNode, creating), Event("Pod/web-0", "FailedAttachVolume", "Multi-Attach error", "10s")), ""},
		{"a release of a moment ago", of(Release("app", "creationTimestamp: @-5s", "", "")), ""},
		{"an event of the pod before", of(installing, deployment, newPod(onNode, creating), Event("Pod/web-0", "FailedMount", `secret "x" not found`, "3m")), ""},
		{"events of a pod that runs now", of(installed, workload("Deployment/web", 1, 1), pod(onNode, running),
			Event("Pod/web-0", "FailedScheduling", "0/1 nodes", "1m"), Event("Deployment/web", "FailedCreate", "exceeded quota", "1m")), ""},
		{"a Secret that is about to be made", of(installing, deployment, podOf("web-0", "creationTimestamp: @-3s, labels: {app: web}", onNode, waits("CreateContainerConfigError", `secret "x" not found`))), ""},
		{"silent for three minutes", of(overdue, deployment, podOf("web-0", "creationTimestamp: @-3m, labels: {app: web}", onNode, creating)), ""},
		{"scaled to zero", of(installed, workload("Deployment/web", 0, 0)), ""},
	})
}

func TestSetupFailures(t *testing.T) {
	stuck := func(events ...string) []string {
		return append(of(installing, deployment, pod(onNode, creating)), events...)
	}
	config := func(said string) []string {
		return of(installing, deployment, newPod(onNode, waits("CreateContainerConfigError", said)))
	}
	check(t, []situation{
		{"Secret in env", config(`secret "creds" not found`), "SecretMissing: Container app in pod web-0 needs Secret creds, which does not exist."},
		{"key in env", config(`couldn't find key url in ConfigMap tenant-a/conf`), "ConfigKeyMissing: Container app in pod web-0 needs key url, which ConfigMap conf does not have."},
		{"root user", config("container has runAsNonRoot and image will run as root"), "StartFailed: Container app in pod web-0 cannot be started: container has runAsNonRoot and image will run as root."},
		{"ConfigMap in a volume", stuck(Event("Pod/web-0", "FailedMount", `MountVolume.SetUp failed for volume "c" : configmap "conf" not found`, "3m"),
			Event("Pod/web-0", "FailedMount", "Unable to attach or mount volumes: unmounted volumes=[c]: timed out", "1m")), "ConfigMapMissing: Pod web-0 needs ConfigMap conf, which does not exist."},
		{"in the newer events API", stuck(`{apiVersion: events.k8s.io/v1, kind: Event, metadata: {name: e, namespace: tenant-a}, type: Warning, reason: FailedMount, note: 'secret "tls" not found',
  eventTime: "2026-01-10T10:01:00.000000Z", series: {count: 9, lastObservedTime: "2026-01-10T10:27:00.000000Z"}, regarding: {kind: Pod, name: web-0}}`), "SecretMissing: Pod web-0 needs Secret tls, which does not exist."},
		{"attach", stuck(Event("Pod/web-0", "FailedAttachVolume", "Multi-Attach error for volume pvc-1", "27m")), "VolumeAttachFailed: Pod web-0 cannot attach a volume: Multi-Attach error for volume pvc-1."},
		{"mount", stuck(Event("Pod/web-0", "FailedMount", "fsck failed", "1m")), "VolumeMountFailed: Pod web-0 cannot mount a volume: fsck failed."},
		{"network", stuck(Event("Pod/web-0", "FailedCreatePodSandBox", "no IPs available", "1m")), "SandboxFailed: Pod web-0 cannot be set up on node n1: no IPs available."},
		{"a mount that has succeeded since", stuck(Event("Pod/web-0", "FailedMount", `secret "tls" not found`, "5m"), Event("Pod/web-0", "Pulling", "Pulling image", "4m")), ""},
	})
}

func TestNodesAndScheduling(t *testing.T) {
	offline := node("n1", "node.kubernetes.io/unreachable", "status: Unknown, reason: NodeStatusUnknown, message: Kubelet stopped posting node status.")
	evicted := func(said string) string {
		return podOf("web-9", "labels: {app: web}", onNode, "phase: Failed, reason: Evicted, message: '"+said+"'")
	}
	volume := Object("PersistentVolume/pv", "", "spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [n1]}]}]}}}")
	check(t, []situation{
		{"the scheduler's words, without nodes", of(installing, deployment, pod(container, unschedulable("0/3 nodes are available: 3 Insufficient cpu. preemption: 0/3 nodes are available: 3 No victims."))),
			"PodUnschedulable: Pod web-0 cannot be scheduled: 0/3 nodes are available: 3 Insufficient cpu."},
		{"host port", of(installing, deployment, pod("containers: [{name: app, ports: [{containerPort: 80, hostPort: 8080}]}]", unschedulable("0/1 nodes are available: 1 node(s) didn't have free ports for the requested pod ports."))),
			"PodHostPortTaken: Pod web-0 cannot be scheduled: 0/1 nodes are available: 1 node(s) didn't have free ports for the requested pod ports."},
		{"gate", of(installing, deployment, pod(container+", schedulingGates: [{name: example.org/queue}]", "phase: Pending")), "PodGated: Pod web-0 is held back by a scheduling gate: example.org/queue."},
		{"no such scheduler", of(gaveUp, deployment, pod(container+", schedulerName: mine", "phase: Pending")), "PodNotConsidered: Pod web-0 has no node, and scheduler mine has not looked at it."},
		{"offline", of(installed, deployment, offline, pod(onNode, unready)), "NodeOffline: Pod web-0 is on node n1, which is offline: Kubelet stopped posting node status."},
		{"terminating on an offline node", of(installed, workload("StatefulSet/web", 1, 0), offline, podOf("web-0", "deletionTimestamp: @-4m, labels: {app: web}", onNode, running)),
			"NodeOffline: Pod web-0 is on node n1, which is offline: Kubelet stopped posting node status."},
		{"its pod has not been marked yet", of(installed, workload("Deployment/web", 1, 1), offline, pod(onNode, running)),
			"NodeOffline: Pod web-0 is on node n1, which is offline: Kubelet stopped posting node status."},
		{"no node at all", of(installing, deployment, pod(container, unschedulable("no nodes available to schedule pods"))),
			"NodeNotJoined: Pod web-0 waits for a first node to join the cluster: no nodes available to schedule pods."},
		{"replaced after its node went", of(installed, workload("Deployment/web", 1, 1), offline, podOf("web-9", "deletionTimestamp: @-4m, labels: {app: web}", onNode, unready), pod("nodeName: n2", running)), ""},
		{"not joined", of(installing, deployment, node("n1", "node.kubernetes.io/not-ready", `status: "False", reason: KubeletNotReady, message: cni plugin not initialized`), pod(container, unschedulable("0/1 nodes are available: 1 node(s) had untolerated taint(s)."))),
			"NodeNotJoined: Pod web-0 can run only on node n1, which has not finished joining the cluster: cni plugin not initialized."},
		{"its volume is on an offline node", of(installed, deployment, offline, node("n2", "", `status: "True"`), volume, claim("volumeName: pv", "phase: Bound"), pod(container+mounts, unschedulable("0/2 nodes are available"))),
			"NodeOffline: Pod web-0 can run only on node n1, which is offline: Kubelet stopped posting node status."},
		{"the same, without nodes", of(installed, deployment, pod(container, unschedulable("0/2 nodes are available: 1 node(s) had untolerated taint {node.kubernetes.io/unreachable: }, 1 node(s) had volume node affinity conflict."))),
			"NodeOffline: Pod web-0 can run only on a node that is offline: 0/2 nodes are available: 1 node(s) had untolerated taint {node.kubernetes.io/unreachable: }, 1 node(s) had volume node affinity conflict."},
		{"evicted by its node", of(installed, deployment, upNode, evicted("The node was low on resource: ephemeral-storage.")), "NodeEvicted: Pod web-9 was evicted from node n1: The node was low on resource: ephemeral-storage."},
		{"evicted at its limit", of(installed, deployment, upNode, evicted("Pod ephemeral local storage usage exceeds the total limit of containers 2Gi.")),
			"EvictedAtLimit: Pod web-9 was evicted for filling its own disk allowance: Pod ephemeral local storage usage exceeds the total limit of containers 2Gi."},
		{"evicted and replaced", of(installed, workload("Deployment/web", 1, 1), evicted("The node was low on resource: memory."), pod(onNode, running)), ""},
		{"replaced by an owner that is not at hand", of(installed, podOf("db-a", MadeBy("app")+", "+OwnedBy("ReplicaSet/db"), onNode, "phase: Failed, reason: Evicted"),
			podOf("db-b", "creationTimestamp: @-9m, "+MadeBy("app")+", "+OwnedBy("ReplicaSet/db"), onNode, running)), ""},
		{"evicted long ago, and starting now", of(installed, deployment, evicted("The node was low on resource: memory."), newPod(onNode, creating)), ""},
		{"a machine without a node", of(installed, Object("Machine/md0", MadeBy("app"), "status: {phase: Provisioned}")), "NodeNotJoined: Machine md0 has not joined its cluster as a node."},
	})
}
