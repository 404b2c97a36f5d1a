package gitops

import (
	"context"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/values"
)

// Output is what Flux would apply.
type Output struct {
	Objects []*manifest.Object
	// Gaps are the parts that could not be built.
	Gaps []Gap
	// Strays are the files that were skipped, as they are no manifests.
	Strays []string

	// sources also has the objects that only instruct Flux.
	sources *sources
	// appliedBy gives the Kustomization of each object, and releasesOf the reverse for HelmReleases.
	appliedBy  map[objectKey]*kustomization
	releasesOf map[*kustomization][]types.NamespacedName
	built      map[objectKey]*kustomization
}

// Awaited lists the HelmReleases that Flux applies before an object, because of dependsOn.
func (o *Output) Awaited(object *manifest.Object) (releases []types.NamespacedName) {
	seen, listed := map[*kustomization]bool{}, map[*kustomization]bool{}
	var visit func(*kustomization)
	visit = func(k *kustomization) {
		if k == nil || seen[k] {
			return
		}
		seen[k] = true
		visit(k.parent)
		for _, key := range k.dependencies() {
			if dependency := o.built[key]; !listed[dependency] && dependency != nil {
				listed[dependency], releases = true, append(releases, o.releasesOf[dependency]...)
				visit(dependency)
			}
		}
	}
	visit(o.appliedBy[keyOf(object)])
	return releases
}

// A Gap is a part of a repository that is not in the output.
type Gap struct {
	// Kind, Namespace and Name are those of the Flux Kustomization or the object.
	Kind, Namespace, Name string
	File                  string
	Line                  int
	// Cause is a clause.
	Cause string
	// Intended is set for what Flux would not apply to this cluster either.
	Intended bool
}

// Pruned returns the stored HelmReleases that Flux will delete, as the repository no longer has them. Each is marked as being deleted.
func (o *Output) Pruned(ctx context.Context, stored cluster.Reader) (pruned []*manifest.Object) {
	// A release that cannot be listed frees no room.
	releases, _ := stored.List(ctx, cluster.HelmReleaseKind, "")
	for _, release := range releases {
		labels := release.Meta.Labels
		by := o.built[objectKey{kustomizationKind, labels[kustomizationKind.Group+"/namespace"], labels[kustomizationKind.Group+"/name"]}]
		if by == nil || !by.Spec.Prune || o.sources.objects[keyOf(release)] != nil || marked(release, kustomizationKind.Group+"/prune") == "disabled" ||
			slices.ContainsFunc(o.Gaps, func(gap Gap) bool {
				return gap.Name == by.object.Meta.Name && gap.Namespace == by.object.Meta.Namespace
			}) {
			continue
		}
		decoded, err := manifest.Decode[helmv2.HelmRelease](release)
		if err != nil {
			continue
		}
		decoded.DeletionTimestamp = new(metav1.Now())
		if deleted, err := manifest.From(decoded); err == nil {
			pruned = append(pruned, deleted)
		}
	}
	return pruned
}

func gapAt(object *manifest.Object, field, cause string) Gap {
	gap := Gap{Kind: object.Kind, Namespace: object.Meta.Namespace, Name: object.Meta.Name, Cause: cause}
	if object.Origin != nil {
		gap.File, gap.Line = object.Origin.Locate(values.ParsePath(field))
	}
	return gap
}
