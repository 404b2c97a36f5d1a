package checkout

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

// Namespace is the tenant that Tenant describes.
const Namespace = "tenant-root"

// PlatformValues is the content of the tenant's Secret cozystack-values.
const PlatformValues = `_cluster:
  root-host: example.test
  cluster-domain: cozy.local
  cpu-allocation-ratio: "10"
  memory-allocation-ratio: "1"
  ephemeral-storage-allocation-ratio: "40"
_namespace:
  host: example.test
  etcd: tenant-root
  ingress: tenant-root
  monitoring: tenant-root
  seaweedfs: tenant-root
`

// RoomyQuota is more than any application asks for by default.
const RoomyQuota = `{limits.cpu: "400", limits.memory: 800Gi, requests.cpu: "40", requests.memory: 800Gi, requests.storage: 10Ti}`

// Tenant returns a tenant as Cozystack makes it, with a quota whose hard limits are given as YAML, on
// six large nodes with the usual storage classes. It needs no checkout.
func Tenant(tb testing.TB, hard string) []*manifest.Object {
	tb.Helper()
	documents := []string{
		`{apiVersion: v1, kind: Namespace, metadata: {name: ` + Namespace + `}}`,
		fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: cozystack-values, namespace: %s}, data: {values.yaml: %s}}`,
			Namespace, base64.StdEncoding.EncodeToString([]byte(PlatformValues))),
		fmt.Sprintf(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: tenant-quota, namespace: %s}, spec: {hard: %s}, status: {hard: %[2]s, used: {}}}`,
			Namespace, hard),
		`{apiVersion: v1, kind: LimitRange, metadata: {name: tenant-range-limits, namespace: ` + Namespace + `}, spec: {limits: [{type: Container,
			default: {cpu: 250m, memory: 128Mi, ephemeral-storage: 2Gi}, defaultRequest: {cpu: 25m, memory: 128Mi, ephemeral-storage: 50Mi}}]}}`,
		`{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: linstor.csi.linbit.com, allowVolumeExpansion: true,
			volumeBindingMode: WaitForFirstConsumer, metadata: {name: local, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}`,
		`{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: linstor.csi.linbit.com, allowVolumeExpansion: true,
			volumeBindingMode: Immediate, metadata: {name: replicated}}`,
	}
	// Some charts put objects in the platform's namespaces.
	for _, name := range []string{"kube-system", "cozy-system", "cozy-public"} {
		documents = append(documents, `{apiVersion: v1, kind: Namespace, metadata: {name: `+name+`}}`)
	}
	for i := range 6 {
		documents = append(documents, fmt.Sprintf(`{apiVersion: v1, kind: Node,
			metadata: {name: node-%d, labels: {kubernetes.io/hostname: node-%[1]d, topology.kubernetes.io/zone: zone-%[2]d, kubernetes.io/os: linux, kubernetes.io/arch: amd64}},
			status: {allocatable: {cpu: "64", memory: 256Gi, ephemeral-storage: 500Gi, pods: "110"}, conditions: [{type: Ready, status: "True"}]}}`, i, i%3))
	}
	return Parse(tb, "---\n"+strings.ReplaceAll(strings.Join(documents, "\n---\n"), "\t", " "))
}

// Order returns an application of the tenant, with a spec in YAML's flow style. It has the name that its
// chart insists on, if any.
func (a Application) Order(tb testing.TB, spec string) *manifest.Object {
	tb.Helper()
	return Parse(tb, fmt.Sprintf("apiVersion: apps.cozystack.io/v1alpha1\nkind: %s\nmetadata: {name: %s, namespace: %s}\nspec: %s", a.Kind, a.Name(), Namespace, spec))[0]
}

// Name is what Order calls the application. A tenant's modules have no prefix, and are named after their chart; a node pool is named after its cluster, demo.
func (a Application) Name() string {
	if a.Prefix == "" {
		return filepath.Base(a.ChartDir)
	}
	if a.Kind == "KubernetesNodes" {
		return "demo-pool"
	}
	return "demo"
}

// DefaultSpec has only the values that the application's chart has no default for.
func (a Application) DefaultSpec() string {
	switch a.Kind {
	case "ExternalDNS":
		return "{provider: inmemory}"
	case "KubernetesNodes":
		return "{cluster: demo}"
	}
	return "{}"
}

// Parse reads YAML documents.
func Parse(tb testing.TB, yaml string) []*manifest.Object {
	tb.Helper()
	objects, err := manifest.Parse("objects.yaml", []byte(yaml))
	if err != nil {
		tb.Fatal(err)
	}
	return objects
}
