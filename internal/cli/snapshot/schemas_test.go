package snapshot

import (
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

func TestSchemasAndWebhookRulesAreKept(t *testing.T) {
	var objects []*manifest.Object
	for _, object := range parse(`---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: okapis.zoo.example},
  spec: {group: zoo.example, names: {kind: Okapi, plural: okapis}, conversion: {strategy: Webhook, webhook: {clientConfig: {url: "https://DROPPED"}}},
    versions: [{name: v1, served: true, schema: {openAPIV3Schema: {type: object, properties: {stripes: {type: integer, minimum: 4711, description: DROPPED}}}}}]}}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: keeper},
  webhooks: [{name: keeper.zoo.example, clientConfig: {url: "https://DROPPED"}, rules: [{apiGroups: [aviary.example], resources: [quetzals]}]}]}`) {
		objects = append(objects, must(forValidation(object)))
	}
	file := written(Contents{Objects: objects})
	for _, kept := range []string{`"stripes":{"minimum":4711,"type":"integer"}`, `"apiGroups":["aviary.example"]`, `"resources":["quetzals"]`} {
		if !strings.Contains(file, kept) || strings.Contains(file, "DROPPED") {
			t.Errorf("want %s and nothing DROPPED in\n%s", kept, file)
		}
	}
}
