// Package application reads Cozystack's ApplicationDefinitions, and resolves an application or a
// HelmRelease to a chart and its values.
package application

import (
	"context"
	"encoding/json"
	"strings"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/values"
)

// What Cozystack's API puts on the HelmRelease that stores an application.
const (
	Group      = "apps.cozystack.io"
	APIVersion = Group + "/v1alpha1"
	GroupLabel = Group + "/application.group"

	// PlatformSecret holds the platform's values in every tenant namespace, under PlatformKey.
	PlatformSecret = "cozystack-values"
	PlatformKey    = "values.yaml"

	// disableWaitAnnotation on a definition keeps Helm from waiting for its applications' objects.
	disableWaitAnnotation = "release.cozystack.io/helm-install-disable-wait"
)

// Definition is the part of an ApplicationDefinition that Headroom reads.
type Definition struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              DefinitionSpec `json:"spec"`

	parsed          sync.Once
	schema          *values.Schema
	requirements    []v1alpha1.Requirement
	requirementsErr error
}

// DefinitionSpec describes one kind of application.
type DefinitionSpec struct {
	Application struct {
		Kind          string   `json:"kind"`
		Plural        string   `json:"plural"`
		Singular      string   `json:"singular"`
		ShortNames    []string `json:"shortNames"`
		OpenAPISchema string   `json:"openAPISchema"`
	} `json:"application"`
	Release struct {
		Prefix   string                                `json:"prefix"`
		ChartRef *helmv2.CrossNamespaceSourceReference `json:"chartRef"`
	} `json:"release"`
	// Requirements and StatusInformers stay raw, so that a mistake in them does not make the definition unreadable.
	Requirements    json.RawMessage `json:"requirements"`
	StatusInformers json.RawMessage `json:"statusInformers"`
}

// Kind is the kind of the applications that the definition describes.
func (d *Definition) Kind() string { return d.Spec.Application.Kind }

// Schema is the schema of the spec, or nil.
func (d *Definition) Schema() *values.Schema {
	d.parse()
	return d.schema
}

func (d *Definition) parse() {
	d.parsed.Do(func() {
		d.schema = values.ParseSchema([]byte(d.Spec.Application.OpenAPISchema))
		declared := []byte(d.Spec.Requirements)
		if len(declared) == 0 || string(declared) == "null" {
			declared = []byte(d.Annotations[v1alpha1.RequirementsAnnotation])
		}
		d.requirements, d.requirementsErr = ParseRequirements(declared)
	})
}

// ReleaseName is the name of the HelmRelease that stores an application.
func (d *Definition) ReleaseName(application string) string {
	return d.Spec.Release.Prefix + application
}

// Answers says whether name is the definition's kind, plural, singular or a short name, with or
// without the API group.
func (d *Definition) Answers(name string) bool {
	name = strings.TrimSuffix(name, "."+Group)
	names := d.Spec.Application
	for _, own := range append([]string{names.Kind, names.Plural, names.Singular}, names.ShortNames...) {
		if own != "" && strings.EqualFold(own, name) {
			return true
		}
	}
	return false
}

// Definitions lists the catalogue, leaving out entries that cannot be read.
func Definitions(ctx context.Context, reader cluster.Reader) ([]*Definition, error) {
	objects, err := reader.List(ctx, cluster.DefinitionKind, "")
	if err != nil {
		return nil, err
	}
	definitions := make([]*Definition, 0, len(objects))
	for _, object := range objects {
		if definition, err := manifest.Shared[Definition](object); err == nil {
			definitions = append(definitions, definition)
		}
	}
	return definitions, nil
}

// Find returns the definition whose kind, plural, singular or short name is name, or nil.
func Find(definitions []*Definition, name string) *Definition {
	for _, definition := range definitions {
		if definition.Kind() == name {
			return definition
		}
	}
	for _, definition := range definitions {
		if definition.Answers(name) {
			return definition
		}
	}
	return nil
}
