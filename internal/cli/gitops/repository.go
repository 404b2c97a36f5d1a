// Package gitops reads a Flux repository as Flux's controllers would: it builds its Kustomizations,
// and finds the charts of its releases.
package gitops

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

var (
	errOutside = errors.New("leads out of the repository")
	errMissing = errors.New("does not exist")
)

// Exclusions are patterns in the syntax of .gitignore.
type Exclusions []string

// Match says whether a file is excluded under any of its paths.
func (e Exclusions) Match(isDir bool, paths ...string) bool {
	if len(e) == 0 {
		return false
	}
	patterns := make([]gitignore.Pattern, len(e))
	for i, pattern := range e {
		if pattern = filepath.ToSlash(pattern); strings.HasPrefix(pattern, "./") {
			pattern = pattern[1:]
		}
		patterns[i] = gitignore.ParsePattern(pattern, nil)
	}
	return slices.ContainsFunc(paths, func(name string) bool {
		return gitignore.NewMatcher(patterns).Match(strings.Split(strings.TrimPrefix(path.Clean(filepath.ToSlash(name)), "/"), "/"), isDir)
	})
}

// A Repository is a checkout. Every file is read through it, so that no path or symlink leads out of it.
// Its methods take slash-separated names below the root.
type Repository struct {
	root string
	// start is the directory that the user named.
	start string
	// workDir is what files are shown relative to. It is empty if the user gave an absolute path.
	workDir  string
	excluded Exclusions

	ignoreFiles sync.Map
	files       map[string]*file
}

// A file is YAML that has been read and parsed.
type file struct {
	// name is the path that the user knows it by.
	name  string
	text  []byte
	nodes []manifest.Node
}

func (f *file) first() manifest.Node {
	if len(f.nodes) == 0 {
		return manifest.Node{}
	}
	return f.nodes[0]
}

func (f *file) fault(at manifest.Node, format string, args ...any) error {
	return &manifest.Error{File: f.name, Line: max(at.Line(), 1), Cause: fmt.Sprintf(format, args...)}
}

// Open opens the repository around a directory. Unless root names it, that is the nearest directory
// with a .git, or else the working directory if it holds dir, or else dir.
func Open(dir, root string, excluded Exclusions) (*Repository, error) {
	start, err := realDirectory(dir)
	if err != nil {
		return nil, err
	}
	workDir, err := realDirectory(".")
	if err != nil {
		return nil, err
	}
	r := &Repository{excluded: excluded, files: map[string]*file{}}
	if !filepath.IsAbs(dir) {
		r.workDir = workDir
	}
	if root != "" {
		r.root, err = realDirectory(root)
	} else {
		r.root, err = rootAround(dir, workDir)
	}
	if err != nil {
		return nil, err
	}
	var inside bool
	if r.start, inside = below(r.root, start); !inside {
		return nil, &manifest.Error{File: dir, Cause: "the directory " + errOutside.Error()}
	}
	return r, nil
}

func realDirectory(dir string) (string, error) {
	absolute, err := filepath.Abs(dir)
	if err == nil {
		absolute, err = filepath.EvalSymlinks(absolute)
	}
	if err != nil {
		return "", manifest.FileFault(dir, err)
	}
	if info, err := os.Stat(absolute); err != nil || !info.IsDir() {
		return "", &manifest.Error{File: dir, Cause: "it is not a directory"}
	}
	return absolute, nil
}

// rootAround goes by the path as it was written, so that a symlink does not choose its own root.
func rootAround(dir, workDir string) (string, error) {
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(workDir, dir)
	}
	for above := filepath.Clean(dir); above != filepath.Dir(above); above = filepath.Dir(above) {
		_, err := os.Lstat(filepath.Join(above, ".git"))
		if info, _ := os.Lstat(above); err == nil && info != nil && info.IsDir() {
			return realDirectory(above)
		}
	}
	if _, inside := below(workDir, dir); inside {
		return workDir, nil
	}
	return realDirectory(dir)
}

func below(root, absolute string) (name string, inside bool) {
	relative, err := filepath.Rel(root, absolute)
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

func (r *Repository) onDisk(name string) string {
	return filepath.Join(r.root, filepath.FromSlash(name))
}

func (r *Repository) shown(name string) string {
	if relative, err := filepath.Rel(r.workDir, r.onDisk(name)); r.workDir != "" && err == nil {
		return relative
	}
	return r.onDisk(name)
}

// resolve follows symlinks. Its error reads on from the name.
func (r *Repository) resolve(name string) (target string, isDir bool, err error) {
	if !fs.ValidPath(name) {
		return "", false, errOutside
	}
	absolute, err := filepath.EvalSymlinks(r.onDisk(name))
	if err != nil {
		return "", false, errMissing
	}
	target, inside := below(r.root, absolute)
	if !inside {
		return "", false, errOutside
	}
	info, err := os.Stat(absolute)
	if err != nil || (!info.IsDir() && !info.Mode().IsRegular()) {
		return "", false, errors.New("is not a regular file")
	}
	return target, info.IsDir(), nil
}

// read takes a name that has been resolved.
func (r *Repository) read(name string) ([]byte, error) {
	_, data, err := manifest.ReadFile(r.onDisk(name), nil)
	if fault, ok := errors.AsType[*manifest.Error](err); ok {
		fault.File = r.shown(name)
	}
	return data, err
}

// parse reads YAML before kustomize does, which has no limit on aliases and names no file in its errors.
func (r *Repository) parse(name string) (*file, error) {
	if parsed, ok := r.files[name]; ok {
		return parsed, nil
	}
	data, err := r.read(name)
	if err != nil {
		return nil, err
	}
	parsed := &file{name: r.shown(name)}
	if parsed.nodes, err = manifest.ParseNodes(parsed.name, data); err != nil {
		return nil, err
	}
	parsed.text, err = manifest.Text(parsed.name, data)
	r.files[name] = parsed
	return parsed, err
}

// excludes tries a name below the root, below the directory that the user named, and as it is shown.
func (r *Repository) excludes(name string, isDir bool) bool {
	return len(r.excluded) > 0 && r.excluded.Match(isDir, name, strings.TrimPrefix(name, r.start+"/"), r.shown(name))
}

// ignorePatterns are those of the .sourceignore files in a directory and above it.
func (r *Repository) ignorePatterns(dir string) []gitignore.Pattern {
	if known, ok := r.ignoreFiles.Load(dir); ok {
		return known.([]gitignore.Pattern)
	}
	var patterns []gitignore.Pattern
	var domain []string
	if dir == "." {
		patterns = append(sourceignore.VCSPatterns(nil), sourceignore.DefaultPatterns(nil)...)
	} else {
		patterns, domain = r.ignorePatterns(path.Dir(dir)), strings.Split(dir, "/")
	}
	if name, _, err := r.resolve(path.Join(dir, sourceignore.IgnoreFile)); err == nil {
		// A file that cannot be read ignores nothing.
		data, _ := r.read(name)
		text, _ := manifest.Text(name, data)
		patterns = slices.Concat(patterns, sourceignore.ReadPatterns(bytes.NewReader(text), domain))
	}
	r.ignoreFiles.Store(dir, patterns)
	return patterns
}
