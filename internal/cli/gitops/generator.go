package gitops

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/manifest"
)

var generatorKind = schema.GroupKind{Group: "source.extensions.fluxcd.io", Kind: "ArtifactGenerator"}

// An artifactGenerator has source-watcher copy files from other sources into ExternalArtifacts.
type artifactGenerator struct {
	Spec struct {
		Sources []struct {
			sourceRef
			Alias string `json:"alias"`
		} `json:"sources"`
		Artifacts []struct {
			Name string          `json:"name"`
			Copy []copyOperation `json:"copy"`
		} `json:"artifacts"`
	} `json:"spec"`
}

type copyOperation struct {
	From     string   `json:"from"`
	To       string   `json:"to"`
	Exclude  []string `json:"exclude"`
	Strategy string   `json:"strategy"`
	Optional bool     `json:"optional"`
}

// generated makes the ExternalArtifact that a generator of the repository describes.
func (s *sources) generated(ref sourceRef) (*artifact, error) {
	for _, object := range s.generators {
		generator, err := manifest.DecodeAt[artifactGenerator](object)
		if err != nil {
			return nil, err
		}
		for i, output := range generator.Spec.Artifacts {
			if object.Meta.Namespace != ref.Namespace || output.Name != ref.Name {
				continue
			}
			made := &artifact{repository: s.repository, copies: map[string]string{}, children: map[string]map[string]bool{".": {}}}
			for j, operation := range output.Copy {
				err := s.apply(operation, generator, ref.Namespace, made)
				if _, elsewhere := errors.AsType[unavailable](err); elsewhere {
					return nil, err
				} else if err != nil {
					return nil, object.Fault(fmt.Sprintf("spec.artifacts[%d].copy[%d]", i, j), err.Error())
				}
			}
			return made, nil
		}
	}
	return nil, unavailable(ref.String() + " is not made from this repository")
}

func (s *sources) apply(operation copyOperation, generator *artifactGenerator, namespace string, into *artifact) error {
	alias, pattern, _ := strings.Cut(strings.TrimPrefix(operation.From, "@"), "/")
	destination, ok := strings.CutPrefix(operation.To, "@artifact/")
	if destination = inArtifact(destination); !ok || !fs.ValidPath(destination) {
		return fmt.Errorf("%s is not a path below @artifact/", operation.To)
	}
	if operation.Strategy != "" && operation.Strategy != "Overwrite" {
		return unavailable("its artifact is made with the strategy " + operation.Strategy + ", which Headroom does not follow")
	}
	for _, source := range generator.Spec.Sources {
		if source.Alias != alias {
			continue
		}
		pattern = inArtifact(pattern)
		from, err := s.checkout(source.in(namespace), fixedPrefix(pattern))
		if err != nil {
			return err
		}
		return operation.copyFiles(from, pattern, into, destination)
	}
	return fmt.Errorf("%s names no alias in spec.sources", operation.From)
}

// fixedPrefix is the part of a pattern before the first element with a wildcard.
func fixedPrefix(pattern string) string {
	if at := strings.IndexAny(pattern, "*?["); at >= 0 {
		return path.Dir(pattern[:at] + "x")
	}
	return pattern
}

// copyFiles follows source-watcher: dir/** gives the directory's content, a plain path is copied as
// cp would, and the matches of any other pattern keep their whole paths.
func (o copyOperation) copyFiles(from *artifact, pattern string, into *artifact, destination string) error {
	prefix := fixedPrefix(pattern)
	start, err := from.find(prefix)
	switch {
	case errors.Is(err, errMissing) && o.Optional:
		return nil
	case err != nil:
		return fmt.Errorf("%s %w", o.From, err)
	case prefix == pattern && (start.isDir || strings.HasSuffix(o.To, "/") || into.children[destination] != nil):
		destination = path.Join(destination, path.Base(prefix))
	case prefix != pattern && pattern != prefix+"/**":
		destination = path.Join(destination, prefix)
	}
	if !start.isDir {
		into.addCopy(destination, start.source)
		return nil
	}
	depth := strings.Count(pattern, "/") + 1
	return walker{artifact: from, visit: func(name string, found entry) error {
		whole := path.Join(prefix, name)
		elements := strings.Split(whole, "/")
		matches, _ := path.Match(pattern, path.Join(elements[:min(depth, len(elements))]...))
		if matches && !found.isDir && !Exclusions(o.Exclude).Match(false, name, whole) {
			into.addCopy(path.Join(destination, name), found.source)
		}
		return nil
	}}.walk(".", start)
}
