//go:build e2e

package e2e

import (
	"errors"
	"io/fs"
	"maps"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

func TestKindsAreLearntAsDefinitionsComeAndGo(t *testing.T) {
	t.Parallel()
	tenant := newTenant(t, "limits.memory=2Gi")
	order := sandbox.Order("Newcomer", "app", "{}")
	chartOf := func(memory string) fs.FS {
		files := maps.Clone(deploymentChart)
		files["values.yaml"] = "image: registry.example/app:1\nmemory: " + memory
		return sandbox.Chart(files)
	}
	sandbox.Must(t, sb.AddKind("Newcomer", chartOf("3Gi"), nil))
	awaitAnswer(t, tenant, order, denied, "3Gi", "2Gi available")

	// A new revision of the chart, and then new requirements, count without a restart.
	sandbox.Must(t, sb.PublishChart("newcomer", chartOf("1Gi")))
	awaitAnswer(t, tenant, order, allowed)
	sandbox.Must(t, sb.AddKind("Newcomer", chartOf("1Gi"), map[string]string{v1alpha1.RequirementsAnnotation: "storageClasses: [fast]"}))
	awaitAnswer(t, tenant, order, denied, "fast")

	sandbox.Must(t, sb.Delete("{apiVersion: cozystack.io/v1alpha1, kind: ApplicationDefinition, metadata: {name: newcomer}}\n"))
	sandbox.Eventually(t, func() error {
		report, err := submitReview(tenant, order, client.DryRunAll)
		if err == nil && report.Verdict == denied && strings.Contains(report.Results[0].Findings[0].Message, "fast") {
			return errors.New("the deleted definition's requirements still hold")
		}
		return nil
	})
}

func TestWithoutItsChartAnOrderIsJudgedOnWhatItStates(t *testing.T) {
	t.Parallel()
	sandbox.Must(t, sb.Apply(`apiVersion: cozystack.io/v1alpha1
kind: ApplicationDefinition
metadata:
  name: chartless
  annotations: {headroom.cozystack.io/requirements: "{when: has(spec.gpu), allocatable: {nvidia.com/gpu: 1}}"}
spec:
  application: {kind: Chartless, plural: chartlesses, singular: chartless, openAPISchema: ""}
  release: {prefix: chartless-, chartRef: {kind: ExternalArtifact, namespace: cozy-system, name: unpublished}}
`))
	tenant := newTenant(t, "limits.memory=8Gi")
	order := func(spec string) string { return sandbox.Order("Chartless", "app", spec) }
	expectSoon(t, tenant, order("{server: {replicas: 3, resources: {memory: 4Gi}}}"), denied, "spec.server.resources.memory", "8Gi available")
	expectAtOnce(t, tenant, order("{disk: {size: 1Gi, storageClass: fast}}"), denied, "spec.disk.storageClass")
	expectAtOnce(t, tenant, order("{gpu: true}"), denied, "nvidia.com/gpu")
	expectAtOnce(t, tenant, order("{server: {resources: {memory: 4Gi}}}"), warned, "unpublished")
}

func TestThePatchedCRDKeepsRequirements(t *testing.T) {
	t.Parallel()
	sandbox.Must(t, sb.AddKind("Demanding", sandbox.Chart(deploymentChart), nil))
	require := func() (kept bool, err error) {
		definition, err := sb.Get("cozystack.io/v1alpha1", "ApplicationDefinition", "", "demanding")
		if err == nil {
			err = sb.Client.Patch(t.Context(), definition, client.RawPatch(types.MergePatchType, []byte(`{"spec": {"requirements": {"apis": ["postgresql.cnpg.io/v1"]}}}`)))
		}
		_, kept, _ = unstructured.NestedFieldNoCopy(definition.Object, "spec", "requirements")
		return kept, err
	}
	if kept, err := require(); kept || err != nil {
		t.Fatalf("the unpatched CRD must prune the field: kept %t, %v", kept, err)
	}
	sandbox.Must(t, sb.Kubectl("", "patch", "crd", "applicationdefinitions.cozystack.io", "--type=json",
		"--patch-file", "config/cozystack/applicationdefinition-patch.yaml").Err())
	sandbox.Eventually(t, func() error {
		if kept, err := require(); !kept {
			return errors.Join(errors.New("the field is still pruned"), err)
		}
		return nil
	})
	expectSoon(t, newTenant(t, ""), sandbox.Order("Demanding", "app", "{}"), denied, "postgresql.cnpg.io/v1")
}
