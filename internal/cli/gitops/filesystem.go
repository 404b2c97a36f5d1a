package gitops

import (
	"errors"
	"fmt"
	"net/http"
	"path"
	"path/filepath"
	"slices"
	"strings"

	securefs "github.com/fluxcd/pkg/kustomize/filesys"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"
)

// fileSystem shows kustomize an artifact at the repository's root. Kustomize builds with CleanedAbs
// and ReadFile alone; the other methods, and paths outside the root, go to the embedded file system.
type fileSystem struct {
	filesys.FileSystem
	run *kustomizeRun
}

func newFileSystem(run *kustomizeRun) fileSystem {
	if run.fetch {
		// This admits only the temporary directories that kustomize clones remote bases into.
		if clones, err := securefs.MakeFsOnDiskSecureBuild(run.scratch); err == nil {
			return fileSystem{clones, run}
		}
	}
	return fileSystem{filesys.MakeFsInMemory(), run}
}

func (f fileSystem) CleanedAbs(absolute string) (filesys.ConfirmedDir, string, error) {
	name, inside := below(f.run.repository.root, absolute)
	if !inside && len(f.run.remotes) > 0 {
		return f.FileSystem.CleanedAbs(absolute)
	}
	found, err := f.run.find(name)
	if err != nil {
		return "", "", fmt.Errorf("%s %w", absolute, err)
	}
	if absolute = f.run.repository.onDisk(found.name); found.isDir {
		return filesys.ConfirmedDir(absolute), "", nil
	}
	return filesys.ConfirmedDir(filepath.Dir(absolute)), filepath.Base(absolute), nil
}

func (f fileSystem) ReadFile(absolute string) ([]byte, error) {
	r := f.run
	name, inside := below(r.repository.root, absolute)
	isKustomization := slices.Contains(konfig.RecognizedKustomizationFileNames(), path.Base(name))
	if !inside && len(r.remotes) > 0 {
		data, err := f.FileSystem.ReadFile(absolute)
		if isKustomization && namesFileURL(data) {
			return nil, fmt.Errorf("a file:// base %w", errOutside)
		}
		return data, err
	}
	if name == r.topName {
		return r.topText, nil
	}
	found, err := r.find(name)
	if err == nil && found.isDir {
		err = errors.New("is a directory")
	}
	if err != nil {
		return nil, fmt.Errorf("%s %w", absolute, err)
	}
	var data []byte
	switch {
	case r.verbatim[found.name]:
		data, err = r.repository.read(found.source)
	case isKustomization:
		found.name = name
		data, err = r.readKustomization(found)
	default:
		data, err = r.readYAML(found)
	}
	if r.fault == nil {
		r.fault = err
	}
	return data, err
}

// namesFileURL says whether a remote kustomization would have Git clone a directory of this machine.
func namesFileURL(data []byte) bool {
	var k types.Kustomization
	return k.Unmarshal(data) == nil &&
		slices.ContainsFunc(slices.Concat(k.Resources, k.Bases, k.Components, k.Generators, k.Transformers, k.Validators), fileURL.MatchString) //nolint:staticcheck // Kustomize still reads bases.
}

func (r *kustomizeRun) readKustomization(found entry) ([]byte, error) {
	loaded, err := r.loadKustomization(found)
	if err != nil {
		return nil, err
	}
	return yaml.Marshal(loaded)
}

func (r *kustomizeRun) readYAML(found entry) ([]byte, error) {
	parsed, err := r.repository.parse(found.source)
	if err != nil {
		return nil, err
	}
	// Kustomize reads only the first of several JSON values in a row.
	if start := strings.TrimSpace(string(parsed.text[:min(len(parsed.text), 64)])); strings.HasPrefix(start, "{") {
		var documents []byte
		for _, node := range parsed.nodes {
			document, err := yaml.JSONToYAML(node.JSON)
			if err != nil {
				return nil, parsed.fault(node, "%v", err)
			}
			documents = append(append(documents, "---\n"...), document...)
		}
		return documents, nil
	}
	return parsed.text, nil
}

// remoteFiles is kustomize's HTTP transport. It sends nothing unless downloads were asked for.
type remoteFiles struct {
	run  *kustomizeRun
	next http.RoundTripper
}

func (t remoteFiles) RoundTrip(request *http.Request) (*http.Response, error) {
	if len(t.run.remotes) == 0 {
		t.run.remotes = append(t.run.remotes, Gap{Cause: request.URL.Redacted() + " is remote"})
	}
	if !t.run.fetch {
		return nil, errors.New("it is downloaded only with --fetch")
	}
	return t.next.RoundTrip(request)
}
