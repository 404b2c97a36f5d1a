package footprint

import (
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/headroom-k8s/headroom/internal/cluster"
)

// kindSet holds kinds by group. The kind "*" stands for all of a group's.
type kindSet map[string]sets.Set[string]

func newKindSet(byGroup map[string]string) kindSet {
	set := kindSet{}
	for group, kinds := range byGroup {
		set[group] = sets.New(strings.Fields(kinds)...)
	}
	return set
}

func (s kindSet) has(kind schema.GroupKind) bool { return s[kind.Group].HasAny(kind.Kind, "*") }

// inertKinds create no pod, claim or Service by themselves. Templates are listed because the rule of the
// kind that uses them counts them. HelmRelease is listed because the caller renders its chart.
var inertKinds = newKindSet(map[string]string{
	"":                                "*",
	"acme.cert-manager.io":            "*",
	"apps":                            "ControllerRevision",
	"autoscaling":                     "*",
	"autoscaling.k8s.io":              "*",
	"backups.cozystack.io":            "BackupClass",
	"barmancloud.cnpg.io":             "ObjectStore",
	"bootstrap.cluster.x-k8s.io":      "*",
	"cert-manager.io":                 "*",
	"cilium.io":                       "*",
	"cluster.x-k8s.io":                "Cluster MachineHealthCheck",
	"coordination.k8s.io":             "*",
	"cozystack.io":                    "WorkloadMonitor Workload",
	"discovery.k8s.io":                "*",
	"events.k8s.io":                   "*",
	"external-secrets.io":             "*",
	"externaldns.k8s.io":              "*",
	"gateway.networking.k8s.io":       "HTTPRoute GRPCRoute TLSRoute TCPRoute UDPRoute ReferenceGrant BackendTLSPolicy",
	"grafana.integreatly.org":         "GrafanaDashboard GrafanaDatasource GrafanaFolder GrafanaAlertRuleGroup GrafanaContactPoint",
	"headroom.cozystack.io":           "*",
	"helm.toolkit.fluxcd.io":          "HelmRelease",
	"infrastructure.cluster.x-k8s.io": "KubevirtCluster KubevirtMachineTemplate",
	"instancetype.kubevirt.io":        "*",
	"internal.cozystack.io":           "TenantProjection",
	"k8s.cni.cncf.io":                 "*",
	"k8s.mariadb.com":                 "Database User Grant Connection",
	"kafka.strimzi.io":                "KafkaTopic KafkaUser",
	"keda.sh":                         "ScaledObject TriggerAuthentication ClusterTriggerAuthentication",
	"kamaji.clastix.io":               "DataStore",
	"monitoring.coreos.com":           "ServiceMonitor PodMonitor PrometheusRule Probe ScrapeConfig AlertmanagerConfig",
	"networking.k8s.io":               "*",
	"objectstorage.k8s.io":            "*",
	"operator.victoriametrics.com":    "VMRule VMServiceScrape VMPodScrape VMNodeScrape VMStaticScrape VMProbe VMScrapeConfig VMAlertmanagerConfig VMUser",
	"policy":                          "*",
	"postgresql.cnpg.io":              "Backup ScheduledBackup Database Publication Subscription ImageCatalog",
	"psmdb.percona.com":               "PerconaServerMongoDBBackup PerconaServerMongoDBRestore",
	"rabbitmq.com":                    "User Vhost Permission Queue Exchange Binding Policy",
	"rbac.authorization.k8s.io":       "*",
	"resource.k8s.io":                 "*",
	"snapshot.storage.k8s.io":         "*",
	"source.toolkit.fluxcd.io":        "*",
	"storage.k8s.io":                  "*",
	"tinkerbell.org":                  "Hardware",
	"v1.edp.epam.com":                 "*",
})

func inert(kind schema.GroupKind) bool { return inertKinds.has(kind) || cluster.ClusterScoped(kind) }

// resourceOf guesses a kind's plural. A wrong guess only means that no count/ quota is checked.
func resourceOf(kind schema.GroupKind) schema.GroupResource {
	name := strings.ToLower(kind.Kind)
	stem, endsInY := strings.CutSuffix(name, "y")
	switch {
	case name == "endpoints":
	case strings.HasSuffix(name, "s") || strings.HasSuffix(name, "x") || strings.HasSuffix(name, "ch"):
		name += "es"
	case endsInY && strings.TrimRight(stem, "aeiou") == stem:
		name = stem + "ies"
	default:
		name += "s"
	}
	return schema.GroupResource{Group: kind.Group, Resource: name}
}
