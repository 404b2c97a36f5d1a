package diagnose_test

import (
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestMachineNotJoined(t *testing.T) {
	check(t, []situation{
		{"a machine without a node", of(installed, Object("Machine/md0", MadeBy("app"), "status: {phase: Provisioned}")), "NodeNotJoined: Machine md0 has not joined its cluster as a node."},
	})
}
