package chart

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	yamlv3 "go.yaml.in/yaml/v3"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/headroom-k8s/headroom/test/reference"
)

func TestTheValuesReferenceIsCurrent(t *testing.T) {
	var document yamlv3.Node
	if err := yamlv3.Unmarshal([]byte(readFile(t, "../../charts/webhook/values.yaml")), &document); err != nil {
		t.Fatal(err)
	}
	reference.Check(t, "../../docs/reference/values.md", reference.Title("The chart's values", "`charts/webhook/values.yaml`")+
		"A value that is null passes no flag, so [the server's default](server.md) holds.\n"+
		reference.Table("Value", "Default", "Meaning")+valueRows("", document.Content[0]))
}

func valueRows(prefix string, mapping *yamlv3.Node) (rows string) {
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, value := pair[0], pair[1]
		if value.Kind == yamlv3.MappingNode && len(value.Content) > 0 {
			rows += valueRows(prefix+key.Value+".", value)
			continue
		}
		written, _ := yamlv3.Marshal(value)
		rows += reference.Row(reference.Code(prefix+key.Value), reference.Code(strings.TrimSpace(string(written))), strings.ReplaceAll(key.HeadComment, "# ", ""))
	}
	return rows
}

func TestTheAPIReferenceIsCurrent(t *testing.T) {
	page := reference.Title("headroom.cozystack.io/v1alpha1", "the CRDs")
	files, _ := filepath.Glob("../../charts/webhook/files/crds/*.yaml")
	for _, file := range files {
		crd := parse[apiextensionsv1.CustomResourceDefinition](t, readFile(t, file))
		schema := *crd.Spec.Versions[0].Schema.OpenAPIV3Schema
		for _, common := range []string{"apiVersion", "kind", "metadata"} {
			delete(schema.Properties, common)
		}
		page += "\n## " + crd.Spec.Names.Kind + "\n\n" + schema.Description + "\n" + reference.Table("Field", "Type", "Meaning") + fieldRows("", schema)
	}
	reference.Check(t, "../../docs/reference/api.md", page)
}

// Kubernetes documents the insides of these fields.
var upstreamFields = []string{"conditions", "namespaceSelector", "nodeSelector", "taints"}

func fieldRows(prefix string, parent apiextensionsv1.JSONSchemaProps) (rows string) {
	for _, name := range slices.Sorted(maps.Keys(parent.Properties)) {
		field, path := parent.Properties[name], prefix+name
		meaning := field.Description
		if field.Items != nil {
			field, path = *field.Items.Schema, path+"[]"
		}
		kind := field.Type
		if field.XIntOrString {
			kind = "integer or string"
		}
		for _, member := range field.Enum {
			kind += ", " + string(member.Raw)
		}
		if slices.Contains(parent.Required, name) {
			kind += "; required"
		}
		rows += reference.Row(reference.Code(path), kind, meaning)
		if !slices.Contains(upstreamFields, name) {
			rows += fieldRows(path+".", field)
		}
	}
	return rows
}
