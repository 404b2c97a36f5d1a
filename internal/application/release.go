package application

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/headroom-k8s/headroom/internal/cluster"
	"github.com/headroom-k8s/headroom/internal/manifest"
	"github.com/headroom-k8s/headroom/internal/ownership"
	"github.com/headroom-k8s/headroom/internal/values"
)

// Release is an application or a HelmRelease as helm-controller will see it.
type Release struct {
	// Kind, Namespace and Name identify the object that the user wrote.
	Kind, Namespace, Name string
	// ValuesField is where its author writes the values: spec, or spec.values.
	ValuesField string
	// Definition is nil for a HelmRelease that does not store an application, and for an unknown kind.
	Definition *Definition
	// Stored is the HelmRelease that is, or will be, stored. Use Values instead of its spec.values.
	Stored *helmv2.HelmRelease
	Values *values.Tree
}

// ValuesError reports a spec or values that cannot be parsed. Cause completes a sentence that starts with Field.
type ValuesError struct {
	Field string
	Cause error
}

func (e *ValuesError) Error() string { return e.Field + " " + e.Cause.Error() }
func (e *ValuesError) Unwrap() error { return e.Cause }

var platformValues = []helmv2.ValuesReference{{Kind: "Secret", Name: PlatformSecret}}

// FromApplication does what Cozystack's API does to store an application. definition may be nil.
func FromApplication(object *manifest.Object, definition *Definition) (*Release, error) {
	spec, err := values.Parse(object.Field("spec"))
	if err != nil {
		return nil, &ValuesError{Field: "spec", Cause: err}
	}
	stored := &helmv2.HelmRelease{Spec: helmv2.HelmReleaseSpec{ValuesFrom: platformValues}}
	stored.Namespace, stored.Name = object.Meta.Namespace, object.Meta.Name
	stored.Labels = map[string]string{GroupLabel: Group, ownership.ApplicationKindLabel: object.Kind, ownership.ApplicationNameLabel: object.Meta.Name}
	if definition != nil {
		stored.Name = definition.ReleaseName(object.Meta.Name)
		stored.Spec.ChartRef = definition.Spec.Release.ChartRef
		if strings.EqualFold(strings.TrimSpace(definition.Annotations[disableWaitAnnotation]), "true") {
			stored.Spec.Install, stored.Spec.Upgrade = &helmv2.Install{DisableWait: true}, &helmv2.Upgrade{DisableWait: true}
		}
	}
	return &Release{
		Kind: object.Kind, Namespace: object.Meta.Namespace, Name: object.Meta.Name,
		ValuesField: "spec", Definition: definition, Stored: stored, Values: spec,
	}, nil
}

// FromHelmRelease reads a HelmRelease. Definition is set only if the release matches what Cozystack's API
// would store for that definition; the application label alone is not enough.
func FromHelmRelease(object *manifest.Object, definitions []*Definition) (*Release, error) {
	decoded, err := manifest.Shared[releaseWithValues](object)
	if err != nil {
		return nil, &ValuesError{Field: "spec", Cause: fmt.Errorf("is not a HelmRelease's: %w", err)}
	}
	if decoded.valuesErr != nil {
		return nil, &ValuesError{Field: "spec.values", Cause: decoded.valuesErr}
	}
	stored := &decoded.HelmRelease
	release := &Release{
		Kind: cluster.HelmReleaseKind.Kind, Namespace: stored.Namespace, Name: stored.Name,
		ValuesField: "spec.values", Stored: stored, Values: decoded.values,
	}
	if definition := Find(definitions, stored.Labels[ownership.ApplicationKindLabel]); definition != nil && release.storesApplicationOf(definition) {
		release.Definition = definition
	}
	return release, nil
}

type releaseWithValues struct {
	helmv2.HelmRelease
	values    *values.Tree
	valuesErr error
}

func (r *releaseWithValues) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, &r.HelmRelease); err != nil {
		return err
	}
	if r.Spec.Values != nil {
		r.values, r.valuesErr = values.Parse(r.Spec.Values.Raw)
	}
	return nil
}

func (r *Release) storesApplicationOf(definition *Definition) bool {
	spec := &r.Stored.Spec
	source, ok := r.ChartRef()
	return ok && source == definition.ChartRef(r.Namespace) &&
		r.Stored.Name == definition.ReleaseName(r.Stored.Labels[ownership.ApplicationNameLabel]) &&
		spec.TargetNamespace == "" && spec.ReleaseName == "" &&
		(len(spec.ValuesFrom) == 0 || slices.Equal(spec.ValuesFrom, platformValues))
}

// AsApplication returns a stored application under the kind and name that its tenant uses. Any other
// release is returned unchanged.
func (r *Release) AsApplication() *Release {
	if r.Definition == nil {
		return r
	}
	renamed := *r
	renamed.Kind, renamed.Name, renamed.ValuesField = r.Definition.Kind(), r.Stored.Labels[ownership.ApplicationNameLabel], "spec"
	return &renamed
}

// WithValues returns the release with other values.
func (r *Release) WithValues(tree *values.Tree) *Release {
	changed := *r
	changed.Values = tree
	return &changed
}

// Defaulted is the values with the definition's defaults filled in.
func (r *Release) Defaulted() *values.Tree {
	if r.Definition == nil {
		return r.Values
	}
	return r.Definition.Schema().Default(r.Values)
}

// InstallsAs reports whether Flux would install the same objects for both releases.
func (r *Release) InstallsAs(other *Release) bool {
	a, b := &r.Stored.Spec, &other.Stored.Spec
	return (r.Values.Digest() == other.Values.Digest() || r.Defaulted().Digest() == other.Defaulted().Digest()) &&
		a.Suspend == b.Suspend && r.IsNamedAs(other) && a.TargetNamespace == b.TargetNamespace &&
		slices.Equal(a.ValuesFrom, b.ValuesFrom) && reflect.DeepEqual(a.ChartRef, b.ChartRef) && reflect.DeepEqual(a.Chart, b.Chart) &&
		reflect.DeepEqual(a.KubeConfig, b.KubeConfig) && r.PostRendersAs(other)
}

// IsNamedAs says whether two releases are the same one to Helm, which knows a release by its name and namespaces.
func (r *Release) IsNamedAs(other *Release) bool {
	a, b := r.Stored, other.Stored
	return r.HelmName() == other.HelmName() && a.GetReleaseNamespace() == b.GetReleaseNamespace() && a.GetStorageNamespace() == b.GetStorageNamespace()
}

// PostRendersAs says whether Flux changes the rendered objects of two releases in the same way.
func (r *Release) PostRendersAs(other *Release) bool {
	a, b := &r.Stored.Spec, &other.Stored.Spec
	return reflect.DeepEqual(a.PostRenderers, b.PostRenderers) && a.PostRenderStrategy == b.PostRenderStrategy && reflect.DeepEqual(a.CommonMetadata, b.CommonMetadata)
}

// SameSpec says whether two objects have the same spec, byte for byte, whatever it holds.
func SameSpec(a, b *manifest.Object) bool { return bytes.Equal(a.Field("spec"), b.Field("spec")) }

// IsApplication says whether the release stores an application, even one of an unknown kind.
func (r *Release) IsApplication() bool {
	return r.Definition != nil || r.Kind != cluster.HelmReleaseKind.Kind
}

// Owns returns the labels that Cozystack puts on the application's pods, claims and Services.
func (r *Release) Owns() map[string]string { return ownership.ApplicationLabels(r.Stored) }

// HelmName is .Release.Name.
func (r *Release) HelmName() string { return ownership.HelmName(r.Stored) }

// Parent is the HelmRelease whose chart made this one; the name is empty when there is none.
func (r *Release) Parent() (namespace, name string) {
	parent, _ := ownership.AppliedBy(&r.Stored.ObjectMeta)
	return parent.Namespace, parent.Name
}

func (r *Release) String() string { return r.Kind + "/" + r.Name }
