package lint

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/text"
)

// smallCluster is short of nothing but CPU, memory, nodes and devices: it has the labels and the
// storage classes that the chart and its requirements ask for.
func smallCluster(o *order, pods []podSet, nodes int) (*cluster.Snapshot, error) {
	labels := map[string]string{corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"}
	classes := []string{"local", "replicated"}
	requirements, _ := o.definition.Requirements()
	for _, requirement := range requirements {
		maps.Copy(labels, requirement.NodeSelector)
		classes = append(classes, requirement.StorageClasses...)
	}
	for _, set := range pods {
		maps.Copy(labels, set.Template.Spec.NodeSelector)
	}
	objects, errs := []*manifest.Object{o.stored}, []error(nil)
	add := func(object *manifest.Object, err error) { objects, errs = append(objects, object), append(errs, err) }
	add(manifest.From(corev1.Namespace{TypeMeta: core("Namespace"), ObjectMeta: metav1.ObjectMeta{Name: o.Namespace}}))
	add(manifest.From(corev1.Secret{
		TypeMeta: core("Secret"), ObjectMeta: metav1.ObjectMeta{Namespace: o.Namespace, Name: application.PlatformSecret},
		Data: map[string][]byte{application.PlatformKey: []byte(o.platform)},
	}))
	for i := range nodes {
		add(manifest.From(o.Cluster.node(fmt.Sprint("node-", i+1), labels)))
	}
	for _, name := range slices.Compact(classes) {
		add(manifest.From(storagev1.StorageClass{
			TypeMeta: metav1.TypeMeta{APIVersion: "storage.k8s.io/v1", Kind: "StorageClass"}, Provisioner: "example.org/disk",
			ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{"storageclass.kubernetes.io/is-default-class": fmt.Sprint(name == classes[0])}},
		}))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return cluster.NewSnapshot(objects)
}

func core(kind string) metav1.TypeMeta { return metav1.TypeMeta{APIVersion: "v1", Kind: kind} }

func (c Cluster) node(name string, wanted map[string]string) corev1.Node {
	labels := map[string]string{corev1.LabelHostname: name, corev1.LabelTopologyZone: name}
	maps.Copy(labels, wanted)
	return corev1.Node{
		TypeMeta: core("Node"), ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Status: corev1.NodeStatus{
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			Allocatable: corev1.ResourceList{
				corev1.ResourceCPU: c.CPU, corev1.ResourceMemory: c.Memory,
				corev1.ResourcePods: resource.MustParse("110"), corev1.ResourceEphemeralStorage: resource.MustParse("100Gi"),
			},
		},
	}
}

// String is "1 node of 1 CPU and 4Gi".
func (c Cluster) String() string {
	return fmt.Sprintf("%s of %s CPU and %s", text.Count(c.Nodes, "node"), &c.CPU, &c.Memory)
}
