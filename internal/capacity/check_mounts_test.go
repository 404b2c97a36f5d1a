package capacity_test

import (
	"strings"
	"testing"
)

func TestMounts(t *testing.T) {
	b := node("b", "memory: 16Gi", "", "")
	check(t, []scenario{
		{name: "missing mount", cluster: docs{b}, new: docs{deployment("app", 1, limited("1Gi", "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]"))}, want: `
not now ClaimNotOrdered: Deployment app mounts claim data, which does not exist, so its pods will wait
  create the claim`},
		{name: "claim for one pod", cluster: docs{b, class("local")}, want: `
never ClaimForOnePod: Deployment app has 2 pods that mount claim data, which is ReadWriteOncePod
  give each pod a claim of its own`, new: docs{
			claim("data", strings.Replace(claimSpec("local", "1Gi"), "Once", "OncePod", 1)),
			deployment("app", 2, limited("1Gi", "volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]")),
		}},
	})
}
