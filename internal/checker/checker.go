// Package checker gets a report for a bundle, from a live cluster or from a snapshot.
package checker

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/footprint"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
)

// placed gives each object of a bundle its namespace, if its kind has one.
func placed(bundle preflight.Bundle) ([]*manifest.Object, error) {
	objects := make([]*manifest.Object, len(bundle.Objects))
	for i, object := range bundle.Objects {
		if object.Meta.Name == "" && object.Meta.GenerateName == "" {
			return nil, object.Fault("metadata.name", fmt.Sprintf("%s has no metadata.name", object.Kind))
		}
		objects[i] = place(object, bundle.Namespace)
	}
	return objects, nil
}

func place(object *manifest.Object, namespace string) *manifest.Object {
	if clusterScoped(object) {
		return object
	}
	return object.InNamespace(namespace)
}

// Repeats names the objects of a bundle that go unjudged, because a later one of the same name
// would replace them.
func Repeats(bundle preflight.Bundle) (repeats []error) {
	earlier := map[[3]string]*manifest.Object{}
	for _, object := range bundle.Objects {
		key := [3]string{object.GroupKind().String(), place(object, bundle.Namespace).Meta.Namespace, object.Meta.Name}
		if replaced := earlier[key]; replaced != nil && object.Meta.Name != "" && !bytes.Equal(replaced.JSON, object.JSON) {
			repeats = append(repeats, replaced.Fault("metadata.name", fmt.Sprintf("%s is given again further on, and only that one is judged", object)))
		}
		earlier[key] = object
	}
	return repeats
}

func clusterScoped(object *manifest.Object) bool {
	return cluster.ClusterScoped(object.GroupKind()) || footprint.ClusterScoped(object.GroupKind())
}

// finish gives a report one shape wherever it was made: results by namespace, no null lists, and
// each finding at its file and line.
func finish(report *v1alpha1.Report, objects []*manifest.Object) *v1alpha1.Report {
	type name struct{ namespace, object string }
	origins := map[name]manifest.Origin{}
	for _, object := range objects {
		origins[name{object.Meta.Namespace, object.String()}] = object.Origin
	}
	report.Results = append([]v1alpha1.Result{}, report.Results...)
	slices.SortStableFunc(report.Results, func(a, b v1alpha1.Result) int { return cmp.Compare(a.Namespace, b.Namespace) })
	for i := range report.Results {
		result := &report.Results[i]
		result.Findings = append([]v1alpha1.Finding{}, result.Findings...)
		if result.Footprint == nil {
			result.Footprint = map[string]string{}
		}
		for _, findings := range [][]v1alpha1.Finding{result.Findings, result.Audited} {
			for j := range findings {
				finding := &findings[j]
				object := cmp.Or(finding.Object, result.Kind+"/"+result.Name)
				if origin := cmp.Or(origins[name{result.Namespace, object}], origins[name{"", object}]); origin != nil && finding.File == "" {
					finding.File, finding.Line = origin.Locate(finding.Field)
				}
			}
		}
	}
	return report
}
