package web

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cli/checker"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
	"github.com/headroom-k8s/headroom/internal/render/chart"
	"github.com/headroom-k8s/headroom/internal/render/worker"
)

func TestMain(m *testing.M) {
	worker.ServeIfWorker()
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// testSnapshot is testdata's cluster with the example catalogue, after replacing pairs of texts in it.
func testSnapshot(replacements ...string) *cluster.Snapshot {
	text := strings.NewReplacer(replacements...).Replace(string(must(os.ReadFile("testdata/cluster.yaml"))))
	objects := must(manifest.Parse("cluster.yaml", []byte(text)))
	return must(cluster.NewSnapshot(append(objects, must(manifest.Read([]string{"../../../examples/definitions"}, nil))...)))
}

// clusterOver returns a Cluster that runs the real checks and the real diagnosis on a snapshot.
func clusterOver(t *testing.T, snapshot *cluster.Snapshot) *Cluster {
	local := checker.NewLocal(snapshot, checker.Options{Charts: []preflight.LocalChart{
		{Key: "VllmInference", Chart: must(chart.LoadPath("../../../examples/charts/vllm"))},
		{Key: "Database", Chart: must(chart.LoadPath("../../../examples/charts/database"))},
	}})
	t.Cleanup(local.Close)
	return &Cluster{
		Name: "example", Namespace: "default", AllNamespaces: true, Reader: snapshot, Check: local.Check, Capacity: local.Capacity,
		Now: func() time.Time { return time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC) },
		TailLog: func(context.Context, v1alpha1.ContainerRef) (string, error) {
			return "INFO loading weights, shard 2 of 4\nINFO loading weights, shard 3 of 4\n", nil
		},
	}
}

// serve returns the page's address.
func serve(t *testing.T, c *Cluster) string {
	server := must(Listen(c, 0))
	go func() { _ = server.Serve(t.Context()) }()
	return server.URL()
}

// swappableReader lets a test replace the cluster, fail reads or forbid them while the page is open.
type swappableReader struct {
	snapshot atomic.Pointer[cluster.Snapshot]
	down     atomic.Bool
	// only, when set, is the one namespace that may be listed.
	only string
}

func (c *swappableReader) Get(ctx context.Context, kind schema.GroupKind, namespace, name string) (*manifest.Object, error) {
	return c.snapshot.Load().Get(ctx, kind, namespace, name)
}

func (c *swappableReader) List(ctx context.Context, kind schema.GroupKind, namespace string) ([]*manifest.Object, error) {
	if c.down.Load() {
		return nil, fmt.Errorf("%w: connection refused", cluster.ErrUnknown)
	}
	if c.only != "" && namespace != c.only {
		return nil, fmt.Errorf("%w: %w", cluster.ErrUnknown, apierrors.NewForbidden(schema.GroupResource{Resource: kind.Kind}, "", errors.New("not yours")))
	}
	return c.snapshot.Load().List(ctx, kind, namespace)
}

func changeable(c *Cluster) *swappableReader {
	reader := &swappableReader{}
	reader.snapshot.Store(c.Reader.(*cluster.Snapshot))
	c.Reader = reader
	return reader
}
