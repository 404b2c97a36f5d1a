package doctor

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/yaml"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A world is a working installation, which each case breaks in one way.
type world struct {
	// objects holds YAML by Kind/name.
	objects    map[string]string
	unreadable bool
	refused    string
	reviewErr  error
	result     v1alpha1.Result
	now        time.Time
}

func certificate(host string) string {
	chain, _, err := cert.GenerateSelfSignedCertKey(host, nil, nil)
	return base64.StdEncoding.EncodeToString(must(chain, err))
}

var served, foreign = certificate("headroom.ops.svc"), certificate("other.ops.svc")

func newWorld() *world {
	return &world{now: time.Now(), objects: map[string]string{
		"MutatingWebhookConfiguration/headroom":   "webhooks: [{clientConfig: {service: {name: headroom, namespace: ops}, caBundle: " + served + "}}]",
		"ValidatingWebhookConfiguration/headroom": "webhooks: [{name: applications.headroom.cozystack.io}, {name: config.headroom.cozystack.io}]",
		"Secret/headroom-tls":                     "data: {tls.crt: " + served + "}",
		"ApplicationDefinition/vllm":              "spec: {application: {kind: Vllm, plural: vllms}, release: {prefix: vllm-, chartRef: {kind: ExternalArtifact, name: vllm}}}",
		"Deployment/cozystack-api":                "spec: {template: {spec: {containers: [{name: cozystack-api, image: 'host:5000/cozystack-api:v1.6.0@sha256:c4'}]}}}",
		"Deployment/headroom": `status: {readyReplicas: 2}
spec: {template: {spec: {serviceAccountName: headroom, containers: [{args: [--mode=enforce]}], volumes: [{name: tls, secret: {secretName: headroom-tls}}]}}}`,
	}}
}

func (w *world) replace(key, from, to string) {
	w.objects[key] = strings.ReplaceAll(w.objects[key], from, to)
}

func (w *world) Get(_ context.Context, kind schema.GroupKind, namespace, name string) (*manifest.Object, error) {
	if w.unreadable {
		return nil, fmt.Errorf("%w: forbidden", cluster.ErrUnknown)
	}
	body, exists := w.objects[kind.Kind+"/"+name]
	if !exists {
		return nil, nil
	}
	return manifest.FromJSON(must(yaml.YAMLToJSON(fmt.Appendf(nil, "apiVersion: %s\nkind: %s\nmetadata: {name: %s, namespace: '%s'}\n%s",
		kind.WithVersion("v1").GroupVersion(), kind.Kind, name, namespace, body))))
}

func (w *world) List(ctx context.Context, kind schema.GroupKind, _ string) ([]*manifest.Object, error) {
	object, err := w.Get(ctx, kind, "", "vllm")
	if object == nil {
		return nil, err
	}
	return []*manifest.Object{object}, nil
}

func (w *world) examine(t *testing.T) []Result {
	return Examine(t.Context(), Cluster{
		Reader: w, Now: w.now,
		Review: func(context.Context, []*manifest.Object) (*v1alpha1.Report, error) {
			w.result.Kind = "Vllm"
			return &v1alpha1.Report{Results: []v1alpha1.Result{w.result}}, w.reviewErr
		},
		Allowed: func(_ context.Context, _, _ string, permission Permission) (bool, error) {
			return permission.Kind.Kind != w.refused, nil
		},
	})
}

func TestAWorkingInstallationPassesEveryCheck(t *testing.T) {
	for _, result := range newWorld().examine(t) {
		if result.Status != OK || result.Action != "" {
			t.Errorf("%+v", result)
		}
	}
}

func TestEachFaultIsNamedWithItsAction(t *testing.T) {
	const day = 24 * time.Hour
	for _, c := range []struct {
		name, check string
		status      Status
		says        string
		change      func(*world)
	}{
		{"not installed", "webhook", Fail, "Install or upgrade", func(w *world) { w.objects, w.reviewErr = nil, errors.New("no Reviews") }},
		{"no replica", "webhook", Fail, "kubectl describe pods -n ops", func(w *world) {
			w.reviewErr = errors.New("no endpoints")
			w.replace("Deployment/headroom", "readyReplicas: 2", "")
		}},
		{"unreachable", "webhook", Fail, "NetworkPolicy", func(w *world) { w.reviewErr = errors.New("timeout") }},
		{"switched off", "orders", Fail, "does not exist", func(w *world) { delete(w.objects, "ValidatingWebhookConfiguration/headroom") }},
		{"entries off", "orders", Fail, "both webhook entries", func(w *world) { w.replace("ValidatingWebhookConfiguration/headroom", "applications", "config") }},
		{"not issued", "certificate", Fail, "Secret headroom-tls does not exist", func(w *world) { delete(w.objects, "Secret/headroom-tls") }},
		{"not injected", "certificate", Fail, "caBundle", func(w *world) { w.replace("MutatingWebhookConfiguration/headroom", served, "''") }},
		{"for another name", "certificate", Fail, "not headroom.ops.svc", func(w *world) { w.replace("Secret/headroom-tls", served, foreign) }},
		{"not renewed", "certificate", Warn, "expires on", func(w *world) { w.now = w.now.Add(360 * day) }},
		{"expired", "certificate", Fail, "expired", func(w *world) { w.now = w.now.Add(400 * day) }},
		{"a tenant asks", "certificate", Unknown, "forbidden", func(w *world) { w.unreadable = true }},
		{"no nodes", "rights", Fail, "watch Node", func(w *world) { w.refused = "Node" }},
		{"no operator", "rights", Fail, "list RabbitmqCluster.rabbitmq.com", func(w *world) { w.refused = "RabbitmqCluster" }},
		{"no controller's role", "rights", Fail, "create Diagnosis", func(w *world) { w.refused = "Diagnosis" }},
		{"audit", "mode", Warn, "The mode is audit", func(w *world) { w.replace("Deployment/headroom", "enforce", "audit") }},
		{"old Cozystack", "cozystack", Warn, "helmreleases=enabled", func(w *world) { w.replace("Deployment/cozystack-api", "v1.6.0", "v1.4.2") }},
		{"untagged Cozystack", "cozystack", Unknown, "no version", func(w *world) { w.replace("Deployment/cozystack-api", ":v1.6.0", "") }},
		{"plain Flux", "cozystack", OK, "does not run here", func(w *world) { delete(w.objects, "Deployment/cozystack-api") }},
		{"no chart", "charts", Fail, "connection refused", func(w *world) {
			w.result.Findings = []v1alpha1.Finding{{Code: "ChartUnavailable", Message: "connection refused"}}
		}},
		{"no rule", "rules", Warn, "[Vllm makes Queue]", func(w *world) { w.result.NotCounted = []string{"Queue/a", "Queue/b"} }},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld()
			c.change(w)
			results := map[string]Result{}
			for _, result := range w.examine(t) {
				results[result.Check] = result
			}
			got := results[c.check]
			if got.Status != c.status || !strings.Contains(fmt.Sprint(got), c.says) || (got.Action != "") != (c.status == Warn || c.status == Fail) {
				t.Errorf("want %s saying %q, got %+v", c.status, c.says, got)
			}
		})
	}
}
