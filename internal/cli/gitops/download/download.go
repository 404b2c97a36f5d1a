// Package download gets charts from Helm repositories and OCI registries, with Helm's own clients and credentials.
package download

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/opencontainers/go-digest"
	helmcli "helm.sh/helm/v4/pkg/cli"

	"github.com/headroom-k8s/headroom/internal/render"
)

const (
	requestTimeout = time.Minute
	// maxResponseBytes is twice source-controller's limit on an index.
	maxResponseBytes = 100 * render.Mebibyte
)

var errTooLarge = errors.New("the answer is larger than " + render.FormatLimit(maxResponseBytes))

// Client downloads each index, list of tags and archive once. It is safe for concurrent use.
type Client struct {
	settings *helmcli.EnvSettings
	cache    cache
	// transport is a plain one that hands every request to a boundedTransport, as Helm takes no other type.
	transport *http.Transport

	indexes    once[*index]
	tags       once[[]string]
	archives   once[[]byte]
	registries once[*registryClient]
}

// New returns a Client whose requests end with ctx. It keeps archives in cacheDir, unless that is empty.
func New(ctx context.Context, cacheDir string) *Client {
	bounded := boundedTransport{ctx: ctx, next: &http.Transport{Proxy: http.ProxyFromEnvironment, DisableCompression: true}}
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetHTTP1(true)
	transport.RegisterProtocol("http", bounded)
	transport.RegisterProtocol("https", bounded)
	return &Client{settings: helmcli.New(), cache: cache(cacheDir), transport: transport}
}

// boundedTransport adds what Helm's clients lack: cancellation, and a limit on the size of an answer.
type boundedTransport struct {
	ctx  context.Context
	next http.RoundTripper
}

func (t boundedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithTimeout(t.ctx, requestTimeout)
	response, err := t.next.RoundTrip(request.WithContext(ctx))
	if err != nil {
		cancel()
		return nil, err
	}
	response.Body = &boundedBody{ReadCloser: response.Body, cancel: cancel}
	return response, nil
}

// Bounded wraps a transport so that its requests end with ctx, and are limited in time and size.
func Bounded(ctx context.Context, next http.RoundTripper) http.RoundTripper {
	return boundedTransport{ctx: ctx, next: next}
}

type boundedBody struct {
	io.ReadCloser
	read   int
	cancel context.CancelFunc
}

func (b *boundedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.read += n; b.read > maxResponseBytes {
		return n, errTooLarge
	}
	return n, err
}

func (b *boundedBody) Close() error {
	defer b.cancel()
	return b.ReadCloser.Close()
}

// once computes the value of each key once, failures included.
type once[V any] struct{ results sync.Map }

func (o *once[V]) get(key string, compute func() (V, error)) (V, error) {
	result, _ := o.results.LoadOrStore(key, sync.OnceValues(compute))
	return result.(func() (V, error))()
}

// A cache is a directory of files named by their digests. A file that does not match its name counts as absent.
type cache string

func (c cache) path(sum digest.Digest) string {
	return filepath.Join(string(c), sum.Algorithm().String()+"-"+sum.Encoded())
}

func (c cache) get(sum digest.Digest) ([]byte, bool) {
	if c == "" || sum.Validate() != nil {
		return nil, false
	}
	data, err := os.ReadFile(c.path(sum))
	return data, err == nil && sum.Algorithm().FromBytes(data) == sum
}

// put verifies data and keeps it. A cache that cannot be written only costs another download.
func (c cache) put(sum digest.Digest, data []byte) error {
	if err := sum.Validate(); err != nil {
		return fmt.Errorf("its digest cannot be verified: %w", err)
	}
	if sum.Algorithm().FromBytes(data) != sum {
		return errors.New("the archive does not match its digest")
	}
	if c != "" && os.MkdirAll(string(c), 0o700) == nil {
		if draft, err := os.CreateTemp(string(c), ".draft-"); err == nil {
			defer os.Remove(draft.Name())
			if _, err := draft.Write(data); errors.Join(err, draft.Close()) == nil {
				_ = os.Rename(draft.Name(), c.path(sum))
			}
		}
	}
	return nil
}
