package validate

import (
	"bytes"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/runtime/schema"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

// maxRules limits the CEL rules of a CRD, because callers can supply CRDs and compilation cannot be interrupted.
const maxRules = 2000

// Schema is a CustomResourceDefinition, each version of which is compiled on first use. It is safe for concurrent use.
type Schema struct {
	resource schema.GroupResource
	// served lists API versions, such as example.org/v1.
	served   []string
	versions map[string]func() *versionSchema
	// comparesWithOld is set when some rule may read oldSelf.
	comparesWithOld bool
}

type versionSchema struct {
	structure *structural.Structural
	openAPI   validation.SchemaValidator
	// rules is nil if the schema has no CEL rules, or the CRD has more than maxRules.
	rules                   *cel.Validator
	hasStatus, keepsUnknown bool
}

// NewSchema reads a CustomResourceDefinition, or returns nil if it cannot be decoded. A version whose
// schema cannot be used still counts as served, and accepts anything.
func NewSchema(object *manifest.Object) *Schema {
	s := &Schema{versions: map[string]func() *versionSchema{}, comparesWithOld: bytes.Contains(object.JSON, []byte("oldSelf"))}
	crd, err := manifest.Decode[apiextensionsv1.CustomResourceDefinition](object)
	if err != nil {
		return nil
	}
	s.resource = schema.GroupResource{Group: crd.Spec.Group, Resource: crd.Spec.Names.Plural}
	withRules, keepsUnknown := bytes.Count(object.JSON, []byte(`"rule"`)) <= maxRules, crd.Spec.PreserveUnknownFields
	for _, version := range crd.Spec.Versions {
		if apiVersion := crd.Spec.Group + "/" + version.Name; version.Served {
			s.served = append(s.served, apiVersion)
			s.versions[apiVersion] = sync.OnceValue(func() *versionSchema { return compile(version, withRules, keepsUnknown) })
		}
	}
	return s
}

func (s *Schema) version(apiVersion string) *versionSchema {
	if compiled := s.versions[apiVersion]; compiled != nil {
		return compiled()
	}
	return nil
}

func compile(version apiextensionsv1.CustomResourceDefinitionVersion, withRules, keepsUnknown bool) *versionSchema {
	if version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
		return nil
	}
	var props apiextensions.JSONSchemaProps
	if apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(version.Schema.OpenAPIV3Schema, &props, nil) != nil {
		return nil
	}
	structure, err := structural.NewStructural(&props)
	if err != nil || len(structural.ValidateStructural(nil, structure)) > 0 {
		return nil
	}
	compiled := &versionSchema{structure: structure, keepsUnknown: keepsUnknown, hasStatus: version.Subresources != nil && version.Subresources.Status != nil}
	if compiled.openAPI, _, err = validation.NewSchemaValidator(&props); err != nil {
		return nil
	}
	if withRules {
		compiled.rules = cel.NewValidator(structure, true, celconfig.PerCallLimit)
	}
	return compiled
}

// childOf returns the schema of an object's field, or nil.
func childOf(s *structural.Structural, key string) *structural.Structural {
	if property, listed := s.Properties[key]; listed {
		return &property
	}
	if s.AdditionalProperties != nil {
		return s.AdditionalProperties.Structural
	}
	return nil
}

// defaultsFit says whether a value with its defaults has no more than *room nodes. Defaults within
// defaults multiply, so a small definition could otherwise fill the memory.
func defaultsFit(value any, s *structural.Structural, room *int) bool {
	if s == nil {
		s = &structural.Structural{}
	}
	if value == nil {
		value = s.Default.Object
	}
	*room--
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			if !defaultsFit(item, s.Items, room) {
				return false
			}
		}
	case map[string]any:
		for key, field := range value {
			if !defaultsFit(field, childOf(s, key), room) {
				return false
			}
		}
		for key, property := range s.Properties {
			if _, set := value[key]; !set && !defaultsFit(nil, &property, room) {
				return false
			}
		}
	}
	return *room > 0
}
