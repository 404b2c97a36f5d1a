package cluster

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
)

const fluxSourceGroup = "source.toolkit.fluxcd.io"

// The kinds that several packages read.
var (
	NamespaceKind   = schema.GroupKind{Kind: "Namespace"}
	SecretKind      = schema.GroupKind{Kind: "Secret"}
	ConfigMapKind   = schema.GroupKind{Kind: "ConfigMap"}
	CRDKind         = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	DefinitionKind  = schema.GroupKind{Group: "cozystack.io", Kind: "ApplicationDefinition"}
	HelmReleaseKind = schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}
	PolicyKind      = schema.GroupKind{Group: v1alpha1.Group, Kind: "HeadroomPolicy"}
	RuleKind        = schema.GroupKind{Group: v1alpha1.Group, Kind: "FootprintRule"}

	ExternalArtifactKind = schema.GroupKind{Group: fluxSourceGroup, Kind: "ExternalArtifact"}
	HelmChartKind        = schema.GroupKind{Group: fluxSourceGroup, Kind: "HelmChart"}
	OCIRepositoryKind    = schema.GroupKind{Group: fluxSourceGroup, Kind: "OCIRepository"}

	// ChartSourceKinds are the kinds that a chartRef may name.
	ChartSourceKinds = []schema.GroupKind{ExternalArtifactKind, HelmChartKind, OCIRepositoryKind}
)

// The kinds that a View holds, besides namespaces.
var (
	NodeKind            = schema.GroupKind{Kind: "Node"}
	PodKind             = schema.GroupKind{Kind: "Pod"}
	QuotaKind           = schema.GroupKind{Kind: "ResourceQuota"}
	LimitRangeKind      = schema.GroupKind{Kind: "LimitRange"}
	ClaimKind           = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	ServiceKind         = schema.GroupKind{Kind: "Service"}
	VolumeKind          = schema.GroupKind{Kind: "PersistentVolume"}
	StorageClassKind    = schema.GroupKind{Group: "storage.k8s.io", Kind: "StorageClass"}
	CSIDriverKind       = schema.GroupKind{Group: "storage.k8s.io", Kind: "CSIDriver"}
	StorageCapacityKind = schema.GroupKind{Group: "storage.k8s.io", Kind: "CSIStorageCapacity"}
	RuntimeClassKind    = schema.GroupKind{Group: "node.k8s.io", Kind: "RuntimeClass"}
	PriorityClassKind   = schema.GroupKind{Group: "scheduling.k8s.io", Kind: "PriorityClass"}
	SchedulingClassKind = schema.GroupKind{Group: "cozystack.io", Kind: "SchedulingClass"}
)

// clusterScoped are the kinds known to have no namespace. Files often give them one all the same.
var clusterScoped = map[schema.GroupKind]bool{
	NamespaceKind: true, NodeKind: true, VolumeKind: true, StorageClassKind: true, CSIDriverKind: true,
	RuntimeClassKind: true, PriorityClassKind: true, SchedulingClassKind: true,
	DefinitionKind: true, PolicyKind: true, RuleKind: true,
	{Group: "cozystack.io", Kind: "Package"}:                                       true,
	{Group: "instancetype.kubevirt.io", Kind: "VirtualMachineClusterInstancetype"}: true,
	{Group: "instancetype.kubevirt.io", Kind: "VirtualMachineClusterPreference"}:   true,
}

// ClusterScoped says whether a kind that Headroom reads has no namespace.
func ClusterScoped(kind schema.GroupKind) bool { return clusterScoped[kind] }

// ViewKinds lists the kinds that a View holds.
func ViewKinds() []schema.GroupKind { return sortedKinds(viewKinds) }
