package snapshot

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/diagnose"
	world "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// server serves fixed objects, and fails to list one kind.
type server struct {
	cluster.Reader
	broken string
}

func (s server) Discover(context.Context) (*cluster.APIs, error) { return &cluster.APIs{}, nil }

func (s server) ListNamed(ctx context.Context, kind schema.GroupKind, namespace, _ string) ([]*manifest.Object, error) {
	if kind.Kind == s.broken {
		return nil, errors.New("the conversion webhook failed")
	}
	return s.List(ctx, kind, namespace)
}

func TestASnapshotIsDiagnosedAsDeeplyAsItsCluster(t *testing.T) {
	const secret = "zq9xk2vw"
	acme := func(name, meta, body string) string {
		return strings.Replace(world.Object(name, meta, body), "apiVersion: v1,", "apiVersion: acme.cert-manager.io/v1,", 1)
	}
	notReady := func(said string) string { return "status: {conditions: [" + world.NotReady("Pending", said) + "]}" }
	for want, objects := range map[string][]string{
		"Challenge c is not ready: pending: Waiting for HTTP-01 challenge propagation: wrong status code '404'": {
			world.Release("app", "", "", world.Installed), world.Object("Certificate/web", world.MadeBy("app"), notReady("Issuing")),
			world.Object("CertificateRequest/r", world.OwnedBy("Certificate/web"), "spec: {request: "+secret+"}, "+notReady("Waiting")),
			acme("Order/o", world.OwnedBy("CertificateRequest/r"), "status: {state: pending, authorizations: [{challenges: [{token: "+secret+"}]}]}"),
			acme("Challenge/c", "ownerReferences: [{apiVersion: acme.cert-manager.io/v1, kind: Order, name: o}]", "spec: {key: "+secret+", token: "+secret+"}, "+
				`status: {state: pending, reason: "Waiting for HTTP-01 challenge propagation: wrong status code '404', expected \"`+secret+`\""}`),
		},
		"from HelmRepository r: Pending: failed to fetch": {
			world.Object("HelmRelease/app", "", "spec: {chart: {spec: {sourceRef: {kind: HelmRepository, name: r}}}}, status: {conditions: ["+world.NotReady("SourceNotReady", "no")+"]}"),
			world.Object("HelmChart/tenant-a-app", "", "spec: {sourceRef: {kind: HelmRepository, name: r}}, "+notReady("no artifact")),
			world.Object("HelmRepository/r", "", `spec: {url: "https://a:`+secret+`@example.org"}, `+notReady("failed to fetch https://"+secret+"@example.org/?sig="+secret)),
		},
		"Widget listed reports an error": {
			world.Object("HelmRelease/app", "", "status: {inventory: {entries: [{id: tenant-a_listed_example.org_Widget, v: v1}]}, conditions: ["+world.Installed+"]}"),
			world.Object("Widget/listed", "", "spec: {license: "+secret+"}, "+notReady("failed")),
		},
		"Widget owner reports an error": {
			world.Release("app", "", "", world.Installed), world.Object("Widget/owner", world.MadeBy("app"), notReady("failed")), world.Object("Service/s", world.OwnedBy("Widget/owner"), ""),
		},
	} {
		file := written(*must(Collect(t.Context(), server{Reader: world.World(t, objects...)}, Options{})))
		if strings.Contains(file, secret) {
			t.Errorf("a credential is in %s", file)
		}
		target := diagnose.Target{Kind: "hr", Namespace: world.Namespace, Name: "app"}
		causes := must(diagnose.One(t.Context(), must(cluster.NewSnapshot(parse(file))), target, diagnose.Options{Now: world.Now})).Causes
		if len(causes) == 0 || !strings.Contains(causes[0].Message, want) {
			t.Errorf("want %s, got %+v", want, causes)
		}
	}
}

func TestOnlyAKindThatChecksNeedFailsASnapshot(t *testing.T) {
	objects := world.World(t, world.Object("Service/s", world.OwnedBy("Widget/w"), ""))
	contents, err := Collect(t.Context(), server{objects, "Widget"}, Options{})
	if err != nil || !slices.Equal(contents.Header.Unreadable, []string{"Widget.example.org"}) {
		t.Errorf("got %+v, %v", contents, err)
	}
	if _, err := Collect(t.Context(), server{objects, "Pod"}, Options{}); err == nil {
		t.Error("a snapshot was taken without pods")
	}
}
