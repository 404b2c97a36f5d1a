package capacity_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/capacity"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

func TestExplainPod(t *testing.T) {
	replica := func(name, onNode string) string {
		return pod(name, onNode, limited("1Gi", apart), ownedBy("ReplicaSet", "app"))
	}
	for _, c := range []scenario{
		{name: "finds a node", cluster: nodes("8Gi"), new: docs{pod("app", "", limited("1Gi"))}},
		{name: "waits", cluster: append(nodes("8Gi"), pod("other", "n0", limited("7Gi"))), new: docs{pod("app", "", limited("2Gi"))}, want: `
not now NoRoomNow: Pod app must wait for a node: a pod needs 2Gi of memory, and the most that is free on one is 1Gi
  The only node has too little memory
  wait for room, or ask an administrator to free or add a node`},
		{name: "third replica on two nodes", cluster: append(nodes("8Gi", "8Gi"), replica("app-1", "n0"), replica("app-2", "n1")), new: docs{replica("app-3", "")}, want: `
never NoNodeFits: Pod app-3 fits no node: of 2 nodes, 2 are ruled out by pod anti-affinity on kubernetes.io/hostname
  ask an administrator to add a node that takes the pod`},
	} {
		t.Run(c.name, func(t *testing.T) {
			var problems []finding.Finding
			if p := capacity.ExplainPod(append(c.cluster, c.new...).view(), must(manifest.Decode[corev1.Pod](c.new.objects()[0])), capacity.Options{}); p != nil {
				problems = append(problems, *p)
			}
			if got := written(problems); got != strings.TrimSpace(c.want) {
				t.Errorf("got:\n%s\n(-want +got):\n%s", got, cmp.Diff(c.want, got))
			}
		})
	}
}
