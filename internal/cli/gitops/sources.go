package gitops

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

// bootstrapName is what `flux bootstrap` and the Flux Operator call the source of a cluster's own repository.
const bootstrapName = "flux-system"

// unavailable says, as a clause, why an input that may well be right could not be had.
type unavailable string

func (u unavailable) Error() string { return string(u) }

type sourceRef struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func (r sourceRef) in(namespace string) sourceRef {
	r.Namespace = cmp.Or(r.Namespace, namespace)
	return r
}

func (r sourceRef) key() objectKey {
	return objectKey{schema.GroupKind{Group: cluster.HelmChartKind.Group, Kind: r.Kind}, r.Namespace, r.Name}
}

func (r sourceRef) String() string { return r.Kind + " " + r.Name }

type objectKey struct {
	kind            schema.GroupKind
	namespace, name string
}

func keyOf(object *manifest.Object) objectKey {
	return objectKey{object.GroupKind(), object.Meta.Namespace, object.Meta.Name}
}

// sources knows the objects that have been read so far, and which of Flux's sources are the repository itself.
type sources struct {
	// repository and cluster may be nil.
	repository *Repository
	cluster    cluster.Reader

	objects    map[objectKey]*manifest.Object
	generators []*manifest.Object
	artifacts  map[sourceRef]*artifact
	// ownAddress is the repository's URL, once a source has shown it.
	ownAddress string
}

func newSources(repository *Repository, reader cluster.Reader) *sources {
	return &sources{repository: repository, cluster: reader, objects: map[objectKey]*manifest.Object{}, artifacts: map[sourceRef]*artifact{}}
}

func (s *sources) add(object *manifest.Object) {
	s.objects[keyOf(object)] = object
	switch kind := object.GroupKind(); {
	case kind == generatorKind:
		s.generators = append(s.generators, object)
	case kind.Group == cluster.HelmChartKind.Group && object.Meta.Name == bootstrapName && s.ownAddress == "":
		s.ownAddress = addressOf(object)
	}
}

// get prefers the repository's object to the cluster's. It returns nil if neither has one, and an error if that is not known.
func (s *sources) get(ctx context.Context, key objectKey) (*manifest.Object, error) {
	if object := s.objects[key]; object != nil {
		return object, nil
	}
	if s.cluster == nil {
		return nil, cluster.ErrUnknown
	}
	return s.cluster.Get(ctx, key.kind, key.namespace, key.name)
}

// artifact returns the files of a source that serves the repository or parts of it. dir is what the caller will read.
func (s *sources) artifact(ref sourceRef, dir string) (*artifact, error) {
	if ref.Kind != cluster.ExternalArtifactKind.Kind {
		return s.checkout(ref, dir)
	}
	if s.artifacts[ref] == nil {
		made, err := s.generated(ref)
		if err != nil {
			return nil, err
		}
		s.artifacts[ref] = made
	}
	return s.artifacts[ref], nil
}

// checkout decides whether a source is the repository. A Git remote would not tell, since pipelines
// check out forks and mirrors. So it is the bootstrap source, or the first whose path is found here,
// and any other source with the same URL.
func (s *sources) checkout(ref sourceRef, dir string) (*artifact, error) {
	if known := s.artifacts[ref]; known != nil {
		return known, nil
	}
	elsewhere := unavailable(ref.String() + " is not this repository")
	if s.repository == nil {
		return nil, elsewhere
	}
	own, address := &artifact{repository: s.repository}, ""
	if object := s.objects[ref.key()]; object != nil {
		address = addressOf(object)
		own.ignore = sourceignore.ReadPatterns(strings.NewReader(object.Node().Field("spec", "ignore").Text()), nil)
	}
	_, err := own.find(dir)
	switch {
	case ref.Name == bootstrapName:
	case address != "" && s.ownAddress != "":
		if address != s.ownAddress {
			return nil, elsewhere
		}
	case dir == "." || errors.Is(err, errMissing):
		return nil, unavailable(ref.String() + " is not known to be this repository, which has no such path")
	}
	s.ownAddress, s.artifacts[ref] = cmp.Or(s.ownAddress, address), own
	return own, nil
}

var addressNoise = regexp.MustCompile(`^[a-z+]+://([^@/]*@)?|(\.git)?/*$`)

// addressOf is a source's URL, spelled the same for HTTPS and SSH.
func addressOf(source *manifest.Object) string {
	return addressNoise.ReplaceAllString(strings.ToLower(source.Node().Field("spec", "url").Text()), "")
}
