package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestResizeFailed(t *testing.T) {
	check(t, []situation{
		{"a resize", of(installed, claim("", "phase: Bound, capacity: {storage: 5Gi}"), Event("PersistentVolumeClaim/data", "VolumeResizeFailed", "pool is full", "1m")),
			"VolumeResizeFailed: Claim data cannot grow from 5Gi to 10Gi: pool is full."},
	})
}
