package capacity_test

import (
	"testing"
)

func TestLimitRanges(t *testing.T) {
	under := func(items string) docs { return docs{bigNode, class("fast"), limitRange("caps", items)} }
	app := func(podSpec string) docs { return docs{deployment("app", 1, podSpec)} }
	const (
		requestOnly = "containers: [{name: main, resources: {requests: {memory: 1Gi}}}]"
		atMost50Mi  = "{type: Container, max: {memory: 50Mi}}"
	)
	check(t, []scenario{
		{name: "maximum", cluster: under(atMost50Mi), new: app(withExporter), want: `
never AboveLimitRange: Deployment app has a memory limit of 2Gi in container main, and the maximum in LimitRange caps is 50Mi
  It also has a memory limit of 100Mi in container exporter
  ask an administrator to change the maximum for memory in LimitRange caps`},
		{name: "minimum", cluster: under("{type: Container, min: {memory: 1Gi}}"), new: app(limited("512Mi")), want: `
never BelowLimitRange: Deployment app has a memory request of 512Mi in container main, and the minimum in LimitRange caps is 1Gi
  ask an administrator to change the minimum for memory in LimitRange caps`},
		{name: "pod without a limit", cluster: under("{type: Pod, max: {memory: 4Gi}}"), new: app(requestOnly), want: `
never AboveLimitRange: Deployment app has no memory limit for a pod, and the maximum in LimitRange caps is 4Gi
  set a memory limit, or ask an administrator to change the maximum for memory in LimitRange caps`},
		{name: "ratio", cluster: under("{type: Container, maxLimitRequestRatio: {cpu: 4}}"),
			new: app("containers: [{name: main, resources: {requests: {cpu: 100m}, limits: {cpu: 1}}}]"), want: `
never RatioTooHigh: Deployment app has a CPU limit (1) of 10 times its request (100m) in container main, and the largest ratio in LimitRange caps is 4
  ask an administrator to change the largest ratio for CPU in LimitRange caps`},
		{name: "claim", cluster: under("{type: PersistentVolumeClaim, max: {storage: 8Gi}}"), new: docs{database(1, "1Gi", "fast", "10Gi")}, want: `
never AboveLimitRange: Claim data of StatefulSet db has a size of 10Gi, and the maximum in LimitRange caps is 8Gi
  ask an administrator to change the maximum for storage in LimitRange caps`},
		{name: "default limit below the request", cluster: under("{type: Container, default: {memory: 128Mi}}"), new: app(requestOnly), want: `
never DefaultConflict: Deployment app requests 1Gi of memory in container main, above the default limit of 128Mi from LimitRange caps
  give container main a memory limit of its own`},
		{name: "two defaults", cluster: append(under("{type: Container, default: {memory: 128Mi}}"), limitRange("roomy", "{type: Container, default: {memory: 2Gi}}")),
			new: app(requestOnly), want: `
unproved DefaultConflict: Deployment app requests 1Gi of memory in container main, above the default limit of 128Mi from LimitRange caps
  This is not certain: two LimitRanges supply different defaults, and Kubernetes may apply either
  give container main a memory limit of its own`},
		{name: "default above the pod's own limit", cluster: under("{type: Container, default: {memory: 2Gi}, defaultRequest: {memory: 1Mi}}"),
			new: app("resources: {limits: {memory: 1Gi}}, containers: [{name: main}]"), want: `
never DefaultConflict: Deployment app gives container main 2Gi of memory, above the pod's own limit of 1Gi
  LimitRange caps gives container main its memory limit of 2Gi
  raise the pod's memory limit`},
		{name: "closer than before", cluster: under(atMost50Mi), old: app(limited("2Gi")), new: app(limited("1Gi"))},
		{name: "more refused pods than before", cluster: under(atMost50Mi), old: app(limited("1Gi")), new: docs{deployment("app", 2, limited("1Gi"))}, want: `
never AboveLimitRange: Deployment app has a memory limit of 1Gi in container main, and the maximum in LimitRange caps is 50Mi
  ask an administrator to change the maximum for memory in LimitRange caps`},
		{name: "no replicas", cluster: under(atMost50Mi), new: docs{deployment("app", 0, limited("1Gi"))}},
	})
}
