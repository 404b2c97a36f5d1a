package chart

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/rendertest"
)

func serve(t *testing.T, handler http.HandlerFunc) (url string, requests *atomic.Int32) {
	requests = new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

func TestOneDownloadOutlivesItsCaller(t *testing.T) {
	chart, fetcher, release := rendertest.Chart(t, nil), NewFetcher(), make(chan struct{})
	url, requests := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		<-release
		_, _ = w.Write(chart.Archive)
	})
	impatient, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := fetcher.Fetch(impatient, url, chart.Digest)
	rendertest.WantError(t, err, "the chart is still being downloaded")
	var all sync.WaitGroup
	for range 10 {
		all.Go(func() {
			if got, err := fetcher.Fetch(t.Context(), url, chart.Digest); err != nil || got.Name != "app" {
				t.Error(err)
			}
		})
	}
	close(release)
	all.Wait()
	_, err = fetcher.Fetch(impatient, url+"/moved", chart.Digest)
	if err != nil || requests.Load() != 1 {
		t.Errorf("%d requests, error = %v", requests.Load(), err)
	}
}

func TestFetchErrors(t *testing.T) {
	chart := rendertest.Chart(t, nil)
	elsewhere, reached := serve(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(chart.Archive) })
	url, _ := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/chart":
			_, _ = w.Write(chart.Archive)
		case "/moved":
			http.Redirect(w, r, "/chart", http.StatusFound)
		case "/away":
			http.Redirect(w, r, elsewhere, http.StatusFound)
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/wrong":
			_, _ = w.Write([]byte("something else"))
		case "/huge":
			w.Header().Set("Content-Length", strconv.Itoa(MaxArchiveBytes+1))
		case "/endless":
			for err := error(nil); err == nil; {
				_, err = w.Write(make([]byte, render.Mebibyte))
			}
		case "/short":
			w.Header().Set("Content-Length", "100")
		case "/hangup":
			panic(http.ErrAbortHandler)
		default:
			http.NotFound(w, r)
		}
	})
	fetcher := NewFetcher()
	for address, want := range map[string]string{
		url + "/away":    "the chart server redirected to another host",
		url + "/loop":    "the chart server redirected too often",
		url + "/wrong":   "the chart archive does not match its digest",
		url + "/huge":    "the chart archive is larger than 16Mi",
		url + "/endless": "the chart archive is larger than 16Mi",
		url + "/short":   "the chart's download was cut short",
		url + "/hangup":  "the chart server could not be reached",
		url + "/absent":  "the chart server answered 404 Not Found",
		"file:///chart":  "the chart's source gives no HTTP address",
	} {
		_, err := fetcher.Fetch(t.Context(), address, chart.Digest)
		rendertest.WantError(t, err, want)
	}
	_, err := fetcher.Fetch(t.Context(), url+"/chart", "")
	rendertest.WantError(t, err, "the chart's source gives no digest")
	if _, err := fetcher.Fetch(t.Context(), url+"/moved", chart.Digest); err != nil || reached.Load() != 0 {
		t.Errorf("error = %v, %d requests reached the other host", err, reached.Load())
	}
}

func TestFailuresAreRememberedBriefly(t *testing.T) {
	chart, fetcher, now := rendertest.Chart(t, nil), NewFetcher(), time.Now()
	fetcher.now = func() time.Time { return now }
	var up atomic.Bool
	url, requests := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if !up.Swap(true) {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		_, _ = w.Write(chart.Archive)
	})
	for range 3 {
		_, err := fetcher.Fetch(t.Context(), url, chart.Digest)
		rendertest.WantError(t, err, "the chart server answered 503 Service Unavailable")
	}
	now = now.Add(failureLifetime)
	if _, err := fetcher.Fetch(t.Context(), url, chart.Digest); err != nil || requests.Load() != 2 {
		t.Errorf("%d requests, error = %v", requests.Load(), err)
	}
}
