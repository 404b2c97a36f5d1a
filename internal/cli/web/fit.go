package web

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/diagnose"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
	"github.com/headroom-k8s/headroom/internal/values"
)

// order is the editor's content.
type order struct{ Kind, Namespace, Name, Spec string }

type answer struct {
	Result   v1alpha1.Result `json:"result"`
	Bars     []bar           `json:"bars"`
	Manifest string          `json:"manifest"`
}

type editedSpec struct {
	Spec string `json:"spec"`
}

type applicationObject struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"metadata"`
	Spec json.RawMessage `json:"spec"`
}

func (o order) object() (*manifest.Object, error) {
	if len(validation.IsDNS1123Label(o.Namespace)) > 0 {
		return nil, badInput("the namespace %q is not a name: use lower-case letters, digits and hyphens", o.Namespace)
	}
	if len(validation.IsDNS1123Subdomain(o.Name)) > 0 {
		return nil, badInput("%q is not a name: use lower-case letters, digits and hyphens", o.Name)
	}
	if o.Kind == "" {
		return nil, badInput("the order has no kind")
	}
	spec, err := parseSpec(o.Spec)
	if err != nil {
		return nil, err
	}
	object := applicationObject{APIVersion: application.APIVersion, Kind: o.Kind, Spec: spec.JSON()}
	object.Metadata.Name, object.Metadata.Namespace = o.Name, o.Namespace
	return manifest.From(object)
}

func (c *Cluster) check(r *http.Request) (*answer, error) {
	typed, err := decodeBody[order](r)
	if err != nil {
		return nil, err
	}
	object, err := typed.object()
	if err != nil {
		return nil, err
	}
	report, err := c.Check(r.Context(), preflight.Bundle{Objects: []*manifest.Object{object}, Namespace: typed.Namespace, Nodes: true})
	if err != nil {
		return nil, err
	}
	if len(report.Results) == 0 {
		return nil, errors.New("the report says nothing of this order")
	}
	text, err := yaml.JSONToYAML(object.JSON)
	return &answer{Result: report.Results[0], Bars: barsOf(report.Results[0]), Manifest: string(text)}, err
}

// takeSuggestion returns the editor's text with one field set.
func (c *Cluster) takeSuggestion(r *http.Request) (editedSpec, error) {
	request, err := decodeBody[struct{ Kind, Spec, Field, Value string }](r)
	if err != nil {
		return editedSpec{}, err
	}
	spec, err := parseSpec(request.Spec)
	if err != nil {
		return editedSpec{}, err
	}
	path := pathUnderSpec(request.Field)
	if len(path) == 0 || len(path) > values.MaxDepth {
		return editedSpec{}, badInput("%s is not a field of the spec", request.Field)
	}
	var rules *values.Schema
	if definition := c.definition(r.Context(), request.Kind); definition != nil {
		rules = values.ParseSchema([]byte(definition.Spec.Application.OpenAPISchema))
	}
	defaulted := rules.Default(spec)
	present := defaulted.Get(path)
	if present.Type == "" || rules.At(path).Integer {
		present.Type = values.Number
	}
	return editedSpec{Spec: rewriteSpec(request.Spec, spec.With(path, present.Like(request.Value), defaulted))}, nil
}

// pathUnderSpec reads a field such as spec.users[0].limits[nvidia.com/gpu].
func pathUnderSpec(field string) values.Path {
	path := values.ParsePath(strings.TrimPrefix(field, "spec"))
	if path.Under("spec") != field {
		return nil
	}
	return path
}

// storedSpec reads the application, or else its release, which is all that a snapshot holds.
func (c *Cluster) storedSpec(r *http.Request) (editedSpec, error) {
	ctx, target := r.Context(), targetOf(r)
	object, err := c.Reader.Get(ctx, schema.GroupKind{Group: application.Group, Kind: target.Kind}, target.Namespace, target.Name)
	if object != nil {
		stored, err := manifest.Decode[applicationObject](object)
		if err != nil {
			return editedSpec{}, err
		}
		return editable(stored.Spec)
	}
	if definition := c.definition(ctx, target.Kind); definition != nil {
		object, err = c.Reader.Get(ctx, cluster.HelmReleaseKind, target.Namespace, definition.ReleaseName(target.Name))
	}
	if err != nil {
		return editedSpec{}, err
	}
	if object == nil {
		return editedSpec{}, fmt.Errorf("%s/%s: %w", target.Kind, target.Name, diagnose.ErrNotFound)
	}
	release, err := manifest.Decode[helmv2.HelmRelease](object)
	if err != nil || release.Spec.Values == nil {
		return editedSpec{}, err
	}
	return editable(release.Spec.Values.Raw)
}

func editable(spec []byte) (editedSpec, error) {
	tree, err := values.Parse(spec)
	if err != nil {
		return editedSpec{}, fmt.Errorf("the spec %w", err)
	}
	return editedSpec{Spec: specText(sizingFirst(nodeOf(tree)))}, nil
}
