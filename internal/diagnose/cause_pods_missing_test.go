package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestPodsMissing(t *testing.T) {
	quota := Object("ResourceQuota/q", "", "spec: {hard: {limits.memory: 2Gi}}, status: {hard: {limits.memory: 2Gi}, used: {limits.memory: 1536Mi}}")
	check(t, []situation{
		{"the event has expired", of(gaveUp, workload("StatefulSet/web", 3, 0), quota), "OverQuota: StatefulSet web has no pods: the next one exceeds tenant quota (512Mi available)."},
		{"a stale event", of(installed, workload("StatefulSet/web", 3, 0), Event("StatefulSet/web", "FailedCreate", "exceeded quota", "27m")), "PodsNotCreated: StatefulSet web has no pods, and nothing says why."},
		{"scaled to zero", of(installed, workload("Deployment/web", 0, 0)), ""},
	})
}
