package validate_test

import (
	"fmt"
	"strings"
	"testing"
)

func storeDefinition(properties, more string) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: stores.example.org},
		spec: {group: example.org, scope: Namespaced, names: {kind: Store, plural: stores}, versions: [{name: v1, served: true, storage: true,
			schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {%s}, %s}}}}}]}}`, properties, more)
}

func store(spec string) string {
	return fmt.Sprintf(`{apiVersion: example.org/v1, kind: Store, metadata: {name: db}, spec: {%s}}`, spec)
}

func TestCustomResources(t *testing.T) {
	sized := storeDefinition("instances: {type: integer, minimum: 1}, mode: {type: string, default: sync, enum: [sync, async]}",
		`required: [instances, mode], x-kubernetes-validations: [{rule: "self.mode == 'async' || self.instances < 5", message: too many to keep in step}]`)
	fixed := storeDefinition(`disk: {type: object, additionalProperties: {type: string}, x-kubernetes-validations: [{rule: self == oldSelf, message: it is immutable}]}`, "")
	bomb := "{type: string}"
	for range 8 {
		bomb = fmt.Sprintf("{type: array, default: [%s], items: {type: object, properties: {a: %s}}}", strings.Repeat("{}, ", 100), bomb)
	}
	run(t, []scenario{
		{name: "a default meets required, and null is pruned", live: docs{sized}, order: docs{store("instances: 1, mode: null")}},
		{name: "below the minimum", live: docs{sized}, order: docs{store("instances: 0")}, want: `
never CustomResourceInvalid: Store db would be refused: spec.instances (0) should be greater than or equal to 1.`},
		{name: "required", live: docs{sized}, order: docs{store("")}, want: `
never CustomResourceInvalid: Store db would be refused: spec.instances is required.`},
		{name: "a webhook may fill it in", live: docs{sized}, order: docs{store("")}, mutated: true, want: `
unproved CustomResourceInvalid: Store db would be refused: spec.instances is required. | This is not certain: a webhook may change stores.example.org before they are validated`},
		{name: "rule on a default", live: docs{sized}, order: docs{store("instances: 5")}, want: `
never CustomResourceInvalid: Store db would be refused: spec breaks a rule: too many to keep in step.`},
		{name: "misspelt", live: docs{sized}, order: docs{store("instances: 1, mod: async")}, want: `
unproved UnknownField: Store db has the unknown field spec.mod, which is dropped, or refused by server-side apply. | Write mode, if that is meant.`},
		{name: "an unchanged fault is ratcheted", live: docs{sized, store("instances: 0")}, order: docs{store("instances: 0, mode: async")}},
		{name: "a required field may be another manager's", live: docs{sized, store("instances: 1")}, order: docs{store("")}, want: `
unproved CustomResourceInvalid: Store db would be refused: spec.instances is required. | This is not certain: the live object has that field, and may keep it`},
		{name: "but not one that the order set", live: docs{sized, store("instances: 1")}, previous: docs{store("instances: 1")}, order: docs{store("")}, want: `
never CustomResourceInvalid: Store db would be refused: spec.instances is required.`},
		{name: "transition rule", live: docs{fixed, store("disk: {class: fast}")}, order: docs{store("disk: {class: slow}")}, want: `
never ChangeForbidden: Store db would be refused: spec.disk breaks a rule: it is immutable. | Undo the change, or delete Store db so that it is made anew.`},
		{name: "another manager's field stays", live: docs{fixed, store("disk: {class: fast, zone: a}")}, order: docs{store("disk: {class: fast}")}},
		{name: "a snapshot hides the old value", live: docs{fixed, store("disk: {class: redacted-0123456789ab}")}, order: docs{store("disk: {class: slow}")}},
		{name: "either definition may hold", live: docs{sized, storeDefinition("instances: {type: integer}", "")}, order: docs{store("instances: 0")}},
		{name: "defaults that multiply are not applied", live: docs{storeDefinition("a: "+bomb, "")}, order: docs{store("")}},
	})
}
