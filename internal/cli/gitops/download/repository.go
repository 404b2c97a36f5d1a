package download

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/opencontainers/go-digest"
	"helm.sh/helm/v4/pkg/getter"
	"helm.sh/helm/v4/pkg/registry"
	repo "helm.sh/helm/v4/pkg/repo/v1"
	"sigs.k8s.io/yaml"
)

// Repository is where a HelmRepository points.
type Repository struct {
	URL string
	// Insecure allows a registry without TLS.
	Insecure bool
}

// An index is what is needed of an index.yaml. Helm's own type would keep every version's metadata.
type index struct {
	Entries map[string][]indexEntry `json:"entries"`
}

type indexEntry struct {
	Version string    `json:"version"`
	Digest  string    `json:"digest"`
	URLs    []string  `json:"urls"`
	Created time.Time `json:"created"`
}

// Chart returns the archive of the version of a chart that source-controller would choose.
func (c *Client) Chart(from Repository, name, version string) ([]byte, error) {
	if registry.IsOCI(from.URL) {
		artifact := Artifact{URL: strings.TrimSuffix(from.URL, "/") + "/" + name, Insecure: from.Insecure, MediaType: registry.ChartLayerMediaType}
		if _, err := parseVersion(version); err == nil {
			artifact.Tag = version
		} else if artifact.Range = version; version == "" {
			artifact.Range = "*"
		}
		return c.Artifact(artifact)
	}
	listed, err := c.indexes.get(from.URL, func() (*index, error) { return c.index(from.URL) })
	if err != nil {
		return nil, err
	}
	entries := listed.Entries[name]
	if len(entries) == 0 {
		return nil, errors.New("the repository has no such chart")
	}
	versions := make([]string, len(entries))
	for i, entry := range entries {
		versions[i] = entry.Version
	}
	chosen, err := choose(versions, version)
	if err != nil {
		return nil, err
	}
	entry := entries[chosen]
	return c.archives.get(from.URL+" "+name+" "+entry.Version, func() ([]byte, error) { return c.archive(from, entry) })
}

func (c *Client) index(base string) (*index, error) {
	address, err := repo.ResolveReferenceURL(base, "index.yaml")
	if err != nil {
		return nil, err
	}
	data, err := c.get(base, address)
	if err != nil {
		return nil, err
	}
	listed := &index{}
	if err := yaml.Unmarshal(data, listed); err != nil || listed.Entries == nil {
		return nil, errors.New("its index.yaml is not the index of a Helm repository")
	}
	for _, entries := range listed.Entries {
		slices.SortStableFunc(entries, func(a, b indexEntry) int { return b.Created.Compare(a.Created) })
	}
	return listed, nil
}

func (c *Client) archive(from Repository, entry indexEntry) ([]byte, error) {
	sum := digest.Digest(entry.Digest)
	if !strings.Contains(entry.Digest, ":") {
		sum = digest.NewDigestFromEncoded(digest.SHA256, entry.Digest)
	}
	if data, ok := c.cache.get(sum); ok {
		return data, nil
	}
	if len(entry.URLs) == 0 {
		return nil, fmt.Errorf("the index has no URL for version %s", entry.Version)
	}
	address, err := repo.ResolveReferenceURL(from.URL, entry.URLs[0])
	if err != nil {
		return nil, err
	}
	if at := strings.LastIndex(address, ":"); registry.IsOCI(address) && at > len(registry.OCIScheme) {
		return c.Artifact(Artifact{URL: address[:at], Tag: address[at+1:], Insecure: from.Insecure, MediaType: registry.ChartLayerMediaType})
	}
	data, err := c.get(from.URL, address)
	if err != nil || entry.Digest == "" {
		return data, err
	}
	return data, c.cache.put(sum, data)
}

// get sends the credentials that `helm repo add` stored for the repository. Helm keeps them from other hosts.
func (c *Client) get(base, address string) ([]byte, error) {
	if parsed, err := url.Parse(address); err != nil || (parsed.Scheme != "http" && parsed.Scheme != "https") {
		return nil, errors.New("its address is not an HTTP or OCI one")
	}
	stored := &repo.Entry{}
	if file, err := repo.LoadFile(c.settings.RepositoryConfig); err == nil {
		for _, entry := range file.Repositories {
			if entry != nil && strings.TrimSuffix(entry.URL, "/") == strings.TrimSuffix(base, "/") {
				stored = entry
			}
		}
	}
	options := []getter.Option{
		getter.WithURL(base), getter.WithTimeout(requestTimeout),
		getter.WithBasicAuth(stored.Username, stored.Password), getter.WithPassCredentialsAll(stored.PassCredentialsAll),
		getter.WithTLSClientConfig(stored.CertFile, stored.KeyFile, stored.CAFile), getter.WithInsecureSkipVerifyTLS(stored.InsecureSkipTLSVerify),
	}
	// Helm applies a repository's TLS settings only to a transport of its own.
	if stored.CertFile+stored.CAFile == "" && !stored.InsecureSkipTLSVerify {
		options = append(options, getter.WithTransport(c.transport))
	}
	client, err := getter.NewHTTPGetter(options...)
	var body *bytes.Buffer
	if err == nil {
		body, err = client.Get(address)
	}
	if err != nil {
		return nil, err
	}
	return body.Bytes(), nil
}
