package sandbox

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"path"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ChartFault is how the chart server misbehaves.
type ChartFault int32

// The chart server's faults.
const (
	ChartsHealthy ChartFault = iota
	// ChartsDown drops each connection.
	ChartsDown
	// ChartsSlow answers nothing until the fault is lifted.
	ChartsSlow
	// ChartsCorrupt serves a valid archive that does not have the published digest.
	ChartsCorrupt
)

// ChartServer serves chart archives over plain HTTP, as Flux's source controller does.
type ChartServer struct {
	URL      string
	archives sync.Map
	fault    atomic.Int32
}

func newChartServer(ctx context.Context, host string) (*ChartServer, error) {
	listener, err := net.Listen("tcp", host+":0")
	if err != nil {
		return nil, err
	}
	charts := &ChartServer{URL: "http://" + listener.Addr().String()}
	server := &http.Server{Handler: http.HandlerFunc(charts.serve), ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	context.AfterFunc(ctx, func() { _ = server.Close() })
	return charts, nil
}

// SetFault applies to every download from now on.
func (c *ChartServer) SetFault(fault ChartFault) { c.fault.Store(int32(fault)) }

func (c *ChartServer) has(fault ChartFault) bool { return c.fault.Load() == int32(fault) }

func (c *ChartServer) serve(w http.ResponseWriter, r *http.Request) {
	for c.has(ChartsSlow) && r.Context().Err() == nil {
		time.Sleep(50 * time.Millisecond)
	}
	archive, found := c.archives.Load(r.URL.Path)
	switch {
	case c.has(ChartsDown):
		panic(http.ErrAbortHandler)
	case !found:
		http.NotFound(w, r)
	case c.has(ChartsCorrupt):
		wrong := Chart(map[string]string{"templates/wrong.yaml": `{{ fail "this archive has the wrong digest" }}`})
		_, _ = w.Write(infallible(Archive("wrong", wrong)))
	default:
		_, _ = w.Write(archive.([]byte))
	}
}

// PublishArchive serves an archive and makes a ready Flux source for it. The kind is
// ExternalArtifact, HelmChart or OCIRepository.
func (s *Sandbox) PublishArchive(kind, namespace, name string, archive []byte) error {
	digest := fmt.Sprintf("%x", sha256.Sum256(archive))
	file := "/" + digest + ".tgz"
	s.Charts.archives.Store(file, archive)

	const apiVersion = "source.toolkit.fluxcd.io/v1"
	if err := s.Apply(fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {namespace: %s, name: %s}\nspec: {}", apiVersion, kind, namespace, name)); err != nil {
		return err
	}
	source, err := s.Get(apiVersion, kind, namespace, name)
	if err != nil {
		return err
	}
	status := fmt.Appendf(nil, `{"status": {"observedGeneration": %[1]d,
		"artifact": {"url": %[2]q, "path": %[3]q, "digest": %[4]q, "revision": %[4]q, "size": %[5]d, "lastUpdateTime": %[6]q},
		"conditions": [{"type": "Ready", "status": "True", "reason": "Succeeded", "message": "stored artifact",
			"observedGeneration": %[1]d, "lastTransitionTime": %[6]q}]}}`,
		source.GetGeneration(), s.Charts.URL+file, file[1:], "sha256:"+digest, len(archive), time.Now().UTC().Format(time.RFC3339))
	return s.Client.Status().Patch(s.ctx, source, client.RawPatch(types.MergePatchType, status))
}

// Archive packs a chart under a top directory, following symbolic links.
func Archive(top string, chart fs.FS) ([]byte, error) {
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	writer := tar.NewWriter(compressed)
	err := errors.Join(pack(writer, chart, top, "."), writer.Close(), compressed.Close())
	return archive.Bytes(), err
}

func pack(writer *tar.Writer, chart fs.FS, top, name string) error {
	info, err := fs.Stat(chart, name)
	if err != nil {
		return err
	}
	if info.IsDir() {
		entries, err := fs.ReadDir(chart, name)
		for _, entry := range entries {
			err = errors.Join(err, pack(writer, chart, top, path.Join(name, entry.Name())))
		}
		return err
	}
	content, err := fs.ReadFile(chart, name)
	if err != nil {
		return err
	}
	if err := writer.WriteHeader(&tar.Header{Name: path.Join(top, name), Mode: 0o644, Size: int64(len(content))}); err != nil {
		return err
	}
	_, err = writer.Write(content)
	return err
}
