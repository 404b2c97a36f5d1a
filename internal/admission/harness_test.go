package admission_test

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/go-logr/logr/funcr"
	"github.com/prometheus/client_golang/prometheus"
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/admission"
	"github.com/headroom-k8s/headroom/internal/metrics"
	"github.com/headroom-k8s/headroom/internal/preflight"
	pt "github.com/headroom-k8s/headroom/internal/preflight/preflighttest"
)

func TestMain(m *testing.M) { pt.Main(m) }

const (
	apiUser  = "system:serviceaccount:cozy-system:cozystack-api"
	fluxUser = "system:serviceaccount:cozy-fluxcd:flux"
)

var tooLarge = pt.Application("Server", "a", "{resources: {memory: 16Gi}}")

type harness struct {
	t        testing.TB
	routes   map[string]http.Handler
	registry *prometheus.Registry
	log      chan string
}

func tenant(t testing.TB, manifests ...string) *pt.World {
	return pt.New(t, pt.Node("n1", "256Gi"), pt.Class("local"), pt.Platform("{}"), pt.Quota("limits.memory: 8Gi", `limits.memory: "0"`)).
		Kind("Server", "", pt.ServerChart("")).Add(manifests...)
}

// serve lets the user admin do anything, and any other create Servers in the tenant.
func serve(t testing.TB, world preflight.Config, change ...func(*admission.Config)) *harness {
	h := &harness{t: t, registry: prometheus.NewRegistry(), log: make(chan string, 100)}
	config := admission.Config{
		Engine: preflight.New(world), Releases: world.Source, Synced: func() error { return nil },
		Metrics: metrics.New(h.registry, func() map[string]time.Duration { return nil }),
		Log: funcr.NewJSON(func(line string) {
			select {
			case h.log <- line:
			default:
			}
		}, funcr.Options{}),
		Authorizer: func(_ context.Context, user authenticationv1.UserInfo, p admission.Permission) bool {
			return user.Username == "admin" || (p.Verb == "create" && p.Kind.Kind == "Server" && p.Namespace == pt.Namespace)
		},
		Ceiling: v1alpha1.ActionDeny, Deadline: 20 * time.Second, MaxInFlight: 16,
		FluxUsers: []string{fluxUser}, APIUsers: []string{apiUser}, JudgeAPICreates: true,
	}
	for _, apply := range change {
		apply(&config)
	}
	h.routes = admission.New(config).Routes()
	return h
}

type option func(*admissionv1.AdmissionRequest)

func as(user string) option {
	return func(request *admissionv1.AdmissionRequest) { request.UserInfo.Username = user }
}

func dryRun(request *admissionv1.AdmissionRequest) { request.DryRun = new(true) }

func (h *harness) replacing(old string) option {
	return func(request *admissionv1.AdmissionRequest) {
		request.Operation, request.OldObject = admissionv1.Update, runtime.RawExtension{Raw: pt.Parse(h.t, old)[0].JSON}
	}
}

func (h *harness) submit(path, manifest string, options ...option) *admissionv1.AdmissionResponse {
	object := pt.Parse(h.t, manifest)[0]
	request := &admissionv1.AdmissionRequest{
		UID: "1", Operation: admissionv1.Create, Kind: metav1.GroupVersionKind{Kind: object.Kind}, Name: object.Meta.Name,
		Namespace: object.Meta.Namespace, Object: runtime.RawExtension{Raw: object.JSON}, UserInfo: authenticationv1.UserInfo{Username: "tenant"},
	}
	for _, apply := range options {
		apply(request)
	}
	body, _ := json.Marshal(admissionv1.AdmissionReview{TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"}, Request: request})
	return h.post(path, body)
}

func (h *harness) send(path string, body []byte) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodPost, path, bytes.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	recorder := httptest.NewRecorder()
	h.routes[path].ServeHTTP(recorder, request)
	return recorder
}

func (h *harness) post(path string, body []byte) *admissionv1.AdmissionResponse {
	recorder := h.send(path, body)
	var review admissionv1.AdmissionReview
	if err := json.Unmarshal(recorder.Body.Bytes(), &review); err != nil || review.Response == nil {
		h.t.Errorf("no response in %s: %v", recorder.Body, err)
		return &admissionv1.AdmissionResponse{}
	}
	return review.Response
}

// gist is "allowed" or "denied", then the codes of the findings or why there are none.
func gist(response *admissionv1.AdmissionResponse) string {
	verdict := map[bool]string{true: "allowed", false: "denied"}[response.Allowed]
	for _, key := range []string{"findings", "audited", "skipped"} {
		if value := response.AuditAnnotations[key]; value != "" {
			verdict += " " + key + "=" + value
		}
	}
	return verdict
}

func expect(t *testing.T, response *admissionv1.AdmissionResponse, want string) {
	t.Helper()
	if got := gist(response); got != want {
		t.Errorf("got %s, want %s\n%v %v", got, want, response.Result, response.Warnings)
	}
}
