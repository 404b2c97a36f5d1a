package sandbox

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing/fstest"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/test/sandbox/standin"
)

// SourceNamespace holds the ExternalArtifacts of published charts.
const SourceNamespace = "cozy-system"

// AppsAPIVersion is that of every application.
const AppsAPIVersion = standin.Group + "/" + standin.Version

// InstallExamples is Options.Examples, for a sandbox that has Flux.
func (s *Sandbox) InstallExamples() error {
	if err := s.Apply(embedded("storageclasses.yaml")); err != nil {
		return err
	}
	examples := filepath.Join(Root(), "examples")
	for _, name := range []string{"vllm", "database"} {
		if err := s.PublishChart(name, os.DirFS(filepath.Join(examples, "charts", name))); err != nil {
			return err
		}
		if err := s.ApplyFile(filepath.Join(examples, "definitions", name+".yaml")); err != nil {
			return err
		}
	}
	return s.AwaitKinds("VllmInference", "Database")
}

// Chart makes a chart out of files, keyed by path. It adds a Chart.yaml if there is none.
func Chart(files map[string]string) fs.FS {
	chart := fstest.MapFS{"Chart.yaml": {Data: []byte("apiVersion: v2\nname: test\nversion: 0.1.0\n")}}
	for path, content := range files {
		chart[path] = &fstest.MapFile{Data: []byte(content)}
	}
	return chart
}

// PublishChart serves a chart, such as os.DirFS(dir) or Chart(files), and points the
// ExternalArtifact of that name in SourceNamespace at it. Publishing again makes a new revision.
func (s *Sandbox) PublishChart(name string, chart fs.FS) error {
	archive, err := Archive(name, chart)
	if err != nil {
		return fmt.Errorf("packing chart %s: %w", name, err)
	}
	return s.PublishArchive("ExternalArtifact", SourceNamespace, name, archive)
}

// AddKind publishes a chart and defines an application kind for it. With the kind in lower case as
// name, the plural is name+"s", the release prefix name+"-", and the definition and the source are
// called name. The schema is the chart's values.schema.json, if it has one.
func (s *Sandbox) AddKind(kind string, chart fs.FS, annotations map[string]string) error {
	name := strings.ToLower(kind)
	if err := s.PublishChart(name, chart); err != nil {
		return err
	}
	valuesSchema, _ := fs.ReadFile(chart, "values.schema.json")
	err := s.Apply(fmt.Sprintf(`apiVersion: cozystack.io/v1alpha1
kind: ApplicationDefinition
metadata: {name: %[1]s, annotations: %[3]s}
spec:
  application: {kind: %[2]s, plural: %[1]ss, singular: %[1]s, openAPISchema: %[4]s}
  release:
    prefix: %[1]s-
    chartRef: {kind: ExternalArtifact, namespace: %[5]s, name: %[1]s}
`, name, kind, infallible(json.Marshal(annotations)), infallible(json.Marshal(string(valuesSchema))), SourceNamespace))
	if err != nil {
		return err
	}
	return s.AwaitKinds(kind)
}

// AwaitKinds waits until the stand-in serves application kinds.
func (s *Sandbox) AwaitKinds(kinds ...string) error {
	if s.options.NoStandIn {
		return nil
	}
	return Poll(func() error {
		for _, kind := range kinds {
			if _, err := s.Client.RESTMapper().RESTMapping(schema.GroupKind{Group: standin.Group, Kind: kind}, standin.Version); err != nil {
				return err
			}
		}
		return nil
	})
}

// Order writes an application with a spec in YAML's flow style, such as "{replicas: 2}".
func Order(kind, name, spec string) string {
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata:\n  name: %s\nspec: %s\n", AppsAPIVersion, kind, name, spec)
}

// AwaitReady waits until an application in the user's namespace is Ready.
func (u *User) AwaitReady(kind, name string) error {
	return u.AwaitCondition(AppsAPIVersion, kind, u.Namespace, name, "Ready")
}
