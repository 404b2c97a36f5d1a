package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/headroom-k8s/headroom/internal/cli/lint"
)

const lintedChart = "../../examples/charts/vllm"

func runLint(t *testing.T, args ...string) (status int, output string) {
	var out strings.Builder
	status = Run(t.Context(), append([]string{"lint"}, args...), genericiooptions.IOStreams{In: strings.NewReader(""), Out: &out, ErrOut: &out})
	return status, out.String()
}

func TestLintStatus(t *testing.T) {
	directory := t.TempDir()
	for name, content := range map[string]string{
		"Chart.yaml": "{apiVersion: v2, name: bare, version: 1.0.0}", "large.yaml": "\uFEFFresourcesPreset: large\r\n", "list.yaml": "[]",
	} {
		if err := os.WriteFile(filepath.Join(directory, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	large, list := filepath.Join(directory, "large.yaml"), filepath.Join(directory, "list.yaml")
	for _, c := range []struct {
		args   []string
		status int
		last   string
	}{
		{[]string{lintedChart, "--strict", "--definition", "../../examples/definitions"}, 0, "vllm 0.1.0: 0 errors, 0 warnings. The defaults request 100m CPU and 2Gi of memory, on 1 node of 1 CPU and 4Gi."},
		{[]string{lintedChart, "--values", large}, 1, "vllm 0.1.0: 1 error, 0 warnings. The defaults request 400m CPU and 8Gi of memory, on 1 node of 1 CPU and 4Gi."},
		{[]string{lintedChart, "--values", large, "--memory", "8Gi", "--nodes", "2"}, 0, "vllm 0.1.0: 0 errors, 0 warnings. The defaults request 400m CPU and 8Gi of memory, on 2 nodes of 1 CPU and 8Gi."},
		{[]string{directory}, 0, "bare 1.0.0: 0 errors, 2 warnings."},
		{[]string{directory, "--strict"}, 1, "bare 1.0.0: 0 errors, 2 warnings."},
		{[]string{directory, "--strict", "--skip", "notes,minimums"}, 0, "bare 1.0.0: 0 errors, 0 warnings."},
		{[]string{"."}, 2, "error: .: the directory has no Chart.yaml"},
		{[]string{directory, "--memory", "4GB"}, 2, `error: --memory must be a quantity of at least 1Mi, not "4GB"`},
		{[]string{directory, "--nodes", "0"}, 2, "error: --nodes must be from 1 to 100, not 0"},
		{[]string{directory, "-o", "xml"}, 2, `error: --output must be text or json, not "xml"`},
		{[]string{directory, "--skip", "fit"}, 2, `error: --skip: no rule is named "fit"; the rules are renders, valid, fits, requirements, resources, preflight, notes and minimums`},
		{[]string{directory, "--values", list}, 2, "error: " + list + " must be an object, not a list"},
		{[]string{directory, "--definition", "../../examples/orders"}, 2, "error: --definition holds no ApplicationDefinition"},
		{[]string{directory, "--definition", "../../examples/definitions"}, 2, "error: none of the 2 definitions is named bare; pass a file with only the chart's own"},
	} {
		if status, output := runLint(t, c.args...); status != c.status || !strings.HasSuffix("\n"+output, "\n"+c.last+"\n") {
			t.Errorf("%q: status %d:\n%s", c.args, status, output)
		}
	}
}

func TestLintJSON(t *testing.T) {
	status, output := runLint(t, lintedChart, "--memory", "1Gi", "-o", "json")
	var report lint.Report
	if err := json.Unmarshal([]byte(output), &report); err != nil || status != 1 {
		t.Fatalf("status %d, %v:\n%s", status, err, output)
	}
	if len(report.Findings) != 1 || report.Findings[0].Rule != "fits" || report.Findings[0].Severity != "error" || report.Footprint["requests.memory"] != "2Gi" {
		t.Errorf("got %s", output)
	}
}
