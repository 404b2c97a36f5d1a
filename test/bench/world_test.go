//go:build bench

package bench

import (
	"fmt"
	"os"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/chart"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

// Clusters of any size have the proportions of Kubernetes' limits: 5,000 nodes, 10,000 namespaces, 150,000 pods.
const (
	namespacesPerNode = 2
	podsPerNamespace  = 15
	replicasPerOwner  = 3
	chartNamespace    = "cozy-system"
)

// A collection makes the objects of one resource on demand, so that serving them takes no memory.
type collection struct {
	kind     schema.GroupVersionKind
	resource string
	count    int
	// perNamespace is 0 for a resource that is not spread over the tenants.
	perNamespace int
	object       func(i int) runtime.Object
}

func tenant(i int) string { return fmt.Sprintf("tenant-%05d", i) }

func objectMeta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, ResourceVersion: "1", UID: types.UID(namespace + "-" + name)}
}

// world lists a cluster's resources. Its charts are served at chartURL/NAME.
func world(nodes int, chartURL string, charts map[string]*render.Chart) []collection {
	namespaces := nodes * namespacesPerNode
	perTenant := func(kind schema.GroupKind, version, resource string, object func(namespace string) runtime.Object) collection {
		return collection{kind.WithVersion(version), resource, namespaces, 1, func(i int) runtime.Object { return object(tenant(i)) }}
	}
	fixed := func(kind schema.GroupKind, version, resource string, objects ...runtime.Object) collection {
		return collection{kind.WithVersion(version), resource, len(objects), 0, func(i int) runtime.Object { return objects[i].DeepCopyObject() }}
	}
	definitions, sources := benchCatalogue(chartURL, charts)
	return []collection{
		{cluster.NodeKind.WithVersion("v1"), "nodes", nodes, 0, benchNode},
		{cluster.PodKind.WithVersion("v1"), "pods", namespaces * podsPerNamespace, podsPerNamespace, benchPods(nodes)},
		{cluster.NamespaceKind.WithVersion("v1"), "namespaces", namespaces, 0, benchNamespace},
		{cluster.VolumeKind.WithVersion("v1"), "persistentvolumes", namespaces, 0, benchVolume},
		perTenant(cluster.QuotaKind, "v1", "resourcequotas", benchQuota),
		perTenant(cluster.LimitRangeKind, "v1", "limitranges", benchLimitRange),
		perTenant(cluster.ClaimKind, "v1", "persistentvolumeclaims", benchClaim),
		perTenant(cluster.ServiceKind, "v1", "services", benchService),
		perTenant(cluster.SecretKind, "v1", "secrets", benchPlatformValues),
		perTenant(cluster.HelmReleaseKind, "v2", "helmreleases", benchRelease),
		fixed(cluster.StorageClassKind, "v1", "storageclasses", benchClass("local", true), benchClass("replicated", false)),
		fixed(cluster.DefinitionKind, "v1alpha1", "applicationdefinitions", definitions...),
		fixed(cluster.ExternalArtifactKind, "v1", "externalartifacts", sources...),
		fixed(cluster.CSINodeKind, "v1", "csinodes"),
		fixed(cluster.CSIDriverKind, "v1", "csidrivers"),
		fixed(cluster.StorageCapacityKind, "v1", "csistoragecapacities"),
		fixed(cluster.RuntimeClassKind, "v1", "runtimeclasses"),
		fixed(cluster.PriorityClassKind, "v1", "priorityclasses"),
	}
}

// benchNode is of one of three sizes in one of three zones. As in real clusters, nodes of a size
// report slightly different memory.
func benchNode(i int) runtime.Object {
	node := sandbox.Node(fmt.Sprintf("node-%04d", i), fmt.Sprintf("cpu=%d,memory=%dKi", 16<<(i%3), (64<<20)<<(i%3)-4*(i%7)))
	node.Labels[corev1.LabelTopologyZone] = fmt.Sprint("zone-", i/3%3)
	node.Labels[corev1.LabelInstanceTypeStable] = fmt.Sprint("size-", i%3)
	return node
}

func benchNamespace(i int) runtime.Object {
	namespace := &corev1.Namespace{ObjectMeta: objectMeta("", tenant(i))}
	namespace.Labels = map[string]string{corev1.LabelMetadataName: namespace.Name, "namespace.cozystack.io/host": "example.org"}
	return namespace
}

// benchPods makes sets of three replicas. Every third set is a StatefulSet's, whose pods each have
// labels of their own; every fifth keeps its pods apart.
func benchPods(nodes int) func(int) runtime.Object {
	template := must(manifest.Decode[corev1.Pod](must(manifest.Read([]string{"testdata/pod.yaml"}, nil))[0]))
	return func(i int) runtime.Object {
		pod, set := *template, i/replicasPerOwner
		owner := fmt.Sprintf("app-%d-%08x", set%5, uint32(set)*2654435761)
		pod.Namespace, pod.Name = tenant(i/podsPerNamespace), fmt.Sprint(owner, "-", i%replicasPerOwner)
		pod.UID, pod.ResourceVersion = types.UID(fmt.Sprintf("%036d", i)), "1"
		pod.Labels = map[string]string{
			"app.kubernetes.io/name": "app", "app.kubernetes.io/instance": owner, "pod-template-hash": owner[6:],
			application.GroupLabel: application.Group, ownership.ApplicationKindLabel: "Database", ownership.ApplicationNameLabel: fmt.Sprint("app-", set%5),
		}
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: owner, UID: pod.UID, Controller: new(true)}}
		if set%3 == 0 {
			pod.OwnerReferences[0].Kind, pod.Labels["statefulset.kubernetes.io/pod-name"] = "StatefulSet", pod.Name
		}
		if set%5 == 0 {
			pod.Spec.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{
				TopologyKey: corev1.LabelHostname, LabelSelector: metav1.SetAsLabelSelector(map[string]string{"app.kubernetes.io/instance": owner}),
			}}}}
		}
		pod.Spec.NodeName = fmt.Sprintf("node-%04d", i%nodes)
		pod.Spec.Containers = []corev1.Container{template.Spec.Containers[0], template.Spec.Containers[1]}
		size := sandbox.Resources(fmt.Sprintf("cpu=%dm,memory=%dMi", 50+set%40*5, 256+set%50*16))
		pod.Spec.Containers[0].Resources = corev1.ResourceRequirements{Requests: size, Limits: size}
		return &pod
	}
}

// Every tenant has room for 64Gi, but the first, which has room for anything.
func benchQuota(namespace string) runtime.Object {
	hard := sandbox.Resources("limits.cpu=64,requests.cpu=32,limits.memory=80Gi,requests.memory=80Gi,requests.storage=1Ti")
	if namespace == tenant(0) {
		hard = sandbox.Resources("limits.cpu=1M,requests.cpu=1M,limits.memory=1Pi,requests.memory=1Pi,requests.storage=1Pi")
	}
	used := sandbox.Resources("limits.cpu=4,requests.cpu=2,limits.memory=16Gi,requests.memory=16Gi,requests.storage=5Gi")
	return &corev1.ResourceQuota{
		ObjectMeta: objectMeta(namespace, sandbox.TenantQuota),
		Spec:       corev1.ResourceQuotaSpec{Hard: hard}, Status: corev1.ResourceQuotaStatus{Hard: hard, Used: used},
	}
}

func benchLimitRange(namespace string) runtime.Object {
	return &corev1.LimitRange{ObjectMeta: objectMeta(namespace, sandbox.TenantLimitRange), Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{{
		Type:    corev1.LimitTypeContainer,
		Default: sandbox.Resources("cpu=250m,memory=128Mi,ephemeral-storage=2Gi"), DefaultRequest: sandbox.Resources("cpu=25m,memory=128Mi,ephemeral-storage=50Mi"),
	}}}}
}

func benchClaim(namespace string) runtime.Object {
	size, modes := sandbox.Resources("storage=5Gi"), []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: objectMeta(namespace, "data"),
		Spec: corev1.PersistentVolumeClaimSpec{
			AccessModes: modes, StorageClassName: new("local"), VolumeName: "pvc-" + namespace, Resources: corev1.VolumeResourceRequirements{Requests: size},
		},
		Status: corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound, AccessModes: modes, Capacity: size},
	}
}

func benchVolume(i int) runtime.Object {
	volume := &corev1.PersistentVolume{ObjectMeta: objectMeta("", "pvc-"+tenant(i)), Status: corev1.PersistentVolumeStatus{Phase: corev1.VolumeBound}}
	volume.Spec.StorageClassName, volume.Spec.Capacity = "local", sandbox.Resources("storage=5Gi")
	volume.Spec.ClaimRef = &corev1.ObjectReference{Namespace: tenant(i), Name: "data", UID: types.UID(tenant(i) + "-data")}
	volume.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: "csi.example.org", VolumeHandle: volume.Name}
	return volume
}

func benchService(namespace string) runtime.Object {
	return &corev1.Service{ObjectMeta: objectMeta(namespace, "app"), Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 80}}}}
}

func benchPlatformValues(namespace string) runtime.Object {
	return &corev1.Secret{
		ObjectMeta: objectMeta(namespace, application.PlatformSecret),
		Data:       map[string][]byte{application.PlatformKey: []byte(sandbox.PlatformValues)},
	}
}

func benchClass(name string, isDefault bool) runtime.Object {
	class := &storagev1.StorageClass{
		ObjectMeta: objectMeta("", name), Provisioner: "csi.example.org", VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}
	class.Annotations = map[string]string{"storageclass.kubernetes.io/is-default-class": fmt.Sprint(isDefault)}
	return class
}

func fromYAML(format string, args ...any) *unstructured.Unstructured {
	return must(sandbox.Decode(fmt.Sprintf(format, args...)))[0]
}

var readyRelease = fromYAML(`
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: database-app-0
  generation: 1
  resourceVersion: "1"
  creationTimestamp: "2026-01-01T00:00:00Z"
  labels: {apps.cozystack.io/application.group: apps.cozystack.io, apps.cozystack.io/application.kind: Database, apps.cozystack.io/application.name: app-0}
spec:
  interval: 5m
  chartRef: {kind: ExternalArtifact, namespace: cozy-system, name: database}
  values: {replicas: 3, size: 5Gi}
  valuesFrom: [{kind: Secret, name: cozystack-values}]
status:
  observedGeneration: 1
  conditions:
  - {type: Ready, status: "True", reason: InstallSucceeded, observedGeneration: 1, lastTransitionTime: "2026-01-01T00:01:00Z", message: Helm install succeeded}
  history:
  - {name: database-app-0, version: 1, status: deployed, chartName: database, chartVersion: 0.1.0, firstDeployed: "2026-01-01T00:01:00Z", lastDeployed: "2026-01-01T00:01:00Z"}
`)

func benchRelease(namespace string) runtime.Object {
	release := readyRelease.DeepCopy()
	release.SetNamespace(namespace)
	return release
}

// benchCharts are the example catalogue, and a chart whose output grows with its spec.
func benchCharts() map[string]*render.Chart {
	charts := map[string]*render.Chart{"directory": must(chart.LoadPath("testdata/directory"))}
	for _, name := range []string{"vllm", "database"} {
		charts[name] = must(chart.LoadPath(sandbox.Root() + "/examples/charts/" + name))
	}
	return charts
}

func benchCatalogue(chartURL string, charts map[string]*render.Chart) (definitions, sources []runtime.Object) {
	for name, chart := range charts {
		path := sandbox.Root() + "/examples/definitions/" + name + ".yaml"
		if name == "directory" {
			path = "testdata/directory.yaml"
		}
		definitions = append(definitions, must(sandbox.Decode(string(must(os.ReadFile(path)))))[0])
		sources = append(sources, fromYAML(
			"{apiVersion: source.toolkit.fluxcd.io/v1, kind: ExternalArtifact, metadata: {namespace: %s, name: %s}, status: {artifact: {url: %q, digest: %q}}}",
			chartNamespace, name, chartURL+"/"+name, chart.Digest))
	}
	return definitions, sources
}
