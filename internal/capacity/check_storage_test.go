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
	})
}
