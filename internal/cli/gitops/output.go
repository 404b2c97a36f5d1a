package gitops

import (
	"k8s.io/apimachinery/pkg/types"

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

func gapAt(object *manifest.Object, field, cause string) Gap {
	gap := Gap{Kind: object.Kind, Namespace: object.Meta.Namespace, Name: object.Meta.Name, Cause: cause}
	if object.Origin != nil {
		gap.File, gap.Line = object.Origin.Locate(values.ParsePath(field))
	}
	return gap
}
