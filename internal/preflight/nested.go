package preflight

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-k8s/headroom/internal/application"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
)

func releaseKey(release *application.Release) objectKey {
	return objectKey{cluster.HelmReleaseKind, release.Stored.Namespace, release.Stored.Name}
}

// withoutNested leaves out the nested releases of a namespace that have these names, and those below
// them. They are judged or counted by themselves, and must not count twice.
func (b *build) withoutNested(namespace string, names []string) *build {
	gone := map[objectKey]bool{}
	for _, name := range names {
		gone[objectKey{cluster.HelmReleaseKind, namespace, name}] = true
	}
	rest := *b
	rest.releases = nil
	var parts []*footprint.Footprint
	// A release comes before those that are nested in it.
	for _, part := range b.releases {
		if !part.nested || !gone[releaseKey(part.release)] {
			rest.releases, parts = append(rest.releases, part), append(parts, part.footprint)
			continue
		}
		for _, object := range part.objects {
			gone[keyOf(object)] = true
		}
	}
	if len(rest.releases) == len(b.releases) {
		return b
	}
	sources := sourcesOf(b.footprint)
	for i := range b.footprint.Objects {
		sources[b.footprint.Objects[i].Source] = true
	}
	// The whole footprint may lack namespaces that the caller may not see.
	rest.footprint = partOf(footprint.Join(parts...), func(source footprint.Ref) bool { return sources[source] })
	return &rest
}

// labelledAs gives the pods of a nested release that is an application itself, such as a Tenant's
// module, that application's labels. Cozystack labels a pod by the nearest application above it.
func labelledAs(release *application.Release, made *footprint.Footprint) *footprint.Footprint {
	own := release.Owns()
	labelled := *made
	labelled.PodSets = slices.Clone(made.PodSets)
	for i := range labelled.PodSets {
		template := &labelled.PodSets[i].Template
		template.Labels = labels.Merge(own, template.Labels)
	}
	return &labelled
}
