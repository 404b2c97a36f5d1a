package chart

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/headroom-k8s/headroom/internal/render"
)

// WithValuesFiles returns the chart as source-controller packs it for a HelmChart with valuesFiles:
// the merged files replace values.yaml, which counts only if it is listed.
func WithValuesFiles(c *render.Chart, names []string, ignoreMissing bool) (*render.Chart, error) {
	loaded, err := archive.LoadArchiveFiles(bytes.NewReader(c.Archive))
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	for _, file := range loaded {
		files[file.Name] = file.Data
	}
	merged, found := map[string]any{}, false
	for _, name := range names {
		data, ok := valuesFile(files, c.Name, name)
		if !ok && ignoreMissing {
			continue
		}
		if !ok {
			return nil, fmt.Errorf("the chart has no values file %s", name)
		}
		if err := checkAliases(data); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		values, err := loader.LoadValues(bytes.NewReader(data))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		merged, found = loader.MergeMaps(merged, values), true
	}
	if !found {
		return c, nil
	}
	if files["values.yaml"], err = json.Marshal(merged); err != nil {
		return nil, err
	}
	packed, err := repack(c.Name, files)
	if err != nil {
		return nil, err
	}
	return Load(packed, "")
}

// valuesFile finds a values file by its path in the chart, or by a path from the Git repository's root
// that passes through a directory named after the chart.
func valuesFile(files map[string][]byte, chart, name string) ([]byte, bool) {
	if data, ok := files[path.Clean(name)]; ok {
		return data, true
	}
	_, below, _ := strings.Cut(path.Clean("/"+name), "/"+chart+"/")
	data, ok := files[below]
	return data, ok
}

func repack(name string, files map[string][]byte) ([]byte, error) {
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	out := tar.NewWriter(compressed)
	for _, file := range slices.Sorted(maps.Keys(files)) {
		if err := out.WriteHeader(&tar.Header{Name: name + "/" + file, Mode: 0o644, Size: int64(len(files[file]))}); err != nil {
			return nil, err
		}
		if _, err := out.Write(files[file]); err != nil {
			return nil, err
		}
	}
	err := errors.Join(out.Close(), compressed.Close())
	return packed.Bytes(), err
}
