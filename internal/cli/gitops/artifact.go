package gitops

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

var errIgnored = errors.New("is left out of Flux's artifact by .sourceignore")

// An artifact is the files that a Flux source serves: the repository's own, or copies of some of them.
type artifact struct {
	repository *Repository
	// ignore is the source's spec.ignore.
	ignore []gitignore.Pattern
	// copies, when not nil, gives each file's name in the repository.
	copies map[string]string
	// children lists each directory of the copies.
	children map[string]map[string]bool
}

// An entry is a file or a directory of an artifact.
type entry struct {
	// name is the path in the artifact, with symlinks resolved, and source that in the repository.
	name, source string
	isDir        bool
}

// find looks a name up. Its error reads on from the name.
func (a *artifact) find(name string) (entry, error) {
	if a.copies == nil {
		target, isDir, err := a.repository.resolve(name)
		if err == nil && !isDir && (a.ignores(name) || (target != name && a.ignores(target))) {
			err = errIgnored
		}
		return entry{target, target, isDir}, err
	}
	if !fs.ValidPath(name) {
		return entry{}, errOutside
	}
	source, isFile := a.copies[name]
	if !isFile && a.children[name] == nil {
		return entry{}, errMissing
	}
	return entry{name, source, !isFile}, nil
}

func (a *artifact) ignores(name string) bool {
	patterns := slices.Concat(a.repository.ignorePatterns(path.Dir(name)), a.ignore)
	return gitignore.NewMatcher(patterns).Match(strings.Split(name, "/"), false)
}

func (a *artifact) excludes(found entry) bool {
	return found.source != "" && a.repository.excludes(found.source, found.isDir)
}

// A walker visits the entries below a directory, by the names that lead to them. It may return fs.SkipDir.
type walker struct {
	*artifact
	// followLinks also enters linked directories, as Helm does and kustomize does not.
	followLinks bool
	visit       func(name string, found entry) error
}

func (w walker) walk(name string, dir entry, ancestors ...string) error {
	children, err := w.list(dir)
	if err != nil {
		return err
	}
	ancestors = append(slices.Clip(ancestors), dir.name)
	for _, child := range children {
		written := path.Join(dir.name, child)
		found, err := w.find(written)
		switch {
		case errors.Is(err, errOutside) && !w.ignores(written) && !w.repository.excludes(written, false):
			return &manifest.Error{File: w.repository.shown(written), Cause: "the symlink " + err.Error()}
		case err != nil || child == ".git":
			continue
		case found.isDir && found.name != written && (!w.followLinks || slices.Contains(ancestors, found.name)):
			continue
		}
		if err = w.visit(path.Join(name, child), found); err == nil && found.isDir {
			err = w.walk(path.Join(name, child), found, ancestors...)
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

func (a *artifact) list(dir entry) ([]string, error) {
	if a.copies != nil {
		return slices.Sorted(maps.Keys(a.children[dir.name])), nil
	}
	entries, err := os.ReadDir(a.repository.onDisk(dir.name))
	if err != nil {
		return nil, manifest.FileFault(a.repository.shown(dir.name), err)
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names, nil
}

func (a *artifact) addCopy(name, source string) {
	a.copies[name] = source
	for ; name != "."; name = path.Dir(name) {
		dir := path.Dir(name)
		if a.children[dir] == nil {
			a.children[dir] = map[string]bool{}
		}
		a.children[dir][path.Base(name)] = true
	}
}

// inArtifact cleans a path that a Flux object gives. Flux takes one with a leading slash to start at the artifact's root.
func inArtifact(written string) string { return path.Clean("./" + written) }
