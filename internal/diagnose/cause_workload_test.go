package diagnose_test

import (
	"fmt"
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestStorage(t *testing.T) {
	pending := claim("storageClassName: replicated", "phase: Pending")
	unbound := pod(container+mounts, unschedulable("0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims."))
	late, local := claim("storageClassName: local", "phase: Pending"), class("local", "WaitForFirstConsumer")
	check(t, []situation{
		{"the provisioner's error", of(gaveUp, deployment, unbound, pending, Event("PersistentVolumeClaim/data", "ProvisioningFailed", "not enough nodes", "1m")),
			"ProvisioningFailed: Claim data (10Gi of class replicated) gets no volume: not enough nodes."},
		{"no such class", of(installing, deployment, unbound, pending, local), "ClaimClassMissing: Claim data names StorageClass replicated, which does not exist."},
		{"a silent provisioner", of(installing, deployment, unbound, pending, class("replicated", "Immediate")), "ClaimPending: Claim data (10Gi of class replicated) is still pending."},
		{"no class", of(installing, claim("", "phase: Pending")), "ClaimWithoutVolume: Claim data (10Gi) has no storage class, and no volume matches it."},
		{"lost", of(installed, claim("volumeName: pv", "phase: Lost")), "VolumeLost: Claim data has lost its volume pv."},
		{"no such claim", of(installing, deployment, pod(container+mounts, unschedulable(`0/3 nodes are available: persistentvolumeclaim "data" not found.`))), "ClaimMissing: Pod web-0 mounts claim data, which does not exist."},
		{"a full pool", of(installing, deployment, late, local, pod(container+mounts, unschedulable("0/3 nodes are available: 3 node(s) did not have enough free storage."))),
			"StoragePoolFull: Pod web-0 cannot get its volumes: 0/3 nodes are available: 3 node(s) did not have enough free storage."},
		{"a resize", of(installed, claim("", "phase: Bound, capacity: {storage: 5Gi}"), Event("PersistentVolumeClaim/data", "VolumeResizeFailed", "pool is full", "1m")),
			"VolumeResizeFailed: Claim data cannot grow from 5Gi to 10Gi: pool is full."},
		{"it waits for its pod", of(installing, deployment, late, pod(container+mounts, unschedulable("0/1 nodes are available: 1 Insufficient cpu."))),
			"PodUnschedulable: Pod web-0 cannot be scheduled: 0/1 nodes are available: 1 Insufficient cpu."},
		{"it has no pod yet", of(installed, late, local), ""},
	})
}

func TestRefusedPods(t *testing.T) {
	refused := func(said string) []string {
		return of(gaveUp, workload("StatefulSet/web", 3, 0), Event("StatefulSet/web", "FailedCreate", said, "1m"))
	}
	const lead = "StatefulSet web cannot create its pods: "
	quota := Object("ResourceQuota/q", "", "spec: {hard: {limits.memory: 2Gi}}, status: {hard: {limits.memory: 2Gi}, used: {limits.memory: 1536Mi}}")
	check(t, []situation{
		{"quota", refused("exceeded quota: q, requested: limits.cpu=2,limits.memory=4Gi, used: limits.cpu=3500m,limits.memory=6Gi, limited: limits.cpu=4,limits.memory=8Gi"),
			"RefusedByQuota: " + lead + "it would exceed quota q with limits.cpu 2 (500m of 4 available) and limits.memory 4Gi (2Gi of 8Gi available)."},
		{"no limits", refused("failed quota: q: must specify limits.cpu for: app"), "RefusedWithoutLimits: " + lead + "failed quota: q: must specify limits.cpu for: app."},
		{"LimitRange", refused("maximum memory usage per Container is 1Gi, but limit is 2Gi"), "RefusedByLimitRange: " + lead + "maximum memory usage per Container is 1Gi, but limit is 2Gi."},
		{"a default below the request", refused("Pod is invalid: spec.containers[0].resources.requests: must be less than or equal to memory limit of 128Mi"),
			"RefusedByLimitRange: " + lead + "Pod is invalid: spec.containers[0].resources.requests: must be less than or equal to memory limit of 128Mi."},
		{"ServiceAccount", refused(`error looking up service account tenant-a/runner: serviceaccount "runner" not found`), "ServiceAccountMissing: StatefulSet web needs ServiceAccount runner, which does not exist."},
		{"another webhook", refused(`admission webhook "policy.example.org" denied the request: no latest tag`), "RefusedByWebhook: " + lead + `admission webhook "policy.example.org" denied the request: no latest tag.`},
		{"a webhook that is down", refused(`failed calling webhook "x": connection refused`), "WebhookUnreachable: " + lead + `failed calling webhook "x": connection refused.`},
		{"Pod Security", refused(`violates PodSecurity "restricted:latest"`), "RefusedByPodSecurity: " + lead + `violates PodSecurity "restricted:latest".`},
		{"the event has expired", of(gaveUp, workload("StatefulSet/web", 3, 0), quota), "OverQuota: StatefulSet web has no pods: the next one exceeds tenant quota (512Mi available)."},
		{"a stale event", of(installed, workload("StatefulSet/web", 3, 0), Event("StatefulSet/web", "FailedCreate", "exceeded quota", "27m")), "PodsNotCreated: StatefulSet web has no pods, and nothing says why."},
		{"a rollout's surge pod", of(installed, pod(onNode, running), Object("Deployment/web", MadeBy("app"),
			`spec: {selector: {matchLabels: {app: web}}}, status: {readyReplicas: 1, conditions: [{type: ReplicaFailure, status: "True", message: exceeded quota}]}`)),
			"RefusedByQuota: Deployment web cannot create its pods: exceeded quota."},
		{"the second replica", of(installed, workload("StatefulSet/web", 2, 1), pod(onNode, running), Event("StatefulSet/web", "FailedCreate", "exceeded quota", "1m")), "RefusedByQuota: " + lead + "exceeded quota."},
	})
}

func TestRevisionsAndJobs(t *testing.T) {
	set := func(revision, ready int) string {
		return Object(fmt.Sprint("ReplicaSet/web-", revision), fmt.Sprintf(`annotations: {deployment.kubernetes.io/revision: "%d"}, %s`, revision, OwnedBy("Deployment/web")),
			fmt.Sprintf("spec: {replicas: 1}, status: {replicas: 1, readyReplicas: %d}", ready))
	}
	const failed = `status: {failed: 1, conditions: [{type: Failed, status: "True", reason: BackoffLimitExceeded, message: Job has reached the limit}]}`
	exited := "phase: Failed, containerStatuses: [{name: app, state: {terminated: {exitCode: 3, message: no such table}}}]"
	jobPod := podOf("migrate-x", OwnedBy("Job/app-migrate"), onNode, exited)
	hook := Object("Job/app-migrate", "annotations: {helm.sh/hook: pre-install}", failed)
	hookFailed := Release("app", "", "", Failed("failed pre-install: job failed: BackoffLimitExceeded"))
	const jobCrash = "ExitedWithError: Container app in pod migrate-x exits with code 3: no such table."
	check(t, []situation{
		{"the old revision crashes, the new one starts", of(installing, deployment, set(9, 0), set(10, 0), podOf("old", OwnedBy("ReplicaSet/web-9"), onNode, crashes("exitCode: 1")),
			podOf("new", "creationTimestamp: @-9s, "+OwnedBy("ReplicaSet/web-10"), onNode, creating)), ""},
		{"a hook without Flux's labels", of(hookFailed, hook, jobPod), jobCrash},
		{"another release's hook", of(installing, Release("app-migrate", "", "", Installing), hook, jobPod), ""},
		{"a hook that an upgrade has outlived", of(installed, hook, jobPod), ""},
		{"a Job under a Ready release", of(installed, Object("Job/app-migrate", MadeBy("app"), failed), jobPod), jobCrash},
		{"its pods are gone", of(hookFailed, hook), "JobFailed: Job app-migrate failed (BackoffLimitExceeded): Job has reached the limit."},
		{"the hook is gone", of(hookFailed), "HookFailed: Helm could not install app: failed pre-install: job failed: BackoffLimitExceeded."},
		{"a Job that passed on its second try", of(installed, Object("Job/app-migrate", MadeBy("app"), `status: {succeeded: 1, failed: 1}`), jobPod), ""},
		{"a CronJob's earlier run", of(installed, Object("CronJob/backup", MadeBy("app"), ""), Object("Job/app-migrate", OwnedBy("CronJob/backup"), failed), jobPod,
			Object("Job/backup-2", "creationTimestamp: @-5m, "+OwnedBy("CronJob/backup"), "status: {succeeded: 1}")), ""},
		{"another application's pod", of(installed, workload("Deployment/web", 1, 1), pod(onNode, running), podOf("other", MadeBy("other"), onNode, crashes("exitCode: 1"))), ""},
		{"a client of a database that cannot be scheduled", of(gaveUp, deployment, pod(onNode, crashes("exitCode: 1, message: connection refused")), podOf("db", MadeBy("app"), container, unschedulable("0/1 nodes"))),
			"PodUnschedulable: Pod db cannot be scheduled: 0/1 nodes."},
	})
}

func TestOperatorsAndAddresses(t *testing.T) {
	operated := func(name, status string) string { return Object(name, MadeBy("app"), status) }
	balancer := operated("Service/web", "spec: {type: LoadBalancer}")
	creatingCluster := operated("Cluster/db", `status: {phase: Setting up primary, conditions: [{type: Ready, status: "False", message: Cluster Is Not Ready}]}`)
	check(t, []situation{
		{"an operator's error", of(gaveUp, operated("Kafka/k", `status: {conditions: [{type: NotReady, status: "True", reason: KafkaVersionException, message: Version 2.1 is too old}]}`)),
			"OperatorFailed: Kafka k reports an error: KafkaVersionException: Version 2.1 is too old."},
		{"a kind that Headroom has never met", of(installed, operated("Widget/w", `status: {state: {odd: shape}, conditions: [{type: Ready, status: "False", reason: Failed, message: bucket is gone, lastTransitionTime: yesterday}]}`)),
			"OperatorFailed: Widget w reports an error: Failed: bucket is gone."},
		{"an operator meets a quota", of(installed, operated("Cluster/db", `status: {phase: Unable to create objects, phaseReason: "exceeded quota"}`)),
			"RefusedByQuota: Cluster db reports an error: Unable to create objects: exceeded quota."},
		{"a full volume", of(installed, operated("Cluster/db", `status: {phase: Not enough disk space}`)), "VolumeFull: Cluster db reports an error: Not enough disk space."},
		{"its pod says more", of(gaveUp, operated("Cluster/db", `status: {phase: Cluster failed}`), podOf("db-1", OwnedBy("Cluster/db"), onNode, crashes("exitCode: 1, message: bad WAL"))),
			"ExitedWithError: Container app in pod db-1 exits with code 1: bad WAL."},
		{"never ready", of(installed, creatingCluster), "OperatorNotReady: Cluster db is not ready: Setting up primary: Cluster Is Not Ready."},
		{"Flux gave up on it", of(gaveUp, creatingCluster), "HelmTimedOut: Helm timed out waiting for Cluster db (Setting up primary: Cluster Is Not Ready)."},
		{"no operator", of(installed, operated("Cluster/db", "spec: {}")), "OperatorSilent: Cluster db has no status: its operator has not acted on it."},
		{"a kind that never has a status", of(installed, operated("Widget/w", "spec: {}")), ""},
		{"a stopped machine", of(installed, operated("VirtualMachine/vm", `status: {printableStatus: Stopped, conditions: [{type: Ready, status: "False", reason: VMINotExists}]}`)), ""},
		{"no address", of(gaveUp, balancer), "LoadBalancerPending: Service web is a LoadBalancer with no address."},
		{"the pool is empty", of(installing, balancer, Event("Service/web", "AllocationFailed", "no available IPs", "1m")), "LoadBalancerPending: Service web is a LoadBalancer with no address: no available IPs."},
		{"an Ingress", of(installed, operated("Ingress/web", "spec: {}")), "IngressPending: Ingress web has no address."},
	})
}
