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
