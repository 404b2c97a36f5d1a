package validate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/finding"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/validate"
)

type docs = []string

var emptyView = &cluster.View{}

// A scenario is an order in namespace a. It upgrades if it has a previous spec or live objects.
type scenario struct {
	name                  string
	live, previous, order docs
	release               *validate.Release
	version               string
	apis                  []string
	// unread hides the live objects, and mutated puts a webhook on every kind.
	unread, mutated, install bool
	// want has each finding's outlook, code and message, joined by " | " in place of line breaks.
	want string
}

func parse(t *testing.T, documents docs) (objects []*manifest.Object) {
	t.Helper()
	for _, document := range documents {
		parsed, err := manifest.Parse("test.yaml", []byte("---\n"+strings.ReplaceAll(document, "\t", " ")))
		if err != nil {
			t.Fatal(err)
		}
		if object := parsed[0]; cluster.ClusterScoped(object.GroupKind()) {
			objects = append(objects, object)
		} else {
			objects = append(objects, object.InNamespace("a"))
		}
	}
	return objects
}

func inspect(t *testing.T, documents docs) (objects []*validate.Object) {
	for _, object := range parse(t, documents) {
		objects = append(objects, validate.Inspect(object, render.Omitted{}))
	}
	return objects
}

type fakeCluster struct {
	scenario
	objects []*manifest.Object
}

func (c fakeCluster) Stored(object *manifest.Object) (*manifest.Object, bool) {
	i := slices.IndexFunc(c.objects, func(o *manifest.Object) bool {
		return o.String() == object.String() && o.Meta.Namespace == object.Meta.Namespace
	})
	if i < 0 || c.unread {
		return nil, !c.unread
	}
	return c.objects[i], true
}

func (c fakeCluster) Schemas(kind schema.GroupKind) (schemas []*validate.Schema) {
	for _, object := range c.objects {
		if object.GroupKind() == cluster.CRDKind && strings.HasSuffix(object.Meta.Name, "."+kind.Group) {
			schemas = append(schemas, validate.NewSchema(object))
		}
	}
	return schemas
}

func (c fakeCluster) Holds(kind schema.GroupKind, apiVersion string) bool {
	return slices.ContainsFunc(c.objects, func(o *manifest.Object) bool { return o.Kind == kind.Kind && o.APIVersion == apiVersion })
}

func (fakeCluster) DefinedOnlyByTemplate(schema.GroupKind) bool { return false }
func (c fakeCluster) Mutates(schema.GroupResource) bool         { return c.mutated }
func (fakeCluster) Changes(manifest.Ref) bool                   { return false }

func run(t *testing.T, scenarios []scenario) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			live := parse(t, s.live)
			snapshot, err := cluster.NewSnapshot(live)
			if err != nil {
				t.Fatal(err)
			}
			order := validate.Order{
				Objects: inspect(t, s.order), Previous: inspect(t, s.previous), Upgrade: len(s.live)+len(s.previous) > 0 && !s.install,
				Release: s.release, View: snapshot.View(), KubeVersion: s.version, Cluster: fakeCluster{s, live},
			}
			if s.apis != nil {
				order.APIs = &cluster.APIs{Versions: s.apis}
			}
			if got := said(validate.Check(t.Context(), order)); got != strings.TrimSpace(s.want) {
				t.Errorf("got\n%s\nwant\n%s", got, strings.TrimSpace(s.want))
			}
		})
	}
}

func said(findings []finding.Finding) string {
	var lines []string
	for _, f := range findings {
		outlook := map[finding.Outlook]string{finding.Never: "never", finding.NotNow: "not now", finding.Unproved: "unproved"}[f.Outlook]
		lines = append(lines, fmt.Sprintf("%s %s: %s", outlook, f.Code, strings.ReplaceAll(f.InManifest(nil).Message, "\n  ", " | ")))
	}
	return strings.Join(lines, "\n")
}

// workload has one container, to which container adds. spec and pod add to the workload's and the pod's spec.
func workload(kind, name, spec, pod, container string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: %s}, spec: {selector: {matchLabels: {app: web}},
		template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: app, %s}], %s}}, %s}}`, kind, name, container, pod, spec)
}

func deployment(pod, container string) string {
	return workload("Deployment", "web", "", pod, container)
}

func job(metadata, pod, container string) string {
	return fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, %s},
		spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: app, %s}], %s}}}}`, metadata, container, pod)
}

func service(name, spec string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {%s}}`, name, spec)
}

func namespace(name, labels string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {%s}}}`, name, labels)
}
