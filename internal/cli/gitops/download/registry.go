package download

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"helm.sh/helm/v4/pkg/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"

	"github.com/headroom-k8s/headroom/internal/render"
	"github.com/headroom-k8s/headroom/internal/render/chart"
)

// Artifact is what an OCIRepository asks for. Digest wins over Range, and that over Tag.
type Artifact struct {
	URL                string
	Digest, Range, Tag string
	// Filter is a regular expression that the tags in Range must match.
	Filter string
	// MediaType selects a layer. Without it, the first is taken.
	MediaType string
	// Insecure allows a registry without TLS.
	Insecure bool
}

type registryClient struct {
	*registry.Client
	// authorizer and plain are for listing tags, since Helm's list leaves out those with a leading v.
	authorizer *auth.Client
	plain      bool
}

// Artifact returns the layer of an OCI artifact that holds a chart.
func (c *Client) Artifact(wanted Artifact) ([]byte, error) {
	return c.archives.get(fmt.Sprintf("%#v", wanted), func() ([]byte, error) {
		address, err := url.Parse(wanted.URL)
		if err != nil || address.Scheme != registry.OCIScheme {
			return nil, errors.New("its address does not start with oci://")
		}
		data, err := c.pull(wanted, address, false)
		// Flux also speaks plain HTTP to a registry on the same machine.
		local := address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()
		if errors.Is(err, http.ErrSchemeMismatch) && (wanted.Insecure || local) {
			return c.pull(wanted, address, true)
		}
		return data, err
	})
}

func (c *Client) pull(wanted Artifact, address *url.URL, plain bool) ([]byte, error) {
	client, err := c.registries.get(fmt.Sprint(plain), func() (*registryClient, error) { return c.newRegistryClient(plain) })
	if err != nil {
		return nil, err
	}
	host := address.Host
	if host == "docker.io" || host == "index.docker.io" {
		host = "registry-1.docker.io"
	}
	name := host + strings.TrimSuffix(address.Path, "/")
	reference := name + "@" + wanted.Digest
	if wanted.Digest == "" {
		tag, err := c.tagOf(client, name, wanted)
		if err != nil {
			return nil, err
		}
		reference = name + ":" + strings.ReplaceAll(tag, "+", "_")
	}
	described, err := client.Resolve(reference)
	if err != nil {
		return nil, err
	}
	if manifest, ok := c.cache.get(described.Digest); ok {
		if layer, err := layerOf(manifest, wanted.MediaType); err == nil {
			if data, ok := c.cache.get(layer.Digest); ok {
				return data, nil
			}
		}
	}
	return c.pullLayer(client, name+"@"+described.Digest.String(), wanted.MediaType)
}

func (c *Client) pullLayer(client *registryClient, reference, mediaType string) ([]byte, error) {
	generic := client.Generic()
	pulled, err := generic.PullGeneric(reference, registry.GenericPullOptions{PreCopy: func(_ context.Context, part ocispec.Descriptor) error {
		if part.Size > chart.MaxArchiveBytes {
			return errors.New("a layer is larger than " + render.FormatLimit(chart.MaxArchiveBytes))
		}
		return nil
	}})
	if err != nil {
		return nil, err
	}
	manifest, err := generic.GetDescriptorData(pulled.MemoryStore, pulled.Manifest)
	if err != nil {
		return nil, err
	}
	layer, err := layerOf(manifest, mediaType)
	if err != nil {
		return nil, err
	}
	data, err := generic.GetDescriptorData(pulled.MemoryStore, layer)
	if err != nil {
		return nil, err
	}
	return data, errors.Join(c.cache.put(layer.Digest, data), c.cache.put(pulled.Manifest.Digest, manifest))
}

func layerOf(data []byte, mediaType string) (ocispec.Descriptor, error) {
	var manifest ocispec.Manifest
	if err := json.Unmarshal(data, &manifest); err != nil {
		return ocispec.Descriptor{}, fmt.Errorf("its manifest cannot be read: %w", err)
	}
	for _, layer := range manifest.Layers {
		legacy := mediaType == registry.ChartLayerMediaType && layer.MediaType == registry.LegacyChartLayerMediaType
		if mediaType == "" || layer.MediaType == mediaType || legacy {
			return layer, nil
		}
	}
	return ocispec.Descriptor{}, errors.New("the artifact has no layer of type " + cmp.Or(mediaType, "any"))
}

func (c *Client) tagOf(client *registryClient, name string, wanted Artifact) (string, error) {
	if wanted.Range == "" {
		return cmp.Or(wanted.Tag, "latest"), nil
	}
	filter, err := regexp.Compile(wanted.Filter)
	if err != nil {
		return "", fmt.Errorf("semverFilter: %w", err)
	}
	all, err := c.tags.get(fmt.Sprint(client.plain, name), func() ([]string, error) { return client.listTags(name) })
	if err != nil {
		return "", err
	}
	var versions []string
	for _, tag := range all {
		if filter.MatchString(tag) {
			// A tag cannot hold a plus sign, so Helm writes an underscore.
			versions = append(versions, strings.ReplaceAll(tag, "_", "+"))
		}
	}
	chosen, err := choose(versions, wanted.Range)
	if err != nil {
		return "", err
	}
	return versions[chosen], nil
}

func (r *registryClient) listTags(name string) (all []string, err error) {
	repository, err := remote.NewRepository(name)
	if err != nil {
		return nil, err
	}
	repository.Client, repository.PlainHTTP = r.authorizer, r.plain
	// The transport ends requests with the Client's context.
	err = repository.Tags(context.Background(), "", func(page []string) error {
		const mostTags = 100_000
		if all = slices.Concat(all, page); len(all) > mostTags {
			return fmt.Errorf("the registry lists more than %d tags", mostTags)
		}
		return nil
	})
	return all, err
}

// newRegistryClient uses the credentials of `helm registry login`, and then Docker's, as Helm does.
func (c *Client) newRegistryClient(plain bool) (*registryClient, error) {
	storeOptions := credentials.StoreOptions{DetectDefaultNativeStore: true}
	helms, err := credentials.NewStore(c.settings.RegistryConfig, storeOptions)
	if err != nil {
		return nil, err
	}
	var store credentials.Store = helms
	if dockers, err := credentials.NewStoreFromDocker(storeOptions); err == nil {
		store = credentials.NewStoreWithFallbacks(helms, dockers)
	}
	authorizer := &auth.Client{Client: &http.Client{Transport: c.transport}, Cache: auth.NewCache(), Credential: credentials.Credential(store)}
	options := []registry.ClientOption{registry.ClientOptAuthorizer(*authorizer), registry.ClientOptCredentialsFile(c.settings.RegistryConfig)}
	if plain {
		options = append(options, registry.ClientOptPlainHTTP())
	}
	client, err := registry.NewClient(options...)
	return &registryClient{client, authorizer, plain}, err
}
