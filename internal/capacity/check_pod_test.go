package capacity_test

import (
	"testing"
)

func TestPodClasses(t *testing.T) {
	const kata = "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: kata}, overhead: {podFixed: {memory: 160Mi}}, scheduling: {nodeSelector: {virt: 'yes'}}}"
	virtual := node("a", "memory: 8Gi", "virt: 'yes'", "")
	check(t, []scenario{
		{name: "overhead", cluster: docs{virtual, kata, memoryQuota("1Gi", "0")}, new: docs{deployment("app", 1, limited("1Gi", "runtimeClassName: kata"))}, want: `
never OverQuota: Deployment app needs 1184Mi and exceeds tenant quota (1Gi available)
  app 1 × 1Gi, runtime overhead 1 × 160Mi
  ask an administrator to raise limits.memory in quota budget by 160Mi`},
		{name: "selector conflict", cluster: docs{node("a", "memory: 8Gi", "virt: 'no'", ""), kata},
			new: docs{deployment("app", 1, limited("1Gi", "runtimeClassName: kata, nodeSelector: {virt: 'no'}"))}, want: `
never PodInvalid: Deployment app selects nodes by virt=no, and RuntimeClass kata demands another value
  remove virt from the node selector`},
		{name: "unknown classes", cluster: docs{bigNode}, new: docs{deployment("app", 1, limited("1Gi", "runtimeClassName: kata, priorityClassName: gold"))}, want: `
unproved UnknownPodClass: Deployment app names RuntimeClass kata, which was not found, so no pod would be made
  ask an administrator to create it
unproved UnknownPodClass: Deployment app names PriorityClass gold, which was not found, so no pod would be made
  ask an administrator to create it`},
		{name: "system priority", cluster: docs{bigNode}, new: docs{deployment("app", 1, limited("1Gi", "priorityClassName: system-node-critical"))}},
	})
}
