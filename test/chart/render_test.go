// Package chart tests what charts/webhook renders.
package chart

import (
	"os"
	"slices"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/engine"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// documents holds YAML by Kind/name.
type documents map[string]string

// tryRender renders for a cluster that serves apis besides the built-in ones.
func tryRender(t *testing.T, namespace, values string, apis ...string) (documents, error) {
	t.Helper()
	chart, err := loader.Load("../../charts/webhook")
	if err != nil {
		t.Fatal(err)
	}
	release := common.ReleaseOptions{Name: "headroom", Namespace: namespace, IsInstall: true}
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.APIVersions = slices.Concat(capabilities.APIVersions, apis)
	merged, err := util.ToRenderValues(chart, parse[map[string]any](t, values), release, capabilities)
	if err != nil {
		return nil, err
	}
	files, err := engine.Engine{}.RenderWithContext(t.Context(), chart, merged)
	if err != nil {
		return nil, err
	}
	all := documents{}
	for name, text := range files {
		if strings.HasSuffix(name, ".yaml") {
			all.add(t, text)
		}
	}
	return all, nil
}

func render(t *testing.T, values string, apis ...string) documents {
	t.Helper()
	all, err := tryRender(t, "ops", values, apis...)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func (d documents) add(t *testing.T, stream string) {
	t.Helper()
	for text := range strings.SplitSeq("\n"+stream, "\n---\n") {
		if object := parse[metav1.PartialObjectMetadata](t, text); object.Kind != "" {
			d[object.Kind+"/"+object.Name] = text
		}
	}
}

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return value
}

// get decodes strictly, so that a misspelt or misplaced field fails.
func get[T any](t *testing.T, all documents, key string) (object T) {
	t.Helper()
	if all[key] == "" {
		t.Fatalf("%s is not rendered", key)
	}
	if err := yaml.UnmarshalStrict([]byte(all[key]), &object); err != nil {
		t.Fatalf("%s: %v", key, err)
	}
	return object
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
