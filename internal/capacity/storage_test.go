package capacity_test

import (
	"strings"
	"testing"
)

const (
	expands     = "allowVolumeExpansion: true"
	waitsForPod = "volumeBindingMode: WaitForFirstConsumer"
)

func TestClaimsFindVolumes(t *testing.T) {
	const (
		driver    = "{apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: csi}, spec: {storageCapacity: true}}"
		published = "{apiVersion: storage.k8s.io/v1, kind: CSIStorageCapacity, metadata: {name: a}, storageClassName: local, capacity: 5Gi, nodeTopology: {matchLabels: {kubernetes.io/hostname: a}}}"
		byDefault = "{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: csi, metadata: {name: local, annotations: {storageclass.kubernetes.io/is-default-class: 'true'}}}"
	)
	a, b := node("a", "memory: 4Gi", "", ""), node("b", "memory: 16Gi", "", "")
	static := strings.Replace(class("local", waitsForPod), "csi", "kubernetes.io/no-provisioner", 1)
	retained := docs{a, b, class("local"), claim("data-db-0", claimSpec("local", "1Gi")+", volumeName: v"), volume("v", "local", "1Gi", "a", "claimRef: {uid: u}")}
	check(t, []scenario{
		{name: "misspelt class", cluster: docs{b, byDefault, class("replicated")}, new: docs{database(1, "1Gi", "replicate", "1Gi")}, want: `
never UnknownStorageClass: Claim data of StatefulSet db names StorageClass replicate, which does not exist
  Usable classes: local and replicated; the nearest spelling is replicated
  ask an administrator to create StorageClass replicate`},
		{name: "default class", cluster: docs{b, byDefault}, new: docs{database(1, "1Gi", "", "1Gi")}},
		{name: "no default", cluster: docs{b, class("replicated")}, new: docs{claim("data", claimSpec("", "1Gi"))}, want: `
never NoDefaultClass: PersistentVolumeClaim data names no StorageClass, and the cluster has no default
  Usable classes: replicated
  ask an administrator to make a StorageClass the default`},
		{name: "the empty class", cluster: docs{b, byDefault}, new: docs{claim("data", claimSpec("''", "1Gi"))}, want: `
never NoFreeVolume: PersistentVolumeClaim data needs a free volume of 1Gi, since its StorageClass is the empty one
  Usable classes: local
  ask an administrator to add a volume that matches`},
		{name: "volumes are swapped until all fit", cluster: docs{volume("large", "manual", "9Gi", ""), volume("small", "manual", "1Gi", "")},
			new: docs{claim("one", claimSpec("manual", "1Gi")), claim("two", claimSpec("manual", "9Gi"))}},
		{name: "too few volumes", cluster: docs{b, static, volume("v", "local", "9Gi", "")}, new: docs{database(2, "1Gi", "local", "1Gi")}, want: `
never NoFreeVolume: Claim data of StatefulSet db needs a free volume of 1Gi, since StorageClass local makes none
  The cluster has no StorageClass that makes volumes
  Free volumes match 1 of its 2 claims
  ask an administrator to add a volume that matches`},
		{name: "reserved for another claim", cluster: docs{static, volume("v", "local", "9Gi", "", "claimRef: {namespace: tenant, name: other}")},
			new: docs{claim("data", claimSpec("local", "1Gi"))}, want: `
never NoFreeVolume: PersistentVolumeClaim data needs a free volume of 1Gi, since StorageClass local makes none
  The cluster has no StorageClass that makes volumes
  ask an administrator to add a volume that matches`},
		{name: "local volumes on a small node", cluster: docs{a, b, static, volume("v", "local", "1Gi", "a"), volume("w", "local", "1Gi", "a")},
			new: docs{database(2, "3Gi", "local", "1Gi")}, want: `
never TooFewNodes: StatefulSet db does not fit the nodes: they could take 1 of its 2 pods
  After that, of 2 nodes, 1 has too little memory and 1 reaches no volume for claim data
  A pod needs 3Gi of memory
  ask an administrator to add nodes`},
		{name: "a retained claim needs no class and no quota", cluster: append(retained, quota("requests.storage: 1Gi", "requests.storage: 1Gi")), new: docs{database(1, "1Gi", "gone", "5Gi")}},
		{name: "a retained volume ties its pod", cluster: retained, new: docs{database(1, "8Gi", "local", "1Gi")}, want: `
never NoNodeFits: StatefulSet db fits no node: a pod needs 8Gi of memory, and the most that one could give is 4Gi
  Of 2 nodes, 1 has too little memory and 1 reaches no volume for claim data-db-0
  ask an administrator to add a node with 8Gi of memory`},
		{name: "above all published capacity", cluster: docs{a, b, class("local", waitsForPod), driver, published}, new: docs{database(1, "1Gi", "local", "10Gi")}, want: `
never VolumeTooLarge: Claim data of StatefulSet db asks for 10Gi, and the largest volume that StorageClass local can make is 5Gi
  ask an administrator to add capacity to StorageClass local`},
		{name: "capacity on the wrong node", cluster: docs{a, b, class("local", waitsForPod), driver, published}, new: docs{database(1, "8Gi", "local", "5Gi")}, want: `
never NoNodeFits: StatefulSet db fits no node: a pod needs 8Gi of memory, and the most that one could give is 4Gi
  Of 2 nodes, 1 has too little memory and 1 has too little capacity in StorageClass local
  ask an administrator to add a node with 8Gi of memory`},
		{name: "capacity that is not published", cluster: docs{b, class("local", waitsForPod), driver}, new: docs{database(1, "1Gi", "local", "10Ti")}},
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

func TestResizes(t *testing.T) {
	sized := func(size string) docs { return docs{claim("data", claimSpec("local", size))} }
	stored := func(name, class string, status ...string) docs {
		return docs{bigNode, class, claim(name, claimSpec("local", "4Gi"), status...)}
	}
	check(t, []scenario{
		{name: "grows", cluster: stored("data", class("local", expands)), old: sized("4Gi"), new: sized("8Gi")},
		{name: "cannot grow", cluster: stored("data", class("local")), old: sized("4Gi"), new: sized("8Gi"), want: `
never ClaimCannotGrow: The order would grow claim data from 4Gi to 8Gi, and StorageClass local cannot expand volumes
  ask an administrator to set allowVolumeExpansion in the class, if its driver supports it`},
		{name: "below the real claim", cluster: stored("data", class("local", expands)), old: sized("1Gi"), new: sized("500Mi"), want: `
never ClaimShrinks: The order would shrink claim data from 4Gi to 500Mi, and a volume cannot shrink
  copy the data to a new, smaller volume`},
		{name: "recovers from a failed expansion", cluster: stored("data", class("local", expands), "capacity: {storage: 1Gi}"), old: sized("4Gi"), new: sized("2Gi")},
		{name: "growth is charged", cluster: append(stored("data", class("local", expands)), quota("requests.storage: 6Gi", "requests.storage: 4Gi")),
			old: sized("4Gi"), new: sized("8Gi"), want: `
never OverQuota: PersistentVolumeClaim data needs 8Gi and exceeds tenant quota (6Gi of storage available)
  ask an administrator to raise requests.storage in quota budget by 2Gi`},
		{name: "another class", cluster: append(stored("data", class("local")), class("fast")), old: sized("4Gi"), new: docs{claim("data", claimSpec("fast", "4Gi"))}, want: `
never ClaimCannotChange: The order would move claim data from StorageClass local to StorageClass fast, and a claim cannot change its class
  copy the data to a new claim`},
		{name: "template shrinks", cluster: stored("data-db-0", class("local")), old: docs{database(1, "1Gi", "local", "4Gi")}, new: docs{database(1, "1Gi", "local", "2Gi")}, want: `
never ClaimShrinks: StatefulSet db would shrink claim data-db-0 from 4Gi to 2Gi, and a volume cannot shrink
  copy the data to a new, smaller volume`},
		{name: "template grows", cluster: stored("data-db-0", class("local", expands)), old: docs{database(1, "1Gi", "local", "4Gi")}, new: docs{database(1, "1Gi", "local", "8Gi")}, want: `
unproved ClaimCannotChange: StatefulSet db would grow claim data-db-0 from 4Gi to 8Gi, and a StatefulSet's claim templates cannot change in place
  expand the claims themselves, then delete the StatefulSet with --cascade=orphan and apply it again`},
		{name: "expanded by hand", cluster: stored("data-db-0", class("local")), old: docs{database(1, "1Gi", "local", "1Gi")}, new: docs{database(2, "1Gi", "local", "1Gi")}},
	})
}
