package diagnose_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/headroom-k8s/headroom/internal/diagnose/diagnosetest"
)

func TestStatusInformers(t *testing.T) {
	const schema = `{"properties": {"metrics": {"type": "boolean", "default": true}}}`
	for _, c := range []struct{ informers, values, state, note string }{
		{`[]`, "", "Unavailable", ""},
		{`["deployment/web"]`, "", "Ready", ""},
		{`["tenant-a/Deployments/web", "{{ if .spec.metrics }}sts/exporter{{ end }}"]`, "", "Unavailable", ""},
		{`["deployment/web", "{{ if .Values.metrics }}sts/exporter{{ end }}"]`, "metrics: false", "Ready", ""},
		{`["{{ if gt .spec.replicas 1 }}pvc/{{ .Release.Name }}-{{ .name }}{{ end }}"]`, "replicas: 2", "Missing", ""},
		{`["tenant-a-child/deployment/web"]`, "", "Missing", ""},
		{`["deployment/web", "{{ .spec.where }}/deployment/theirs"]`, "where: tenant-b", "Ready", "namespace tenant-b is outside the tenant"},
		{`["deployment/web", "tenant-ab/deployment/theirs"]`, "", "Ready", "namespace tenant-ab is outside the tenant"},
		{`["deployment/web", "secret/x"]`, "", "Ready", `"secret" is not deployment, statefulset, daemonset, service, ingress or pvc`},
		{`["deployment/web", "deployment/{{ .spec.absent }}"]`, "", "Ready", "it prints a field that the spec does not have"},
		{`["deployment/web", "{{ if true }}{{ range 1000000000 }}{{ end }}{{ end }}"]`, "", "Ready", "range and template are not allowed"},
		{`["deployment/web", "{{ (printf \"%999999d\" 1) }}"]`, "", "Ready", "function printf is not allowed"},
		{`["deployment/web", "{{ .spec.big }}"]`, "big: " + strings.Repeat("x", 2000), "Ready", "it renders more than 1024 bytes"},
		{`{not: a list}`, "", "Unavailable", "they must be a list of strings, with templates in quotes"},
	} {
		for _, definition := range [][2]string{{fmt.Sprintf("annotations: {headroom.cozystack.io/status-informers: %q}", c.informers), ""}, {"", "statusInformers: " + c.informers}} {
			status := diagnosed(t,
				Object("ApplicationDefinition/postgres", definition[0], fmt.Sprintf("spec: {application: {kind: Postgres, openAPISchema: %q}, %s}", schema, definition[1])),
				Release("app", appLabels, "values: {"+c.values+"}", Installed), workload("Deployment/web", 1, 1), workload("StatefulSet/exporter", 1, 0),
				Object("Deployment/theirs", "namespace: tenant-b", "spec: {}"))
			_, note, _ := strings.Cut(strings.TrimSuffix(strings.Join(status.Notes, ""), "."), " ignored: ")
			if string(status.State) != c.state || note != c.note {
				t.Errorf("%s: got %s and %q, want %s and %q", c.informers, status.State, status.Notes, c.state, c.note)
			}
		}
	}
}
