package catalogue

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/strvals"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/values"
	"github.com/headroom-k8s/headroom/test/checkout"
)

// orders are specs as tenants write them. uses is worked out from the chart and the operator.
var orders = []struct{ kind, spec, uses string }{
	{"Redis", "{replicas: 3, resources: {cpu: 1, memory: 2Gi}, size: 5Gi, external: true}", "limits.memory=12588Mi requests.storage=15Gi services.loadbalancers=1"},
	{"Postgres", "{replicas: 3, resources: {cpu: 2, memory: 4Gi}, size: 50Gi, storageClass: replicated, users: {app: {}}, databases: {app: {roles: {admin: [app]}}}}", "limits.memory=12Gi requests.storage=150Gi"},
	{"Postgres", "{resourcesPreset: u1.large, external: true, backup: {enabled: true, s3AccessKey: a, s3SecretKey: b, schedule: '0 2 * * * *'}}", "pods=2 services.loadbalancers=1"},
	{"MariaDB", "{replicas: 3, resources: {cpu: 1, memory: 2Gi}, external: true, users: {app: {maxUserConnections: 9, password: p}}, backup: {enabled: true}}", "limits.memory=7040Mi services.loadbalancers=1"},
	{"MongoDB", "{sharding: true, shardingConfig: {shards: [{name: a, replicas: 3, size: 10Gi}]}, external: true, resources: {cpu: 1, memory: 2Gi}}", "pods=8 requests.storage=39Gi"},
	{"MongoDB", "{replicas: 5, external: true, resources: {cpu: 1, memory: 2Gi}, backup: {enabled: true, s3AccessKey: a, s3SecretKey: b}}", "pods=5 limits.memory=10880Mi"},
	{"Kafka", "{external: true, kafka: {replicas: 5, resources: {cpu: 2, memory: 4Gi}, size: 100Gi}, topics: [{name: t, partitions: 3, replicas: 3, config: {}}]}", "limits.memory=24Gi services.loadbalancers=6"},
	{"ClickHouse", "{shards: 3, replicas: 2, resources: {cpu: 2, memory: 4Gi}, size: 100Gi}", "pods=9 requests.storage=615Gi"},
	{"RabbitMQ", "{resources: {cpu: 1, memory: 3Gi}, external: true, users: {a: {password: p}}, vhosts: {v: {roles: {admin: [a]}}}}", "limits.memory=9Gi services.loadbalancers=1"},
	{"OpenSearch", "{resources: {cpu: 2, memory: 4Gi}, topologySpreadPolicy: hard, external: true, dashboards: {enabled: true}}", "pods=4 limits.memory=13Gi"},
	{"FoundationDB", "{cluster: {redundancyMode: triple, processCounts: {storage: 5}}, resources: {cpu: 1, memory: 2Gi}}", "pods=11 requests.storage=160Gi"},
	{"NATS", "{replicas: 3, resources: {cpu: 1, memory: 3Gi}, external: true, jetstream: {size: 20Gi}}", "requests.storage=60Gi"},
	{"Qdrant", "{replicas: 3, resources: {cpu: 1, memory: 4Gi}}", "limits.memory=12Gi requests.storage=30Gi"},
	{"OpenBAO", "{replicas: 3, resources: {cpu: 1, memory: 4Gi}}", "requests.storage=30Gi"},
	{"Harbor", "{registry: {resources: {cpu: 2, memory: 8Gi}}, trivy: {enabled: false}}", "requests.storage=13Gi"},
	{"VMInstance", "{instanceType: u1.xlarge, disks: [{name: system}], external: true}", "limits.memory=16676Mi limits.cpu=4 requests.cpu=400m"},
	{"VMInstance", "{instanceType: '', resources: {cpu: 4, sockets: 1, memory: 16Gi}}", "limits.memory=16708Mi"},
	{"VMDisk", "{storage: 200Gi, source: {http: {url: 'https://example.test/disk.img'}}}", "requests.storage=200Gi"},
	{"Kubernetes", "{controlPlane: {replicas: 3, apiServer: {resources: {cpu: 2, memory: 4Gi}}}, addons: {certManager: {enabled: true}}}", ""},
	{"KubernetesNodes", "{cluster: demo, minReplicas: 3, instanceType: u1.large, diskSize: 40Gi}", "requests.storage=120Gi"},
	{"Etcd", "{replicas: 5, resources: {cpu: 1, memory: 2Gi}}", "limits.memory=10Gi requests.storage=20Gi"},
	{"HTTPCache", "{nginx: {replicas: 4, resources: {cpu: 1, memory: 2Gi}}, endpoints: ['192.0.2.1:80']}", "pods=6 requests.storage=40Gi"},
	{"VPN", "{replicas: 3, resources: {cpu: 1, memory: 3Gi}, external: true, users: {a: {}}}", "limits.memory=9Gi"},
	{"SeaweedFS", "{volume: {replicas: 4, size: 100Gi}}", ""},
	{"Tenant", "{etcd: true, monitoring: true, ingress: true, seaweedfs: true, resourceQuotas: {cpu: 200, memory: 400Gi}}", ""},
}

func find(t *testing.T, platform *checkout.Checkout, kind string) checkout.Application {
	i := slices.IndexFunc(platform.Applications, func(application checkout.Application) bool { return application.Kind == kind })
	if i < 0 {
		t.Skipf("this checkout has no %s", kind)
	}
	return platform.Applications[i]
}

func TestOrders(t *testing.T) {
	platform := checkout.Load(t)
	for _, order := range orders {
		t.Run(order.kind, func(t *testing.T) {
			result := check(t, platform, checkout.RoomyQuota, find(t, platform, order.kind).Order(t, order.spec))
			requireAllowed(t, result)
			for _, use := range strings.Fields(order.uses) {
				key, want, _ := strings.Cut(use, "=")
				if got := quantity(result.Footprint[key]); got.Cmp(quantity(want)) != 0 {
					t.Errorf("%s is %s, want %s: %+v", key, result.Footprint[key], want, result.Components)
				}
			}
		})
	}
}

// Each order meets quotas of two thirds of what it uses.
func TestSuggestionsPass(t *testing.T) {
	platform := checkout.Load(t)
	suggestions := 0
	for _, order := range orders {
		submitted := find(t, platform, order.kind).Order(t, order.spec)
		uses := check(t, platform, checkout.RoomyQuota, submitted).Footprint
		for _, key := range []string{"limits.memory", "limits.cpu", "requests.storage", "pods"} {
			used := quantity(uses[key])
			if used.IsZero() || order.kind == "Tenant" {
				continue
			}
			t.Run(order.kind+"/"+key, func(t *testing.T) {
				quota := tightOn(key, used.Value()*2/3)
				refused := check(t, platform, quota, submitted)
				requireOverQuota(t, refused)
				t.Log(findings(refused))
				for _, finding := range refused.Findings {
					if finding.Suggestion == nil {
						continue
					}
					suggestions++
					smaller := take(t, submitted, *finding.Suggestion)
					if again := check(t, platform, quota, smaller); again.Verdict == v1alpha1.VerdictDeny {
						t.Errorf("%+v does not pass:\n%s", *finding.Suggestion, findings(again))
					}
					overQuota := append(checkout.Tenant(t, tightOn(key, 0)), submitted)
					if edit := checkBeside(t, platform, overQuota, smaller); edit.Verdict == v1alpha1.VerdictDeny {
						t.Errorf("an application over quota cannot shrink to %+v:\n%s", *finding.Suggestion, findings(edit))
					}
				}
			})
		}
	}
	if suggestions < len(orders) {
		t.Errorf("%d orders got only %d suggestions", len(orders), suggestions)
	}
}

// tightOn is a quota with one tight key. It always counts limits, without which a VM would get the
// LimitRange's default and never run.
func tightOn(key string, amount int64) string {
	hard := map[string]string{"limits.cpu": "400", "limits.memory": "800Gi"}
	hard[key] = strconv.FormatInt(amount, 10)
	written, _ := json.Marshal(hard)
	return string(written)
}

func TestModulesMeetTheirOwnTenantsQuota(t *testing.T) {
	platform := checkout.Load(t)
	tenant := find(t, platform, "Tenant")
	// Without a quota of its own it shares its parent's.
	if shared := check(t, platform, tinyQuota, tenant.Order(t, "{etcd: true}")); shared.Verdict != v1alpha1.VerdictWarn || shared.Findings[0].Code != "OverQuota" {
		t.Errorf("want a warning of the parent's pool, got:\n%s", findings(shared))
	}
	requireAllowed(t, check(t, platform, checkout.RoomyQuota, tenant.Order(t, "{etcd: true}")))
	requireAllowed(t, check(t, platform, checkout.RoomyQuota, tenant.Order(t, "{etcd: true, resourceQuotas: {memory: 4Gi}}")))
	requireOverQuota(t, check(t, platform, checkout.RoomyQuota, tenant.Order(t, "{etcd: true, resourceQuotas: {memory: 1Gi}}")))
}

func quantity(text string) resource.Quantity {
	parsed, _ := resource.ParseQuantity(text)
	return parsed
}

// take edits an order as its author would on reading a suggestion.
func take(t *testing.T, order *manifest.Object, suggestion v1alpha1.Suggestion) *manifest.Object {
	t.Helper()
	whole, err := values.Parse(order.JSON)
	if err == nil {
		whole, err = whole.Edit(func(fields map[string]any) error {
			return strvals.ParseInto(suggestion.Field+"="+suggestion.Value, fields)
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return checkout.Parse(t, string(whole.JSON()))[0]
}
