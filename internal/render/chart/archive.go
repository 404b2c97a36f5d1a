// Package chart loads charts from archives, directories and Flux's artifact server.
package chart

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"sigs.k8s.io/yaml"

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/text"
)

const (
	// MaxArchiveBytes is the size of the largest chart archive that Load accepts.
	MaxArchiveBytes  = 16 * render.Mebibyte
	maxExpandedBytes = 64 * render.Mebibyte
	maxFiles         = 20_000
	maxPathBytes     = 1024
	maxArchiveDepth  = 8
	// maxYAMLBytes bounds the files that the server parses itself, since parsing takes a hundred times their size.
	maxYAMLBytes = render.Mebibyte
)

var (
	errArchiveTooLarge = errors.New("the chart archive is larger than " + render.FormatLimit(MaxArchiveBytes))
	errExpandsTooFar   = errors.New("the chart's files are larger than " + render.FormatLimit(maxExpandedBytes) + " in all")
	errTooManyFiles    = fmt.Errorf("the chart has more than %d files", maxFiles)
)

// keptFiles are those that a Chart is made from, with their largest sizes.
var keptFiles = map[string]int64{"Chart.yaml": maxYAMLBytes, "values.yaml": maxYAMLBytes, "values.schema.json": render.MaxValuesBytes}

// Load verifies and opens a chart archive. An empty digest is computed instead of checked.
// It runs in the server, so it streams the archive and leaves the templates to the workers.
func Load(archive []byte, digest string) (*render.Chart, error) {
	if len(archive) > MaxArchiveBytes {
		return nil, errArchiveTooLarge
	}
	digest, err := verify(archive, digest)
	if err != nil {
		return nil, err
	}
	scan := archiveScan{kept: map[string][]byte{}}
	if err := scan.archive(bytes.NewReader(archive), 0); err != nil {
		return nil, err
	}
	metadata, err := readMetadata(scan.kept)
	if err != nil {
		return nil, err
	}
	defaults, err := readDefaults(scan.kept["values.yaml"])
	if err != nil {
		return nil, fmt.Errorf("values.yaml: %w", err)
	}
	return &render.Chart{
		Digest: digest, Archive: archive, Name: metadata.Name, Version: metadata.Version,
		Defaults: defaults, Schema: scan.kept["values.schema.json"],
	}, nil
}

func readMetadata(files map[string][]byte) (*helmchart.Metadata, error) {
	data, ok := files["Chart.yaml"]
	if !ok {
		return nil, errors.New("the chart has no Chart.yaml")
	}
	metadata := &helmchart.Metadata{APIVersion: helmchart.APIVersionV1}
	err := checkAliases(data)
	if err == nil {
		err = yaml.Unmarshal(data, metadata)
	}
	if err == nil {
		err = metadata.Validate()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read Chart.yaml: %w", err)
	}
	return metadata, nil
}

func readDefaults(data []byte) ([]byte, error) {
	if err := checkAliases(data); err != nil {
		return nil, err
	}
	values, err := loader.LoadValues(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return json.Marshal(values)
}

// archiveScan holds one budget for an archive and all the subchart archives inside it.
type archiveScan struct {
	bytes int64
	files int
	kept  map[string][]byte
}

func (s *archiveScan) archive(compressed io.Reader, depth int) error {
	if depth > maxArchiveDepth {
		return fmt.Errorf("the chart nests archives more than %d deep", maxArchiveDepth)
	}
	expanded, err := gzip.NewReader(compressed)
	if err != nil {
		return unreadable(err)
	}
	entries := tar.NewReader(&meteredReader{expanded, &s.bytes})
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return unreadable(err)
		}
		if s.files++; s.files > maxFiles {
			return errTooManyFiles
		}
		if header.FileInfo().IsDir() || header.Typeflag == tar.TypeXGlobalHeader {
			continue
		}
		if err := s.file(header, entries, depth); err != nil {
			return err
		}
	}
}

func (s *archiveScan) file(header *tar.Header, content io.Reader, depth int) error {
	name, err := chartPath(header.Name)
	if err != nil {
		return err
	}
	if header.Size > maxExpandedBytes-s.bytes {
		return errExpandsTooFar
	}
	switch {
	case isSubchartArchive(name):
		return s.archive(content, depth+1)
	case depth == 0 && keptFiles[name] > 0:
		if header.Size > keptFiles[name] {
			return fmt.Errorf("%s is larger than %s", name, render.FormatLimit(keptFiles[name]))
		}
		data, err := io.ReadAll(content)
		s.kept[name] = bytes.TrimPrefix(data, []byte("\uFEFF"))
		return unreadable(err)
	}
	return nil
}

// isSubchartArchive matches charts/a.tgz and charts/a/charts/b.tgz, but not a chart's own data.
func isSubchartArchive(name string) bool {
	for {
		below, ok := strings.CutPrefix(name, "charts/")
		if !ok || strings.IndexAny(below, "_.") == 0 {
			return false
		}
		if _, name, ok = strings.Cut(below, "/"); !ok {
			return path.Ext(below) == ".tgz"
		}
	}
}

// chartPath is an entry's path below the archive's top directory.
func chartPath(entry string) (string, error) {
	if len(entry) > maxPathBytes {
		return "", fmt.Errorf("the chart has a path longer than %d bytes", maxPathBytes)
	}
	top, below, _ := strings.Cut(strings.ReplaceAll(entry, `\`, "/"), "/")
	name := path.Clean(below)
	if top == "" || top == ".." || name == "." || path.IsAbs(name) || strings.HasPrefix(name, "..") {
		return "", fmt.Errorf("the chart archive has %q outside the chart's directory", text.Truncate(entry, 100))
	}
	return name, nil
}

func unreadable(err error) error {
	if err == nil || errors.Is(err, errExpandsTooFar) {
		return err
	}
	return fmt.Errorf("the chart is not a readable tar.gz archive: %w", err)
}

// meteredReader counts decompressed bytes, including the tar headers and padding that a sum of file sizes would miss.
type meteredReader struct {
	source io.Reader
	total  *int64
}

func (m *meteredReader) Read(p []byte) (int, error) {
	n, err := m.source.Read(p)
	if *m.total += int64(n); *m.total > maxExpandedBytes {
		return 0, errExpandsTooFar
	}
	return n, err
}
