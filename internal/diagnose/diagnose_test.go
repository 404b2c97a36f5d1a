package diagnose_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/diagnose"
	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// limited reads as a live cluster does for someone who may read only some kinds.
type limited struct {
	world   cluster.Reader
	allowed func(kind string) bool
}

func only(kinds ...string) func(string) bool {
	return func(kind string) bool { return slices.Contains(kinds, kind) }
}

var errForbidden = fmt.Errorf("%w: forbidden", cluster.ErrUnknown)

func (l limited) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (*manifest.Object, error) {
	if !l.allowed(kind.Kind) {
		return nil, errForbidden
	}
	return l.world.Get(ctx, kind, namespace, name)
}

func (l limited) List(ctx context.Context, kind schema.GroupKind, namespace string) ([]*manifest.Object, error) {
	if !l.allowed(kind.Kind) {
		return nil, errForbidden
	}
	return l.world.List(ctx, kind, namespace)
}

var (
	options  = diagnose.Options{Now: Now}
	postgres = Object("ApplicationDefinition/postgres", "", "spec: {application: {kind: Postgres, plural: postgreses, shortNames: [pg]}, release: {prefix: postgres-}}")
	database = Release("postgres-db", appLabels, "", Installing)
	dbPod    = podOf("db-0", appLabels, onNode, crashes("exitCode: 1"))
)

func target(kind, name string) diagnose.Target {
	return diagnose.Target{Kind: kind, Namespace: Namespace, Name: name}
}

func TestAKindHasSeveralNames(t *testing.T) {
	for _, kind := range []string{"Postgres", "postgreses", "pg", "postgreses.apps.cozystack.io"} {
		if status, err := diagnose.One(t.Context(), World(t, postgres, database, dbPod), target(kind, "db"), options); err != nil || len(status.Causes) != 1 {
			t.Errorf("%s: %v", kind, err)
		}
	}
	if _, err := diagnose.One(t.Context(), World(t, database), target("postgreses", "db"), options); err != nil {
		t.Errorf("without definitions: %v", err)
	}
	for asked, want := range map[diagnose.Target]string{
		target("pg", "other"): "pg/other not found in namespace tenant-a",
		target("mysql", "db"): `application kind "mysql" not found; the kinds are HelmRelease and Postgres`,
	} {
		if _, err := diagnose.One(t.Context(), World(t, postgres, database), asked, options); !errors.Is(err, diagnose.ErrNotFound) || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAllListsTheStuckFirstAndNoNestedRelease(t *testing.T) {
	world := World(t, installed, Release("nested", MadeBy("app"), "", Installed), database, dbPod, Release("web", "namespace: shop", "", Installing))
	for _, reader := range []cluster.Reader{world, limited{world, func(string) bool { return true }}} {
		for namespace, want := range map[string][]string{"": {"db", "web", "app"}, Namespace: {"db", "app"}, "empty": nil} {
			all, err := diagnose.All(t.Context(), reader, namespace, options)
			var got []string
			for _, status := range all {
				got = append(got, status.Name)
			}
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("in %q: got %v, %v, want %v", namespace, got, err, want)
			}
		}
	}
}

func TestWhatCannotBeReadIsSaid(t *testing.T) {
	stored := Object("Diagnosis/postgres-db", "annotations: {headroom.cozystack.io/kind-names: 'postgreses,pg'}", "status: {kind: Postgres, name: db, causes: [{code: Stored}]}")
	for name, c := range map[string]struct {
		allowed    func(string) bool
		kind, code string
		notes      []string
	}{
		"a tenant": {only("Diagnosis", "Pod", "Event"), "pg", "Stored",
			[]string{"Could not read HelmReleases, so this is the Diagnosis that Headroom's controller stored."}},
		"a tenant without the controller": {only("Pod", "Event", "Service", "PersistentVolumeClaim", "Ingress"), "postgres", "ExitedWithError", []string{
			"Could not read HelmReleases, and found no stored Diagnosis, so this rests on the application's own status, pods and events.",
			"Could not read Deployments, StatefulSets, DaemonSets, CronJobs, Jobs, ReplicaSets and Nodes."}},
		"no events": {func(kind string) bool { return kind != "Event" && kind != "ExternalArtifact" }, "pg", "ExitedWithError", []string{"Could not read ExternalArtifacts and Events."}},
	} {
		status, err := diagnose.One(t.Context(), limited{World(t, postgres, database, dbPod, stored), c.allowed}, target(c.kind, "db"), options)
		if err != nil || len(status.Causes) != 1 || status.Causes[0].Code != c.code {
			t.Fatalf("%s: got %+v, %v", name, status, err)
		}
		if diff := cmp.Diff(c.notes, status.Notes); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	nothing := limited{World(t, database), only()}
	if _, err := diagnose.One(t.Context(), nothing, target("postgres", "db"), options); !errors.Is(err, cluster.ErrUnknown) {
		t.Errorf("One: got %v, want no answer", err)
	}
	if _, err := diagnose.All(t.Context(), nothing, Namespace, options); !errors.Is(err, cluster.ErrUnknown) {
		t.Errorf("All: got %v, want no answer", err)
	}
}

func TestUnreadPodsAreNotZeroPods(t *testing.T) {
	reader := limited{World(t, installed, workload("Deployment/web", 2, 1)), func(kind string) bool { return kind != "Pod" }}
	if status, err := diagnose.One(t.Context(), reader, target("hr", "app"), options); err != nil || len(status.Causes) > 0 || status.State != "Degraded" {
		t.Errorf("got %+v, %v", status, err)
	}
}
