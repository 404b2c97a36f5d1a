package capacity_test

import (
	"testing"
)

func TestQuotaValues(t *testing.T) {
	eight := docs{bigNode, memoryQuota("8Gi", "0")}
	check(t, []scenario{
		{name: "missing value", cluster: eight, new: docs{deployment("app", 1, limited("1Gi", "initContainers: [{name: migrate}]"))}, want: `
never QuotaValueMissing: Deployment app leaves limits.memory unset in container migrate, which quota budget refuses
  give every container limits.memory, or ask an administrator for a LimitRange with defaults`},
		{name: "pod-level resources need no container values", cluster: eight,
			new: docs{deployment("app", 1, "resources: {limits: {memory: 8Gi}}, containers: [{name: main}]")}},
	})
}
