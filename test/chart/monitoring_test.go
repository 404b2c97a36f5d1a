package chart

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

const apiScrape = "VMPodScrape/headroom-cozystack-api"

var cozystackAPIs = []string{"cozystack.io/v1alpha1", "operator.victoriametrics.com/v1beta1"}

type podScrape struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Selector            metav1.LabelSelector
		PodMetricsEndpoints []struct {
			Port      string
			TLSConfig struct {
				ServerName string
				CA         struct{ Secret corev1.SecretKeySelector }
			}
			MetricRelabelConfigs []struct{ Regex string }
		}
	}
}

func TestOnCozystackTheCounterOfFailingOpenIsScraped(t *testing.T) {
	for why, all := range map[string]documents{
		"monitoring is off":        render(t, "", cozystackAPIs...),
		"there is no Cozystack":    render(t, monitored, cozystackAPIs[1]),
		"there is no operator":     render(t, monitored, cozystackAPIs[0]),
		"the namespace is cleared": render(t, "monitoring: {serviceMonitor: {enabled: true, cozystackNamespace: ''}}", cozystackAPIs...),
	} {
		if all[apiScrape] != "" {
			t.Errorf("cozystack-api is scraped although %s", why)
		}
	}
	all := render(t, monitored, cozystackAPIs...)
	kept := parse[podScrape](t, all[apiScrape]).Spec.PodMetricsEndpoints[0].MetricRelabelConfigs[0].Regex
	if !strings.Contains(all["PrometheusRule/headroom"], "increase("+kept+"{") {
		t.Errorf("the scrape keeps %s, which no alert reads", kept)
	}
}

func TestTheScrapeFitsCozystacksOwnChart(t *testing.T) {
	checkout := os.Getenv("COZYSTACK_CHECKOUT")
	if checkout == "" {
		t.Skip("COZYSTACK_CHECKOUT is not set")
	}
	theirs := documents{}
	for _, name := range []string{"deployment.yaml", "certmanager.yaml"} {
		text, err := os.ReadFile(filepath.Join(checkout, "packages/system/cozystack-api/templates", name))
		if err != nil {
			t.Fatal(err)
		}
		theirs.add(t, regexp.MustCompile(`{{.*}}`).ReplaceAllString(string(text), "1"))
	}
	deployment := get[appsv1.Deployment](t, theirs, "Deployment/cozystack-api")
	certificate := parse[struct {
		Spec struct {
			SecretName string
			DNSNames   []string
		}
	}](t, theirs["Certificate/cozystack-api"]).Spec
	scrape := parse[podScrape](t, render(t, monitored, cozystackAPIs...)[apiScrape])
	endpoint := scrape.Spec.PodMetricsEndpoints[0]
	equal(t, deployment.Namespace, scrape.Namespace)
	equal(t, deployment.Spec.Template.Labels, scrape.Spec.Selector.MatchLabels)
	equal(t, deployment.Spec.Template.Spec.Containers[0].Ports[0].Name, endpoint.Port)
	equal(t, certificate.SecretName, endpoint.TLSConfig.CA.Secret.Name)
	equal(t, true, slices.Contains(certificate.DNSNames, endpoint.TLSConfig.ServerName))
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
