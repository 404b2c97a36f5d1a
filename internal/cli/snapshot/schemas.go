package snapshot

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
)

// forValidation cuts a CustomResourceDefinition or a MutatingWebhookConfiguration down to what validation reads.
// That drops descriptions, which are most of a definition's size, and every webhook's address and certificate.
func forValidation(object *manifest.Object) (*manifest.Object, error) {
	meta := metav1.ObjectMeta{Name: object.Meta.Name}
	switch object.GroupKind() {
	case cluster.CRDKind:
		crd, err := manifest.Decode[apiextensionsv1.CustomResourceDefinition](object)
		if err != nil {
			return nil, err
		}
		crd.ObjectMeta, crd.Spec.Conversion, crd.Status = meta, nil, apiextensionsv1.CustomResourceDefinitionStatus{}
		for _, version := range crd.Spec.Versions {
			if version.Schema != nil {
				dropDescriptions(version.Schema.OpenAPIV3Schema)
			}
		}
		return manifest.From(crd)
	case preflight.MutatingWebhookKind:
		configuration, err := manifest.Decode[admissionv1.MutatingWebhookConfiguration](object)
		if err != nil {
			return nil, err
		}
		configuration.ObjectMeta = meta
		for i, webhook := range configuration.Webhooks {
			configuration.Webhooks[i] = admissionv1.MutatingWebhook{Name: webhook.Name, Rules: webhook.Rules}
		}
		return manifest.From(configuration)
	}
	return object, nil
}

func dropDescriptions(schema *apiextensionsv1.JSONSchemaProps) {
	if schema == nil {
		return
	}
	schema.Description, schema.Example = "", nil
	for name, property := range schema.Properties {
		dropDescriptions(&property)
		schema.Properties[name] = property
	}
	if schema.Items != nil {
		dropDescriptions(schema.Items.Schema)
	}
	if schema.AdditionalProperties != nil {
		dropDescriptions(schema.AdditionalProperties.Schema)
	}
}
