package checker

import (
	"encoding/json"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/headroom-k8s/headroom/api/v1alpha1"
	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
)

func reviewSpec(objects []*manifest.Object, nodes bool) (v1alpha1.ReviewSpec, error) {
	spec, size := v1alpha1.ReviewSpec{Nodes: nodes}, 0
	if len(objects) > v1alpha1.MaxReviewObjects {
		return spec, fmt.Errorf("%d objects are more than the %d that a Review holds: check fewer, or use --cluster", len(objects), v1alpha1.MaxReviewObjects)
	}
	sources := valuesSources(objects)
	for _, object := range objects {
		data, err := trimmed(object, sources[object.String()])
		if err != nil {
			return spec, object.Fault("", err.Error())
		}
		spec.Objects = append(spec.Objects, runtime.RawExtension{Raw: data})
		size += len(data)
	}
	if size > maxReviewBytes {
		return spec, fmt.Errorf("the objects are larger than the %d MiB that a Review holds: check fewer, or use --cluster", maxReviewBytes>>20)
	}
	// Validation reads schemas and ConfigMaps that may not change, so those go whole as far as there is room.
	for i, object := range objects {
		kind, more := object.GroupKind(), len(object.JSON)-len(spec.Objects[i].Raw)
		if (kind == cluster.CRDKind || (kind == cluster.ConfigMapKind && string(object.Field("immutable")) == "true")) && size+more <= maxReviewBytes {
			spec.Objects[i].Raw, size = object.JSON, size+more
		}
	}
	return spec, nil
}

// valuesSources names, as Kind/name, what the bundle's releases take values from.
func valuesSources(objects []*manifest.Object) map[string]bool {
	sources := map[string]bool{}
	for _, object := range objects {
		if object.GroupKind() != cluster.HelmReleaseKind {
			continue
		}
		// The webhook reports a release that cannot be read.
		if release, err := manifest.Decode[helmv2.HelmRelease](object); err == nil {
			for _, ref := range release.Spec.ValuesFrom {
				sources[ref.Kind+"/"+ref.Name] = true
			}
		}
	}
	return sources
}

// definitionOutline is a CustomResourceDefinition without its schemas.
type definitionOutline struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		Group    string          `json:"group"`
		Scope    string          `json:"scope"`
		Names    json.RawMessage `json:"names,omitempty"`
		Versions []struct {
			Name   string `json:"name"`
			Served bool   `json:"served"`
		} `json:"versions"`
	} `json:"spec"`
}

// trimmed leaves out content, to keep Reviews small and Secrets out of audit logs.
func trimmed(object *manifest.Object, holdsValues bool) ([]byte, error) {
	switch kind := object.GroupKind(); {
	case (kind == cluster.SecretKind || kind == cluster.ConfigMapKind) && !holdsValues:
		bare := metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: object.APIVersion, Kind: object.Kind}, ObjectMeta: *object.Meta.DeepCopy()}
		delete(bare.Annotations, corev1.LastAppliedConfigAnnotation)
		return json.Marshal(bare)
	case kind == cluster.CRDKind:
		outline, err := manifest.Decode[definitionOutline](object)
		if err != nil {
			return nil, err
		}
		return json.Marshal(outline)
	default:
		return object.JSON, nil
	}
}
