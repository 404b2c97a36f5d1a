package snapshot

import (
	"bytes"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(text string) []*manifest.Object { return must(manifest.Parse("f", []byte(text))) }

// saved writes objects as a snapshot and reads it back.
func saved(objects []*manifest.Object) *cluster.Snapshot {
	contents := Contents{Header: cluster.Header{TypeMeta: ownType(cluster.HeaderKind), FormatVersion: 1}, Objects: objects}
	var file bytes.Buffer
	if err := contents.WriteJSON(&file); err != nil {
		panic(err)
	}
	return must(cluster.NewSnapshot(parse(file.String())))
}

// In these, each HIDDEN must become Redacted, and all else must stay.
var scrubbed = map[string]string{
	"pod": `
apiVersion: v1
kind: Pod
metadata:
  name: p
  labels: {example.org/token: label}
  annotations: {kubernetes.io/limit-ranger: "LimitRanger plugin set: memory limit for container c", example.org/api-token: HIDDEN}
spec:
  automountServiceAccountToken: true
  imagePullSecrets: [{name: pull}]
  nodeSelector: {example.org/key: a}
  tolerations: [{key: dedicated, value: db}]
  topologySpreadConstraints: [{topologyKey: zone, matchLabelKeys: [hash]}]
  containers:
  - name: c
    image: registry.example/app@sha256:0123456789012345678901234567890123456789
    command: [HIDDEN]
    args: [HIDDEN, HIDDEN]
    env: [{name: A, value: HIDDEN}, {name: B, valueFrom: {secretKeyRef: {name: s, key: password}}}]
    envFrom: [{secretRef: {name: s}}]
    readinessProbe: {httpGet: {path: /, port: 80, httpHeaders: [{name: X, value: HIDDEN}]}}
    resources: {limits: {example.org/token: "1"}}
  volumes:
  - {name: a, secret: {secretName: s, defaultMode: 420, items: [{key: k, path: p}]}}
  - {name: b, projected: {sources: [{serviceAccountToken: {path: token, expirationSeconds: 3607}}]}}
status:
  containerStatuses:
  - state: {terminated: {message: 'postgres://app:HIDDEN@db/app: secret "s" not found, password=HIDDEN rejected'}}
`,
	"release": `
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: r}
spec:
  kubeConfig: {secretRef: {name: admin, key: value}}
  valuesFrom: [{kind: Secret, name: s, valuesKey: values.yaml}]
  values:
    replicas: 2
    bypass: all
    authEnabled: true
    storageClass: fast
    users: {alice: {password: HIDDEN}, bob: {password: ""}}
    backup: {s3AccessKey: HIDDEN, s3SecretKey: HIDDEN, resticPassword: HIDDEN, s3Bucket: b, schedule: "0 2 * * *"}
    API_KEY: HIDDEN
    clientSecretBase64: HIDDEN
    tls: {key: HIDDEN}
    cloudInit: HIDDEN
    extraEnv: {LEVEL: HIDDEN}
    settings: [{name: db.password, value: HIDDEN}, {name: db.size, value: large}]
    credentials: {user: HIDDEN, enabled: true}
    external-secrets: {resources: {limits: {memory: 1Gi}}, resourcesPreset: small, replicas: 2}
`,
	"definition": `
apiVersion: cozystack.io/v1alpha1
kind: ApplicationDefinition
metadata: {name: d, annotations: {headroom.cozystack.io/requirements: 'rule: spec.token == "a"'}}
spec: {application: {openAPISchema: '{"password": {"type": "string"}}'}}
`,
}

func TestScrubHidesCredentialsAndNothingElse(t *testing.T) {
	for name, text := range scrubbed {
		want := must(decode(parse(strings.ReplaceAll(text, "HIDDEN", Redacted))[0].JSON))
		if diff := cmp.Diff(want, must(decode(must(scrub(parse(text)[0], nil))))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestCredentialsUnderInnocentKeys(t *testing.T) {
	for _, field := range []string{
		`spec: {url: "amqp://guest:hunter2@mq"}`, `spec: {url: "https://h/?api_key=hunter2"}`, `spec: {config: "port: 1\npassword: hunter2"}`,
		`spec: {pem: "-----BEGIN RSA PRIVATE KEY-----\nhunter2"}`, `spec: {init: "CREATE USER a IDENTIFIED BY 'hunter2'"}`,
		`spec: {header: "Bearer hunter2hunter2hunter2"}`, `spec: {password: 7777}`, `spec: {env: {PIN: 7777}}`, `spec: {env: ["A=hunter2"]}`,
		`spec: {template: {metadata: {annotations: {token: hunter2}}}}`, `spec: {metadata: {token: hunter2}}`, `spec: {limits: {password: hunter2}}`,
		`status: {adminPassword: hunter2}`, `metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2}}`,
	} {
		got := string(must(scrub(parse("apiVersion: v1\nkind: Any\n" + field)[0], nil)))
		if strings.Contains(got, "hunter2") || strings.Contains(got, "7777") {
			t.Errorf("%s is saved as %s", field, got)
		}
	}
}

func TestValuesConfigMapsKeepOnlyScrubbedValues(t *testing.T) {
	got := must(scrub(parse(`{apiVersion: v1, kind: ConfigMap, data: {values.yaml: "replicas: 2\ntoken: x", run.sh: "login x"}}`)[0], nil))
	if want := `{"apiVersion":"v1","data":{"values.yaml":"{\"replicas\":2,\"token\":\"` + Redacted + `\"}"},"kind":"ConfigMap"}`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestPlatformValuesKeepTheirShape(t *testing.T) {
	secret := corev1.Secret{Data: map[string][]byte{"other": []byte("x"), "values.yaml": []byte(`
_cluster: {cpu-allocation-ratio: "10", root-host: example.org, oidc-enabled: "true", kube-root-ca: abc, port: 6443, empty: "", scheduling: {key: zone}}
_namespace: {host: example.org, etcd: tenant-a}`)}}
	secret.APIVersion, secret.Kind, secret.Namespace, secret.Name = "v1", "Secret", "tenant-a", "cozystack-values"
	object := must(saved([]*manifest.Object{must(manifest.From(secret))}).Get(t.Context(), cluster.SecretKind, "tenant-a", "cozystack-values"))
	want := map[string][]byte{"values.yaml": []byte(`{"_cluster":{"cpu-allocation-ratio":"10","empty":"","kube-root-ca":"redacted-1","oidc-enabled":"true",` +
		`"port":1,"root-host":"redacted-2","scheduling":{"key":"zone"}},"_namespace":{"etcd":"tenant-a","host":"redacted-2"}}`)}
	if diff := cmp.Diff(want, must(manifest.Decode[corev1.Secret](object)).Data); diff != "" {
		t.Error(diff)
	}
}

func TestRestoreTakesHiddenValuesAsUnchanged(t *testing.T) {
	snapshot := saved(parse(`
{apiVersion: cozystack.io/v1alpha1, kind: ApplicationDefinition, metadata: {name: db}, spec: {application: {kind: Database}, release: {prefix: db-}}}
---
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: db-a, namespace: t}, spec: {values: {replicas: 1, password: old, token: old}}}`))
	restored := Restore(t.Context(), snapshot, parse(`{apiVersion: apps.cozystack.io/v1alpha1, kind: Database, metadata: {name: a, namespace: t}, spec: {replicas: 2, password: new}}`))
	if want := `"values":{"password":"new","replicas":1,"token":"` + Redacted + `"}`; len(restored) != 1 || !strings.Contains(string(restored[0].JSON), want) {
		t.Errorf("restored %v without %s", restored, want)
	}
}
