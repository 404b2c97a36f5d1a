package catalogue

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cli/checker"
	"github.com/headroom-k8s/headroom/internal/cli/snapshot"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
	"github.com/headroom-k8s/headroom/test/checkout"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// refusedOrders fail in a schema or in a template.
var refusedOrders = [][2]string{
	{"Redis", "{replicas: three}"}, {"Postgres", "{resourcesPreset: huge}"}, {"Postgres", "{users: {postgres: {}}}"},
	{"VMInstance", "{instanceType: u1.none}"}, {"VMInstance", "{instanceProfile: none}"}, {"ExternalDNS", "{}"},
	{"KubernetesNodes", "{cluster: other}"}, {"Postgres", "{storageClass: replicatd}"},
}

// releaseOf is the HelmRelease that stores an order.
func releaseOf(t *testing.T, definitions []*application.Definition, order *manifest.Object) *manifest.Object {
	stored := must(application.FromApplication(order, application.Find(definitions, order.Kind))).Stored
	return checkout.Parse(t, fmt.Sprintf(`{"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": %s,
		"spec": {"chartRef": %s, "valuesFrom": %s, "values": %s}, "status": {"conditions": [{"type": "Ready", "status": "True"}]}}`,
		must(json.Marshal(stored.ObjectMeta)), must(json.Marshal(stored.Spec.ChartRef)), must(json.Marshal(stored.Spec.ValuesFrom)), order.Field("spec")))[0]
}

// scrubbed returns checkers over objects as they are, and over a snapshot of them.
func scrubbed(t *testing.T, platform *checkout.Checkout, objects []*manifest.Object) (whole, saved *checker.Local) {
	contents := snapshot.Contents{Header: cluster.Header{FormatVersion: cluster.FormatVersion}, Objects: slices.Clone(objects)}
	contents.Header.APIVersion, contents.Header.Kind = v1alpha1.GroupVersion.String(), cluster.HeaderKind.Kind
	for _, source := range objects {
		// The checkout's digests are made up, so the archives only lend their vocabulary.
		if artifact, ok := application.ArtifactOf(source); ok && strings.Contains(source.Meta.Name, "-application-") {
			if chart, err := platform.Fetch(t.Context(), artifact.URL, ""); err == nil {
				contents.Objects = append(contents.Objects, checkout.Parse(t, fmt.Sprintf(`{"apiVersion": %q, "kind": "ChartArchive", "metadata": {"name": %q}, "archive": %s}`,
					v1alpha1.GroupVersion, artifact.Digest, must(json.Marshal(chart.Archive))))...)
			}
		}
	}
	var file bytes.Buffer
	must(0, contents.WriteJSON(&file))
	options := checker.Options{Download: platform}
	whole = checker.NewLocal(must(cluster.NewSnapshot(objects)), options)
	saved = checker.NewLocal(must(cluster.NewSnapshot(checkout.Parse(t, file.String()))), options)
	t.Cleanup(whole.Close)
	t.Cleanup(saved.Close)
	return whole, saved
}

// outline is what must not differ: verdicts, footprints, and each finding's code and field.
func outline(report *v1alpha1.Report) (lines []string) {
	for _, result := range report.Results {
		line := fmt.Sprint(result.Kind, " ", result.Verdict, " ", result.Footprint)
		for _, finding := range result.Findings {
			line += " " + finding.Code + ":" + finding.Field
		}
		lines = append(lines, line)
	}
	return lines
}

func TestVerdictsOnASnapshotEqualThoseOnTheObjects(t *testing.T) {
	platform := checkout.Load(t)
	present := slices.Concat(checkout.Tenant(t, "{limits.memory: 12Gi, requests.storage: 100Gi}"), platform.Platform, checkout.Parse(t, prerequisites))
	definitions := must(application.Definitions(t.Context(), must(cluster.NewSnapshot(present))))
	verdicts := map[v1alpha1.Verdict]int{}
	compare := func(whole, saved *checker.Local, order *manifest.Object) {
		bundle := preflight.Bundle{Objects: []*manifest.Object{order}, Namespace: checkout.Namespace}
		want, got := must(whole.Check(t.Context(), bundle)), must(saved.Check(t.Context(), bundle))
		if diff := cmp.Diff(outline(want), outline(got)); diff != "" {
			t.Errorf("%s %s: -objects +snapshot:\n%s%s", order, order.Field("spec"), diff, findings(got.Results[0]))
		}
		verdicts[want.Verdict]++
	}

	whole, saved := scrubbed(t, platform, present)
	for _, order := range refusedOrders {
		compare(whole, saved, find(t, platform, order[0]).Order(t, order[1]))
	}
	// Of two orders of one kind the later is stored, so the earlier is an edit of it.
	stored := map[string]*manifest.Object{}
	for _, order := range orders {
		object := find(t, platform, order.kind).Order(t, order.spec)
		compare(whole, saved, object)
		stored[order.kind] = releaseOf(t, definitions, object)
	}

	whole, saved = scrubbed(t, platform, slices.AppendSeq(present, maps.Values(stored)))
	for _, order := range orders {
		kind := find(t, platform, order.kind)
		compare(whole, saved, kind.Order(t, order.spec))
		if grown := strings.Replace(order.spec, "Gi", "0Gi", 1); grown != order.spec {
			compare(whole, saved, kind.Order(t, grown))
		}
	}
	existing := must(saved.Existing(t.Context(), ""))
	if diff := cmp.Diff(outline(must(whole.Existing(t.Context(), ""))), outline(existing)); diff != "" {
		t.Errorf("stored applications: -objects +snapshot:\n%s", diff)
		for _, result := range existing.Results {
			t.Log(result.Kind, findings(result))
		}
	}
	if t.Log(verdicts); verdicts[v1alpha1.VerdictAllow] == 0 || verdicts[v1alpha1.VerdictDeny] == 0 {
		t.Error("the orders must be allowed and denied in turn")
	}
}
