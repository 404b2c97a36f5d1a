package web

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/application"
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
	// FixedSpec is the editor's text with the result's fix.
	FixedSpec string `json:"fixedSpec,omitempty"`
	// Trouble is set for an update of an application that does not run, unless the update cures that.
	Trouble *trouble `json:"trouble,omitempty"`
	// More is how many such applications there is room for. It is set for a new order that fits.
	More *v1alpha1.CapacityResult `json:"more,omitempty"`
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
	bundle := preflight.Bundle{Objects: []*manifest.Object{object}, Namespace: typed.Namespace, Nodes: true}
	report, err := c.Check(r.Context(), bundle)
	if err != nil {
		return nil, err
	}
	if len(report.Results) == 0 {
		return nil, errors.New("the report says nothing of this order")
	}
	result := report.Results[0]
	text, err := yaml.JSONToYAML(object.JSON)
	given := &answer{Result: result, Bars: barsOf(result), Manifest: string(text), FixedSpec: fixedSpec(typed.Spec, result.Fix)}
	if result.Verdict == v1alpha1.VerdictDeny {
		return given, err
	}
	// The verdict stands without these, so what cannot be read is left out.
	target := diagnose.Target{Kind: typed.Kind, Namespace: typed.Namespace, Name: typed.Name}
	if stored, missing := c.specOf(r.Context(), target); missing == nil {
		spec, _ := parseSpec(typed.Spec)
		given.Trouble = c.troubleOf(r.Context(), target, result, spec.Digest() == stored.Digest())
	} else if room, _ := c.Capacity(r.Context(), preflight.Question{Bundle: bundle}); room != nil && len(room.Results) > 0 {
		given.More = &room.Results[0]
	}
	return given, err
}

func fixedSpec(text string, fix *v1alpha1.Fix) string {
	if fix == nil {
		return ""
	}
	var patch applicationObject
	if json.Unmarshal(fix.Patch.Raw, &patch) != nil {
		return ""
	}
	// Both were read as values on the way to the fix.
	spec, _ := parseSpec(text)
	changes, _ := values.Parse(patch.Spec)
	return rewriteSpec(text, changes.Over(spec))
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
