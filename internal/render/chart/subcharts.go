package chart

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/values"
)

// AllDefaults merges a chart's default values over those of its subcharts, each under its name or alias.
// It skips unreadable subcharts, which rendering reports, and any that exceed a limit on the total size.
func AllDefaults(chart *render.Chart) *values.Tree {
	found := chartFiles{directories: map[string]map[string][]byte{}, bytesLeft: 2 * maxYAMLBytes}
	found.read(bytes.NewReader(chart.Archive), ".")
	own, _ := values.Parse(chart.Defaults)
	return found.withSubcharts(own, ".")
}

// chartFiles holds Chart.yaml and values.yaml by their directory. An archive counts as a directory.
type chartFiles struct {
	directories map[string]map[string][]byte
	bytesLeft   int64
}

// read collects the files of an archive. It does not limit decompression, because Load has already checked the archive.
func (c *chartFiles) read(compressed io.Reader, root string) {
	expanded, err := gzip.NewReader(compressed)
	if err != nil {
		return
	}
	entries := tar.NewReader(expanded)
	for header, err := entries.Next(); err == nil; header, err = entries.Next() {
		name, _ := chartPath(header.Name)
		directory, file := path.Join(root, path.Dir(name)), path.Base(name)
		switch {
		case isSubchartArchive(name):
			c.read(entries, path.Join(root, name))
		case (file == "Chart.yaml" || file == "values.yaml") && header.Size <= min(c.bytesLeft, maxYAMLBytes):
			c.bytesLeft -= header.Size
			if c.directories[directory] == nil {
				c.directories[directory] = map[string][]byte{}
			}
			c.directories[directory][file], _ = io.ReadAll(entries)
		}
	}
}

func (c *chartFiles) withSubcharts(own *values.Tree, directory string) *values.Tree {
	parent, err := readMetadata(c.directories[directory])
	if err != nil {
		return own
	}
	below := map[string]json.RawMessage{}
	for _, sub := range slices.Sorted(maps.Keys(c.directories)) {
		if path.Dir(sub) != path.Join(directory, "charts") || strings.IndexAny(path.Base(sub), "_.") == 0 {
			continue
		}
		metadata, err := readMetadata(c.directories[sub])
		if err != nil {
			continue
		}
		data, _ := readDefaults(c.directories[sub]["values.yaml"])
		tree, _ := values.Parse(data)
		var keys []string
		for _, dependency := range parent.Dependencies {
			if dependency.Name == metadata.Name {
				keys = append(keys, cmp.Or(dependency.Alias, dependency.Name))
			}
		}
		if len(keys) == 0 {
			keys = []string{metadata.Name}
		}
		defaults := c.withSubcharts(tree, sub).JSON()
		for _, key := range keys {
			// Each alias repeats the subchart's values, so each is charged for them.
			if c.bytesLeft -= int64(len(defaults)); c.bytesLeft >= 0 {
				below[key] = defaults
			}
		}
	}
	// Every entry is valid JSON from a Tree, so Marshal cannot fail.
	data, _ := json.Marshal(below)
	subcharts, _ := values.Parse(data)
	return own.Over(subcharts)
}
