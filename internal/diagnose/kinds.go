package diagnose

import (
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
)

// DiagnosisKind is the kind of what the controller stores.
var DiagnosisKind = schema.GroupKind{Group: v1alpha1.Group, Kind: "Diagnosis"}

var (
	deploymentKind  = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	replicaSetKind  = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	statefulSetKind = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	daemonSetKind   = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	jobKind         = schema.GroupKind{Group: "batch", Kind: "Job"}
	cronJobKind     = schema.GroupKind{Group: "batch", Kind: "CronJob"}
	ingressKind     = schema.GroupKind{Group: "networking.k8s.io", Kind: "Ingress"}
	eventKind       = schema.GroupKind{Kind: "Event"}
	newEventKind    = schema.GroupKind{Group: "events.k8s.io", Kind: "Event"}
	certificateKind = schema.GroupKind{Group: "cert-manager.io", Kind: "Certificate"}
	machineKind     = schema.GroupKind{Group: "cluster.x-k8s.io", Kind: "Machine"}
)

// builtinKinds are always searched for an application's objects. The tree keeps their order.
var builtinKinds = []schema.GroupKind{
	deploymentKind, statefulSetKind, daemonSetKind, cronJobKind, jobKind, replicaSetKind,
	cluster.PodKind, cluster.ClaimKind, cluster.ServiceKind, ingressKind,
}

// countedKinds are the kinds whose worst state is the application's state.
var countedKinds = []schema.GroupKind{
	deploymentKind, statefulSetKind, daemonSetKind, cluster.ClaimKind, cluster.ServiceKind, ingressKind,
}

// operatorKinds are searched even when nothing points at them, since Flux lists no inventory
// until an install has ended. Others are found through inventories and owner references.
var operatorKinds = parseKinds(
	"Cluster.postgresql.cnpg.io", "MariaDB.k8s.mariadb.com", "PerconaServerMongoDB.psmdb.percona.com",
	"RedisFailover.databases.spotahome.com", "Kafka.kafka.strimzi.io", "StrimziPodSet.core.strimzi.io",
	"ClickHouseInstallation.clickhouse.altinity.com", "ClickHouseKeeperInstallation.clickhouse-keeper.altinity.com",
	"RabbitmqCluster.rabbitmq.com", "OpenSearchCluster.opensearch.opster.io", "FoundationDBCluster.apps.foundationdb.org",
	"EtcdCluster.etcd-operator.cozystack.io", "VirtualMachine.kubevirt.io", "VirtualMachineInstance.kubevirt.io",
	"DataVolume.cdi.kubevirt.io", "KamajiControlPlane.controlplane.cluster.x-k8s.io", "TenantControlPlane.kamaji.clastix.io",
	"Cluster.cluster.x-k8s.io", "MachineDeployment.cluster.x-k8s.io", "MachineSet.cluster.x-k8s.io", "Machine.cluster.x-k8s.io",
	"VMCluster.operator.victoriametrics.com", "VLCluster.operator.victoriametrics.com", "VMAgent.operator.victoriametrics.com",
	"VMAlert.operator.victoriametrics.com", "VMAlertmanager.operator.victoriametrics.com",
	"Grafana.grafana.integreatly.org", "Certificate.cert-manager.io",
)

// issuanceKinds explain why a Certificate is not issued. They are listed only in a namespace with a
// Certificate that is not ready.
var issuanceKinds = parseKinds("CertificateRequest.cert-manager.io", "Order.acme.cert-manager.io", "Challenge.acme.cert-manager.io")

// secretMakerKinds often make a Secret for a release that they are not part of.
var secretMakerKinds = parseKinds("Certificate.cert-manager.io", "ExternalSecret.external-secrets.io", "SealedSecret.bitnami.com")

// repositoryKinds are what a HelmChart is built from.
var repositoryKinds = parseKinds("HelmRepository.source.toolkit.fluxcd.io", "GitRepository.source.toolkit.fluxcd.io", "Bucket.source.toolkit.fluxcd.io")

func parseKinds(names ...string) []schema.GroupKind {
	kinds := make([]schema.GroupKind, len(names))
	for i, name := range names {
		kinds[i] = schema.ParseGroupKind(name)
	}
	return kinds
}

// Kinds lists what any diagnosis may read, and so what a snapshot must hold.
func Kinds() []schema.GroupKind {
	return slices.Concat(builtinKinds, operatorKinds, cluster.ChartSourceKinds, []schema.GroupKind{
		cluster.HelmReleaseKind, cluster.DefinitionKind, DiagnosisKind, eventKind,
		cluster.NodeKind, cluster.StorageClassKind, cluster.QuotaKind, cluster.LimitRangeKind,
	})
}

// FurtherKinds lists, with repeats, what a diagnosis of some objects reads besides Kinds to find a deeper cause.
func FurtherKinds(objects []*manifest.Object) []schema.GroupKind {
	named := map[schema.GroupKind]bool{}
	for _, object := range objects {
		for _, owner := range object.Meta.OwnerReferences {
			named[ownership.KindOf(owner)] = named[ownership.KindOf(owner)] || object.Meta.Namespace != ""
		}
		if object.GroupKind() == cluster.HelmReleaseKind {
			for _, at := range ownership.Inventory(decode[helmv2.HelmRelease](object)) {
				named[at.Kind] = named[at.Kind] || at.Namespace != ""
			}
		}
	}
	maps.DeleteFunc(named, func(kind schema.GroupKind, namespaced bool) bool { return !namespaced || !isCustom(kind) })
	sorted := slices.SortedFunc(maps.Keys(named), func(a, b schema.GroupKind) int { return strings.Compare(a.String(), b.String()) })
	return slices.Concat(issuanceKinds, secretMakerKinds, repositoryKinds, sorted)
}

// isCustom says whether a kind may be an operator's: neither Kubernetes' own, nor one of those
// that describe the application itself.
func isCustom(kind schema.GroupKind) bool {
	switch kind.Group {
	case v1alpha1.Group, application.Group, cluster.DefinitionKind.Group, cluster.HelmReleaseKind.Group, cluster.HelmChartKind.Group:
		return false
	case "gateway.networking.k8s.io", "snapshot.storage.k8s.io", "objectstorage.k8s.io":
		return true
	}
	return strings.Contains(kind.Group, ".") && !strings.HasSuffix(kind.Group, ".k8s.io")
}

func plural(kind schema.GroupKind) string {
	switch name := kind.Kind; {
	case kind == DiagnosisKind:
		return "Diagnoses"
	case strings.HasSuffix(name, "s"):
		return name + "es"
	case strings.HasSuffix(name, "ry"), strings.HasSuffix(name, "cy"):
		return strings.TrimSuffix(name, "y") + "ies"
	default:
		return name + "s"
	}
}
