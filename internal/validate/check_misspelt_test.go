package validate_test

import (
	"strings"
	"testing"

	"github.com/headroom-k8s/headroom/internal/validate"
	"github.com/headroom-k8s/headroom/internal/values"
)

func TestMisspeltValues(t *testing.T) {
	schema := values.ParseSchema([]byte(`{"properties": {"replicas": {}, "labels": {"type": "object"},
		"users": {"additionalProperties": {"properties": {"password": {}}}}, "extra": {"properties": {"a": {}}, "additionalProperties": true}}}`))
	defaults, _ := values.ParseYAML([]byte("image: app"))
	written, _ := values.ParseYAML([]byte("{replcas: 3, image: other, labels: {a: b}, extra: {b: 1}, users: {ann: {pasword: x}}, global: {}, redis: {size: 1}}"))
	const unknown = " is not a field that the schema knows, so it may have no effect. | "
	near := []string{
		"unproved UnknownField: spec.replcas" + unknown + "Write replicas, if that is meant.",
		"unproved UnknownField: spec.users.ann.pasword" + unknown + "Write password, if that is meant.",
	}
	if got := said(validate.Misspelt(schema.Unknown(written, defaults), "spec", false)); got != strings.Join(near, "\n") {
		t.Errorf("under a chart's schema got\n%s", got)
	}
	if got := validate.Misspelt(schema.Unknown(written, defaults), "spec", true); len(got) != 3 || got[0].Subject != "spec.redis" {
		t.Errorf("under a complete schema got\n%s", said(got))
	}
}
