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
	CSINodeKind         = schema.GroupKind{Group: "storage.k8s.io", Kind: "CSINode"}
	DeviceClassKind     = schema.GroupKind{Group: "resource.k8s.io", Kind: "DeviceClass"}
	KarpenterPoolKind   = schema.GroupKind{Group: "karpenter.sh", Kind: "NodePool"}
	RuntimeClassKind    = schema.GroupKind{Group: "node.k8s.io", Kind: "RuntimeClass"}
	PriorityClassKind   = schema.GroupKind{Group: "scheduling.k8s.io", Kind: "PriorityClass"}
	SchedulingClassKind = schema.GroupKind{Group: "cozystack.io", Kind: "SchedulingClass"}
)

// ViewKinds lists the kinds that a View holds.
func ViewKinds() []schema.GroupKind { return sortedKinds(viewKinds) }
