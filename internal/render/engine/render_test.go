package engine_test

import (
	"context"
	"errors"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/rendertest"
)

func TestObjects(t *testing.T) {
	chart := rendertest.Chart(t, rendertest.Files{
		"crds/crd.yaml":       "{apiVersion: v1, kind: Definition}",
		"templates/NOTES.txt": "hello",
		"templates/_x.tpl":    "{apiVersion: v1, kind: Partial}",
		"templates/a.yaml": "---\n# nothing\n---\napiVersion: v1\r\nkind: List\r\nitems:\r\n- {apiVersion: v1, kind: Pod, metadata: {name: 7, labels: {version: 1.5, ok: true}}}\r\n" +
			"--- # a comment\n{}\n---apiVersion: v1\nkind: PodList\nitems:\n",
		"templates/hooks.yaml": `{"apiVersion": "batch/v1", "kind": "Job", "metadata": {"annotations": {"helm.sh/hook": "pre-install, Post-Upgrade"}}}
---
{"apiVersion": "batch/v1", "kind": "Job", "metadata": {"annotations": {"helm.sh/hook": "crd-install"}}}`,
		"templates/secrets.yaml": `
{apiVersion: v1, kind: Secret, metadata: {name: password}, type: Opaque, stringData: {a: b}, data: {c: ZA==}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: values}, data: {a: b}}
---
{apiVersion: v1, kind: Secret, metadata: {name: values, namespace: elsewhere}, stringData: {a: b}}
---
{apiVersion: v1, kind: Secret, metadata: {name: values, namespace: tenant-a}, stringData: {a: b}}
---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, spec: {valuesFrom: [{kind: Secret, name: values}]}}`,
	})
	output, err := shared.Render(t.Context(), render.Request{Chart: chart, Namespace: "tenant-a"})
	rendertest.Must(t, err)
	want := `{"apiVersion":"v1","kind":"Pod","metadata":{"labels":{"ok":"true","version":"1.5"},"name":"7"}}
{"apiVersion":"batch/v1","kind":"Job","metadata":{"annotations":{"helm.sh/hook":"pre-install, Post-Upgrade"}}}
{"apiVersion":"v1","kind":"Secret","metadata":{"name":"password"},"type":"Opaque"}
{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"values"}}
{"apiVersion":"v1","kind":"Secret","metadata":{"name":"values","namespace":"elsewhere"}}
{"apiVersion":"v1","kind":"Secret","metadata":{"name":"values","namespace":"tenant-a"},"stringData":{"a":"b"}}
{"apiVersion":"helm.toolkit.fluxcd.io/v2","kind":"HelmRelease","spec":{"valuesFrom":[{"kind":"Secret","name":"values"}]}}`
	if diff := cmp.Diff(want, listing(output)); diff != "" {
		t.Error(diff)
	}
	if output.Notes != "" || output.Templates[1] != "templates/hooks.yaml" {
		t.Errorf("notes = %q, templates = %q", output.Notes, output.Templates)
	}
}

func TestReleaseAndCapabilities(t *testing.T) {
	request := rendertest.Notes(t, `{{ toJson .Release }} {{ .Capabilities.KubeVersion.Minor }} {{ .Capabilities.APIVersions.Has "a.io/v1/B" }}`)
	request.Upgrade = true
	request.Capabilities = &render.Capabilities{KubeVersion: "v1.34.3+k3s1", APIVersions: []string{"a.io/v1/B"}}
	output, err := shared.Render(t.Context(), request)
	rendertest.Must(t, err)
	if want := `{"IsInstall":false,"IsUpgrade":true,"Name":"demo","Namespace":"tenant-a","Revision":2,"Service":"Helm"} 34 true`; output.Notes != want {
		t.Errorf("got %s", output.Notes)
	}
	request.Capabilities = nil
	output, err = shared.Render(t.Context(), request)
	rendertest.Must(t, err)
	if !regexp.MustCompile(` \d+ false$`).MatchString(output.Notes) {
		t.Errorf("the last request's capabilities stayed: %s", output.Notes)
	}
}

func TestKubeVersion(t *testing.T) {
	request := render.Request{Chart: rendertest.Chart(t, rendertest.Files{"Chart.yaml": rendertest.ChartYAML + `kubeVersion: ">=9.0.0"`})}
	_, err := shared.Render(t.Context(), request)
	rendertest.Must(t, err)
	request.Capabilities = &render.Capabilities{KubeVersion: "v1.34.3"}
	_, err = shared.Render(t.Context(), request)
	rendertest.WantError(t, err, "Chart.yaml: the chart needs Kubernetes >=9.0.0, and this is v1.34.3")
}

func TestLookup(t *testing.T) {
	request := rendertest.Notes(t, `{{ (lookup "v1" "Service" "ns" "web").spec.port }} {{ lookup "v1" "Secret" "" "" | len }}`)
	var asked []render.Query
	request.Lookup = func(_ context.Context, query render.Query) []byte {
		if asked = append(asked, query); query.Kind == "Service" {
			return []byte(`{"spec": {"port": 10000000}}`)
		}
		return nil
	}
	output, err := shared.Render(t.Context(), request)
	rendertest.Must(t, err)
	if diff := cmp.Diff([]render.Query{{APIVersion: "v1", Kind: "Service", Namespace: "ns", Name: "web"}, {APIVersion: "v1", Kind: "Secret"}}, asked); diff != "" || output.Notes != "10000000 0" {
		t.Errorf("notes = %q\n%s", output.Notes, diff)
	}
}

func TestTemplateErrors(t *testing.T) {
	const helpers = "{{ define \"inner\" }}\n{{ fail \"too small: use >: 2\" }}{{ end }}{{ define \"loop\" }}{{ include \"loop\" . }}{{ end }}"
	for template, want := range map[string]string{
		`{{ include "inner" . }}`:                  "templates/_h.tpl:2: too small: use >: 2",
		"\n{{ required \"name it\" .Values.x }}":   "templates/a.yaml:2: name it",
		`{{ .Values.a.b }}`:                        "templates/a.yaml:1: nil pointer evaluating interface {}.b at .Values.a.b",
		`{{ include "absent" . }}`:                 `templates/a.yaml:1: error calling include: no template is named "absent"`,
		`{{ include "loop" . }}`:                   `templates/_h.tpl:2: error calling include: "loop" includes itself more than 1000 times`,
		`{{ tpl "{{ fail \"from values\" }}" . }}`: "templates/a.yaml: from values",
		`{{ env "HOME" }}`:                         `templates/a.yaml:1: function "env" not defined`,
		`{{ expandenv "$HOME" }}`:                  `templates/a.yaml:1: function "expandenv" not defined`,
		"a: b\n c: d":                              "templates/a.yaml: its output is not a valid manifest: yaml: line 2: mapping values are not allowed in this context",
		"words":                                    "templates/a.yaml: its output is not a valid manifest: a document is not an object",
		"kind: Pod":                                "templates/a.yaml: its output is not a valid manifest: a document has no apiVersion or no kind",
	} {
		_, err := shared.Render(t.Context(), render.Request{Chart: rendertest.Chart(t, rendertest.Files{"templates/_h.tpl": helpers, "templates/a.yaml": template})})
		if _, ok := errors.AsType[*render.TemplateError](err); !ok {
			t.Errorf("%s: error is a %T", template, err)
		}
		rendertest.WantError(t, err, want)
	}
}

func TestDeterministicFuncs(t *testing.T) {
	const body = `\n[A-Za-z0-9+/\n]+`
	for template, shape := range map[string]string{
		`{{ randAlphaNum 5 }} {{ randAlpha 4 }} {{ randNumeric 3 }} {{ randAscii 2 }}`: `\w{5} [A-Za-z]{4} \d{3} [ -~]{2}`,
		`{{ eq (randAlpha 9) (randAlpha 9) }} {{ randInt 10 20 }} {{ randBytes 3 }}`:   `false 1\d \S{4}`,
		`{{ uuidv4 }} {{ shuffle "abc" }} {{ now | date "2006" }}`:                     `[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12} [abc]{3} 2\d{3}`,
		`{{ $d := dict "b" 2 "c" 3 "a" 1 }}{{ keys $d }} {{ values $d }}`:              `\[a b c\] \[1 2 3\]`,
		`{{ htpasswd "u" "p" }} {{ eq (bcrypt "a") (bcrypt "b") }}`:                    `u:\$2a\$10\$[./\w]{53} false`,
		`{{ derivePassword 1 "pin" "p" "u" "s" }}`:                                     `\d{4}`,
		`{{ encryptAES "k" "plain" | decryptAES "k" }} {{ encryptAES "k" "plain" }}`:   `plain \S{44}`,
		`{{ (genCAWithKey "ca" 1 (genPrivateKey "ecdsa")).Key }}`:                      `-----BEGIN EC PRIVATE KEY-----` + body + `-----END EC PRIVATE KEY-----\n`,
		`{{ $ca := genCA "ca" 1 }}{{ $ca = buildCustomCert (b64enc $ca.Cert) (b64enc $ca.Key) }}` +
			`{{ (genSignedCert "a" nil (list "b") 1 $ca).Cert }}`: `-----BEGIN CERTIFICATE-----` + body + `-----END CERTIFICATE-----\n`,
		`[{{ getHostByName "localhost" }}]`: `\[\]`,
	} {
		first, err := shared.Render(t.Context(), rendertest.Notes(t, template))
		rendertest.Must(t, err)
		second, err := shared.Render(t.Context(), rendertest.Notes(t, template))
		rendertest.Must(t, err)
		if !regexp.MustCompile(`^`+shape+`$`).MatchString(first.Notes) || first.Notes != second.Notes {
			t.Errorf("%s gave %q, then %q", template, first.Notes, second.Notes)
		}
	}
}

func TestNothingOutlastsARendering(t *testing.T) {
	chart := rendertest.Chart(t, rendertest.Files{
		"values.yaml": "nested: {list: [{a: 1}]}",
		"templates/NOTES.txt": `{{ define "d" }}own{{ end }}{{ $parsed := fromYaml "a: {b: 1}" }}{{ $item := first .Values.nested.list }}` +
			`{{ toJson .Values.nested }} {{ .Chart.Name }} {{ toJson $parsed }} {{ include "d" . }}` +
			`{{ $_ := set $item "a" 2 }}{{ $_ = set .Chart "Name" "x" }}{{ $_ = set $parsed.a "b" 2 }}{{ tpl .Values.text . }}`,
	})
	for range 3 {
		output, err := shared.Render(t.Context(), render.Request{Chart: chart, Notes: true, Values: []byte(`{"text": "{{ define \"d\" }} new{{ end }}{{ include \"d\" . }}"}`)})
		rendertest.Must(t, err)
		if want := `{"list":[{"a":1}]} app {"a":{"b":1}} own new`; output.Notes != want {
			t.Errorf("got %s", output.Notes)
		}
	}
}
