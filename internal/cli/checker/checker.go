// Package checker gets a report for a bundle, from a live cluster or from a snapshot.
package checker

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/preflight"
	"github.com/headroom-k8s/headroom/internal/values"
)

// withNamespaces gives each object of a bundle its namespace, if its kind has one.
func withNamespaces(bundle preflight.Bundle) ([]*manifest.Object, error) {
	objects := make([]*manifest.Object, len(bundle.Objects))
	for i, object := range bundle.Objects {
		objects[i] = inNamespace(object, bundle.Namespace)
		if err := checkIdentity(objects[i]); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// checkIdentity refuses an object that no cluster could store. A stray character in its kind or
// namespace would otherwise make it one that no rule and no quota applies to.
func checkIdentity(object *manifest.Object) error {
	version, _ := schema.ParseGroupVersion(object.APIVersion) // An error leaves the version empty, which is refused below.
	switch meta := object.Meta; {
	case len(validation.IsDNS1035Label(strings.ToLower(object.Kind))) > 0:
		return object.Fault("kind", fmt.Sprintf("%q is not the name of a kind", object.Kind))
	case len(validation.IsDNS1035Label(version.Version)) > 0 || (version.Group != "" && len(validation.IsDNS1123Subdomain(version.Group)) > 0):
		return object.Fault("apiVersion", fmt.Sprintf("%q is not an API version", object.APIVersion))
	case meta.Name == "" && meta.GenerateName == "":
		return object.Fault("metadata.name", fmt.Sprintf("%s has no metadata.name", object.Kind))
	case meta.Namespace != "" && len(validation.IsDNS1123Label(meta.Namespace)) > 0:
		return object.Fault("metadata.namespace", fmt.Sprintf("%q is not the name of a namespace", meta.Namespace))
	}
	return nil
}

func inNamespace(object *manifest.Object, namespace string) *manifest.Object {
	if cluster.ClusterScoped(object.GroupKind()) {
		return object
	}
	return object.InNamespace(namespace)
}

// Repeats names the objects of a bundle that go unjudged, because a later one of the same name
// would replace them.
func Repeats(bundle preflight.Bundle) (repeats []error) {
	earlier := map[[3]string]*manifest.Object{}
	for _, object := range bundle.Objects {
		key := [3]string{object.GroupKind().String(), inNamespace(object, bundle.Namespace).Meta.Namespace, object.Meta.Name}
		if replaced := earlier[key]; replaced != nil && object.Meta.Name != "" && !bytes.Equal(replaced.JSON, object.JSON) {
			repeats = append(repeats, replaced.Fault("metadata.name", fmt.Sprintf("%s is given again further on, and only that one is judged", object)))
		}
		earlier[key] = object
	}
	return repeats
}

// normalize makes live and offline reports alike: it sorts results by namespace, replaces null
// lists by empty ones, and gives each finding its file and line.
func normalize(report *v1alpha1.Report, objects []*manifest.Object) *v1alpha1.Report {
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
					finding.File, finding.Line = origin.Locate(values.ParsePath(finding.Field))
				}
			}
		}
	}
	return report
}
