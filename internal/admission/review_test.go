package admission_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/admission"
	pt "github.com/headroom-k8s/headroom/internal/preflight/preflighttest"
)

func review(objects ...string) string {
	return `{apiVersion: headroom.cozystack.io/v1alpha1, kind: Review, metadata: {name: r, namespace: tenant-a},
  spec: {nodes: true, objects: [` + strings.Join(objects, ",") + `]}}`
}

func reportIn(t *testing.T, response *admissionv1.AdmissionResponse) v1alpha1.Report {
	t.Helper()
	var patch []struct {
		Path  string
		Value v1alpha1.Report
	}
	if err := json.Unmarshal(response.Patch, &patch); err != nil || len(patch) != 1 || patch[0].Path != "/status" {
		t.Fatalf("no report: %v %s", response.Result, response.Patch)
	}
	return patch[0].Value
}

func TestAReviewGetsAReportWithNodesOnlyForThoseWhoMayListThem(t *testing.T) {
	h := serve(t, tenant(t).Config(), func(c *admission.Config) { c.Ceiling = v1alpha1.ActionAudit })
	for user, nodes := range map[string]int{"tenant": 0, "admin": 1} {
		report := reportIn(t, h.submit(admission.ReviewPath, review(tooLarge, pt.Class("new")), dryRun, as(user)))
		if report.Verdict != v1alpha1.VerdictDeny || len(report.Results) != 1 || len(report.Results[0].Nodes) != nodes {
			t.Errorf("%s: %+v", user, report)
		}
	}
}

func TestReviewsThatAreRefused(t *testing.T) {
	world := tenant(t).Config()
	h, unsynced := serve(t, world), serve(t, world, func(c *admission.Config) { c.Synced = func() error { return errors.New("pods") } })
	for want, response := range map[string]*admissionv1.AdmissionResponse{
		"a Review is never stored: create it with --dry-run=server, or use kubectl headroom check": h.submit(admission.ReviewPath, review(tooLarge)),
		"tenant may not create Server/a in namespace tenant-b, so it is not judged":                h.submit(admission.ReviewPath, review(strings.Replace(tooLarge, pt.Namespace, "tenant-b", 1)), dryRun),
		"tenant may not create Other/a in namespace tenant-a, so it is not judged":                 h.submit(admission.ReviewPath, review(pt.Application("Other", "a", "{}")), dryRun),
		"spec.objects[0]: not a Kubernetes object: apiVersion and kind are missing":                h.submit(admission.ReviewPath, review("{a: b}"), dryRun),
		"the cluster has not been read yet; try again":                                             unsynced.submit(admission.ReviewPath, review(tooLarge), dryRun),
	} {
		if response.Allowed || response.Result.Message != want {
			t.Errorf("got %v, want %s", response.Result, want)
		}
	}
}

func TestADefinitionInAReviewOpensNoChartThatTheCallerMayNotRead(t *testing.T) {
	h := serve(t, tenant(t).Chart("private", map[string]string{"templates/a.yaml": `{{ fail "trade secret" }}`}).Config())
	bundle := review(pt.Application("Server", "a", "{}"), `{apiVersion: cozystack.io/v1alpha1, kind: ApplicationDefinition, metadata: {name: server},
  spec: {application: {kind: Server}, release: {chartRef: {kind: ExternalArtifact, namespace: cozy-system, name: private}}}}`)
	for user, shown := range map[string]bool{"tenant": false, "admin": true} {
		if patch := h.submit(admission.ReviewPath, bundle, dryRun, as(user)).Patch; len(patch) == 0 || strings.Contains(string(patch), "trade secret") != shown {
			t.Errorf("%s: %s", user, patch)
		}
	}
}

func TestABrokenPolicyIsRefusedUnlessItIsAlreadyStored(t *testing.T) {
	h, broken := serve(t, tenant(t).Config()), pt.Policy("p", "{passingTaints: ['a*b']}")
	if response := h.submit(admission.ConfigPath, broken); response.Allowed || response.Result.Message != "spec.passingTaints[0]: must be a name, with * only at its end" {
		t.Errorf("%v", response.Result)
	}
	expect(t, h.submit(admission.ConfigPath, broken, h.replacing(broken)), "allowed")
	expect(t, h.submit(admission.ConfigPath, pt.Policy("p", "{}")), "allowed")
}
