package web

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
)

func send(t *testing.T, method, address, body string, headers map[string]string) (int, string) {
	t.Helper()
	request := must(http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body)))
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	request.Host = headers["Host"]
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if response.Header.Get("Content-Security-Policy") != contentPolicy {
		t.Errorf("%s has no content policy", address)
	}
	return response.StatusCode, strings.TrimSpace(string(must(io.ReadAll(response.Body))))
}

func post(t *testing.T, address string, body map[string]string) (int, string) {
	return send(t, http.MethodPost, address, string(must(json.Marshal(body))), nil)
}

func TestOnlyThePageItselfIsAnswered(t *testing.T) {
	page := serve(t, clusterOver(t, testSnapshot()))
	root := "http://" + must(url.Parse(page)).Host + "/"
	for _, c := range []struct {
		method, address, header, value string
		want                           int
	}{
		{"GET", page, "Host", "localhost:8000", 200},
		{"GET", page, "Host", "[::1]:8000", 200},
		{"GET", strings.TrimSuffix(page, "/"), "Host", "", 200},
		{"GET", page, "Host", "example.com", 421},
		{"GET", page + "api/context", "Host", "127.0.0.1.example.com:8000", 421},
		{"GET", root, "Host", "", 404},
		{"GET", root + "api/context", "Host", "", 404},
		{"GET", root + "guess/api/context", "Host", "", 404},
		{"POST", page + "api/check", "Origin", "http://example.com", 403},
		{"DELETE", page + "api/application", "Host", "", 405},
	} {
		if got, _ := send(t, c.method, c.address, "", map[string]string{c.header: c.value}); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestMistakesInAnOrderAreNamed(t *testing.T) {
	address := serve(t, clusterOver(t, testSnapshot())) + "api/check"
	for _, c := range [][3]string{
		{"spec", "a: 1\nb: c: d", "the spec is not YAML: line 2: mapping values are not allowed in this context"},
		{"spec", "a: 1\na: 2", "the spec is not YAML: unmarshal errors:\n  line 2: key \"a\" already set in map"},
		{"spec", "- a", "the spec must be an object, not a list"},
		{"spec", "a: 1\n---\nb: 2", "the spec has a second document: remove the line with ---"},
		{"spec", "apiVersion: v1\nkind: Pod", "this is a whole manifest: keep only what is under its spec"},
		{"spec", strings.Repeat("#", maxRequestBytes), "the spec is larger than 2 MiB"},
		{"name", "My App", `"My App" is not a name: use lower-case letters, digits and hyphens`},
		{"namespace", "", `the namespace "" is not a name: use lower-case letters, digits and hyphens`},
	} {
		order := map[string]string{"kind": "Database", "namespace": "tenant-ml", "name": "a"}
		order[c[0]] = c[1]
		if status, got := post(t, address, order); status != http.StatusBadRequest || got != c[2] {
			t.Errorf("got %d %q, want %q", status, got, c[2])
		}
	}
}

func TestSuggestionChangesOneValueAndKeepsTheRest(t *testing.T) {
	address := serve(t, clusterOver(t, testSnapshot())) + "api/suggestion"
	for _, c := range []struct{ spec, field, value, want string }{
		{"# mine\nz: 1\nresources:\n  memory: 16Gi # big\na: '2'\n", "spec.resources.memory", "8Gi", "# mine\nz: 1\nresources:\n  memory: 8Gi # big\na: '2'\n"},
		{"\ufeffreplicas: 5\r\n---\r\n", "spec.replicas", "2", "replicas: 2\n"},
		{"replicas: three", "spec.replicas", "3", "replicas: 3\n"},
		{"", "spec.resources.cpu", "500m", "resources:\n  cpu: 500m\n"},
		{"# nothing yet", "spec.replicas", "1", "# nothing yet\nreplicas: 1\n"},
		{"resources: {}", "spec.resources.cpu", "2", "resources:\n  cpu: 2\n"},
		{"storage: {storageClass: x}", "spec.storage.storageClass", "123", "storage: {storageClass: \"123\"}\n"},
		{"pools:\n  - limits: {nvidia.com/gpu: 4}", "spec.pools[0].limits[nvidia.com/gpu]", "1", "pools:\n  - limits: {nvidia.com/gpu: 1}\n"},
		{"a: &size {memory: 4Gi}\nb: *size", "spec.a.memory", "1Gi", "a: &size {memory: 1Gi}\nb:\n  memory: 4Gi\n"},
	} {
		_, body := post(t, address, map[string]string{"kind": "VllmInference", "spec": c.spec, "field": c.field, "value": c.value})
		var got editedSpec
		if err := json.Unmarshal([]byte(body), &got); err != nil || got.Spec != c.want {
			t.Errorf("%q: got %s, want %q", c.spec, body, c.want)
		}
	}
}

func TestBarsSplitAnOrderOnlyWhereComponentsAccountForIt(t *testing.T) {
	components := []v1alpha1.Component{
		{Name: "db", Count: 2, Each: map[string]string{"limits.memory": "2Gi"}},
		{Name: "hook", Count: 1, Each: map[string]string{"limits.memory": "2Gi"}, Transient: true},
	}
	got := barsOf(v1alpha1.Result{Components: components, Quotas: []v1alpha1.QuotaUse{
		{Quota: "update", Key: "limits.memory", Hard: "8Gi", Used: "0", Order: "1Gi", Left: "7Gi"},
		{Quota: "new", Key: "limits.memory", Hard: "4Gi", Used: "1Gi", Pending: "1Gi", Order: "6Gi", Left: "-4Gi"},
		{Quota: "none", Key: "pods", Hard: "0", Used: "0", Order: "0", Left: "0"},
	}})
	want := []bar{
		{Quota: "new", Key: "limits.memory", Hard: "4Gi", Left: "4Gi", Over: true, Limit: 0.5, Parts: []part{
			{"used", "in use", "1Gi", 0.125}, {"pending", "pending", "1Gi", 0.125}, {"order", "db", "4Gi", 0.5}, {"order", "while it installs", "2Gi", 0.25}}},
		{Quota: "update", Key: "limits.memory", Hard: "8Gi", Left: "7Gi", Limit: 1, Parts: []part{{"order", "this order", "1Gi", 0.125}}},
		{Quota: "none", Key: "pods", Hard: "0", Left: "0", Limit: 1, Parts: []part{}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}
