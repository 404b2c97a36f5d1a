package diagnose_test

import (
	"testing"
)

func TestVolumeLost(t *testing.T) {
	check(t, []situation{
		{"lost", of(installed, claim("volumeName: pv", "phase: Lost")), "VolumeLost: Claim data has lost its volume pv."},
	})
}
