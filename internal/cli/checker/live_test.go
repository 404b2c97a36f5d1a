package checker

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
)

func check(t *testing.T, text string, server http.HandlerFunc) (*v1alpha1.Report, error) {
	t.Helper()
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		server(w, r)
	}))
	defer api.Close()
	objects, err := manifest.Parse("f.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	live, err := NewLive(&rest.Config{Host: api.URL})
	if err != nil {
		t.Fatal(err)
	}
	return live.Check(t.Context(), preflight.Bundle{Objects: objects, Namespace: "own"})
}

const twoNamespaces = `apiVersion: apps.cozystack.io/v1alpha1
kind: Database
metadata: {name: db}
spec:
  size: 1Gi
---
apiVersion: apps.cozystack.io/v1alpha1
kind: Database
metadata: {name: db, namespace: other}
spec:
  size: 2Gi
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}}
---
{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {password: hunter2}}`

func TestOneDryRunReviewForEachNamespace(t *testing.T) {
	var requests []string
	report, err := check(t, twoNamespaces, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var review v1alpha1.Review
		if err := json.Unmarshal(body, &review); err != nil || strings.Contains(string(body), "hunter2") {
			t.Errorf("sent %s: %v", body, err)
		}
		requests = append(requests, fmt.Sprint(r.Method, " ", r.URL, " ", len(review.Spec.Objects)))
		review.Status = &v1alpha1.Report{Verdict: v1alpha1.VerdictWarn, Results: []v1alpha1.Result{
			{Kind: "Database", Namespace: review.Namespace, Name: "db", Findings: []v1alpha1.Finding{{Field: "spec.size"}}},
		}}
		_ = json.NewEncoder(w).Encode(review)
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, result := range report.Results {
		requests = append(requests, fmt.Sprintf("%s %s:%d", result.Namespace, result.Findings[0].File, result.Findings[0].Line))
	}
	want := []string{
		"POST /apis/headroom.cozystack.io/v1alpha1/namespaces/other/reviews?dryRun=All 2",
		"POST /apis/headroom.cozystack.io/v1alpha1/namespaces/own/reviews?dryRun=All 3",
		"other f.yaml:11", "own f.yaml:5",
	}
	if diff := cmp.Diff(want, requests); diff != "" {
		t.Error(diff)
	}
}

func TestATenantIsReviewedWithTheOrdersInIt(t *testing.T) {
	const object = "---\n{apiVersion: apps.cozystack.io/v1alpha1, kind: %s, metadata: {name: %s, namespace: %s}}\n"
	bundle := fmt.Sprintf(strings.Repeat(object, 5), "Tenant", "root", "tenant-root", "Tenant", "c", "tenant-root", "Tenant", "d", "tenant-c",
		"Database", "db", "tenant-c-d", "Database", "db", "tenant-e")
	var requests []string
	_, err := check(t, bundle, func(w http.ResponseWriter, r *http.Request) {
		var review v1alpha1.Review
		_ = json.NewDecoder(r.Body).Decode(&review)
		requests = append(requests, fmt.Sprint(review.Namespace, " ", len(review.Spec.Objects)))
		review.Status = &v1alpha1.Report{Verdict: v1alpha1.VerdictAllow}
		_ = json.NewEncoder(w).Encode(review)
	})
	if diff := cmp.Diff([]string{"tenant-e 1", "tenant-root 4"}, requests); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestNoReportIsAnError(t *testing.T) {
	const status = `{"apiVersion":"v1","kind":"Status","status":"Failure","code":%d,%s}`
	for want, answer := range map[string]struct {
		code int
		body string
	}{
		"the cluster gave no report: Headroom's webhook for Reviews is not registered":                      {201, `{"kind":"Review"}`},
		"the cluster serves no Reviews: install Headroom there, or check against a snapshot with --cluster": {404, fmt.Sprintf(status, 404, `"reason":"NotFound"`)},
		"namespace other does not exist":                        {404, fmt.Sprintf(status, 404, `"reason":"NotFound","details":{"kind":"namespaces"}`)},
		"no report for namespace other: failed calling webhook": {500, fmt.Sprintf(status, 500, `"message":"failed calling webhook"`)},
	} {
		_, err := check(t, twoNamespaces, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(answer.code)
			_, _ = io.WriteString(w, answer.body)
		})
		if fmt.Sprint(err) != want {
			t.Errorf("got  %v\nwant %s", err, want)
		}
	}
}

func TestBundlesPastTheLimitsAreNotSent(t *testing.T) {
	const pod = `{"apiVersion":"v1","kind":"Pod","metadata":{"name":"p"},"spec":{"hostname":%q}}`
	for want, text := range map[string]string{
		"namespace own: 2001 objects are more than the 2000 that a Review holds: check fewer, or use --cluster":   strings.Repeat(pod, 2001),
		"namespace own: the objects are larger than the 2 MiB that a Review holds: check fewer, or use --cluster": fmt.Sprintf(pod, strings.Repeat("x", maxReviewBytes)),
	} {
		_, err := check(t, strings.ReplaceAll(text, "%q", `""`), func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") })
		if fmt.Sprint(err) != want {
			t.Errorf("got  %v\nwant %s", err, want)
		}
	}
}
