// Package diagnosetest builds small clusters for tests of diagnoses.
package diagnosetest

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// Namespace holds every object that names no other.
const Namespace = "tenant-a"

// Now is 28 minutes after objects are created, unless they say otherwise.
var Now = time.Date(2026, 1, 10, 10, 28, 0, 0, time.UTC)

// Conditions of a release.
const (
	Installing = `{type: Ready, status: Unknown, reason: Progressing, message: "Running 'install' action with timeout of 10m0s", lastTransitionTime: @-3m}`
	Installed  = `{type: Ready, status: "True", reason: InstallSucceeded, message: Helm install succeeded, lastTransitionTime: @-27m}`
)

// Failed is the Ready condition of an install that ended with an error.
func Failed(message string) string {
	return NotReady("InstallFailed", "Helm install failed for release tenant-a/app with chart app@1.0.0: "+message)
}

// NotReady is a False Ready condition.
func NotReady(reason, message string) string {
	return fmt.Sprintf(`{type: Ready, status: "False", reason: %s, message: %q, lastTransitionTime: @-18m}`, reason, message)
}

var apiVersions = map[string]string{
	"Deployment": "apps/v1", "ReplicaSet": "apps/v1", "StatefulSet": "apps/v1", "DaemonSet": "apps/v1", "Job": "batch/v1", "CronJob": "batch/v1",
	"Ingress": "networking.k8s.io/v1", "StorageClass": "storage.k8s.io/v1", "HelmRelease": "helm.toolkit.fluxcd.io/v2",
	"ExternalArtifact": "source.toolkit.fluxcd.io/v1", "ApplicationDefinition": "cozystack.io/v1alpha1", "Diagnosis": "headroom.cozystack.io/v1alpha1",
	"HeadroomPolicy": "headroom.cozystack.io/v1alpha1", "FootprintRule": "headroom.cozystack.io/v1alpha1", "Postgres": "apps.cozystack.io/v1alpha1",
	"Cluster": "postgresql.cnpg.io/v1", "Kafka": "kafka.strimzi.io/v1beta2", "VirtualMachine": "kubevirt.io/v1", "Machine": "cluster.x-k8s.io/v1beta1",
	"Certificate": "cert-manager.io/v1", "CertificateRequest": "cert-manager.io/v1", "HelmChart": "source.toolkit.fluxcd.io/v1", "HelmRepository": "source.toolkit.fluxcd.io/v1",
	"RabbitmqCluster": "rabbitmq.com/v1beta1", "EtcdCluster": "etcd-operator.cozystack.io/v1alpha2", "RedisFailover": "databases.spotahome.com/v1",
	"FoundationDBCluster": "apps.foundationdb.org/v1beta2", "ClickHouseInstallation": "clickhouse.altinity.com/v1",
	"ExternalSecret": "external-secrets.io/v1", "Widget": "example.org/v1",
}

// Object writes one object. meta and body are YAML flow fields, in which @-5m is five minutes before Now.
func Object(kindAndName, meta, body string) string {
	kind, name, _ := strings.Cut(kindAndName, "/")
	for key, value := range map[string]string{"creationTimestamp": "@-28m", "namespace": Namespace, "uid": "uid-" + kind + "-" + name} {
		if !regexp.MustCompile(`(^|, )` + key + `:`).MatchString(regexp.MustCompile(`\[.*\]`).ReplaceAllString(meta, "")) {
			meta = key + ": " + value + ", " + meta
		}
	}
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: %s, %s}, %s}", cmp.Or(apiVersions[kind], "v1"), kind, name, meta, body)
}

// MadeBy is the metadata of an object of a release.
func MadeBy(release string) string {
	return fmt.Sprintf("labels: {helm.toolkit.fluxcd.io/name: %s, helm.toolkit.fluxcd.io/namespace: %s}", release, Namespace)
}

// OwnedBy is the metadata of an object that another controls.
func OwnedBy(kindAndName string) string {
	kind, name, _ := strings.Cut(kindAndName, "/")
	return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: uid-%[2]s-%[3]s, controller: true}]", cmp.Or(apiVersions[kind], "v1"), kind, name)
}

// Release writes a HelmRelease whose chart is the ExternalArtifact cozy-system/app.
func Release(name, meta, spec, conditions string) string {
	return Object("HelmRelease/"+name, meta,
		"spec: {interval: 5m, chartRef: {kind: ExternalArtifact, name: app, namespace: cozy-system}, "+spec+"}, status: {conditions: ["+conditions+"]}")
}

// Event writes a warning that was last seen some time ago, such as "1m".
func Event(about, reason, message, ago string) string {
	kind, name, _ := strings.Cut(about, "/")
	return Object(fmt.Sprintf("Event/%s.%s.%d.%s", name, strings.ToLower(reason), len(message), ago), "", fmt.Sprintf(
		"type: Warning, reason: %s, message: %q, lastTimestamp: @-%s, involvedObject: {kind: %s, name: %s, uid: uid-%[4]s-%[5]s}", reason, message, ago, kind, name))
}

var ago = regexp.MustCompile(`@-[0-9hms]+`)

// Parse reads objects that this package wrote.
func Parse(t testing.TB, objects ...string) []*manifest.Object {
	t.Helper()
	source := ago.ReplaceAllStringFunc(strings.Join(objects, "\n---\n"), func(match string) string {
		offset, _ := time.ParseDuration(match[1:])
		return `"` + Now.Add(offset).Format(time.RFC3339) + `"`
	})
	parsed, err := manifest.Parse("world.yaml", []byte("---\n"+source))
	if err != nil {
		t.Fatalf("%v\n%s", err, source)
	}
	return parsed
}

// World is a snapshot of objects that this package wrote.
func World(t testing.TB, objects ...string) *cluster.Snapshot {
	t.Helper()
	snapshot, err := cluster.NewSnapshot(Parse(t, objects...))
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}
