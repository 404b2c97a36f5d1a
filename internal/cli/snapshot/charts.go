package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"regexp"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/chart"
)

const proxyTimeout = 30 * time.Second

// chartArchive is a chart in a snapshot. Its name is its digest.
type chartArchive struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Archive           []byte `json:"archive"`
}

// SavedCharts serves the charts in a snapshot. It never uses the network.
type SavedCharts struct {
	snapshot cluster.Reader
	loaded   sync.Map
}

// NewSavedCharts returns the charts of a snapshot.
func NewSavedCharts(snapshot cluster.Reader) *SavedCharts { return &SavedCharts{snapshot: snapshot} }

// Fetch returns the chart with a digest.
func (s *SavedCharts) Fetch(ctx context.Context, _, digest string) (*render.Chart, error) {
	if loaded, found := s.loaded.Load(digest); found {
		return loaded.(*render.Chart), nil
	}
	object, err := s.snapshot.Get(ctx, cluster.ChartArchiveKind, "", digest)
	if err != nil || object == nil {
		return nil, &chart.FetchError{Message: "the snapshot does not hold the chart (give it with --chart)", Cause: err}
	}
	saved, err := manifest.Decode[chartArchive](object)
	var loaded *render.Chart
	if err == nil {
		loaded, err = chart.Load(saved.Archive, digest)
	}
	if err != nil {
		return nil, &chart.FetchError{Message: "the snapshot's copy of the chart is damaged", Cause: err}
	}
	s.loaded.Store(digest, loaded)
	return loaded, nil
}

// serviceHost matches name.namespace.svc, with or without the cluster's domain.
var serviceHost = regexp.MustCompile(`^([a-z0-9-]+)\.([a-z0-9-]+)\.svc(\.|$)`)

// RemoteCharts downloads charts from outside a cluster, where its Services' names do not resolve.
type RemoteCharts struct {
	services corev1client.ServicesGetter
	direct   preflight.Charts
	proxied  sync.Map
}

// NewRemoteCharts returns a downloader that reaches Services through the API server's proxy.
func NewRemoteCharts(config *rest.Config) (*RemoteCharts, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &RemoteCharts{services: client, direct: chart.NewFetcher()}, nil
}

// Fetch returns the chart with a digest, which is verified.
func (r *RemoteCharts) Fetch(ctx context.Context, address, digest string) (*render.Chart, error) {
	if loaded, found := r.proxied.Load(digest); found {
		return loaded.(*render.Chart), nil
	}
	parsed, err := url.Parse(address)
	if err != nil || digest == "" || !serviceHost.MatchString(parsed.Hostname()) {
		return r.direct.Fetch(ctx, address, digest)
	}
	loaded, proxyErr := r.throughProxy(ctx, parsed, digest)
	if proxyErr == nil {
		r.proxied.Store(digest, loaded)
		return loaded, nil
	}
	// A runner inside the cluster reaches the Service itself, and needs no right to the proxy.
	if loaded, err = r.direct.Fetch(ctx, address, digest); err != nil {
		message := fmt.Sprintf("%v, and through the API server's proxy: %v", err, proxyErr)
		return nil, &chart.FetchError{Message: message, Cause: errors.Join(err, proxyErr)}
	}
	return loaded, nil
}

func (r *RemoteCharts) throughProxy(ctx context.Context, address *url.URL, digest string) (*render.Chart, error) {
	if address.Scheme != "http" || path.Clean(address.Path) != address.Path {
		return nil, errors.New("the address is not a plain HTTP one")
	}
	ctx, cancel := context.WithTimeout(ctx, proxyTimeout)
	defer cancel()
	host := serviceHost.FindStringSubmatch(address.Hostname())
	body, err := r.services.Services(host[2]).ProxyGet(address.Scheme, host[1], cmp.Or(address.Port(), "80"), address.Path, nil).Stream(ctx)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	archive, err := io.ReadAll(io.LimitReader(body, chart.MaxArchiveBytes+1))
	if err != nil {
		return nil, err
	}
	return chart.Load(archive, digest)
}
