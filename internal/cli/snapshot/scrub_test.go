package snapshot

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/render/chart"
	"github.com/headroom-k8s/headroom/internal/text"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(text string) []*manifest.Object { return must(manifest.Parse("f", []byte(text))) }

func written(contents Contents) string {
	contents.Header = cluster.Header{TypeMeta: ownType(cluster.HeaderKind), FormatVersion: cluster.FormatVersion}
	var file bytes.Buffer
	if err := contents.WriteJSON(&file); err != nil {
		panic(err)
	}
	return file.String()
}

// saved writes objects as a snapshot and reads it back.
func saved(objects []*manifest.Object) *cluster.Snapshot {
	return must(cluster.NewSnapshot(parse(written(Contents{Objects: objects}))))
}

var anyStandIn = regexp.MustCompile(`redacted-[0-9a-f]{12}`)

// These places need kinds or fields that a test cluster does not have.
const moreHidingPlaces = `
---
apiVersion: operator.example/v1
kind: Database
metadata: {name: hiding}
spec: {dsn: MARK, MARK: 1, code: PIN_NUMBER, template: {metadata: {name: MARK, annotations: {a: MARK}}, spec: {containers: [{args: [MARK]}]}}}
status: {adminPassword: MARK, uri: "redis://:MARK@db", MARK: ready, code: PIN_NUMBER, conditions: [{type: Ready, message: MARK}]}
---
apiVersion: v1
kind: Pod
metadata: {name: hiding, managedFields: [{manager: MARK}]}
spec: {newField: {a: MARK, b: PIN_NUMBER}}
status: {containerStatuses: [{state: {terminated: {message: "panic: cannot use MARK\n\tKEY=MARK"}}}]}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: hiding, labels: {token: MARK}}, parameters: {restuserkey: MARK}}
---
{apiVersion: v1, kind: Secret, metadata: {name: cozystack-values}, data: {other: MARK0000}, stringData: {a: MARK}}
`

func TestNoCredentialReachesTheFile(t *testing.T) {
	places := string(must(os.ReadFile("testdata/hiding-places.yaml"))) + strings.ReplaceAll(moreHidingPlaces, "MARK0000", "YQ==")
	alphabets := []string{"abcdefghijklmnopqrstuvwxyz", "0123456789abcdef", "ABCDEFGHJKLMNPQRSTUVWXYZ234567", "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."}
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		var planted []string
		filled := regexp.MustCompile("MARK|PIN_NUMBER").ReplaceAllStringFunc(places, func(kind string) string {
			marker, alphabet := "x", alphabets[seed%uint64(len(alphabets))]
			for range 8 + random.IntN(24) {
				marker += string(alphabet[random.IntN(len(alphabet))])
			}
			if marker += "q"; kind == "PIN_NUMBER" {
				marker = fmt.Sprint(100_000 + random.Int64N(1e12))
			}
			planted = append(planted, marker)
			return marker
		})
		file := anyStandIn.ReplaceAllString(written(Contents{Objects: parse(filled)}), "")
		for _, marker := range planted {
			if before, _, found := strings.Cut(file, marker); found {
				t.Fatalf("seed %d: the snapshot holds %s after %s", seed, marker, before[max(0, len(before)-80):])
			}
		}
	}
}

func TestOrdinaryWordsAndSmallNumbersAreHiddenWhereTheyArePasswords(t *testing.T) {
	for _, field := range []string{
		`spec: {password: orchid}`, `spec: {pin: 777}`, `spec: {passwords: {admin: 777}}`, `spec: {env: {A: orchid}}`, `spec: {args: [orchid]}`,
		`spec: {settings: [{name: db.password, value: 777}]}`, `status: {message: "password=orchid"}`, `status: {message: "pin=777"}`,
		`status: {message: "cannot reach postgres://app:orchid@host"}`, `status: {message: '{"name":"A","value":"7777"}'}`,
	} {
		file := written(Contents{Objects: parse("{apiVersion: v1, kind: Namespace, metadata: {name: orchid}}\n---\napiVersion: a.example/v1\nkind: Any\n" + field)})
		if got := anyStandIn.ReplaceAllString(string(parse(file)[2].JSON), ""); strings.Contains(got, "orchid") || strings.Contains(got, "777") {
			t.Errorf("%s is saved as %s", field, got)
		}
	}
}

// In these, each HIDDEN must become a stand-in, and all else must stay.
const needed = `
apiVersion: v1
kind: Pod
metadata:
  name: p
  labels: {app: shop, example.org/tier: zebra, version: HIDDEN}
  annotations: {kubernetes.io/limit-ranger: "LimitRanger plugin set: memory limit for container c", helm.sh/hook: pre-install}
spec:
  imagePullSecrets: [{name: pull}]
  nodeSelector: {example.org/key: a}
  tolerations: [{key: dedicated, value: quokka, effect: NoSchedule}]
  containers:
  - name: c
    image: registry.example/app:1.2@sha256:0123456789012345678901234567890123456789012345678901234567890123
    args: [HIDDEN]
    env: [{name: A, value: HIDDEN}, {name: B, valueFrom: {secretKeyRef: {name: wombat-login, key: password}}}]
    ports: [{containerPort: 54321}]
    resources: {limits: {example.org/token: "1", memory: "1073741824"}}
  volumes: [{name: a, secret: {secretName: s, defaultMode: 420}}]
status:
  phase: Pending
  message: 'secret "wombat-login" not found: dial tcp 10.0.0.1:5432: connection refused (HIDDEN), requested: limits.memory=1073741824,pods=1'
---
{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {selector: {example.org/tier: zebra}, clusterIP: None, type: ClusterIP}}
---
{apiVersion: v1, kind: Node, metadata: {name: n1, labels: {vendor.example/rack: r17}}, status: {allocatable: {vendor.example/fpga: "2"}}}
---
{apiVersion: cdi.kubevirt.io/v1beta1, kind: DataVolume, metadata: {name: vm-disk-big-lemur}, status: {phase: ImportScheduled}}
---
apiVersion: cozystack.io/v1alpha1
kind: ApplicationDefinition
metadata: {name: d, annotations: {headroom.cozystack.io/requirements: 'rule: spec.tier == "platinum"'}}
spec:
  application:
    openAPISchema: '{"properties": {"flavour": {"enum": ["okapi"]}, "password": {"default": "<yours>"}, "maxZorbs": {"type": "integer"}}}'
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: r}
spec:
  interval: 5m
  kubeConfig: {secretRef: {name: admin, key: value}}
  valuesFrom: [{kind: Secret, name: s, valuesKey: values.yaml}]
  values:
    replicas: 2
    enabled: true
    flavour: okapi
    tier: platinum
    password: <yours>
    maxZorbs: 100000
    storageClass: replicatd
    version: v1.33
    disks: [{name: big-lemur}]
    gpus: [{name: vendor.example/fpga}]
    users: {HIDDEN: {password: HIDDEN}, admin: {password: ""}}
    nodeSelector: {disk: nvme4}
    external-secrets: {resources: {limits: {memory: 16GB, other.example/gpu: 1}}, replicas: 2}
`

func TestWhatChecksNeedIsKept(t *testing.T) {
	file := anyStandIn.ReplaceAllString(written(Contents{Objects: parse(strings.ReplaceAll(needed, "HIDDEN", "zq9xk2vw"))}), "HIDDEN")
	for i, want := range parse(needed) {
		if diff := cmp.Diff(must(decode(want.JSON)), must(decode(parse(file)[i+1].JSON))); diff != "" {
			t.Errorf("%s: %s", want, diff)
		}
	}
}

func TestAChartsDefaultsAndLiteralsAreKept(t *testing.T) {
	dir := t.TempDir()
	must(0, os.Mkdir(dir+"/templates", 0o700))
	for name, content := range map[string]string{
		"Chart.yaml": "{apiVersion: v2, name: c, version: 1.0.0}", "values.yaml": "zorb: hello there", "templates/a.yaml": `{{ if eq .Values.quux "tapir" }}{{ end }}`,
	} {
		must(0, os.WriteFile(dir+"/"+name, []byte(content), 0o600))
	}
	objects := parse(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: r}, spec: {values: {zorb: hello there, quux: tapir}}}`)
	archive := must(manifest.From(chartArchive{TypeMeta: ownType(cluster.ChartArchiveKind), Archive: must(chart.LoadPath(dir)).Archive}))
	if file := written(Contents{Objects: append(objects, archive)}); !strings.Contains(file, `{"quux":"tapir","zorb":"hello there"}`) {
		t.Errorf("with the chart: %s", file)
	}
	if file := written(Contents{Objects: objects}); strings.Contains(file, "tapir") || strings.Contains(file, "zorb") {
		t.Errorf("without the chart: %s", file)
	}
}

func TestStandInsAreEqualWithinOneFileOnly(t *testing.T) {
	contents := Contents{Objects: parse(`{apiVersion: a.example/v1, kind: Any, spec: {list: [zq9xk2vw, zq9xk2vw, zq9xk2vx]}}`)}
	first, second := anyStandIn.FindAllString(written(contents), -1), anyStandIn.FindAllString(written(contents), -1)
	if len(first) != 3 || first[0] != first[1] || first[0] == first[2] || first[0] == second[0] || !text.HasStandIn(first[0]) {
		t.Errorf("one file has %v, and the next %v", first, second)
	}
}

const withConfigMap = `
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: r}
spec:
  values: {token: inline-zq9}
  valuesFrom:
  - {kind: ConfigMap, name: c}
  - {kind: ConfigMap, name: c, valuesKey: zorb, targetPath: resources.memory}
  - {kind: ConfigMap, name: c, valuesKey: size, targetPath: db.password}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {values.yaml: "replicas: 2\ntoken: file-zq9", zorb: 2Gi, size: "12", other: unused-zq9}}
---
{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{args: [argument-zq9]}]}}`

func TestConfigMapsKeepTheirHarmlessValues(t *testing.T) {
	file := anyStandIn.ReplaceAllString(written(Contents{Objects: parse(withConfigMap)}), "HIDDEN")
	want := map[string]string{"values.yaml": `{"replicas":2,"token":"HIDDEN"}`, "zorb": "2Gi", "size": "HIDDEN", "other": "HIDDEN"}
	if diff := cmp.Diff(want, must(manifest.Decode[corev1.ConfigMap](parse(file)[2])).Data); diff != "" {
		t.Error(diff)
	}
}

func TestKeepValuesKeepsNothingElse(t *testing.T) {
	got := regexp.MustCompile(`[a-z]+-zq9`).FindAllString(written(Contents{Objects: parse(withConfigMap), KeepValues: true}), -1)
	if diff := cmp.Diff([]string{"inline-zq9", "file-zq9"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestPlatformValuesKeepTheirShape(t *testing.T) {
	secret := corev1.Secret{Data: map[string][]byte{"other": []byte("x"), "values.yaml": []byte(`
_cluster: {cpu-allocation-ratio: "10", root-host: example.org, oidc-enabled: "true", port: 6443, empty: "", scheduling: {key: zone}, users: {zq9xk2vw: {scheduling: a}}}
_namespace: {host: example.org, etcd: tenant-a}`)}}
	secret.APIVersion, secret.Kind, secret.Namespace, secret.Name = "v1", "Secret", "tenant-a", "cozystack-values"
	object := must(saved([]*manifest.Object{must(manifest.From(secret))}).Get(t.Context(), cluster.SecretKind, "tenant-a", "cozystack-values"))
	data := must(manifest.Decode[corev1.Secret](object)).Data
	want := `{"_cluster":{"cpu-allocation-ratio":"10","empty":"","oidc-enabled":"true","port":"HIDDEN","root-host":"HIDDEN",` +
		`"scheduling":{"key":"zone"},"users":{"HIDDEN":{"scheduling":"HIDDEN"}}},"_namespace":{"etcd":"tenant-a","host":"HIDDEN"}}`
	if got := anyStandIn.ReplaceAllString(string(data["values.yaml"]), "HIDDEN"); got != want || len(data) != 1 {
		t.Errorf("got %s of %d files", got, len(data))
	}
}
