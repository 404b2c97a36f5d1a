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
