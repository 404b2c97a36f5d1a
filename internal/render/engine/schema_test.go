package engine_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/rendertest"
	"github.com/headroom-k8s/headroom/internal/values"
)

func TestViolations(t *testing.T) {
	const quantity = `{"anyOf": [{"type": "integer"}, {"type": "string"}], "pattern": "^[0-9]+Gi$"}`
	for _, c := range []struct{ schema, value, keyword, want string }{
		{`{"type": "integer"}`, `"hunter2"`, "type", "x must be an integer, not a string"},
		{`{"type": "integer"}`, `1.5`, "type", "x must be an integer, not a fraction"},
		{`{"enum": ["a", "", 3]}`, `"hunter2"`, "enum", `x must be a, "" or 3`},
		{`{"enum": [1,2,3,4,5,6,7,8,9,10,11,12,13,14]}`, `0`, "enum", "x must be one of 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12 and 2 more"},
		{`{"const": true}`, `"hunter2"`, "const", "x must be true"},
		{quantity, `"hunter2"`, "pattern", "x must match the pattern ^[0-9]+Gi$"},
		{quantity, `["hunter2"]`, "type", "x must be an integer or a string, not a list"},
		{`{"oneOf": [{"type": "null"}, {"type": "integer", "minimum": 1}]}`, `0`, "minimum", "x must be at least 1"},
		{`{"oneOf": [{"minimum": 1}, {"minimum": 2}]}`, `3`, "oneOf", "x must match only one of the forms that the schema allows"},
		{`{"anyOf": [{"required": ["a"]}, {"required": ["b"]}]}`, `{}`, "anyOf", "x must match one of the forms that the schema allows"},
		{`{"exclusiveMaximum": 0.5}`, `1`, "exclusiveMaximum", "x must be less than 0.5"},
		{`{"maxLength": 1}`, `"hunter2"`, "maxLength", "x must have at most 1 character"},
		{`{"uniqueItems": true}`, `["hunter2", "hunter2"]`, "uniqueItems", "x must not repeat an item, as [0] and [1] do"},
		{`{"items": {"required": ["name", "role"]}}`, `[{"name": "a", "role": "b"}, {}]`, "required", "x[1].name is required; x[1].role is required"},
		{`{"additionalProperties": {"type": "string"}}`, `{"0": 1}`, "type", "x.0 must be a string, not a number"},
		{`{"additionalProperties": false}`, `{"typo": "hunter2"}`, "additionalProperties", "x.typo is not a known field"},
		{`{"additionalProperties": false}`, `{"nvidia.com/gpu": 1}`, "additionalProperties", "x[nvidia.com/gpu] is not a known field"},
		{`{"not": {"type": "string"}}`, `"hunter2"`, "not", "x is not allowed"},
		{`{"contains": {"const": 1}}`, `["hunter2"]`, "contains", "x does not match the chart's schema"},
	} {
		chart := rendertest.Chart(t, rendertest.Files{"values.schema.json": `{"$defs": {"x": ` + c.schema + `}, "properties": {"x": {"$ref": "#/$defs/x"}}}`})
		request := render.Request{Chart: chart, Values: []byte(`{"x": ` + c.value + `}`)}
		_, err := shared.Render(t.Context(), request)
		rendertest.WantError(t, err, c.want)
		if refusal, ok := errors.AsType[*render.SchemaError](err); !ok || refusal.Violations[0].Keyword != c.keyword {
			t.Errorf("%s: got %#v, want keyword %s", c.schema, err, c.keyword)
		}
		request.SkipSchema = true
		_, err = shared.Render(t.Context(), request)
		rendertest.Must(t, err)
	}
}

func TestSubchartSchemas(t *testing.T) {
	chart := rendertest.Chart(t, rendertest.Files{
		"Chart.yaml":                   rendertest.ChartYAML + "dependencies: [{name: db, version: 1.0.0, alias: store, condition: stored}]",
		"charts/db/Chart.yaml":         "{apiVersion: v2, name: db, version: 1.0.0}",
		"charts/db/values.schema.json": `{"properties": {"mode": {"enum": ["a", "b"]}}}`,
	})
	_, err := shared.Render(t.Context(), render.Request{Chart: chart, Values: []byte(`{"store": {"mode": "c"}}`)})
	want := &render.SchemaError{Violations: []render.Violation{{Path: values.Keys("store", "mode"), Keyword: "enum", Message: "must be a or b", Allowed: []string{"a", "b"}}}}
	if diff := cmp.Diff(error(want), err); diff != "" {
		t.Error(diff)
	}
	_, err = shared.Render(t.Context(), render.Request{Chart: chart, Values: []byte(`{"store": "hunter2"}`)})
	rendertest.WantError(t, err, "store must be an object")
	_, err = shared.Render(t.Context(), render.Request{Chart: chart, Values: []byte(`{"stored": false, "store": {"mode": "c"}}`)})
	rendertest.Must(t, err)
}

func TestSchemaReachesNothing(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the schema reached the server") }))
	defer server.Close()
	refusing := filepath.Join(t.TempDir(), "refuse.json")
	rendertest.Must(t, os.WriteFile(refusing, []byte("false"), 0o600))
	for schema, skipped := range map[string]bool{
		`{"$ref": "` + server.URL + `"}`:                         true,
		`{"$schema": "` + server.URL + `"}`:                      true,
		`{"$ref": "file://` + filepath.ToSlash(refusing) + `"}`:  true,
		`{"$ref": "urn:example:any"}`:                            false,
		`{"$schema": "http://json-schema.org/draft-07/schema#"}`: false,
	} {
		output, err := shared.Render(t.Context(), render.Request{Chart: rendertest.Chart(t, rendertest.Files{"values.schema.json": schema})})
		if err != nil || output.SchemaSkipped != skipped {
			t.Errorf("%s: output = %+v, error = %v", schema, output, err)
		}
	}
}

func TestBrokenSchema(t *testing.T) {
	_, err := shared.Render(t.Context(), render.Request{Chart: rendertest.Chart(t, rendertest.Files{"values.schema.json": `{"type": 1}`})})
	if _, ok := errors.AsType[*render.TemplateError](err); !ok || !strings.HasPrefix(err.Error(), "values.schema.json: it is not a valid schema: ") {
		t.Errorf("error = %v", err)
	}
}
