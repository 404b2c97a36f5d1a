package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestPodsRefused(t *testing.T) {
	refused := func(said string) []string {
		return of(gaveUp, workload("StatefulSet/web", 3, 0), Event("StatefulSet/web", "FailedCreate", said, "1m"))
	}
	const lead = "StatefulSet web cannot create its pods: "
	const local = "local.storageclass.storage.k8s.io/requests.storage"
	check(t, []situation{
		{"quota", refused("exceeded quota: q, requested: limits.cpu=2,limits.memory=4Gi, used: limits.cpu=3500m,limits.memory=6Gi, limited: limits.cpu=4,limits.memory=8Gi"),
			"RefusedByQuota: " + lead + "it needs 2 CPU and exceeds tenant quota (500m CPU available)."},
		{"an overdrawn quota of one class", refused("exceeded quota: q, requested: " + local + "=10Gi, used: " + local + "=6Gi, limited: " + local + "=5Gi."),
			"RefusedByQuota: " + lead + "it needs 10Gi of storage and exceeds tenant quota (0 of storage available)."},
		{"an amount that is out of range", refused("exceeded quota: q, requested: pods=1e999999999, used: pods=1, limited: pods=1"),
			"RefusedByQuota: " + lead + "exceeded quota: q, requested: pods=1e999999999, used: pods=1, limited: pods=1."},
		{"no limits", refused("failed quota: q: must specify limits.cpu for: app"), "RefusedWithoutLimits: " + lead + "failed quota: q: must specify limits.cpu for: app."},
		{"LimitRange", refused("maximum memory usage per Container is 1Gi, but limit is 2Gi"), "RefusedByLimitRange: " + lead + "maximum memory usage per Container is 1Gi, but limit is 2Gi."},
		{"a default below the request", refused("Pod is invalid: spec.containers[0].resources.requests: must be less than or equal to memory limit of 128Mi"),
			"RefusedByLimitRange: " + lead + "Pod is invalid: spec.containers[0].resources.requests: must be less than or equal to memory limit of 128Mi."},
		{"ServiceAccount", refused(`error looking up service account tenant-a/runner: serviceaccount "runner" not found`), "ServiceAccountMissing: StatefulSet web needs ServiceAccount runner, which does not exist."},
		{"another webhook", refused(`admission webhook "policy.example.org" denied the request: no latest tag`), "RefusedByWebhook: " + lead + `admission webhook "policy.example.org" denied the request: no latest tag.`},
		{"a webhook that is down", refused(`failed calling webhook "x": connection refused`), "WebhookUnreachable: " + lead + `failed calling webhook "x": connection refused.`},
		{"Pod Security", refused(`violates PodSecurity "restricted:latest"`), "RefusedByPodSecurity: " + lead + `violates PodSecurity "restricted:latest".`},
		{"a rollout's surge pod", of(installed, pod(onNode, running), Object("Deployment/web", MadeBy("app"),
			`spec: {selector: {matchLabels: {app: web}}}, status: {readyReplicas: 1, conditions: [{type: ReplicaFailure, status: "True", message: exceeded quota}]}`)),
			"RefusedByQuota: Deployment web cannot create its pods: exceeded quota."},
		{"the second replica", of(installed, workload("StatefulSet/web", 2, 1), pod(onNode, running), Event("StatefulSet/web", "FailedCreate", "exceeded quota", "1m")), "RefusedByQuota: " + lead + "exceeded quota."},
	})
}

func TestEveryExceededQuotaKeyIsNamed(t *testing.T) {
	status := diagnosed(t, gaveUp, workload("StatefulSet/web", 3, 0), Event("StatefulSet/web", "FailedCreate",
		"exceeded quota: q, requested: limits.memory=4Gi,pods=1, used: limits.memory=6Gi,pods=5, limited: limits.memory=8Gi,pods=3", "1m"))
	const want = "StatefulSet web cannot create its pods: it needs 4Gi of memory and exceeds tenant quota (2Gi available).\n" +
		"  Also short: pods in quota q, by 3\n  Ask for less, or ask an administrator to raise limits.memory and pods in quota q."
	if got := status.Causes[0].Message; got != want {
		t.Errorf("\n got %s\nwant %s", got, want)
	}
}
