package manifest

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Stdin is the path that stands for standard input, and StdinName what messages call it.
const (
	Stdin     = "-"
	StdinName = "<stdin>"
)

var (
	extensions = []string{".yaml", ".yml", ".json"}
	// A kustomization file sits beside the manifests that it lists, but is not a manifest itself.
	kustomizations = []string{"kustomization.yaml", "kustomization.yml", "kustomization"}
	typeKey        = regexp.MustCompile(`\b(apiVersion|kind)\b`)
)

// Files reads files, directories and standard input. Of a directory it reads the YAML and JSON files
// at any depth, but not hidden ones, Helm charts, or files that are no manifests.
type Files struct {
	Stdin io.Reader
	// Excludes, when set, says whether to skip a file. below is its path inside the directory that was named.
	Excludes func(path, below string) bool

	// Strays are the files and charts that Read skipped in directories.
	Strays []string
	// Kustomizations are the directories in which Read found a kustomization file.
	Kustomizations []string
}

// Read is Files.Read without exclusions.
func Read(paths []string, stdin io.Reader) ([]*Object, error) {
	return (&Files{Stdin: stdin}).Read(paths)
}

// Read reads paths in order. A file that is named twice is read once.
func (f *Files) Read(paths []string) ([]*Object, error) {
	var objects []*Object
	seen := map[string]bool{}
	for _, path := range paths {
		files, err := f.expand(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if seen[filepath.Clean(file)] {
				continue
			}
			seen[filepath.Clean(file)] = true
			name, data, err := ReadFile(file, f.Stdin)
			if err != nil {
				return nil, err
			}
			found, err := Parse(name, data)
			if err != nil && file != path && IsStray(data) {
				f.Strays = append(f.Strays, file)
			} else if err != nil {
				return nil, err
			}
			objects = append(objects, found...)
		}
	}
	return objects, nil
}

// IsStray reports whether a file has content but nothing that looks like a Kubernetes object. A malformed
// manifest is not a stray, because skipping it would let it pass unchecked.
func IsStray(data []byte) bool {
	nodes, err := ParseNodes("", data)
	if err != nil {
		text, _ := toUTF8(data)
		return !typeKey.Match(text)
	}
	return len(nodes) > 0 && !slices.ContainsFunc(nodes, resemblesObject)
}

func resemblesObject(node Node) bool {
	if node.IsList() {
		return slices.ContainsFunc(node.Items(), resemblesObject)
	}
	found := 0
	for _, key := range [...]string{"apiVersion", "kind", "metadata", "spec"} {
		if node.Field(key).Exists() {
			found++
		}
	}
	return found > 1
}

func (f *Files) expand(path string) ([]string, error) {
	if path == Stdin {
		return []string{path}, nil
	}
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, FileFault(path, err)
	case info.IsDir():
		return f.walk(path)
	case f.Excludes != nil && f.Excludes(path, filepath.Base(path)):
		return nil, nil
	}
	return []string{path}, nil
}

func (f *Files) walk(dir string) (files []string, err error) {
	empty := true
	err = fs.WalkDir(os.DirFS(dir), ".", func(inner string, entry fs.DirEntry, err error) error {
		file := filepath.Join(dir, inner)
		if err != nil {
			return FileFault(file, err)
		}
		name := strings.ToLower(entry.Name())
		hidden := inner != "." && strings.HasPrefix(name, ".")
		switch {
		case entry.IsDir() && hidden:
			return fs.SkipDir
		case entry.IsDir() && inner != "." && isChart(file):
			f.Strays = append(f.Strays, file)
			return fs.SkipDir
		case entry.IsDir() || hidden:
		case f.Excludes != nil && f.Excludes(file, inner):
			empty = false
		case slices.Contains(kustomizations, name):
			f.Kustomizations = append(f.Kustomizations, filepath.Dir(file))
		case slices.Contains(extensions, filepath.Ext(name)):
			files, empty = append(files, file), false
		}
		return nil
	})
	if err == nil && empty {
		err = &Error{File: dir, Cause: "the directory has no .yaml, .yml or .json file"}
	}
	return files, err
}

func isChart(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "Chart.yaml"))
	return err == nil
}

// ReadFile reads a file or standard input, and also returns what messages call it. An error is an *Error.
func ReadFile(path string, stdin io.Reader) (name string, content []byte, err error) {
	name, source, size := StdinName, stdin, int64(0)
	if path != Stdin {
		file, err := os.Open(path)
		if err != nil {
			return "", nil, FileFault(path, err)
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil {
			size = info.Size()
		}
		name, source = path, file
	}
	if size > MaxFileBytes {
		return "", nil, &Error{File: name, Cause: tooLarge().Cause}
	}
	data := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(source, MaxFileBytes+1)); err != nil {
		return "", nil, FileFault(name, err)
	}
	return name, data.Bytes(), nil
}

// FileFault converts an operating system error about a file to an *Error.
func FileFault(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &Error{File: name, Cause: err.Error()}
}
