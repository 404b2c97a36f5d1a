package gitops

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/headroom-k8s/headroom/internal/cli/gitops/download"
	"github.com/headroom-k8s/headroom/internal/render"
)

const (
	chartFile          = "Chart.yaml"
	maxDependencyDepth = 8
	maxChartBytes      = 64 * render.Mebibyte
	maxChartEntries    = 20_000
)

// A packer packages a chart of an artifact as source-controller does, with the dependencies that it does not vendor.
type packer struct {
	files *artifact
	// client is nil when nothing may be downloaded.
	client *download.Client
}

// archive also packs valuesFiles, which for a chart in a repository are paths from the repository's root.
func (p packer) archive(name string, depth int, valuesFiles ...string) ([]byte, error) {
	found, err := p.files.find(name)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the path %w", err)
	case !found.isDir:
		return p.files.repository.read(found.source)
	case depth > maxDependencyDepth:
		return nil, fmt.Errorf("dependencies nest more than %d deep", maxDependencyDepth)
	}
	files, err := p.read(found)
	if err != nil {
		return nil, err
	}
	loaded, err := loader.LoadFiles(files)
	if err != nil {
		return nil, err
	}
	wanted := loaded.Metadata.Dependencies
	if loaded.Lock != nil {
		wanted = loaded.Lock.Dependencies
	}
	var have []string
	for _, vendored := range loaded.Dependencies() {
		have = append(have, vendored.Name())
	}
	for _, dependency := range wanted {
		if dependency == nil || slices.Contains(have, dependency.Name) {
			continue
		}
		data, err := p.dependency(found.name, dependency, depth)
		if err != nil {
			return nil, fmt.Errorf("dependency %s: %w", dependency.Name, err)
		}
		have, files = append(have, dependency.Name), append(files, &archive.BufferedFile{Name: "charts/" + path.Base(dependency.Name) + ".tgz", Data: data})
	}
	return p.packWith(files, valuesFiles)
}

func (p packer) packWith(files []*archive.BufferedFile, valuesFiles []string) ([]byte, error) {
	for _, name := range valuesFiles {
		// A missing one is reported when the values are merged.
		if found, err := p.files.find(inArtifact(name)); err == nil && !found.isDir {
			data, err := p.files.repository.read(found.source)
			if err != nil {
				return nil, err
			}
			files = slices.DeleteFunc(files, func(file *archive.BufferedFile) bool { return file.Name == inArtifact(name) })
			files = append(files, &archive.BufferedFile{Name: inArtifact(name), Data: data})
		}
	}
	return pack(files)
}

func (p packer) dependency(dir string, wanted *helmchart.Dependency, depth int) ([]byte, error) {
	if local, ok := strings.CutPrefix(wanted.Repository, "file://"); ok {
		return p.archive(path.Join(dir, local), depth+1)
	}
	switch {
	case wanted.Repository == "":
		return nil, errors.New("it is not in charts/, and names no repository")
	case p.client == nil:
		return nil, errNoFetch
	}
	return p.client.Chart(download.Repository{URL: wanted.Repository}, wanted.Name, wanted.Version)
}

// kindInfo is as much of a file's information as .helmignore asks for.
type kindInfo struct {
	fs.FileInfo
	isDir bool
}

func (k kindInfo) IsDir() bool { return k.isDir }

func (p packer) read(dir entry) (files []*archive.BufferedFile, err error) {
	rules := ignore.Empty()
	if found, missing := p.files.find(path.Join(dir.name, ignore.HelmIgnore)); missing == nil {
		data, err := p.files.repository.read(found.source)
		if err == nil {
			rules, err = ignore.Parse(bytes.NewReader(data))
		}
		if err != nil {
			return nil, err
		}
	}
	rules.AddDefaults()
	size, entries := 0, 0
	err = walker{artifact: p.files, followLinks: true, visit: func(name string, found entry) error {
		if entries++; entries > maxChartEntries || size > maxChartBytes {
			return fmt.Errorf("the chart has more than %d files or %s", maxChartEntries, render.FormatLimit(maxChartBytes))
		}
		if rules.Ignore(name, kindInfo{isDir: found.isDir}) {
			return fs.SkipDir
		}
		if found.isDir {
			return nil
		}
		data, err := p.files.repository.read(found.source)
		size, files = size+len(data), append(files, &archive.BufferedFile{Name: name, Data: bytes.TrimPrefix(data, []byte("\uFEFF"))})
		return err
	}}.walk(".", dir)
	return files, err
}

func pack(files []*archive.BufferedFile) ([]byte, error) {
	var packed bytes.Buffer
	compressed := gzip.NewWriter(&packed)
	out := tar.NewWriter(compressed)
	for _, file := range files {
		if err := out.WriteHeader(&tar.Header{Name: "chart/" + file.Name, Mode: 0o644, Size: int64(len(file.Data))}); err != nil {
			return nil, err
		}
		if _, err := out.Write(file.Data); err != nil {
			return nil, err
		}
	}
	err := errors.Join(out.Close(), compressed.Close())
	return packed.Bytes(), err
}
