package capacity_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/internal/capacity"
)

const lazyBinding = "volumeBindingMode: WaitForFirstConsumer"

func TestFreeSpaceInAPool(t *testing.T) {
	pool := func(published string, more ...string) docs {
		return append(docs{
			bigNode, class("fast", lazyBinding), "{apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: csi}, spec: {storageCapacity: true}}",
			"{apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, metadata: {name: a}, storageClassName: fast, nodeTopology: {}, " + published + "}",
			volume("taken", "fast", "100Gi", "", "claimRef: {namespace: other, name: a, uid: a}"),
		}, more...)
	}
	checkOutcomes(t, []outcome{
		{name: "full now", cluster: pool("capacity: 5Gi"), new: docs{database(1, "1Gi", "fast", "105Gi")}, want: "unproved VolumeTooLarge", says: "free now"},
		{name: "too small even when empty", cluster: pool("capacity: 5Gi"), new: docs{database(1, "1Gi", "fast", "106Gi")}, want: "never VolumeTooLarge"},
		{name: "above the largest volume", cluster: pool("capacity: 1Ti, maximumVolumeSize: 5Gi"), new: docs{database(1, "1Gi", "fast", "6Gi")}, want: "never VolumeTooLarge"},
		{name: "full on the pod's node", want: "not now NoRoomNow",
			cluster: pool("capacity: 5Gi", "{apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, metadata: {name: b}, storageClassName: fast, nodeTopology: {matchLabels: {a: b}}, capacity: 1Ti}"),
			new:     docs{database(1, "1Gi", "fast", "50Gi")}},
	})
}

func TestReservedVolumes(t *testing.T) {
	reserved := func(name string) docs {
		return docs{volume("nfs", "manual", "1Gi", "", "claimRef: {namespace: tenant, name: "+name+"}")}
	}
	named := docs{claim("data", claimSpec("other", "1Gi")+", volumeName: nfs")}
	checkOutcomes(t, []outcome{
		{name: "they name each other", cluster: reserved("data"), new: named},
		{name: "only the volume names the claim", cluster: reserved("data"), new: docs{claim("data", claimSpec("", "1Gi"))}},
		{name: "it is another claim's", cluster: reserved("logs"), new: named, want: "never NoFreeVolume"},
	})
}

func TestAttachLimits(t *testing.T) {
	limit := func(node string, count int) string {
		return fmt.Sprintf("{apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {name: %s}, spec: {drivers: [{name: csi, allocatable: {count: %d}}]}}", node, count)
	}
	cluster := func(more ...string) docs { return append(docs{bigNode, class("fast"), limit("big", 3)}, more...) }
	second, order := node("second", "cpu: 8, memory: 64Gi", "", ""), func(replicas int) docs { return docs{database(replicas, "1Gi", "fast", "1Gi")} }
	checkOutcomes(t, []outcome{
		{name: "at the limit", cluster: cluster(), new: order(3)},
		{name: "above it", cluster: cluster(), new: order(4), want: "never TooManyVolumes", says: "needs 4 volumes, and driver csi attaches at most 3"},
		{name: "two nodes share them", cluster: cluster(second, limit("second", 1)), new: order(4)},
		{name: "a node without a limit", cluster: cluster(second), new: order(9)},
		{name: "others hold some", cluster: cluster(claim("logs", claimSpec("fast", "1Gi")), pod("other", "big", limited("1Gi", mounting("logs")))), new: order(3),
			want: "not now TooManyVolumes", says: "can attach 2 more"},
	})
}

func TestHandingOverAClaim(t *testing.T) {
	old := deployment("web", 1, limited("1Gi", mounting("data")))
	rolled := func(more ...string) docs {
		return docs{deployment("web", 1, limited("2Gi", mounting("data")), more...)}
	}
	cluster := func(mode, onNode string, more ...string) docs {
		return append(docs{
			bigNode, node("second", "cpu: 8, memory: 64Gi", "", ""), pod("web-a-1", "big", limited("1Gi", mounting("data")), ownedBy("ReplicaSet", "web-a")),
			strings.Replace(claim("data", claimSpec("fast", "1Gi")+", volumeName: disk"), "ReadWriteOnce", mode, 1),
			strings.Replace(volume("disk", "fast", "1Gi", onNode, "csi: {driver: csi}"), "ReadWriteOnce", mode, 1),
		}, more...)
	}
	checkOutcomes(t, []outcome{
		{name: "to another node", cluster: cluster("ReadWriteOnce", ""), old: docs{old}, new: rolled(), want: "not now ClaimHeldByOldPod", says: "Recreate"},
		{name: "with Recreate", cluster: cluster("ReadWriteOnce", ""), old: docs{old}, new: rolled("strategy: {type: Recreate}")},
		{name: "a local volume keeps both on one node", cluster: cluster("ReadWriteOnce", "big"), old: docs{old}, new: rolled()},
		{name: "which does not help ReadWriteOncePod", cluster: cluster("ReadWriteOncePod", "big"), old: docs{old}, new: rolled(), want: "not now ClaimHeldByOldPod"},
		{name: "a shared volume", cluster: cluster("ReadWriteMany", ""), old: docs{old}, new: rolled()},
		{name: "a driver that attaches nothing", old: docs{old}, new: rolled(),
			cluster: cluster("ReadWriteOnce", "", "{apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: csi}, spec: {attachRequired: false}}")},
		{name: "another workload holds it", cluster: cluster("ReadWriteOncePod", ""), new: docs{deployment("next", 1, limited("1Gi", mounting("data")))}, want: "not now ClaimForOnePod"},
	})
}

func TestClaimsThatHelmWaitsFor(t *testing.T) {
	waits := func(o *capacity.Order) { o.Waits = true }
	lazy, data, user := docs{bigNode, class("fast", lazyBinding)}, claim("data", claimSpec("fast", "1Gi")), limited("1Gi", mounting("data"))
	checkOutcomes(t, []outcome{
		{name: "a Deployment binds it", cluster: lazy, new: docs{data, deployment("web", 1, user)}, adjust: waits},
		{name: "only a later hook would", cluster: lazy, new: docs{data, job("init", "post-install", 1, user)}, adjust: waits, want: "not now ClaimNeverBinds", says: "Only Job init"},
		{name: "no replicas", cluster: lazy, new: docs{data, deployment("web", 0, user)}, adjust: waits, want: "not now ClaimNeverBinds"},
		{name: "Helm does not wait", cluster: lazy, new: docs{data}},
		{name: "the class binds at once", cluster: docs{bigNode, class("fast")}, new: docs{data}, adjust: waits},
	})
}
