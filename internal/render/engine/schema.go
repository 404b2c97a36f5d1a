package engine

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/text"
	"github.com/headroom-k8s/headroom/internal/values"
)

// valuesSchema is a compiled values.schema.json, or the reason why there is none.
type valuesSchema struct {
	compiled *jsonschema.Schema
	// external says that the schema refers to a file or a host, which Helm would read and a worker must not.
	external bool
	err      error
}

func compileSchema(data []byte) *valuesSchema {
	const location = "file:///values.schema.json"
	s := &valuesSchema{}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(s)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err == nil {
		err = compiler.AddResource(location, document)
	}
	if err == nil {
		s.compiled, err = compiler.Compile(location)
	}
	s.err = err
	return s
}

// Load implements jsonschema.URLLoader. Like Helm, it lets a URN stand for any value.
func (s *valuesSchema) Load(url string) (any, error) {
	if strings.HasPrefix(url, "urn:") {
		return true, nil
	}
	s.external = true
	return nil, errors.New("external references are not followed")
}

// validate applies the schemas of a chart and its subcharts.
func (p *Program) validate(c *helmchart.Chart, given map[string]any) (skipped bool, err error) {
	v := validation{program: p}
	if err := v.chart(c, given, nil); err != nil {
		return false, err
	}
	if len(v.violations) == 0 {
		return v.skipped, nil
	}
	slices.SortFunc(v.violations, func(a, b render.Violation) int {
		return cmp.Or(a.Path.Compare(b.Path), strings.Compare(a.Message, b.Message))
	})
	distinct := slices.CompactFunc(v.violations, func(a, b render.Violation) bool { return a.Path.Equal(b.Path) && a.Message == b.Message })
	return v.skipped, &render.SchemaError{Violations: distinct[:min(len(distinct), maxViolations)]}
}

type validation struct {
	program    *Program
	violations []render.Violation
	skipped    bool
}

func (v *validation) chart(c *helmchart.Chart, given map[string]any, prefix values.Path) error {
	if len(c.Schema) > 0 {
		schema, ok := v.program.schemas[&c.Schema[0]]
		if !ok {
			schema = compileSchema(c.Schema)
			v.program.schemas[&c.Schema[0]] = schema
		}
		switch {
		case schema.external:
			v.skipped = true
		case schema.err != nil:
			return &render.TemplateError{
				Template: belowRoot(c.ChartFullPath() + "/values.schema.json"),
				Message:  "it is not a valid schema: " + text.Truncate(text.OneLine(schema.err.Error()), maxErrorBytes),
			}
		default:
			if refusal, ok := errors.AsType[*jsonschema.ValidationError](schema.compiled.Validate(given)); ok {
				v.violations = append(v.violations, violations(refusal, given, prefix)...)
			}
		}
	}
	for _, subchart := range c.Dependencies() {
		if below, ok := given[subchart.Name()].(map[string]any); ok {
			if err := v.chart(subchart, below, prefix.Child(subchart.Name())); err != nil {
				return err
			}
		}
	}
	return nil
}
