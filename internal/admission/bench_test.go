package admission_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/go-logr/logr"

	"github.com/headroom-k8s/headroom/internal/admission"
	pt "github.com/headroom-k8s/headroom/internal/preflight/preflighttest"
)

// BenchmarkRepeatedOrder is for profiling; test/bench has the ratios.
func BenchmarkRepeatedOrder(b *testing.B) {
	world := tenant(b, pt.Quota("limits.memory: 8Gi, requests.memory: 8Gi, limits.cpu: 9, requests.cpu: 9, requests.storage: 9Gi",
		`limits.memory: 1Gi, requests.memory: 1Gi, limits.cpu: "1", requests.cpu: "1", requests.storage: 1Gi`),
		"{apiVersion: v1, kind: LimitRange, metadata: {name: l, namespace: tenant-a}, spec: {limits: [{type: Container, default: {memory: 1Gi, cpu: 1}}]}}").
		Kind("Server", "[{minimum: {memory: 1Gi}}, {when: spec.port == 1, nodes: 2}]", pt.ServerChart("")).Config()
	world.Hold = time.Second
	handler := serve(b, world, func(c *admission.Config) { c.Log = logr.Discard() }).routes[admission.ApplicationPath]
	body := fmt.Appendf(nil, `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","request":{"uid":"1","namespace":"tenant-a","operation":"CREATE","object":%s}}`,
		pt.Parse(b, pt.Application("Server", "a", "{replicas: 2, resources: {cpu: 2, memory: 2Gi}, size: 1Gi}"))[0].JSON)
	request := httptest.NewRequest(http.MethodPost, admission.ApplicationPath+"?timeout=5s", nil)
	request.Header.Set("Content-Type", "application/json")
	b.ReportAllocs()
	for b.Loop() {
		request.Body = io.NopCloser(bytes.NewReader(body))
		recorder := httptest.NewRecorder()
		if handler.ServeHTTP(recorder, request); !bytes.Contains(recorder.Body.Bytes(), []byte(`"verdict":"allow"`)) {
			b.Fatal(recorder.Body)
		}
	}
}
