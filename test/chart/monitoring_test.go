package chart

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

const monitored = `monitoring:
  serviceMonitor: {enabled: true}
  alerts: {enabled: true}
  dashboard: {enabled: true, instanceLabels: {dashboards: grafana}}`

func TestMonitoringIsOptional(t *testing.T) {
	off, on := render(t, ""), render(t, monitored)
	for _, kind := range []string{"ServiceMonitor", "PrometheusRule", "ConfigMap", "GrafanaDashboard"} {
		if key := kind + "/headroom"; off[key] != "" || on[key] == "" {
			t.Errorf("%s must be rendered only when enabled", key)
		}
	}
}

func promtool(t *testing.T, files map[string][]byte, args ...string) {
	t.Helper()
	if _, err := exec.LookPath("promtool"); err != nil {
		t.Skip("promtool is not on PATH")
	}
	command := exec.CommandContext(t.Context(), "promtool", args...)
	command.Dir = t.TempDir()
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(command.Dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("promtool: %v\n%s", err, output)
	}
}

func TestAlertsFireOnTheirFaultsAlone(t *testing.T) {
	rule := parse[struct{ Spec json.RawMessage }](t, render(t, monitored)["PrometheusRule/headroom"])
	tests, err := os.ReadFile("testdata/alerts_test.yaml")
	if err != nil {
		t.Fatal(err)
	}
	promtool(t, map[string][]byte{"alerts.yaml": rule.Spec, "tests.yaml": tests}, "test", "rules", "tests.yaml")
}

func TestDashboardQueriesParse(t *testing.T) {
	text := get[corev1.ConfigMap](t, render(t, monitored), "ConfigMap/headroom").Data["headroom.json"]
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	if err := json.Unmarshal([]byte(text), &dashboard); err != nil || len(dashboard.Panels) == 0 {
		t.Fatalf("the dashboard has no panels: %v", err)
	}
	rules := []byte("groups:\n- name: dashboard\n  rules:\n")
	ranges := strings.NewReplacer("$__rate_interval", "5m", "$__range", "1d")
	for i, panel := range dashboard.Panels {
		for j, target := range panel.Targets {
			rules = fmt.Appendf(rules, "  - {record: panel_%d_%d, expr: %q}\n", i, j, ranges.Replace(target.Expr))
		}
	}
	promtool(t, map[string][]byte{"rules.yaml": rules}, "check", "rules", "rules.yaml")
}
