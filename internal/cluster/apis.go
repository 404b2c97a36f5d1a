package cluster

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// APIs is what the cluster serves, as discovery says.
type APIs struct {
	KubeVersion string
	// Versions holds sorted group/version and group/version/Kind entries, as Helm lists them.
	Versions []string
	// ClusterScoped holds the kinds without a namespace, as Kind.group, sorted.
	ClusterScoped []string
}

// IsClusterScoped says whether a kind has no namespace. It also knows the well-known kinds, since a
// snapshot may have no discovery (a is then nil), and a bundle may bring a kind that is not served yet.
func (a *APIs) IsClusterScoped(kind schema.GroupKind) bool {
	if a != nil {
		if _, found := slices.BinarySearch(a.ClusterScoped, kind.String()); found {
			return true
		}
	}
	return ClusterScoped(kind)
}

// ClusterScoped says whether a well-known kind has no namespace. Prefer APIs.IsClusterScoped for a
// kind that comes from input.
func ClusterScoped(kind schema.GroupKind) bool {
	kinds := wellKnownClusterScoped[kind.Group]
	return slices.Contains(kinds, kind.Kind) || slices.Contains(kinds, "*")
}

// wellKnownClusterScoped holds kinds by group. "*" stands for every kind of its group.
var wellKnownClusterScoped = map[string][]string{
	"":                             {"Namespace", "Node", "PersistentVolume", "ComponentStatus"},
	"admissionregistration.k8s.io": {"*"},
	"apiextensions.k8s.io":         {"*"},
	"apiregistration.k8s.io":       {"*"},
	"cdi.kubevirt.io":              {"CDI", "CDIConfig", "StorageProfile"},
	"cert-manager.io":              {"ClusterIssuer"},
	"certificates.k8s.io":          {"CertificateSigningRequest", "ClusterTrustBundle"},
	"cilium.io":                    {"CiliumClusterwideNetworkPolicy", "CiliumLoadBalancerIPPool", "CiliumL2AnnouncementPolicy", "CiliumNode"},
	"cozystack.io":                 {"ApplicationDefinition", "Package", "PackageSource", "SchedulingClass"},
	"flowcontrol.apiserver.k8s.io": {"*"},
	"gateway.networking.k8s.io":    {"GatewayClass"},
	"headroom.cozystack.io":        {"HeadroomPolicy", "FootprintRule"},
	"instancetype.kubevirt.io":     {"VirtualMachineClusterInstancetype", "VirtualMachineClusterPreference"},
	"karpenter.sh":                 {"*"},
	"kubeovn.io":                   {"*"},
	"networking.k8s.io":            {"IngressClass", "IPAddress", "ServiceCIDR"},
	"node.k8s.io":                  {"*"},
	"objectstorage.k8s.io":         {"Bucket", "BucketClass", "BucketAccessClass"},
	"rbac.authorization.k8s.io":    {"ClusterRole", "ClusterRoleBinding"},
	"resource.k8s.io":              {"DeviceClass", "ResourceSlice"},
	"scheduling.k8s.io":            {"PriorityClass"},
	"snapshot.storage.k8s.io":      {"VolumeSnapshotClass", "VolumeSnapshotContent"},
	"storage.k8s.io":               {"StorageClass", "CSIDriver", "CSINode", "VolumeAttachment", "VolumeAttributesClass"},
}
