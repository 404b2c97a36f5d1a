package diagnose

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
	"github.com/headroom-k8s/headroom/internal/text"
)

// find returns the HelmRelease that stores a target.
func (c *Collector) find(ctx context.Context, target Target) (*manifest.Object, error) {
	name := target.Name
	if !namesHelmRelease(target.Kind) {
		var err error
		if name, err = c.releaseName(ctx, target); err != nil {
			return nil, err
		}
	}
	release, err := c.store.get(ctx, cluster.HelmReleaseKind, target.Namespace, name)
	if err == nil && release == nil {
		return nil, notFound(target)
	}
	return release, err
}

func (c *Collector) releaseName(ctx context.Context, target Target) (string, error) {
	definitions := c.definitions(ctx)
	definition := application.Find(definitions, target.Kind)
	releases, err := c.store.list(ctx, cluster.HelmReleaseKind, target.Namespace)
	for _, release := range releases {
		kind := release.Meta.Labels[ownership.ApplicationKindLabel]
		sameKind := definition == nil && spellsKind(target.Kind, kind) || definition != nil && definition.Kind() == kind
		if sameKind && release.Meta.Labels[ownership.ApplicationNameLabel] == target.Name {
			return release.Meta.Name, nil
		}
	}
	if definition != nil {
		name := definition.ReleaseName(target.Name)
		if slices.ContainsFunc(releases, func(r *manifest.Object) bool { return r.Meta.Name == name && ownership.IsApplication(r) }) {
			return "", notFound(target)
		}
		return name, nil
	}
	if err != nil {
		return "", err
	}
	if len(definitions) == 0 {
		return "", notFound(target)
	}
	kinds := []string{cluster.HelmReleaseKind.Kind}
	for _, known := range definitions {
		kinds = append(kinds, known.Kind())
	}
	slices.Sort(kinds)
	return "", fmt.Errorf("application kind %q %w; the kinds are %s", target.Kind, ErrNotFound, text.List(kinds, 50))
}

func namesHelmRelease(name string) bool {
	name, _, _ = strings.Cut(strings.ToLower(name), ".")
	return name == "helmrelease" || name == "helmreleases" || name == "hr"
}

// spellsKind says whether name is a kind or its regular plural, for readers without the definitions.
func spellsKind(name, kind string) bool {
	name, kind = strings.ToLower(strings.TrimSuffix(name, "."+application.Group)), strings.ToLower(kind)
	return kind != "" && (name == kind || name == kind+"s" || name == kind+"es" || name == strings.TrimSuffix(kind, "y")+"ies")
}

// definitions returns the ApplicationDefinitions, or none if they cannot be read.
func (c *Collector) definitions(ctx context.Context) []*application.Definition {
	if c.catalogue == nil {
		found, _ := application.Definitions(ctx, c.store.reader)
		c.catalogue = append([]*application.Definition{}, found...)
	}
	return c.catalogue
}

// Definition returns the definition of the application that a release stores, or nil.
func (c *Collector) Definition(ctx context.Context, release *manifest.Object) *application.Definition {
	if !ownership.IsApplication(release) {
		return nil
	}
	return application.Find(c.definitions(ctx), release.Meta.Labels[ownership.ApplicationKindLabel])
}
