package sandbox_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/test/sandbox"
)

func TestExampleDefinitionsRepeatTheirChartsSchema(t *testing.T) {
	for _, name := range []string{"vllm", "database"} {
		file, err := os.ReadFile(filepath.Join(sandbox.Root(), "examples", "definitions", name+".yaml"))
		sandbox.Must(t, err)
		var definition application.Definition
		sandbox.Must(t, yaml.Unmarshal(file, &definition))
		schema, err := os.ReadFile(filepath.Join(sandbox.Root(), "examples", "charts", name, "values.schema.json"))
		sandbox.Must(t, err)
		if diff := cmp.Diff(string(schema), definition.Spec.Application.OpenAPISchema); diff != "" {
			t.Errorf("%s (-chart +definition):\n%s", name, diff)
		}
	}
}
