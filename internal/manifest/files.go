package manifest

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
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
	// A kustomization lies among the manifests that it lists, and is not one.
	kustomizations = []string{"kustomization.yaml", "kustomization.yml"}
)

// Read reads files, directories and standard input, in order. Of a directory it reads the YAML and
// JSON files at any depth, but not hidden ones. A file that is named twice is read once.
func Read(paths []string, stdin io.Reader) ([]*Object, error) {
	var objects []*Object
	seen := map[string]bool{}
	for _, path := range paths {
		files, err := expand(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			if seen[filepath.Clean(file)] {
				continue
			}
			seen[filepath.Clean(file)] = true
			found, err := readFile(file, stdin)
			if err != nil {
				return nil, err
			}
			objects = append(objects, found...)
		}
	}
	return objects, nil
}

func expand(path string) ([]string, error) {
	if path == Stdin {
		return []string{path}, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, fileFault(path, err)
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	var files []string
	err = fs.WalkDir(os.DirFS(path), ".", func(inner string, entry fs.DirEntry, err error) error {
		file := filepath.Join(path, inner)
		if err != nil {
			return fileFault(file, err)
		}
		name := strings.ToLower(entry.Name())
		hidden := inner != "." && strings.HasPrefix(name, ".")
		if hidden && entry.IsDir() {
			return fs.SkipDir
		}
		if !hidden && !entry.IsDir() && slices.Contains(extensions, filepath.Ext(name)) && !slices.Contains(kustomizations, name) {
			files = append(files, file)
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = &Error{File: path, Cause: "the directory has no .yaml, .yml or .json file"}
	}
	return files, err
}

func readFile(path string, stdin io.Reader) ([]*Object, error) {
	name, source, size := StdinName, stdin, int64(0)
	if path != Stdin {
		file, err := os.Open(path)
		if err != nil {
			return nil, fileFault(path, err)
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil {
			size = info.Size()
		}
		name, source = path, file
	}
	if size > MaxFileBytes {
		return nil, &Error{File: name, Cause: tooLarge().Cause}
	}
	data := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(source, MaxFileBytes+1)); err != nil {
		return nil, fileFault(name, err)
	}
	return Parse(name, data.Bytes())
}

func fileFault(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &Error{File: name, Cause: err.Error()}
}
