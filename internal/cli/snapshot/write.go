package snapshot

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
	"github.com/headroom-k8s/headroom/internal/terminal"
)

// AddCharts downloads the chart of every source, and returns an error for each one that it could not get.
func (c *Contents) AddCharts(ctx context.Context, charts preflight.Charts) []error {
	var sources []*manifest.Object
	seen := map[string]bool{}
	for _, object := range c.Objects {
		if !slices.Contains(cluster.ChartSourceKinds, object.GroupKind()) {
			continue
		}
		if artifact, ok := application.ArtifactOf(object); ok && !seen[artifact.Digest] {
			seen[artifact.Digest] = true
			sources = append(sources, object)
		}
	}
	archives, failures := make([]*manifest.Object, len(sources)), make([]error, len(sources))
	var downloads errgroup.Group
	downloads.SetLimit(parallelReads)
	for i, source := range sources {
		downloads.Go(func() error {
			archives[i], failures[i] = download(ctx, charts, source)
			return nil
		})
	}
	_ = downloads.Wait() // Each failure has its own slot.
	c.Objects = append(c.Objects, slices.DeleteFunc(archives, func(archive *manifest.Object) bool { return archive == nil })...)
	return slices.DeleteFunc(failures, func(err error) bool { return err == nil })
}

func download(ctx context.Context, charts preflight.Charts, source *manifest.Object) (*manifest.Object, error) {
	artifact, _ := application.ArtifactOf(source)
	chart, err := charts.Fetch(ctx, artifact.URL, artifact.Digest)
	if err != nil {
		return nil, fmt.Errorf("%s in %s: %w", source, source.Meta.Namespace, err)
	}
	return manifest.From(chartArchive{
		TypeMeta: ownType(cluster.ChartArchiveKind), ObjectMeta: metav1.ObjectMeta{Name: artifact.Digest}, Archive: chart.Archive,
	})
}

// WriteJSON writes the contents, scrubbed, as a List with one item a line.
func (c *Contents) WriteJSON(w io.Writer) error {
	return c.write(w, layout{
		open: `{"apiVersion":"v1","kind":"List","items":[` + "\n", between: ",\n", end: "\n]}\n",
		encode: func(item []byte) ([]byte, error) { return item, nil },
	})
}

// WriteYAML writes the contents, scrubbed, as one document an item.
func (c *Contents) WriteYAML(w io.Writer) error {
	return c.write(w, layout{between: "---\n", encode: terminal.JSONToYAML})
}

type layout struct {
	open, between, end string
	encode             func(item []byte) ([]byte, error)
}

func (c *Contents) write(w io.Writer, l layout) error {
	// A bufio.Writer keeps its first error for Flush.
	out := bufio.NewWriter(w)
	put := func(before string, item any) error {
		encoded, err := json.Marshal(item)
		if err == nil {
			encoded, err = l.encode(encoded)
		}
		_, _ = out.WriteString(before)
		_, _ = out.Write(encoded)
		return err
	}
	if err := put(l.open, c.Header); err != nil {
		return err
	}
	scrubber := newScrubber(c)
	for _, object := range c.Objects {
		item, err := scrubber.scrub(object)
		if err == nil {
			err = put(l.between, item)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", object, err)
		}
	}
	_, _ = out.WriteString(l.end)
	return out.Flush()
}
