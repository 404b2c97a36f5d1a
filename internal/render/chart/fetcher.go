package chart

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/cache"
)

const (
	fetchTimeout    = 30 * time.Second
	fetchCacheBytes = 64 * render.Mebibyte
	maxDownloads    = 8
	maxRedirects    = 5
	// failureLifetime is how long a failure is cached. It spares a struggling server, and is short so
	// that a recovery is noticed soon.
	failureLifetime = 2 * time.Second
)

// FetchError says why a chart could not be fetched. Its text names no address, so tenants may see it.
type FetchError struct {
	Message string
	// Cause is for the server's log, and may be nil.
	Cause error
}

func (e *FetchError) Error() string { return e.Message }
func (e *FetchError) Unwrap() error { return e.Cause }

// Fetcher downloads chart archives and keeps them by digest.
type Fetcher struct {
	client *http.Client
	slots  chan struct{}
	now    func() time.Time
	// loading lets one chart be parsed at a time, which bounds the memory that parsing takes.
	loading sync.Mutex

	// downloads runs one download at a time for each digest.
	downloads singleflight.Group

	mu       sync.Mutex
	charts   *cache.Sized[*render.Chart]
	failures *cache.Sized[*download]
}

// download is the outcome of one attempt to fetch a chart.
type download struct {
	url   string
	chart *render.Chart
	err   error
	ended time.Time
}

// NewFetcher returns a Fetcher with the default limits.
func NewFetcher() *Fetcher {
	return &Fetcher{
		client: &http.Client{
			// Sources are inside the cluster, so no proxy is used. Decompression is off because the
			// digest covers the bytes as sent.
			Transport:     &http.Transport{DisableCompression: true, IdleConnTimeout: time.Minute},
			CheckRedirect: stayOnHost,
		},
		slots:    make(chan struct{}, maxDownloads),
		now:      time.Now,
		charts:   cache.New[*render.Chart](fetchCacheBytes),
		failures: cache.New[*download](render.Mebibyte),
	}
}

func stayOnHost(request *http.Request, via []*http.Request) error {
	if first := via[0].URL; request.URL.Host != first.Host || request.URL.Scheme != first.Scheme {
		return &FetchError{Message: "the chart server redirected to another host"}
	}
	if len(via) > maxRedirects {
		return &FetchError{Message: "the chart server redirected too often"}
	}
	return nil
}

// Fetch returns the chart with that digest, downloading it unless it is cached. A download
// outlives ctx, so that a slow one still serves later requests. An error is a *FetchError.
func (f *Fetcher) Fetch(ctx context.Context, url, digest string) (*render.Chart, error) {
	if digest == "" {
		return nil, &FetchError{Message: "the chart's source gives no digest"}
	}
	for {
		if known := f.cached(url, digest); known != nil {
			return known.chart, known.err
		}
		select {
		case <-ctx.Done():
			return nil, &FetchError{Message: "the chart is still being downloaded", Cause: ctx.Err()}
		case result := <-f.downloads.DoChan(digest, func() (any, error) { return f.download(url, digest), nil }):
			// The shared download may have used another URL. If that one failed, try again with ours.
			if shared := result.Val.(*download); shared.err == nil || shared.url == url {
				return shared.chart, shared.err
			}
		}
	}
}

// cached returns the chart or a recent failure to fetch it, or else nil.
func (f *Fetcher) cached(url, digest string) *download {
	f.mu.Lock()
	defer f.mu.Unlock()
	if chart, ok := f.charts.Get(digest); ok {
		return &download{chart: chart}
	}
	if failed, ok := f.failures.Get(digest + url); ok && f.now().Sub(failed.ended) < failureLifetime {
		return failed
	}
	return nil
}

func (f *Fetcher) download(url, digest string) *download {
	// Another download may have ended since the caller looked.
	if known := f.cached(url, digest); known != nil {
		return known
	}
	chart, err := f.get(url, digest)
	outcome := &download{url: url, chart: chart, err: err, ended: f.now()}
	f.mu.Lock()
	defer f.mu.Unlock()
	if err != nil {
		f.failures.Add(digest+url, outcome, 0)
	} else {
		f.charts.Add(digest, chart, chart.Size())
	}
	return outcome
}

func (f *Fetcher) get(url, digest string) (*render.Chart, error) {
	ctx, cancel := context.WithTimeout(context.Background(), fetchTimeout)
	defer cancel()
	select {
	case f.slots <- struct{}{}:
		defer func() { <-f.slots }()
	case <-ctx.Done():
		return nil, transferError(ctx.Err())
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil || (request.URL.Scheme != "http" && request.URL.Scheme != "https") {
		return nil, &FetchError{Message: "the chart's source gives no HTTP address", Cause: err}
	}
	response, err := f.client.Do(request)
	if err != nil {
		return nil, transferError(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, &FetchError{Message: fmt.Sprintf("the chart server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))}
	}
	if response.ContentLength > MaxArchiveBytes {
		return nil, &FetchError{Message: errArchiveTooLarge.Error()}
	}
	archive, err := io.ReadAll(io.LimitReader(response.Body, MaxArchiveBytes+1))
	if err != nil {
		return nil, transferError(err)
	}
	f.loading.Lock()
	defer f.loading.Unlock()
	chart, err := Load(archive, digest)
	if err != nil {
		return nil, &FetchError{Message: err.Error()}
	}
	return chart, nil
}

func transferError(err error) error {
	if worded, ok := errors.AsType[*FetchError](err); ok {
		return worded
	}
	message := "the chart server could not be reached"
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		message = fmt.Sprintf("the chart took more than %s to download", fetchTimeout)
	case errors.Is(err, io.ErrUnexpectedEOF):
		message = "the chart's download was cut short"
	}
	return &FetchError{Message: message, Cause: err}
}
