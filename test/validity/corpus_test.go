//go:build e2e

package validity

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/chart"
	"github.com/headroom-k8s/headroom/internal/render/worker"
	"github.com/headroom-k8s/headroom/internal/values"
	"github.com/headroom-k8s/headroom/test/checkout"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

// systemCharts wrap well-known upstream charts, and bring the definitions of what the applications make.
var systemCharts = strings.Fields(`cert-manager cert-manager-crds coredns external-dns ingress-nginx keycloak metallb metrics-server
	nats openbao qdrant reloader postgres-operator rabbitmq-operator redis-operator etcd-operator`)

// A corpus is what the charts render by default.
type corpus struct {
	objects []*unstructured.Unstructured
	crds    []*manifest.Object
	charts  int
}

func chartDirs(t *testing.T) (dirs []string) {
	if os.Getenv("COZYSTACK_CHECKOUT") == "" {
		dirs, _ = filepath.Glob("../../examples/charts/*")
		return append(dirs, "../../charts/webhook")
	}
	platform := checkout.Load(t)
	for _, application := range platform.Applications {
		dirs = append(dirs, application.ChartDir)
	}
	for _, name := range systemCharts {
		dirs = append(dirs, filepath.Join(platform.Dir, "packages/system", name))
	}
	return dirs
}

func renderCorpus(t *testing.T, apis *cluster.APIs) (c corpus) {
	pool := worker.NewPool(worker.Options{})
	defer pool.Close()
	platform, err := values.ParseYAML([]byte(checkout.PlatformValues))
	sandbox.Must(t, err)
	capabilities := &render.Capabilities{KubeVersion: apis.KubeVersion, APIVersions: apis.Versions}
	for _, dir := range chartDirs(t) {
		loaded, err := chart.LoadPath(dir)
		var output *render.Output
		if err == nil {
			output, err = pool.Render(t.Context(), render.Request{
				Chart: loaded, Release: filepath.Base(dir), Namespace: checkout.Namespace, Values: platform.JSON(), SkipSchema: true, Capabilities: capabilities,
			})
		}
		if err != nil {
			t.Logf("%s is left out: %.100v", filepath.Base(dir), err)
			continue
		}
		c.charts++
		c.crds = append(c.crds, crdFiles(dir)...)
		for _, object := range output.Objects {
			c.add(t, object)
		}
	}
	return c
}

func crdFiles(dir string) (crds []*manifest.Object) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		if filepath.Base(filepath.Dir(path)) == "crds" && !strings.Contains(path, "/templates/") {
			data, _ := os.ReadFile(path)
			parsed, _ := manifest.Parse(path, data)
			crds = append(crds, parsed...)
		}
		return nil
	})
	return crds
}

// add makes a hook an ordinary object, and gives a Secret or a ConfigMap data in place of what rendering dropped.
func (c *corpus) add(t *testing.T, rendered *manifest.Object) {
	if rendered.GroupKind() == cluster.CRDKind {
		c.crds = append(c.crds, rendered)
		return
	}
	object := &unstructured.Unstructured{}
	sandbox.Must(t, object.UnmarshalJSON(rendered.JSON))
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", "helm.sh/hook")
	if rendered.GroupKind() == cluster.SecretKind || rendered.GroupKind() == cluster.ConfigMapKind {
		object.Object["data"] = map[string]any{"user": "YWRtaW4=", "tls.crt": "Y3J0", "tls.key": "a2V5"}
	}
	if rendered.GroupKind() == cluster.ConfigMapKind {
		object.Object["immutable"] = len(c.objects)%2 == 0
	}
	if rendered.GroupKind() != cluster.HelmReleaseKind && !slices.ContainsFunc(c.objects, func(other *unstructured.Unstructured) bool {
		return other.GetKind() == object.GetKind() && other.GetName() == object.GetName()
	}) {
		c.objects = append(c.objects, object)
	}
}

// neededCRDs are the definitions of the corpus's kinds, without conversion webhooks.
func (c *corpus) neededCRDs(t *testing.T) (needed []*unstructured.Unstructured) {
	for _, crd := range c.crds {
		object := &unstructured.Unstructured{}
		sandbox.Must(t, object.UnmarshalJSON(crd.JSON))
		group, _, _ := unstructured.NestedString(object.Object, "spec", "group")
		kind, _, _ := unstructured.NestedString(object.Object, "spec", "names", "kind")
		if slices.ContainsFunc(c.objects, func(o *unstructured.Unstructured) bool {
			return o.GetKind() == kind && o.GroupVersionKind().Group == group
		}) {
			unstructured.RemoveNestedField(object.Object, "spec", "conversion")
			needed = append(needed, object)
		}
	}
	return needed
}
