package snapshot

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/chart"
)

type unreachable struct{}

func (unreachable) Fetch(context.Context, string, string) (*render.Chart, error) {
	return nil, &chart.FetchError{Message: "the chart server cannot be reached"}
}

func TestChartsAreSavedThroughTheServiceProxy(t *testing.T) {
	chart := must(chart.LoadPath("../../../examples/charts/vllm"))
	apiServer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/api/v1/namespaces/cozy-fluxcd/services/http:flux:80/proxy/charts/vllm.tgz" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		_, _ = w.Write(chart.Archive)
	}))
	defer apiServer.Close()
	remote := must(NewRemoteCharts(&rest.Config{Host: apiServer.URL}))
	remote.direct = unreachable{}

	const source = "{apiVersion: source.toolkit.fluxcd.io/v1, kind: ExternalArtifact, metadata: {name: %s, namespace: s}, status: {artifact: {url: %q, digest: %q}}}\n---\n"
	contents := Contents{Objects: parse(
		fmt.Sprintf(source, "a", "http://flux.cozy-fluxcd.svc.cluster.local./charts/vllm.tgz", chart.Digest) +
			fmt.Sprintf(source, "same", "http://flux.cozy-fluxcd.svc/other.tgz", chart.Digest) +
			fmt.Sprintf(source, "escapes", "http://flux.cozy-fluxcd.svc/../../secrets", "sha256:0"))}
	const want = "[ExternalArtifact/escapes in s: the chart server cannot be reached, and through the API server's proxy: the address is not a plain HTTP one]"
	if failures := fmt.Sprint(contents.AddCharts(t.Context(), remote)); failures != want {
		t.Errorf("failures: %s", failures)
	}
	charts := NewSavedCharts(saved(contents.Objects))
	if got, err := charts.Fetch(t.Context(), "", chart.Digest); err != nil || got.Name != "vllm" {
		t.Errorf("the saved chart: %v, %v", got, err)
	}
	if _, err := charts.Fetch(t.Context(), "", "sha256:0"); fmt.Sprint(err) != "the snapshot does not hold the chart (give it with --chart)" {
		t.Errorf("a chart that was not saved: %v", err)
	}
}
