package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestTheRestOfTheApplicationAddsToAFault(t *testing.T) {
	set := func(name, revision string) string {
		return Object("ReplicaSet/"+name, `annotations: {deployment.kubernetes.io/revision: "`+revision+`"}, `+OwnedBy("Deployment/web"), "")
	}
	refused := Release("app", "", "", Failed(`failed calling webhook "x": Post "https://web.tenant-a.svc:443/validate": no endpoints available`))
	crashing := pod(onNode, crashes("exitCode: 1"))
	checkAdvice(t, []advised{
		{"its own webhook crashes", of(refused, deployment, crashing, Object("Service/web", MadeBy("app"), "spec: {selector: {app: web}}")), "ExitedWithError", "web-0"},
		{"another's webhook is down", of(refused, deployment, crashing), "WebhookUnreachable", "no endpoints"},
		{"a hook needs what the chart makes later", of(gaveUp, Object("Job/app-migrate", "annotations: {helm.sh/hook: pre-install}", ""),
			Event("Job/app-migrate", "FailedCreate", `serviceaccount "app" not found`, "1m")), "ServiceAccountMissing", "must be an earlier hook"},
		{"the old pod has the only node", of(installing, deployment, set("old", "1"), set("new", "2"), podOf("a", OwnedBy("ReplicaSet/old"), onNode, running),
			podOf("b", OwnedBy("ReplicaSet/new"), container, unschedulable("1 node(s) didn't match pod anti-affinity rules"))), "PodUnschedulable", "maxUnavailable"},
	})
}
