package lint

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

// platformValues stand for what Cozystack gives every chart, at its default ratios.
const platformValues = `{
  "_cluster": {"root-host": "example.org", "cluster-domain": "cozy.local",
    "cpu-allocation-ratio": "10", "memory-allocation-ratio": "1", "ephemeral-storage-allocation-ratio": "40"},
  "_namespace": {"host": "example.org", "etcd": "tenant-root", "ingress": "tenant-root", "monitoring": "tenant-root", "seaweedfs": "tenant-root"}
}`

// order is the chart as a tenant would order it with its defaults.
type order struct {
	Options
	chart *render.Chart
	// stored is the definition as an object; it is made up when none was given.
	stored     *manifest.Object
	definition *application.Definition
	platform   string
	// lookedUp is the last kind that the chart asked the cluster for.
	lookedUp string
	// templates gives the file that made each object, by Kind/name.
	templates map[string]string
}

func newOrder(chart *render.Chart, options Options) (*order, error) {
	stored, err := definitionOf(chart, options.Definitions)
	if err != nil {
		return nil, err
	}
	definition, err := manifest.Shared[application.Definition](stored)
	if err != nil {
		return nil, err
	}
	if definition.Kind() == "" {
		return nil, fmt.Errorf("%s has no spec.application.kind", stored)
	}
	if definition.Spec.Release.Prefix != "" {
		options.Name = cmp.Or(options.Name, "example")
	}
	options.Name, options.Namespace = cmp.Or(options.Name, chart.Name), cmp.Or(options.Namespace, "tenant-root")
	return &order{Options: options, chart: chart, stored: stored, definition: definition, platform: platformValues}, nil
}

func definitionOf(chart *render.Chart, objects []*manifest.Object) (*manifest.Object, error) {
	if len(objects) == 0 {
		return manifest.FromJSON([]byte(`{"apiVersion": "cozystack.io/v1alpha1", "kind": "ApplicationDefinition",
			"metadata": {"name": "chart"}, "spec": {"application": {"kind": "Chart"}}}`))
	}
	definitions := slices.DeleteFunc(slices.Clone(objects), func(o *manifest.Object) bool { return o.GroupKind() != cluster.DefinitionKind })
	for _, object := range definitions {
		definition, err := manifest.Shared[application.Definition](object)
		if len(definitions) == 1 || object.Meta.Name == chart.Name || (err == nil && definition.Answers(strings.ReplaceAll(chart.Name, "-", ""))) {
			return object, nil
		}
	}
	if len(definitions) == 0 {
		return nil, errors.New("--definition holds no ApplicationDefinition")
	}
	return nil, fmt.Errorf("none of the %d definitions is named %s; pass a file with only the chart's own", len(definitions), chart.Name)
}

func (o *order) render(ctx context.Context, renderer render.Renderer) (*render.Output, error) {
	platform, err := values.Parse([]byte(o.platform))
	if err != nil {
		return nil, err
	}
	output, err := renderer.Render(ctx, render.Request{
		Chart: o.chart, Release: o.definition.ReleaseName(o.Name), Namespace: o.Namespace, Values: o.Values.Over(platform).JSON(), Notes: true,
		Lookup: func(_ context.Context, query render.Query) []byte {
			// Charts look Secrets up to keep passwords stable, and must do without them at first.
			if query.Kind != "Secret" {
				o.lookedUp = query.Kind
			}
			return nil
		},
	})
	// A chart with no definition need not be for Cozystack, so its schema may refuse these keys.
	if refusal, ok := errors.AsType[*render.SchemaError](err); ok && len(o.Definitions) == 0 && o.platform == platformValues &&
		slices.ContainsFunc(refusal.Violations, func(v render.Violation) bool { return v.Path.String() == "_cluster" }) {
		o.platform = "{}"
		return o.render(ctx, renderer)
	}
	return output, err
}

func (o *order) application() (*manifest.Object, error) {
	type metadata struct {
		Name string `json:"name"`
	}
	return manifest.From(struct {
		APIVersion string          `json:"apiVersion"`
		Kind       string          `json:"kind"`
		Metadata   metadata        `json:"metadata"`
		Spec       json.RawMessage `json:"spec"`
	}{application.APIVersion, o.definition.Kind(), metadata{o.Name}, o.Values.JSON()})
}

// sentence puts a chart's own words on one line, with a full stop.
func sentence(words string) string {
	const longest = 600
	return strings.TrimSuffix(text.Truncate(text.OneLine(words), longest), ".") + "."
}
