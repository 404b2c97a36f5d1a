//go:build e2e

package differential

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/headroom-k8s/headroom/test/sandbox"
)

func (s *scenario) addClass(provisioner string, mode storagev1.VolumeBindingMode) *storagev1.StorageClass {
	class := &storagev1.StorageClass{ObjectMeta: s.globalMeta("class"), Provisioner: provisioner, VolumeBindingMode: &mode}
	s.setting = append(s.setting, class)
	return class
}

func (s *scenario) addVolume(class, size string, node *corev1.Node) *corev1.PersistentVolume {
	made := &corev1.PersistentVolume{ObjectMeta: s.globalMeta(fmt.Sprint("v", len(s.setting))), Spec: corev1.PersistentVolumeSpec{
		Capacity: sandbox.Resources("storage=" + size), StorageClassName: class, AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		PersistentVolumeSource: corev1.PersistentVolumeSource{NFS: &corev1.NFSVolumeSource{Server: "nfs.example", Path: "/"}},
	}}
	if node != nil {
		made.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{node.Name}}},
		}}}}
	}
	s.setting = append(s.setting, made)
	return made
}

// addRetainedClaim leaves the claim of a StatefulSet's first pod, as an earlier install would.
func (s *scenario) addRetainedClaim(class string, node *corev1.Node) {
	spec := claimSpec(&class, "1Gi")
	bound := s.addVolume(class, "1Gi", node)
	spec.VolumeName, bound.Spec.ClaimRef = bound.Name, &corev1.ObjectReference{Namespace: s.name, Name: "data0-w-0"}
	s.setting = append(s.setting, &corev1.PersistentVolumeClaim{ObjectMeta: s.meta("data0-w-0"), Spec: spec})
}

// storageCase asks whether claims get volumes: by class, by default, from static volumes, or by reuse.
func storageCase(s *scenario) {
	s.addRoomyNodes(1)
	static := s.name + "-class"
	spec := claimSpec(pick(s, nil, new(""), new(fastClass), &static, &static, &static), pick(s, "1Gi", "5Gi"))
	switch {
	case spec.StorageClassName == &static || (spec.StorageClassName != nil && *spec.StorageClassName == ""):
		if spec.StorageClassName == &static && s.chance(40) {
			s.addClass(volume.NotSupportedProvisioner, pick(s, storagev1.VolumeBindingImmediate, storagev1.VolumeBindingWaitForFirstConsumer))
		}
		// Volumes of the empty class are every case's, so they are reserved through a label and a mode.
		spec.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{caseLabel: s.name}}
		spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany}
		for range s.IntN(4) {
			made := s.addVolume(*spec.StorageClassName, pick(s, "2Gi", "5Gi", "10Gi"), nil)
			made.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteMany}
			if !s.chance(85) {
				made.Spec.AccessModes[0] = corev1.ReadOnlyMany
			}
			if s.chance(10) {
				made.Spec.VolumeMode = new(corev1.PersistentVolumeBlock)
			}
		}
	case s.chance(50):
		s.addQuota("first", "requests.storage", "persistentvolumeclaims")
	}
	if s.chance(30) {
		s.addRetainedClaim(slowClass, nil)
	}
	s.order = append(s.order, s.statefulSet(s.between(1, 2), s.asking("w", 2), spec))
}

// volumesCase asks whether pods can run where their volumes are or can be made.
func volumesCase(s *scenario) {
	for range s.between(2, 3) {
		s.addNode("cpu=8,memory=" + pick(s, "4Gi", "8Gi"))
	}
	class := s.addClass("csi.example", storagev1.VolumeBindingWaitForFirstConsumer)
	replicas := s.between(1, 3)
	switch s.IntN(4) {
	case 0:
		class.Provisioner = volume.NotSupportedProvisioner
		for range s.between(1, 4) {
			s.addVolume(class.Name, "10Gi", pick(s, s.nodes...))
		}
	case 1:
		class.AllowedTopologies = []corev1.TopologySelectorTerm{{MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{{Key: s.zoneKey(), Values: []string{"a", "b"}}}}}
	case 2:
		// The scheduler may fill the node of the retained volume with the other pods first.
		s.needsLuck = replicas > 1
		s.addRetainedClaim(class.Name, s.nodes[0])
		s.nodes[0].Spec.Unschedulable = s.chance(30)
	case 3:
		class.Provisioner = capacityDriver
		for i, node := range s.nodes {
			s.setting = append(s.setting, &storagev1.CSIStorageCapacity{
				ObjectMeta: s.meta(fmt.Sprint("pool", i)), StorageClassName: class.Name, Capacity: new(resource.MustParse(pick(s, "2Gi", "5Gi", "100Gi"))),
				NodeTopology: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelHostname: node.Name}},
			})
		}
	}
	s.order = append(s.order, s.statefulSet(replicas, s.asking("w", 5), claimSpec(&class.Name, pick(s, "5Gi", "10Gi"))))
}

// resizeCase applies another size or class to a bound claim.
func resizeCase(s *scenario) {
	s.addRoomyNodes(1)
	class := pick(s, fastClass, fastClass, slowClass)
	s.running = append(s.running, &corev1.PersistentVolumeClaim{ObjectMeta: s.meta("data"), Spec: claimSpec(new(class), "4Gi")})
	if s.chance(15) {
		class = pick(s, fastClass, slowClass)
	}
	s.order = append(s.order, &corev1.PersistentVolumeClaim{ObjectMeta: s.meta("data"), Spec: claimSpec(&class, pick(s, "2Gi", "4096Mi", "6Gi", "6Gi", "10Gi"))})
	if s.chance(50) {
		s.addQuota("first", "requests.storage")
	}
	if s.chance(30) {
		s.addLimitRange(corev1.LimitRangeItem{Type: corev1.LimitTypePersistentVolumeClaim, Max: sandbox.Resources("storage=8Gi")})
	}
}
