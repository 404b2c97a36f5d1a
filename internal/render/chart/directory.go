package chart

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/headroom-k8s/headroom/internal/render"
)

// LoadPath opens a chart directory, following symlinks, or an archive file.
func LoadPath(path string) (*render.Chart, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	load := loadArchiveFile
	if info.IsDir() {
		load = loadDirectory
	}
	chart, err := load(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return chart, nil
}

func loadArchiveFile(path string) (*render.Chart, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	archive, err := io.ReadAll(io.LimitReader(file, MaxArchiveBytes+1))
	if err != nil {
		return nil, err
	}
	return Load(archive, "")
}

func loadDirectory(root string) (*render.Chart, error) {
	if _, err := os.Stat(filepath.Join(root, "Chart.yaml")); err != nil {
		return nil, errors.New("the directory has no Chart.yaml")
	}
	archive, err := pack(root)
	if err != nil {
		return nil, err
	}
	chart, err := Load(archive, "")
	if err != nil {
		return nil, err
	}
	return chart, checkVendored(archive)
}

// checkVendored reports a dependency that is missing from charts/, so that a forgotten `helm dependency
// build` is not blamed on the values.
func checkVendored(archive []byte) error {
	chart, err := loader.LoadArchive(bytes.NewReader(archive))
	if err != nil {
		return err
	}
	for _, wanted := range chart.Metadata.Dependencies {
		if !slices.ContainsFunc(chart.Dependencies(), func(c *helmchart.Chart) bool { return c.Name() == wanted.Name }) {
			return fmt.Errorf("dependency %s is not in charts/; run helm dependency build", wanted.Name)
		}
	}
	return nil
}

// pack leaves out times and owners, so that the digest depends on the content alone.
func pack(root string) ([]byte, error) {
	rules, err := ignore.ParseFile(filepath.Join(root, ignore.HelmIgnore))
	if errors.Is(err, fs.ErrNotExist) {
		rules = ignore.Empty()
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", ignore.HelmIgnore, err)
	}
	rules.AddDefaults()
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	p := packer{root: root, rules: rules, out: tar.NewWriter(compressed)}
	if err := errors.Join(p.directory("", nil), p.out.Close(), compressed.Close()); err != nil {
		return nil, err
	}
	return archive.Bytes(), nil
}

type packer struct {
	root  string
	rules *ignore.Rules
	out   *tar.Writer
	bytes int64
	files int
}

func (p *packer) directory(name string, ancestors []fs.FileInfo) error {
	entries, err := os.ReadDir(filepath.Join(p.root, name))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := p.entry(path.Join(name, entry.Name()), ancestors); err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) entry(name string, ancestors []fs.FileInfo) error {
	if p.files++; p.files > maxFiles {
		return errTooManyFiles
	}
	info, err := os.Stat(filepath.Join(p.root, name))
	switch {
	case err != nil:
		return err
	case p.rules.Ignore(name, info):
		return nil
	case slices.ContainsFunc(ancestors, func(above fs.FileInfo) bool { return os.SameFile(above, info) }):
		return fmt.Errorf("%s links to a directory that holds it", name)
	case info.IsDir():
		return p.directory(name, append(ancestors, info))
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file", name)
	}
	if p.bytes += info.Size(); p.bytes > maxExpandedBytes {
		return errExpandsTooFar
	}
	data, err := os.ReadFile(filepath.Join(p.root, name))
	if err != nil {
		return err
	}
	if err := p.out.WriteHeader(&tar.Header{Name: "chart/" + name, Mode: 0o644, Size: int64(len(data))}); err != nil {
		return err
	}
	_, err = p.out.Write(data)
	return err
}
