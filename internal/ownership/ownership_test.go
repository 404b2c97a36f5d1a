package ownership_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
)

const (
	fluxLabels = "labels: {helm.toolkit.fluxcd.io/name: pg-db}"
	appLabels  = "labels: {apps.cozystack.io/application.kind: Postgres, apps.cozystack.io/application.name: db}"
	hook       = "annotations: {helm.sh/hook: pre-install}"
)

var apiVersions = map[string]string{"Pod": "v1", "Job": "batch/v1", "Deployment": "apps/v1", "ReplicaSet": "apps/v1",
	"Cluster": "postgresql.cnpg.io/v1", "HelmRelease": "helm.toolkit.fluxcd.io/v2"}

func object(t *testing.T, kindAndName, meta, body string) *manifest.Object {
	t.Helper()
	kind, name, _ := strings.Cut(kindAndName, "/")
	parsed, err := manifest.Parse("test.yaml", fmt.Appendf(nil, "---\n{apiVersion: %s, kind: %s, metadata: {name: %s, %s}, %s}", apiVersions[kind], kind, name, meta, body))
	if err != nil {
		t.Fatal(err)
	}
	return parsed[0].InNamespace("a")
}

func ownedBy(kindAndName string) string {
	kind, name, _ := strings.Cut(kindAndName, "/")
	return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: now}]", apiVersions[kind], kind, name)
}

func release(t *testing.T, name string) *ownership.Release {
	t.Helper()
	stored, err := manifest.Decode[helmv2.HelmRelease](object(t, "HelmRelease/"+name, appLabels, "status: {inventory: {entries: [{id: a_listed_batch_Job}]}}"))
	if err != nil {
		t.Fatal(err)
	}
	return ownership.NewRelease(stored)
}

func TestTheMostReliableMarkDecides(t *testing.T) {
	db := release(t, "pg-db")
	db.Siblings = []*manifest.Object{object(t, "HelmRelease/pg-db", "", ""), object(t, "HelmRelease/pg-db-two", "", "")}
	db.Messages = "job named failed: BackoffLimitExceeded"
	for _, c := range []struct {
		name, meta string
		want       bool
	}{
		{"x", "", false},
		{"x", fluxLabels, true},
		{"x", "namespace: b, " + fluxLabels, false},
		{"x", "namespace: b, labels: {helm.toolkit.fluxcd.io/name: pg-db, helm.toolkit.fluxcd.io/namespace: a}", true},
		{"x", ownedBy("HelmRelease/pg-db"), true},
		{"x", "annotations: {meta.helm.sh/release-name: pg-db, meta.helm.sh/release-namespace: a}", true},
		{"x", "annotations: {meta.helm.sh/release-name: pg-db, meta.helm.sh/release-namespace: b}", false},
		{"x", "annotations: {meta.helm.sh/release-name: pg-db}, labels: {helm.toolkit.fluxcd.io/name: other}", false},
		{"x", appLabels, true},
		{"x", "namespace: b, " + appLabels, false},
		{"x", "annotations: {meta.helm.sh/release-name: other}, " + appLabels, false},
		{"listed", "", true},
		{"named", "", true},
		{"name", "", false},
		{"pg-db-init", hook, true},
		{"pg-db-two-init", hook, false},
		{"pg-db-init", hook + ", labels: {app.kubernetes.io/instance: other}", false},
		{"pg-db-init", hook + ", " + ownedBy("Cluster/c"), false},
	} {
		if got := db.Owns(object(t, "Job/"+c.name, c.meta, "")); got != c.want {
			t.Errorf("%s with {%s}: got %v", c.name, c.meta, got)
		}
	}
}

func TestHelmKnowsALongNameShortened(t *testing.T) {
	const long, short = "release-name-with-very-long-name-which-is-longer-than-53-characters", "release-name-with-very-long-name-which-i-788ca0d0d7b0"
	if !release(t, long).Owns(object(t, "Pod/x", "annotations: {meta.helm.sh/release-name: "+short+"}", "")) {
		t.Errorf("%s does not own the objects of Helm's release %s", long, short)
	}
}

func TestAReleasesObjects(t *testing.T) {
	const selector = "spec: {selector: {matchLabels: {app: web}}}"
	stored := []*manifest.Object{
		object(t, "HelmRelease/pg-db", "", ""), object(t, "Job/referenced", ownedBy("HelmRelease/pg-db"), ""),
		object(t, "Deployment/web", fluxLabels, selector), object(t, "ReplicaSet/web-1", ownedBy("Deployment/web"), ""),
		object(t, "Pod/web-1-a", ownedBy("ReplicaSet/web-1"), ""), object(t, "Pod/selected", "labels: {app: web}", ""),
		object(t, "Pod/elsewhere", "namespace: b, labels: {app: web}", ""),
		object(t, "Cluster/db", "", ""), object(t, "Pod/db-1", appLabels+", "+ownedBy("Cluster/db"), ""),
		object(t, "Cluster/nested", "labels: {helm.toolkit.fluxcd.io/name: nested}", ""), object(t, "Pod/nested-1", appLabels+", "+ownedBy("Cluster/nested"), ""),
		object(t, "Job/again", "uid: later, "+fluxLabels, ""), object(t, "Pod/of-the-job-before", ownedBy("Job/again"), ""),
		object(t, "Job/loop-a", fluxLabels+", "+ownedBy("Job/loop-b"), ""), object(t, "Job/loop-b", ownedBy("Job/loop-a"), ""),
	}
	var graph ownership.Graph
	var asked []schema.GroupKind
	for range 2 {
		graph.Load([]schema.GroupKind{{Kind: "Pod"}}, func(kinds []schema.GroupKind) []*manifest.Object {
			asked = append(asked, kinds...)
			return slices.DeleteFunc(slices.Clone(stored), func(o *manifest.Object) bool { return !slices.Contains(kinds, o.GroupKind()) })
		})
	}
	var got []string
	for _, found := range graph.Objects(release(t, "pg-db")) {
		got = append(got, found.Meta.Name)
	}
	slices.Sort(got)
	if want := []string{"again", "db", "db-1", "loop-a", "loop-b", "referenced", "selected", "web", "web-1", "web-1-a"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if len(asked) != len(apiVersions) {
		t.Errorf("asked for %v, want each kind once", asked)
	}
}

func TestAWorkloadsPods(t *testing.T) {
	web := labels.Set{"app": "web"}
	for _, c := range []struct {
		kind, controllerKind, controllerName string
		want                                 bool
	}{
		{"Deployment.apps", "ReplicaSet", "web-5d9", true},
		{"Deployment.apps", "ReplicaSet", "web-api-5d9", false},
		{"Deployment.apps", "", "", true},
		{"StatefulSet.apps", "StatefulSet", "web", true},
		{"StatefulSet.apps", "Job", "web", false},
		{"Cluster.postgresql.cnpg.io", "Job", "other", true},
		{"Pod", "", "", false},
	} {
		workload := ownership.NewWorkload(schema.ParseGroupKind(c.kind), "web", &metav1.LabelSelector{MatchLabels: web})
		if got := workload.OwnsPod("web-0", ownership.Controller{Kind: c.controllerKind, Name: c.controllerName}, web); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
	if ownership.NewWorkload(schema.ParseGroupKind("Kafka.kafka.strimzi.io"), "web", &metav1.LabelSelector{}).OwnsPod("web-0", ownership.Controller{}, web) {
		t.Error("an empty selector selects a pod")
	}
}

func TestTenants(t *testing.T) {
	for _, home := range []string{"tenant-root", "tenant-a"} {
		if child := ownership.TenantNamespace(home, "b"); !ownership.WithinTenant(home, child) || ownership.WithinTenant(child, home) {
			t.Errorf("%s is not below %s", child, home)
		}
	}
	for home, other := range map[string]string{"tenant-a": "tenant-ab", "tenant-root": "kube-system", "shop": "shop-test"} {
		if ownership.WithinTenant(home, other) {
			t.Errorf("%s counts as within %s", other, home)
		}
	}
}
